"""Examines the commits that are new since the agents began to edit, and logs which edits each one carries."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from ...errors import WakelineError
from ...events.commits import Carrier, CommitsLinked, LinkRequested, commits_stream
from ...events.event import Recorded
from ...events.prose import put_prose
from ...kernels.line_diff import lines_of
from ...kernels.redaction import mask
from ...projections.audit import carrying
from ...projections.audit.origin import Origin
from ...projections.audit.record import Record
from ...projections.audit.tables import position_of
from ...projections.audit.view import AuditView
from ...projections.checkouts import Checkout, Checkouts
from ...workspace import commit_log
from ...workspace.commit_log import Commit
from ...workspace.text import as_utf8
from ..actor import Actor, Outcome, Progress

COMMITS_MAX = 2000
"""Only the latest are examined."""
COMMITS_AN_EVENT = 100
CAPTION_CHARACTERS_MAX = 400


class CommitLinker(Actor):
    name = "indexer"

    def guard(self, request: Recorded) -> AbstractContextManager[object]:
        return self.store.lock("commits")

    def handle(self, request: Recorded, progress: Progress) -> Outcome:
        if not isinstance(asked := request.event, LinkRequested):
            raise WakelineError(f"the indexer cannot link commits for {request.type}")
        checkout = Checkouts.fold(self.log).by_id(asked.checkout)
        view = AuditView(self.store, Origin.of(self.log), self.log.writable, progress)
        new, outcome = view.ask(lambda record: unexamined(record, checkout, reachable(record, checkout))), Outcome()
        for start in range(0, len(new), COMMITS_AN_EVENT):
            commits = list(commit_log.read(checkout.root, new[start : start + COMMITS_AN_EVENT]))
            carriers = view.ask(lambda record, some=commits: [self._carrier(record, checkout, each) for each in some])
            # A commit that carries edits has an event of its own, and so its own line in a timeline.
            groups = [*([each] for each in carriers if each.edits), [each for each in carriers if not each.edits]]
            linked = (CommitsLinked(checkout.repository, tuple(group)) for group in groups if group)
            outcome.events += ((commits_stream(checkout.repository), each) for each in linked)
            progress("linking commits", start + len(commits), len(new))
        return outcome

    def _carrier(self, record: Record, checkout: Checkout, commit: Commit) -> Carrier:
        known = set(record.tables.execute("SELECT moment, path FROM links WHERE commit_id = ?", (commit.id,)))
        edits = tuple(
            dict.fromkeys(
                (position_of(moment), path, committed)
                for moment, path, committed in carried_by(record, checkout, commit)
                if (moment, path) not in known
            )
        )
        said = f"{commit.author}\n{commit.subject}"
        caption = put_prose(self.log.blobs, said, CAPTION_CHARACTERS_MAX) if edits else None
        return Carrier(commit.id, commit.committed, edits, caption)


def reachable(record: Record, checkout: Checkout) -> list[str]:
    """The commits that could carry an edit, latest first."""
    since = record.value("SELECT since FROM repositories WHERE repository = ?", checkout.repository)
    return commit_log.reachable(checkout.root, since, COMMITS_MAX) if since else []


def unexamined(record: Record, checkout: Checkout, commits: list[str]) -> list[str]:
    """Oldest first."""
    query = "SELECT 1 FROM examined WHERE repository = ? AND commit_id = ?"
    return [commit for commit in reversed(commits) if not record.value(query, checkout.repository, commit)]


def carried_by(record: Record, checkout: Checkout, commit: Commit) -> Iterator[tuple[int, str, str]]:
    """The moment and the path of each edit, and the path in the commit."""
    for file in commit.files:
        paths = {file.old_path, file.path}
        # The gate logs no edit of a file whose name is not UTF-8.
        if any(path != path.encode(errors="replace").decode() for path in paths):
            continue
        if edits := carrying.edits_before(record, checkout.repository, paths, commit.committed):
            old, new = (_lines(checkout.root, blob) for blob in (file.before, file.after))
            yield from (
                (e.moment, e.path, file.path) for e in carrying.carried(record, edits, old, new, commit.authored)
            )


def _lines(root: Path, blob: str | None) -> list[bytes]:
    """Masked, like the versions in the log."""
    return lines_of(mask(as_utf8(commit_log.content(root, blob)))) if blob else []
