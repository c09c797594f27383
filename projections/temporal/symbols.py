"""Which symbols differ between two versions of some files. It needs their facts and source, and no resolution."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import pairwise, product

import msgspec

from ...events.indexing import IndexedFile
from ...events.log import Log
from ...events.sources import get_source
from ...kernels import facts
from ...kernels.links import Symbol
from ...kernels.resolution.linker import symbols_of
from ...kernels.resolution.units import Unit
from ...workspace.text import as_utf8
from ..graph.graph import Node

ADDED, REMOVED, CHANGED, MOVED, RENAMED = "added", "removed", "changed", "moved", "renamed"

OUTLINES_KEPT = 400
WORDS_MIN = 8
"""Less code than this is alike by chance, so it is no evidence of a new name."""
LIKENESS_FOR_A_MOVE = 0.5
LIKENESS_FOR_A_NEW_NAME = 0.75
COMPARED_PAIRS_MAX = 2500

_WORD = re.compile(rb"[\w$\x80-\xff]+|[^\w\s]")


class SymbolChange(msgspec.Struct):
    change: str
    old: Node | None
    new: Node | None
    is_edited: bool = True
    """False for one that has only moved or taken another name."""
    lines: int = 0
    """Those that an edit put in or took out."""
    went_with_owner: bool = False
    """Nothing befell it but what befell its class."""

    @property
    def node(self) -> Node:
        """As it is afterwards; if it was removed, as it was."""
        return self.new or self.old  # pyright: ignore[reportReturnType]


class Outline:
    """One version of a file."""

    def __init__(self, path: str, symbols: list[Symbol], source: bytes) -> None:
        self.path = path
        self.symbols = symbols
        self.source = source
        self.members: dict[int, list[int]] = {}
        for number, symbol in enumerate(symbols[1:], 1):
            self.members.setdefault(symbol.parent, []).append(number)


class _Version:
    """One symbol of an outline. Identity is equality."""

    def __init__(self, outline: Outline, number: int) -> None:
        self.outline, self.number, self.symbol = outline, number, outline.symbols[number]

    @property
    def node(self) -> Node:
        return Node(self.outline.path, self.symbol)

    @property
    def place(self) -> tuple[str, int]:
        return self.outline.path, self.number

    @property
    def parent(self) -> tuple[str, int]:
        return self.outline.path, self.symbol.parent

    @property
    def saved(self) -> bytes:
        return self.outline.source[self.symbol.start_byte : self.symbol.end_byte]

    def own_lines(self) -> list[bytes]:
        """Without its members, so that a class is not changed by its methods; and however it is indented or ended."""
        source, symbol = self.outline.source, self.symbol
        members = () if symbol.kind in facts.FUNCTION_KINDS else self.outline.members.get(self.number, ())
        pieces, start = [], symbol.start_byte
        for begin, end in sorted(
            (self.outline.symbols[n].start_byte, self.outline.symbols[n].end_byte) for n in members
        ):
            if symbol.start_byte <= begin and end <= symbol.end_byte:
                pieces.append(source[start:begin])
                start = max(start, end)
        text = b"".join([*pieces, source[start : symbol.end_byte]])
        opening = source[source.rfind(b"\n", 0, symbol.start_byte) + 1 : symbol.start_byte]
        indent = opening[: len(opening) - len(opening.lstrip())]
        return [line.rstrip().removeprefix(indent) for line in text.split(b"\n") if line.strip(b" \t\r,;")]

    @cached_property
    def words(self) -> tuple[bytes, ...]:
        """All of its code but for its own name."""
        name = self.symbol.name.encode()
        return tuple(word for word in _WORD.findall(self.saved) if word != name)

    @cached_property
    def word_pairs(self) -> Counter[tuple[bytes, bytes]]:
        return Counter(pairwise(self.words))


_Key = Callable[[_Version], Hashable]


class Outlines:
    def __init__(self, log: Log) -> None:
        self._log = log
        self.of = lru_cache(OUTLINES_KEPT)(self._read)

    def changes(self, versions: Iterable[tuple[str, IndexedFile | None, IndexedFile | None]]) -> "Comparison":
        """From each path's old and new version, either of which may be None."""
        pairs, unknown = [], []
        for path, old, new in versions:
            if old != new:
                before, after = self.of(path, old), self.of(path, new)
                if before and after:
                    pairs.append((before, after))
                else:
                    unknown.append(path)
        return Comparison(pairs, sorted(unknown))

    def _read(self, path: str, file: IndexedFile | None) -> Outline | None:
        """None for a file that is there, but that was skipped or has left the store."""
        if file is None:
            return Outline(path, [], b"")
        data, source = file.facts and self._log.blobs.get(file.facts), get_source(self._log.blobs, file.source)
        if not data or source is None:
            return None
        return Outline(path, symbols_of(Unit(path, facts.decode_apart(data)[0]))[0], as_utf8(source))


class Comparison:
    """Pairs each old symbol with what became of it. Where two could be meant, neither is: a move is never a guess."""

    def __init__(self, files: list[tuple[Outline, Outline]], unknown: list[str]) -> None:
        self.unknown = unknown
        """Changed files that could not be compared."""
        self._pairs: list[tuple[_Version, _Version]] = []
        self._gone: list[_Version] = []
        self._come: list[_Version] = []
        for old, new in files:
            self._pair_in_place(old, new)
        self._pair_displaced()
        went = {old.place: new.place for old, new in self._pairs}
        changes = [
            *filter(None, (_change(old, new, went.get(old.parent) == new.parent) for old, new in self._pairs)),
            *(SymbolChange(REMOVED, old.node, None) for old in self._gone),
            *(SymbolChange(ADDED, None, new.node) for new in self._come),
        ]
        self.changes = sorted(changes, key=lambda each: (each.node.path, each.node.symbol.start_byte, each.change))

    def pairs(self) -> Iterator[tuple[Node, Node]]:
        """Each symbol of these files that lived on, changed or not."""
        return ((old.node, new.node) for old, new in self._pairs)

    def _pair_in_place(self, old: Outline, new: Outline) -> None:
        if old.symbols and new.symbols:
            self._pairs.append((_Version(old, 0), _Version(new, 0)))
        namesakes: dict[tuple[str, str], tuple[list[_Version], list[_Version]]] = {}
        for side, outline in enumerate((old, new)):
            for number, symbol in enumerate(outline.symbols[1:], 1):
                namesakes.setdefault((symbol.kind, symbol.qualified), ([], []))[side].append(_Version(outline, number))
        for gone, come in namesakes.values():
            # The numbers of overloads shift when one is put before the others.
            for key in (lambda each: each.saved, lambda each: each.symbol.signature) if len(gone + come) > 2 else ():
                gone, come = self._pair_by(key, gone, come)
            if 1 < len(gone) * len(come) <= COMPARED_PAIRS_MAX:
                gone, come = self._without(_likest(gone, come), gone, come)
            self._pairs += zip(gone, come, strict=False)
            self._gone += gone[len(come) :]
            self._come += come[len(gone) :]

    def _pair_displaced(self) -> None:
        """Outermost first, since members go where their owner went."""
        by_depth: dict[int, list[_Version]] = {}
        for each in self._gone:
            by_depth.setdefault(_depth(each), []).append(each)
        self._gone = []
        for _, gone in sorted(by_depth.items()):
            self._gone += self._pair_level(gone) if self._come else gone

    def _pair_level(self, gone: list[_Version]) -> list[_Version]:
        """From the strongest evidence to the weakest. Gives those that are left."""
        went = {old.place: new.place for old, new in self._pairs}
        owners = {each: went.get(each.parent) for each in gone} | {each: each.parent for each in self._come}
        come = self._come
        gone, come = self._pair_by(lambda each: owners[each] and (owners[each], *_name(each)), gone, come)
        gone, come = self._pair_by(lambda each: (_name(each), each.words), gone, come)
        gone, come = self._pair_alike(_name, gone, come, LIKENESS_FOR_A_MOVE)
        gone, come = self._pair_by(lambda each: _is_long(each) and (each.symbol.kind, each.words), gone, come)
        gone, come = self._pair_by(lambda each: _stand_in(each, owners[each]), gone, come)
        gone, self._come = self._pair_alike(
            lambda each: _is_long(each) and owners[each] and (owners[each], each.symbol.kind),
            gone,
            come,
            LIKENESS_FOR_A_NEW_NAME,
        )
        return gone

    def _pair_by(self, key: _Key, gone: list[_Version], come: list[_Version]) -> tuple[list[_Version], list[_Version]]:
        found = [(old[0], new[0]) for old, new in _groups(key, gone, come) if len(old) == len(new) == 1]
        return self._without(found, gone, come)

    def _pair_alike(
        self, key: _Key, gone: list[_Version], come: list[_Version], likeness_min: float
    ) -> tuple[list[_Version], list[_Version]]:
        found = []
        for olds, news in _groups(key, gone, come):
            if len(olds) * len(news) <= COMPARED_PAIRS_MAX:
                alike = [(old, new) for old in olds for new in news if _likeness(old, new) >= likeness_min]
                counts = Counter(each for pair in alike for each in pair)
                found += (pair for pair in alike if counts[pair[0]] == counts[pair[1]] == 1)
        return self._without(found, gone, come)

    def _without(
        self, found: list[tuple[_Version, _Version]], gone: list[_Version], come: list[_Version]
    ) -> tuple[list[_Version], list[_Version]]:
        self._pairs += found
        taken = {each for pair in found for each in pair}
        return [each for each in gone if each not in taken], [each for each in come if each not in taken]


def _groups(key: _Key, gone: list[_Version], come: list[_Version]) -> Iterator[tuple[list[_Version], list[_Version]]]:
    """Those that share a key. A false key is shared with none."""
    groups: dict[Hashable, tuple[list[_Version], list[_Version]]] = {}
    for side, versions in enumerate((gone, come) if gone and come else ()):
        for each in versions:
            if value := key(each):
                groups.setdefault(value, ([], []))[side].append(each)
    return iter(groups.values())


def _name(version: _Version) -> tuple[str, str]:
    """A function may become a method."""
    symbol = version.symbol
    return "function" if symbol.kind in facts.FUNCTION_KINDS else symbol.kind, symbol.name


def _is_long(version: _Version) -> bool:
    return len(version.words) >= WORDS_MIN


def _stand_in(version: _Version, owner: tuple[str, int] | None) -> Hashable:
    """A short function is known by its code too, if it stays with its owner. A constant's value says too little."""
    return owner and version.symbol.kind in facts.FUNCTION_KINDS and (owner, version.words)


def _likeness(old: _Version, new: _Version) -> float:
    """The Dice coefficient of their pairs of successive words."""
    return 2 * (old.word_pairs & new.word_pairs).total() / (old.word_pairs.total() + new.word_pairs.total() or 1)


def _likest(gone: list[_Version], come: list[_Version]) -> list[tuple[_Version, _Version]]:
    """Among overloads that all changed. Those that are equally alike are paired in their order."""
    pairs: dict[_Version, _Version] = {}
    for old, new in sorted(product(gone, come), key=lambda pair: -_likeness(*pair)):
        if old not in pairs and new not in pairs.values():
            pairs[old] = new
    return list(pairs.items())


def _depth(version: _Version) -> int:
    depth, number = 0, version.number
    while number:
        depth, number = depth + 1, version.outline.symbols[number].parent
    return depth


def _change(old: _Version, new: _Version, has_same_owner: bool) -> SymbolChange | None:
    was, now = old.symbol, new.symbol
    is_in_place = (old.outline.path, was.qualified) == (new.outline.path, now.qualified)
    if is_in_place and (was.doc, old.saved) == (now.doc, new.saved):
        return None
    before, after = old.own_lines(), new.own_lines()
    if was.name != now.name:
        name = re.compile(rb"(?<![\w$])%s(?![\w$])" % re.escape(was.name.encode()))
        before, after = ([now.name.encode().join(name.split(line)) for line in side] for side in (before, after))
    is_edited = was.doc != now.doc or before != after
    if is_in_place and not is_edited:
        return None
    counts = Counter(before)
    counts.subtract(after)
    change = CHANGED if is_in_place else RENAMED if was.name != now.name else MOVED
    went_with_owner = change == MOVED and has_same_owner and not is_edited
    return SymbolChange(change, old.node, new.node, is_edited, sum(map(abs, counts.values())), went_with_owner)
