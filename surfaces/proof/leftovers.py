"""The store's files other than the log, the views and the journal: which hold a secret, and which cannot be read."""

import mmap
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ...kernels.leaks import Leak
from ...workspace import journal
from ...workspace.store import VIEWS, Store
from ..answer import Row
from .copies import REPLACED

RUNS, MIRRORS = "runs", "mirrors"
_MIRROR = "a mirror; once the remote's history is clean, delete this folder and `fleet index` makes it again"


def files_holding(store: Store, leak: Leak) -> tuple[list[Path], list[Row]]:
    """The output of swarm runs, which nothing needs; and a row for each place that is not the log's to change."""
    outputs: list[Path] = []
    left: dict[Path, str] = {}
    for file in filter(lambda file: _holds(file, leak), _files(store)):
        top, name, *_ = (*file.relative_to(store.root).parts, "")
        if top == MIRRORS:
            left[store.root / top / name] = _MIRROR
        elif top != RUNS:
            left[file] = "a file in the store; delete it yourself"
        elif _is_needed(store, name, file):
            left[file] = f"a file of a run that is not over; `wakeline swarm cancel {name}`, and erase again"
        else:
            outputs.append(file)
    return outputs, [left_row(what, file) for file, what in left.items()]


def mirrors_among(store: Store, clones: Collection[Path], listed: Sequence[Row]) -> list[Row]:
    """Of clones whose history holds the secret, those that lie in the store and are not listed yet."""
    rows = (left_row(_MIRROR, root) for root in sorted(clones) if root.is_relative_to(store.root / MIRRORS))
    return [row for row in rows if row not in listed]


def unsearched(store: Store) -> Iterator[str]:
    """What is compressed there hides from a search of the bytes."""
    if any((store.root / MIRRORS).glob("*")):
        yield f"{store.root / MIRRORS} has clones, whose history was searched only for the files named here"
    if (store.root / REPLACED).exists():
        yield f"{store.root / REPLACED} has logs that a restore set aside, which were not searched"


def left_row(what: str, file: Path | None = None, position: int | None = None) -> Row:
    return {"what": what, "file": file and str(file), "position": position}


def left_line(row: Row) -> str:
    return f"{row['file'] or '@' + str(row['position'])}: {row['what']}"


def _files(store: Store) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(store.root):
        if folder == str(store.root):
            subfolders[:] = sorted(set(subfolders) - {store.log_folder.name, VIEWS, journal.FOLDER})
        yield from (Path(folder, name) for name in sorted(names))


def _holds(path: Path, leak: Leak) -> bool:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size and not path.is_symlink():
            with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                return leak.is_in(data)
    return False


def _is_needed(store: Store, run: str, file: Path) -> bool:
    """A worker may be writing to it, and an interrupted run goes on from its plan."""
    from ..swarm.sessions import RunFolder

    folder = RunFolder(store, run)
    return file == folder.plan or store.is_locked(folder.lock)
