"""Which of some changed files have each shared key."""

from collections.abc import Iterable
from typing import Self
from zlib import crc32

import msgspec

from ...events.indexing import Changes
from ...events.log import Log
from ...kernels import facts
from ...kernels.languages import language_of
from ...kernels.resolution.project import shared_keys

_BUCKETS_A_FILE = 4
_ROW, _PATH = b"\xfe", b"\xff"
"""Neither is ever in UTF-8."""


class Offers(msgspec.Struct):
    """A hash table in bytes. Every worker has a copy, and for a large C tree a dict would take 200 MB."""

    paths: list[str] = []
    buckets: list[bytearray] = []

    @classmethod
    def of(cls, provided: Iterable[tuple[str, list[str]]], files_max: int) -> Self:
        """From each path, and what its facts provide."""
        offers = cls([], [bytearray() for _ in range(files_max * _BUCKETS_A_FILE)])
        for path, provides in provided:
            language, number = language_of(path), b"%d" % len(offers.paths)
            offers.paths.append(path)
            for key in map(str.encode, shared_keys(path, provides, language) if language else ()):
                offers._bucket(key).extend(_ROW + key + _PATH + number)
        return offers

    @classmethod
    def stored(cls, log: Log, changes: Changes) -> Self:
        provided = ((path, _provides(log, path, file.facts)) for path, file in changes.items() if file and file.facts)
        return cls.of(provided, len(changes))

    def providers(self, key: str) -> list[str]:
        spelled = key.encode(errors="replace")
        rows = self._bucket(spelled).split(_ROW + spelled + _PATH)[1:] if self.paths else ()
        return [self.paths[int(row.partition(_ROW)[0])] for row in rows]

    def _bucket(self, key: bytes) -> bytearray:
        return self.buckets[crc32(key) % len(self.buckets)]


def _provides(log: Log, path: str, facts_hash: bytes) -> list[str]:
    language = language_of(path)
    data = log.blobs.get(facts_hash) if language and language.has_provides else None
    return facts.decode_offers(data).provides if data else []
