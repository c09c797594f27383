"""The files of the past, with facts that this version can read. Whatever the log lacks, the indexer is asked for."""

from collections.abc import Iterator, Sequence
from zlib import crc32

import msgspec
from msgspec.structs import replace

from ...errors import WakelineError
from ...events.blobs import pack
from ...events.history import LOST, CommitSwept, SweepRequested, Wanted
from ...events.indexing import Changes, IndexedFile, facts_name
from ...events.past import PastLog, is_erased
from ...events.sources import has_source, stored_hash
from ...kernels.languages import all_languages, language_of
from ...projections.graph.view import GraphView
from ...projections.temporal.commits import Files, SweptCommits
from ...workspace import commits
from ...workspace.settings import SETTINGS_FILE
from ..session import Session

COMMITS_A_REQUEST = 200
"""Their events are one transaction, and the indexer answers nobody else meanwhile."""


class Sweep:
    """Some commits, oldest first, each of which is in the log once this is made."""

    def __init__(self, session: Session, ids: Sequence[str]) -> None:
        self._session = session
        self._ids = ids
        settings = commits.untracked_settings(session.tree.root)
        recipes = " ".join(language.recipe for language in all_languages().values())
        self._recipe = f"{crc32(recipes.encode() + settings):08x}"
        self._view = SweptCommits.current(session.store, session.log, session.checkout.repository)
        self._readable: dict[tuple[str, str], bool] = {}
        self.parsed = 0
        lacking = [
            id
            for id, changes in self._successive()
            if changes is None or (session.log.writable and self._can_improve(id, changes))
        ]
        for start in range(0, len(lacking), COMMITS_A_REQUEST):
            swept = request_sweep(session, Wanted(self._recipe, settings, lacking[start : start + COMMITS_A_REQUEST]))
            self.parsed += sum(each.parsed for each in swept)
            session.progress("sweeping", start + len(swept), len(lacking))
        self._view.catch_up(session.log)

    def __iter__(self) -> Iterator[tuple[CommitSwept, Changes]]:
        """Each commit, and how its files differ from those of the one before. The first lists all of its own."""
        log = self._session.log
        for id, changes in self._successive():
            if changes is None:
                raise WakelineError(f"the list of the files of {id[:12]} has been erased from the store")
            usable = {path: file and _renewed(self._session, path, file) for path, file in changes.items()}
            yield self._view.event(log, self._view.version_of(id, self._recipe)), usable

    def _successive(self) -> Iterator[tuple[str, Changes | None]]:
        return self._view.successive(self._session.log, self._ids, self._recipe)

    def _can_improve(self, id: str, changes: Changes) -> bool:
        """git still has what was pruned, and a submodule may have been checked out since."""
        log, root = self._session.log, self._session.tree.root
        absent = self._view.event(log, self._view.version_of(id, self._recipe)).absent_submodules
        for folder, pinned in absent.items() - self._readable.keys():
            self._readable[folder, pinned] = commits.can_read_submodule(root / folder, pinned)
        pruned = (path for path, file in changes.items() if file and _is_pruned(self._session, path, file))
        return any(self._readable[each] for each in absent.items()) or any(pruned)


def files_of_commit(session: Session, commit: str) -> tuple[Files, list[str]]:
    """And what an answer from them must say."""
    ((swept, changes),) = Sweep(session, [commit])
    files = {path: file for path, file in changes.items() if file}
    return files, flaws(swept) + losses(files)


def files_at_position(session: Session, position: int) -> tuple[Files, list[str]]:
    """And what an answer from them must say. Facts that are outdated or pruned are made again from stored source."""
    log = session.log
    logged = GraphView(session.store, PastLog(log, position), session.checkout).logged_files()[1]
    files = {path: _renewed(session, path, file) for path, file in logged.items() if language_of(path)}
    sources = {
        (stored_hash(log.blobs, file.source), language.name)
        for path, file in files.items()
        if file.skipped == LOST and file.source and has_source(log.blobs, file.source)
        if (language := language_of(path))
    }
    if sources and log.writable:
        request_sweep(session, Wanted(sources=sorted(sources)))
        files = {path: _renewed(session, path, logged[path]) for path in files}
    return files, losses(files)


def flaws(swept: CommitSwept) -> list[str]:
    notes = [
        f"the submodule {path} is left out: its commit of that time is not checked out"
        for path in swept.absent_submodules
    ]
    return notes + [f"{SETTINGS_FILE} was invalid then, so the defaults apply"] * swept.has_invalid_settings


def losses(files: Files) -> list[str]:
    lost = sorted(path for path, file in files.items() if file.skipped == LOST)
    return [f"{len(lost)} files of that time have been erased or pruned, such as {lost[0]}"] if lost else []


def _renewed(session: Session, path: str, file: IndexedFile) -> IndexedFile:
    blobs, language = session.log.blobs, language_of(path)
    if not (file.source and file.facts and language) or (file.recipe == language.recipe and blobs.has(file.facts)):
        return file
    # Masking keeps every offset, so the facts of the stored text are those of the file.
    for source in (file.source, stored_hash(blobs, file.source)):
        if (facts := blobs.named(facts_name(source, language.recipe))) and blobs.has(facts):
            return IndexedFile(file.source, facts, language.recipe)
    return replace(file, facts=None, skipped=LOST)


def _is_pruned(session: Session, path: str, file: IndexedFile) -> bool:
    if not (file.source and file.facts):
        return False
    blobs = session.log.blobs
    source = stored_hash(blobs, file.source)
    if blobs.has(source) and _renewed(session, path, file).facts:
        return False
    return not is_erased(blobs, source) and not is_erased(blobs, file.facts)


def request_sweep(session: Session, wanted: Wanted) -> list[CommitSwept]:
    if not session.log.writable:
        raise WakelineError(
            f"{session.store.root} cannot be written from here, and the commit {wanted.commits[0][:12]} is not in it"
        )
    listed = pack(msgspec.msgpack.encode(wanted))
    session.log.blobs.put([listed])
    results = session.client.request("indexer", SweepRequested(session.checkout.id, listed.hash), session.progress)
    return [swept for each in results if isinstance(swept := each.event, CommitSwept)]
