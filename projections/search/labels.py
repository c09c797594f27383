"""The qualified name of each document of a shard. A search shows few of them, so they are packed in blocks."""

from functools import cached_property

import msgspec
import zstandard

_BLOCK = 1024


def packed(labels: list[str]) -> list[bytes]:
    blocks = (labels[first : first + _BLOCK] for first in range(0, len(labels), _BLOCK))
    return [zstandard.compress(msgspec.msgpack.encode(block), 1) for block in blocks]


class Labels:
    def __init__(self, blocks: list[bytes]) -> None:
        self._packed = blocks
        self._unpacked: dict[int, list[str]] = {}

    def __getitem__(self, document: int) -> str:
        return self._block(document // _BLOCK)[document % _BLOCK]

    @cached_property
    def all(self) -> list[str]:
        return [label for number in range(len(self._packed)) for label in self._block(number)]

    def _block(self, number: int) -> list[str]:
        if number not in self._unpacked:
            self._unpacked[number] = msgspec.msgpack.decode(zstandard.decompress(self._packed[number]))
        return self._unpacked[number]
