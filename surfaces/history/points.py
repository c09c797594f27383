"""From what a user types after `--at` to a point in the past."""

import re
import time
from datetime import UTC, datetime, timedelta

import msgspec

from ...errors import WakelineError
from ...events.indexing import checkout_stream
from ...events.past import PastLog, position_at, time_of
from ...workspace import commits, git
from ..answer import Row
from ..session import Session
from ..times import EPOCH, SECOND, iso

_POSITION = re.compile(r"@(?![{~^]|$)(.*)", re.DOTALL)
_SPAN = re.compile(r"(|.*[^.])(\.{2,3})(|[^.].*)")
_TIME = re.compile(r"\d{4}-\d\d-\d\d")


class Point(msgspec.Struct, frozen=True):
    position: int
    """Where the log ends, for memory, claims and agents."""
    time: int
    """Nanoseconds since 1970."""
    commit: str | None = None
    """With none, the code is the checkout as it was last indexed by `position`."""
    note: str = ""
    """How a time was read."""

    @property
    def row(self) -> Row:
        return {"position": self.position, "time": iso(self.time), "commit": self.commit}


def point_of(session: Session, typed: str) -> Point:
    typed = typed.strip()
    if position := _POSITION.match(typed):
        return _at_position(session, position[1])
    if session.tree.git_folder and (commit := commits.commit_named(session.tree.root, typed)):
        # git keeps whole seconds, so all of that second counts.
        end = (_committed(session, commit) + 1) * SECOND - 1
        return Point(position_at(session.log, end), end, commit)
    if _TIME.match(typed):
        return _at_time(session, typed)
    raise WakelineError(f"{typed!r} is no commit, @POSITION or ISO time; {_range(session)}")


def commit_of(session: Session, revision: str) -> str:
    """The full id."""
    if commit := session.tree.git_folder and commits.commit_named(session.tree.root, revision.strip()):
        return commit
    raise WakelineError(f"there is no commit {revision!r}; {_commit_range(session)}")


def ends_of(session: Session, typed: str) -> tuple[str, str | None]:
    """Of `A`, `A..B` or `A...B`, as `git diff` reads them: an end that is left out is HEAD."""
    if not (span := _SPAN.fullmatch(typed.strip())):
        return typed, None
    start, end = span[1] or "HEAD", span[3] or "HEAD"
    if span[2] == "..":
        return start, end
    if base := git.ask(session.tree.root, "merge-base", commit_of(session, start), commit_of(session, end)):
        return base, end
    raise WakelineError(f"{start} and {end} have no commit in common; {_commit_range(session)}")


def _at_position(session: Session, digits: str) -> Point:
    position, first = int(digits) if re.fullmatch("[0-9]{1,19}", digits) else 0, _first_index(session)
    if not 0 < position <= session.log.head:
        raise WakelineError(f"there is no position {'@' + digits!r}; {_range(session)}")
    if not 0 < first <= position:
        raise WakelineError(f"this checkout had not been indexed by @{position}; {_range(session)}")
    return Point(position, time_of(session.log, position))


def _at_time(session: Session, typed: str) -> Point:
    try:
        moment = datetime.fromisoformat(typed.upper()).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise WakelineError(f"{typed!r} is no ISO time, such as 2026-03-01T14:30Z; {_range(session)}") from error
    start = (moment - EPOCH) // timedelta(microseconds=1) * 1000
    if start > time.time_ns():
        raise WakelineError(f"{typed} is in the future; {_range(session)}")
    # `log` prints microseconds, and a time copied from it has to include its event.
    end = start + 999
    position = position_at(session.log, end)
    if indexed := PastLog(session.log, position).last(checkout_stream(session.checkout.id)):
        return Point(position, end, note=f"{typed} is @{position}; the code is as indexed at {iso(indexed.time)}")
    earlier = [commit for commit, committed in _line_of_head(session) if committed * SECOND <= end]
    if not earlier:
        raise WakelineError(f"nothing is known as early as {typed}; {_range(session)}")
    return Point(position, end, earlier[0], f"nothing was indexed by {typed}, so this is the commit {earlier[0][:12]}")


def _first_index(session: Session) -> int:
    first = next(session.log.read_stream(checkout_stream(session.checkout.id), 0, 1), None)
    return first.position if first else 0


def _committed(session: Session, commit: str) -> int:
    seconds = git.ask(session.tree.root, "rev-list", "--timestamp", "--max-count=1", commit, "--").split()[0]
    return int(seconds)


def _line_of_head(session: Session) -> list[tuple[str, int]]:
    """First parents with their times, the latest first."""
    if not session.tree.git_folder:
        return []
    lines = git.ask(session.tree.root, "rev-list", "--first-parent", "--timestamp", "HEAD", "--").splitlines()
    return [(commit, int(seconds)) for seconds, commit in map(str.split, lines)]


def _range(session: Session) -> str:
    log, first = session.log, _first_index(session)
    if not first:
        return f"this checkout has not been indexed yet, and {_commit_range(session)}"
    ends = (f"@{position} ({iso(time_of(log, position))})" for position in (first, log.head))
    return f"the log has this checkout from {' to '.join(ends)}, and {_commit_range(session)}"


def _commit_range(session: Session) -> str:
    if not (line := _line_of_head(session)):
        return "it has no commits" if session.tree.git_folder else "this is not a git repository"
    ends = (f"{commit[:12]} ({iso(seconds * SECOND)})" for commit, seconds in (line[-1], line[0]))
    shallow = "; this clone is shallow, and `git fetch --unshallow` gets the rest" * commits.is_shallow(
        session.tree.root
    )
    return f"HEAD's commits run from {' to '.join(ends)}{shallow}"
