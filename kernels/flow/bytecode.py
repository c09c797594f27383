"""A method's graph from its JVM bytecode, as `javap -c -l -p` lists it.

javac adds branches of its own, and repeats some of the author's. Each such pattern is undone before the graph is made.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from . import graph as g
from .compiled import Subject
from .draft import EXIT, Draft, Loose
from .graph import FlowGraph, NoGraph, Step

_MEMBER = re.compile(r"^  (?=\S)", re.MULTILINE)
_NAME = re.compile(r"([^\s(]+)\(")
_INSTRUCTION = re.compile(r"^ +(\d+): ([a-z]\w*) *(\{[^}]*\}|.*)", re.MULTILINE)
_ARM = re.compile(r"(-?\d+|default): (\d+)")
_HANDLER = re.compile(r"^ +(\d+) +(\d+) +(\d+) +(?:any|Class (\S+))$", re.MULTILINE)
_LINE = re.compile(r"^ +line (\d+): (\d+)$", re.MULTILINE)
_LOCAL = re.compile(r"^ +(\d+) +(\d+) +(\d+) +(\S+) +[\[A-Z]\S*$", re.MULTILINE)
_ONE_OR_ZERO = re.compile(rb"\?\s*\(?(?:1|true)\)?\s*:\s*\(?(?:0|false)\b")
_UNMATCHED = ("java/lang/IncompatibleClassChangeError", "java/lang/MatchException")
_SUPPRESSION_INSTRUCTIONS = 12


@dataclass
class _Instruction:
    operation: str
    operand: str
    line: int
    target: int | None = None
    """Like every place here, an index of an instruction and not its offset."""
    arms: list[tuple[str, int]] = field(default_factory=list)
    variable: str = ""

    @property
    def is_test(self) -> bool:
        return self.operation.startswith("if")

    def jump_to(self, target: int) -> None:
        self.operation, self.target, self.arms = "goto", target, []


class _Handler(NamedTuple):
    start: int
    end: int
    target: int
    caught: str
    """Empty for a `finally`."""


def bytecode_graph(listing: str, subject: Subject, is_constructor: bool) -> FlowGraph:
    candidates = []
    for member in _MEMBER.split(listing)[1:]:
        name, lines = _NAME.search(member.partition("\n")[0]), {int(line) for line, _ in _LINE.findall(member)}
        simple_name = re.split(r"[.$]\d*", name[1])[-1] if name else ""
        inside = sorted(filter(subject.holds, lines))
        if simple_name == subject.name.rpartition("$")[2] and inside and (is_constructor or len(inside) == len(lines)):
            # A bridge method is short, and a namesake in an anonymous class starts later.
            candidates.append((-inside[0], len(member), member))
    if not candidates:
        raise NoGraph("javac made no code for it")
    subject.require_alone()
    return _Method(max(candidates)[2], subject).graph()


class _Method:
    def __init__(self, listing: str, subject: Subject) -> None:
        self.subject = subject
        listed = _INSTRUCTION.findall(listing)
        index = {offset: number for number, (offset, _, _) in enumerate(listed)}
        starts = {offset: int(line) for line, offset in _LINE.findall(listing)}
        scopes = _LOCAL.findall(listing.partition("LocalVariableTable:")[2])
        self.code: list[_Instruction] = []
        line = subject.line
        for offset, operation, operand in listed:
            self.code.append(each := _Instruction(operation, operand, line := starts.get(offset, line)))
            if operation.endswith("switch"):
                each.arms = [(value, index[target]) for value, target in _ARM.findall(operand)]
            elif operation.startswith(("if", "goto")):
                each.operation, each.target = operation.removesuffix("_w"), index[operand]
            elif operation[1:5] == "load":
                slot = operand or operation.partition("_")[2]
                held = (
                    name for start, size, at, name in scopes if at == slot and 0 <= int(offset) - int(start) < int(size)
                )
                each.variable = next(held, "")
        self.handlers = [
            _Handler(index[start], index.get(end, len(listed)), index[target], caught)
            for start, end, target, caught in _HANDLER.findall(listing.partition("LineNumberTable:")[0])
        ]
        self._undo_resources()
        self._undo_locks()
        for number in range(len(self.code)):
            self._undo_pattern(number)
        self.origins = self._origins()
        self._dispatches: dict[tuple[tuple[int, ...], int | None], int] = {}

    def _operations(self, start: int, count: int) -> list[str]:
        """With the slot that `aload_1` has in its name taken off."""
        return [re.sub(r"(?<=load|tore)_\w$", "", each.operation) for each in self.code[max(start, 0) : start + count]]

    def _undo_pattern(self, number: int) -> None:
        each = self.code[number]
        if each.operation == "ifne" and "$assertionsDisabled" in self.code[number - 1].operand:
            each.jump_to(each.target or 0)
        elif each.is_test and each.target == number + 3 and self._only_makes_a_boolean(number):
            each.jump_to(number + 1)
        elif each.arms and self._operations(number - 4, 4) == ["iconst_m1", "istore", "aload", "invokevirtual"]:
            # A switch on strings first turns hash codes into numbers, and its default leads to the switch on those.
            if "String.hashCode" in self.code[number - 1].operand and not self.code[number - 2].variable:
                each.jump_to(each.arms[-1][1])
        elif each.arms and any(name in self.code[each.arms[-1][1]].operand for name in _UNMATCHED):
            each.arms = [arm for arm in each.arms if arm[1] != each.arms[-1][1]]

    def _only_makes_a_boolean(self, number: int) -> bool:
        """`return a < b` has a branch in bytecode. So does `a < b ? 1 : 0`, and only the source tells them apart."""
        if self._operations(number + 1, 3) != ["iconst_1", "goto", "iconst_0"]:
            return False
        lines = [each.line for each in self.code[number : number + 4]]
        return not _ONE_OR_ZERO.search(b" ".join(self.subject.lines[min(lines) - 1 : max(lines)]))

    def _undo_resources(self) -> None:
        """`try (resource)` closes it in handlers of its own, and first checks it for null."""
        resources, own = set(), set()
        for handler in self.handlers:
            following = self.code[handler.target : handler.target + _SUPPRESSION_INSTRUCTIONS]
            suppressing = [n for n, each in enumerate(following) if "Throwable.addSuppressed" in each.operand]
            if handler.caught == "java/lang/Throwable" and suppressing and not following[suppressing[0] - 1].variable:
                own.add(handler.target)
                resources.add(following[1].variable)
        self.handlers = [each for each in self.handlers if each.target not in own]
        for number, each in enumerate(self.code):
            checks = each.operation == "ifnull" and self.code[number - 1].variable in resources
            if checks and re.search(r"[ .]close:", self.code[number + 2].operand):
                each.jump_to(number + 1)

    def _undo_locks(self) -> None:
        unlocking = ["astore", "aload", "monitorexit"]
        self.handlers = [each for each in self.handlers if each.caught or self._operations(each.target, 3) != unlocking]

    def _origins(self) -> list[int]:
        """For each instruction, its place in one copy of the `finally` that it is in, or else its own."""
        origins = list(range(len(self.code)))
        shape = [(self._operations(number, 1)[0], each.line) for number, each in enumerate(self.code)]
        for start in sorted({each.target + 1 for each in self.handlers if not each.caught}):
            for other in range(len(shape)):
                length = 0
                while start + length < len(shape) and other + length < len(shape) and other != start:
                    if shape[start + length] != shape[other + length] or self._rethrows(start + length):
                        break
                    length += 1
                if length and self._ends_a_copy(start + length):
                    for offset in range(length):
                        old, new = origins[other + offset], origins[start + offset]
                        origins = [new if each == old else each for each in origins]
        return origins

    def _rethrows(self, number: int) -> bool:
        return self._operations(number, 2) == ["aload", "athrow"] and not self.code[number].variable

    def _ends_a_copy(self, number: int) -> bool:
        last = self.code[number - 1].operation
        return number == len(self.code) or self._rethrows(number) or last.endswith(("return", "athrow", "goto"))

    def graph(self) -> FlowGraph:
        draft = Draft(self.subject.line, self.subject.end_line)
        starts: dict[int, int] = {}
        jumps: list[tuple[Loose, int]] = []
        leaders = {0, *(place for each in self.handlers for place in each[:3])}
        for number, each in enumerate(self.code):
            if each.target is not None or each.arms or each.operation.endswith(("return", "athrow")):
                leaders |= {number + 1, each.target or 0, *(target for _, target in each.arms)}
            elif number and each.line != self.code[number - 1].line:
                leaders.add(number)
        edges = sorted(leaders | {len(self.code)})
        runs = dict(pairwise(edges))
        waiting = [0]
        while waiting:
            if (start := waiting.pop()) in starts:
                continue
            last = runs[start] - 1
            # A constructor also holds the initialisers of fields, which are not its own source.
            line = self.code[last].line
            is_bare = not self.subject.holds(line) or (start == last and self.code[last].operation == "goto")
            line = line if self.subject.holds(line) else self.subject.line
            step = starts[start] = draft.add(
                Step(line, line, "" if is_bare else self.subject.text(line), self.origins[last])
            )
            ways = [(Loose(step, kind, label), target) for kind, target, label in self._ways(last)]
            if handlers := [each for each in self.handlers if each.start <= start < each.end and each.target != start]:
                ways = [(end, target) for end, target in ways if end.kind != g.THROW or all(h.caught for h in handlers)]
                ways += self._raising(draft, step, handlers, is_bare)
            draft.link([end for end, target in ways if target is None], EXIT)
            jumps += ((end, target) for end, target in ways if target is not None)
            waiting += (target for _, target in reversed(ways) if target is not None)
        for end, target in [(Loose(g.ENTRY), 0), *jumps]:
            draft.link([end], starts[target])
        return draft.finish(g.BYTECODE, by_line=True)

    def _ways(self, number: int) -> Iterator[tuple[str, int | None, str]]:
        each = self.code[number]
        if each.operation.endswith(("return", "athrow")):
            yield g.THROW if each.operation == "athrow" else g.RETURN, None, ""
        elif each.operation == "goto" or not (each.is_test or each.arms):
            yield g.NEXT, number + 1 if each.target is None else each.target, ""
        elif not self.subject.holds(each.line):
            yield g.NEXT, max(each.target or 0, number + 1) if each.is_test else each.arms[-1][1], ""
        elif each.is_test:
            yield g.TRUE, number + 1, ""
            yield g.FALSE, each.target, ""
        else:
            arms: dict[int, list[str]] = {}
            for value, target in each.arms:
                arms.setdefault(target, []).append(value)
            for target, values in arms.items():
                yield (g.DEFAULT, target, "") if "default" in values else (g.CASE, target, ", ".join(values))

    def _raising(self, draft: Draft, step: int, handlers: list[_Handler], is_bare: bool) -> list[tuple[Loose, int]]:
        """The table is in order of priority, so nothing after the first `finally` takes the exception directly."""
        if is_bare:
            return []
        cleanup = next((each for each in handlers if not each.caught), None)
        catches = tuple(dict.fromkeys(each.target for each in handlers[: handlers.index(cleanup) if cleanup else None]))
        if cleanup and not catches:
            is_caught_later = any(each.caught for each in handlers)
            return [(Loose(step, g.EXCEPTION if is_caught_later else g.UNWIND), cleanup.target)]
        if known := self._dispatches.get((catches, cleanup.target if cleanup else None)):
            draft.link([Loose(step, g.EXCEPTION)], known)
            return []
        line = self.code[catches[0]].line
        dispatch = draft.add(Step(line, line, "", -3), [Loose(step, g.EXCEPTION)])
        self._dispatches[catches, cleanup.target if cleanup else None] = dispatch
        ways = [(Loose(dispatch, g.CATCH), target) for target in catches]
        return [*ways, (Loose(dispatch, g.UNWIND), cleanup.target)] if cleanup else ways
