"""Names for files that reflect one state of a graph, and so never go stale. This imports no numpy."""

import os
from hashlib import sha256
from pathlib import Path

import msgspec

from ..graph import view
from ..graph.graph import Graph


def state_of(graph: Graph) -> str:
    """The same for two graphs of the same files, in whatever worktree or at whatever time."""
    entries = sorted((path, entry.file, entry.symbols) for path, entry in graph.entries.items())
    return sha256(msgspec.msgpack.encode((view.VERSION, entries))).hexdigest()[:32]


def keep_latest(folder: Path, count: int) -> None:
    """Remove all but the files that were last written or touched. A process that has one open can go on reading."""
    for entry in sorted(os.scandir(folder), key=lambda entry: -entry.stat().st_mtime_ns)[count:]:
        os.unlink(entry)
