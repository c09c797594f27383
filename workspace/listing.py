"""git's list of a checkout's files. It takes as long as a query's imports, so a query begins it before them."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..errors import WakelineError
from . import git

UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")

_begun: dict[Path, Callable[[], bytes]] = {}


def start(root: Path) -> Callable[[], bytes]:
    """Return a function that waits for what git tracks or would track."""
    return _begun.pop(root, None) or git.start(root, *UNTRACKED, "--cached", "--deduplicate")


def begin_here() -> None:
    """For the next `start` in the checkout around the current folder. That reports whatever goes wrong."""
    with suppress(OSError, WakelineError):
        here = Path.cwd()
        if root := next((each for each in (here, *here.parents) if (each / ".git").exists()), None):
            _begun[root] = start(root)


def forget() -> None:
    """For whoever adds or removes files before the list is read."""
    _begun.clear()
