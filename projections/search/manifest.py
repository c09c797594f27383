"""What a shard of the search view holds. Reading this needs none of the libraries that read the shard."""

import mmap
import os
from pathlib import Path
from zlib import crc32

import msgspec

from ..graph.graph import Graph

VERSION = 9
"""Raise it when the layout changes, or when the same file gives other words or vectors."""
MANIFEST_FILE = "manifest"


class DamagedShard(Exception):
    """Its files are missing, or not as they were written."""


class Held(msgspec.Struct, array_like=True, gc=False):
    """One version of one file. Its symbols are the documents from `first` on, in the graph's order."""

    source: bytes | None
    facts: bytes | None
    first: int
    count: int


class Manifest(msgspec.Struct):
    version: int
    model: str
    """The model's identity."""
    files: dict[str, Held]
    kinds: list[str]
    checksums: dict[str, int]

    @property
    def size(self) -> int:
        return sum(held.count for held in self.files.values())

    def check(self, folder: Path) -> None:
        try:
            for name, expected in self.checksums.items():
                if checksum(folder / name) != expected:
                    raise DamagedShard(f"{name} fails its checksum")
        except FileNotFoundError as error:
            raise DamagedShard(str(error)) from error

    def current_in(self, graph: Graph) -> list[str]:
        """The files that it holds just as the graph has them."""
        entries = graph.entries
        return [
            path
            for path, held in self.files.items()
            if (entry := entries.get(path))
            and (file := entry.file)
            and (file.source, file.facts, entry.symbols + 1) == (held.source, held.facts, held.count)
            and len(entry.offsets) > 1
        ]


def checksum(path: Path) -> int:
    with open(path, "rb") as file:
        if not os.fstat(file.fileno()).st_size:
            return 0
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return crc32(data)
