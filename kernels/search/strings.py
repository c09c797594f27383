"""A list of strings as one text, which loads far sooner than so many objects."""

import struct
from array import array
from itertools import accumulate, pairwise
from typing import Self

import msgspec

_SPAN = struct.Struct("II")


class Strings(msgspec.Struct, array_like=True):
    text: str
    bounds: bytes
    """32-bit numbers: where each string starts, and where the last one ends."""

    @classmethod
    def of(cls, strings: list[str]) -> Self:
        return cls("".join(strings), array("I", accumulate(map(len, strings), initial=0)).tobytes())

    def __getitem__(self, number: int) -> str:
        start, end = _SPAN.unpack_from(self.bounds, 4 * number)
        return self.text[start:end]

    def all(self) -> list[str]:
        return [self.text[start:end] for start, end in pairwise(memoryview(self.bounds).cast("I"))]
