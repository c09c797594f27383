"""Remembers the resolver's answers, with what each one read, and ends its cycles.

An incremental index must equal a fresh one, so a file's edges may not depend on which files were
resolved before it. An answer that met a cycle or the depth limit does depend on where the question
began. Such an answer is *tainted*, and is kept only until the end of the file.
"""

from collections.abc import Callable
from functools import wraps
from sys import getsizeof
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

DEPTH_MAX = 48
"""How many questions may wait on one another, such as a return type on a field on an import."""

_CYCLE, _TOO_DEEP = 1, 2
_ENTRY_BYTES = 400
_LOOSE_READS_MAX = 12
"""More are bundled, or each answer that rests on a C file's includes would copy thousands."""

_Entry = tuple[Any, tuple[int, ...], int, int]
"""(answer, keys read, height, taint)."""


class Memo:
    def __init__(self) -> None:
        self.reads: set[int] = set()
        """The keys read for the current question. A negative one stands for a bundle of others."""
        self.values: dict[int, Any] = {}
        """The expressions evaluated for the current question."""
        self.size_bytes = 0
        """Roughly, of the answers that outlive a file."""
        self._height = 0
        self._taint = 0
        self._open: dict[object, int] = {}
        self._shared: dict[object, _Entry] = {}
        self._tainted: dict[object, _Entry] = {}
        self._bundles: list[tuple[int, ...]] = []

    def begin_file(self) -> None:
        self.reads, self.values, self._tainted, self._open = set(), {}, {}, {}

    def keys_read(self) -> set[int]:
        """Since `begin_file`."""
        if min(self.reads, default=0) >= 0:
            return self.reads
        keys, fresh = set[int](), self.reads
        while fresh:
            keys |= fresh
            fresh = set[int]().union(*[self._bundles[~key] for key in fresh if key < 0]) - keys
        return {key for key in keys if key >= 0}

    def answer(self, key: tuple[Any, ...]) -> Any:
        """`key` is a function and its arguments. A question that waits on itself gets None."""
        depth = len(self._open)
        entry = self._shared.get(key)
        if entry is None or depth + entry[2] > DEPTH_MAX:
            if key in self._open:
                # A question that asks itself directly does so wherever it began.
                self._taint |= _CYCLE if self._open[key] < depth - 1 else 0
                return None
            if depth >= DEPTH_MAX:
                self._taint |= _TOO_DEEP
                return None
            tainted = self._tainted
            entry = (tainted.get(key) or tainted.get((key, depth))) if tainted else None
            entry = entry or self._compute(key, depth)
        answer, reads, height, taint = entry
        self.reads.update(reads)
        self._taint |= taint
        if height > self._height:
            self._height = height
        return answer

    def _compute(self, key: tuple[Any, ...], depth: int) -> _Entry:
        outer = self.reads, self.values, self._height, self._taint
        self.reads, self.values, self._height, self._taint = set(), {}, 0, 0
        self._open[key] = depth
        answer = key[0](*key[1:])
        self._open.popitem()
        reads = tuple(self.reads)
        if len(reads) > _LOOSE_READS_MAX:
            self.size_bytes += 8 * len(reads)
            self._bundles.append(reads)
            reads = (-len(self._bundles),)
        entry = (answer, reads, self._height + 1, self._taint)
        if not self._taint:
            self._shared[key] = entry
            self.size_bytes += _ENTRY_BYTES + 8 * len(reads) + (getsizeof(answer) if type(answer) is dict else 0)
        else:
            self._tainted[(key, depth) if self._taint & _TOO_DEEP else key] = entry
        self.reads, self.values, self._height, self._taint = outer
        return entry


class HasMemo(Protocol):
    memo: Memo


_Owner = TypeVar("_Owner", bound=HasMemo)
_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")


def memoised(
    method: Callable[Concatenate[_Owner, _Arguments], _Answer],
) -> Callable[Concatenate[_Owner, _Arguments], _Answer | None]:
    """The only safe cache in a resolver: any other would hide reads, and miss a later change."""

    @wraps(method)
    def ask(self: _Owner, *arguments: _Arguments.args, **_: _Arguments.kwargs) -> _Answer | None:
        return self.memo.answer((method, self, *arguments))

    return ask
