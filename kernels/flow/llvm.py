"""A function's graph from the LLVM IR that clang makes of it, unoptimised and with its blocks' names.

Those names tell the branches that the author wrote from the compiler's own, such as the null check of a `delete`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from . import graph as g
from .compiled import Subject
from .draft import EXIT, Draft, Loose
from .graph import FlowGraph, NoGraph, Step

_DEFINITION = re.compile(r"^define [^\n]*!dbg !(\d+) [^\n]*?\{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
_SUBPROGRAM = re.compile(
    r'^!(\d+) = distinct !DISubprogram\(name: "([^"]*)".*? file: !(\d+), line: (\d+)', re.MULTILINE
)
_FILE = re.compile(r'^!(\d+) = (?:distinct )?!DIFile\(filename: "([^"]*)"', re.MULTILINE)
_LOCATION = re.compile(r"^!(\d+) = (?:distinct )?!DILocation\(line: (\d+)(?:, column: (\d+))?", re.MULTILINE)
_LABEL = re.compile(r'("[^"]*"|[-\w$.]+):')
_TARGET = re.compile(r'label %("[^"]*"|[-\w$.]+)')
_CASE = re.compile(r'i\d+ (\S+), label %("[^"]*"|[-\w$.]+)')
_DEBUG = re.compile(r"!dbg !(\d+)")
_CONTINUED = re.compile(r"\n {4,}|\n  (?=\])")
_WRITTEN = re.compile(r"(?:if|cond|land|lor|for|while|do|sw)\.")
_TERNARY = re.compile(r"%cond\d* = select ")
_ASSERTION = re.compile(r"@(?:__assert\w*|_ZSt21__glibcxx_assert\w*)\(")
_THROWS = re.compile(r"@__cxa_(?:re)?throw\(")
_CLEANS_UP = re.compile(r"cleanup(?!\.cont)|nrvo|arraydestroy|invoke\.cont|for\.cond\.cleanup")
_SETS_DESTINATION = re.compile(r"store i32 (\d+), \S+ %cleanup\.dest\.slot")

Place = tuple[int, int]
"""A line and a column. All that a macro expands to has the place of the macro's name."""


@dataclass
class _Block:
    label: str
    order: int
    instructions: list[str] = field(default_factory=list)

    @property
    def targets(self) -> list[str]:
        return _TARGET.findall(self.instructions[-1])

    def has(self, pattern: str | re.Pattern[str]) -> bool:
        return any(re.search(pattern, each) for each in self.instructions)


class NotEmitted(NoGraph):
    """The module has no code for the function, as when nothing uses an inline one."""


def llvm_graph(module: str, file_name: str, subject: Subject) -> FlowGraph:
    places = {number: (int(line), int(column or 0)) for number, line, column in _LOCATION.findall(module)}
    files = {number for number, path in _FILE.findall(module) if _unescaped(path).endswith(f"/{file_name}")}
    wanted = {
        number
        for number, name, file, line in _SUBPROGRAM.findall(module)
        if file in files and int(line) == subject.line and _plain(_unescaped(name)) == _plain(subject.name)
    }
    bodies = [body for number, body in _DEFINITION.findall(module) if number in wanted]
    if not bodies:
        raise NotEmitted("clang made no code for it, as for a template that this file does not use, or under an #if")
    subject.require_alone()
    # A constructor has variants that only call the real one, and a template has an instance for each use.
    body = max(bodies, key=lambda body: (len({places.get(each) for each in _DEBUG.findall(body)}), len(body)))
    if "@llvm.coro." in body:
        raise NoGraph("clang turns a coroutine into a state machine")
    return _Reader(body, places, subject).graph()


def _plain(name: str) -> str:
    return "operator" if name.startswith("operator") else name.partition("<")[0]


def _unescaped(text: str) -> str:
    return re.sub(rb"\\([0-9A-F]{2})", lambda code: bytes.fromhex(code[1].decode()), text.encode()).decode(
        errors="replace"
    )


class _Reader:
    def __init__(self, body: str, places: dict[str, Place], subject: Subject) -> None:
        self.places, self.subject = places, subject
        self.blocks: dict[str, _Block] = {}
        block = _Block("", 0)
        for line in _CONTINUED.sub(" ", body).splitlines():
            if label := _LABEL.match(line):
                block = self.blocks[label[1]] = _Block(label[1], len(self.blocks))
            elif line.strip():
                block.instructions.append(line.strip())
        every = [each for block in self.blocks.values() for each in block.instructions]
        self.assertions = {self._place(each) for each in every if _ASSERTION.search(each)}
        self.draft = Draft(subject.line, subject.end_line)
        self._origins: dict[object, int] = {}

    def graph(self) -> FlowGraph:
        """Cleanups are shared, and end in a switch on where to go next. Each destination gets its own copy here."""
        starts: dict[tuple[str, str], int] = {}
        waiting = [(Loose(g.ENTRY), next(iter(self.blocks)), "")]
        links = []
        while waiting:
            end, label, destination = waiting.pop()
            state = label, destination if _CLEANS_UP.match(label) else ""
            if state not in starts:
                starts[state] = len(self.draft.steps)
                waiting += reversed(list(self._read(self.blocks[label], state[1])))
            links.append((end, starts[state]))
        for end, start in links:
            self.draft.link([end], start)
        return self.draft.finish(g.LLVM_IR, by_line=True)

    def _place(self, instruction: str) -> Place:
        number = _DEBUG.search(instruction)
        return self.places.get(number[1], (0, 0)) if number else (0, 0)

    def _step(self, line: int, key: object, after: list[Loose], is_bare: bool = False) -> int:
        origin = self._origins.setdefault(key, len(self._origins))
        return self.draft.add(Step(line, line, "" if is_bare else self.subject.text(line), origin), after)

    def _read(self, block: _Block, destination: str) -> Iterator[tuple[Loose, str, str]]:
        """Add the block's steps, and yield each way out with its target and the destination of cleanups."""
        ends: list[Loose] = []
        line = 0
        for number, instruction in enumerate(block.instructions):
            if sets := _SETS_DESTINATION.match(instruction):
                destination = sets[1]
            place = self._place(instruction)
            is_news = place[0] != line and not (
                instruction.startswith("br label") and not block.label.startswith("if.")
            )
            if self.subject.holds(place[0]) and is_news:
                ends = [Loose(self._step(line := place[0], (block.label, number), ends))]
            if _TERNARY.match(instruction) and place not in self.assertions and line:
                test = self._step(line, (block.label, number, "?"), ends)
                ends = [Loose(test, g.TRUE), Loose(test, g.FALSE)]
                ends = [Loose(self._step(line, (block.label, number, ":"), ends))]
        ways = self._ways(block, destination)
        # Both arms of `if (a ? b : c)` end in a copy of the one test.
        key = frozenset(block.targets) if block.label.startswith("cond.") and len(ways) > 1 else block.label
        last = self._step(line or self.subject.line, key, ends, is_bare=True)
        for kind, target, label in ways:
            if target is None:
                self.draft.link([Loose(last, kind)], EXIT)
            elif kind != g.EXCEPTION:
                yield Loose(last, kind, label), target, destination
            elif handlers := self._handlers(target):
                dispatch = self._step(line or self.subject.line, target, [Loose(last, kind)], is_bare=True)
                yield from ((Loose(dispatch, g.CATCH), each, "") for each in handlers)

    def _ways(self, block: _Block, destination: str) -> list[tuple[str, str | None, str]]:
        """The kind, the target and the label of each edge. No target is the exit."""
        last, targets = block.instructions[-1], block.targets
        word = last.partition(" = ")[2].partition(" ")[0] if last.startswith("%") else last.split()[0].rstrip(",")
        if word == "invoke":
            if not _THROWS.search(last):
                return [(g.NEXT, targets[0], ""), (g.EXCEPTION, targets[1], "")]
            return [(g.EXCEPTION, targets[1], "") if self._handlers(targets[1]) else (g.THROW, None, "")]
        if not targets:
            return [(g.RETURN if word == "ret" else g.THROW if block.has(_THROWS) else g.HALT, None, "")]
        if word == "switch" and "%cleanup.dest" in last.partition(",")[0]:
            return [(g.NEXT, dict(_CASE.findall(last)).get(destination, targets[0]), "")]
        if word in ("indirectbr", "callbr"):
            return [(g.CASE, target, target) for target in dict.fromkeys(targets)]
        if len(targets) == 1 or self._place(last) in self.assertions or not any(map(_WRITTEN.match, targets)):
            return [(g.NEXT, self._way_through(block), "")]
        if word == "br":
            return [(g.TRUE, targets[0], ""), (g.FALSE, targets[1], "")]
        arms: dict[str, list[str]] = {}
        for value, target in _CASE.findall(last):
            arms.setdefault(self._arm(target), []).append(value)
        arms.pop(default := self._arm(targets[0]), None)
        return [*((g.CASE, target, ", ".join(values)) for target, values in arms.items()), (g.DEFAULT, default, "")]

    def _arm(self, label: str) -> str:
        """Labels with nothing between them make one arm."""
        while len((block := self.blocks[label]).instructions) == 1 and len(block.targets) == 1:
            following = self.blocks[block.targets[0]]
            is_break = following.label.startswith("sw.epilog")
            if not label.startswith("sw.") or not following.label.startswith("sw.") or is_break:
                break
            label = following.label
        return label

    def _way_through(self, block: _Block) -> str:
        """At a branch of the compiler's own, go through whatever it guards, and round no loop."""
        targets = [self.blocks[each] for each in block.targets]
        passing = [each for each in targets if not each.has(_ASSERTION)] or targets
        return min(passing, key=lambda each: (each.order <= block.order, each.order)).label

    def _handlers(self, landing_pad: str) -> list[str]:
        """The `catch` clauses that a landing pad leads to. Most only run destructors, and lead to none."""
        found, seen, waiting = [], set(), [landing_pad]
        while waiting:
            if (label := waiting.pop()) not in seen:
                seen.add(label)
                block = self.blocks[label]
                if label.startswith("catch") and block.has("@__cxa_(?:begin_catch|get_exception_ptr)"):
                    found.append(label)
                else:
                    waiting += reversed(block.targets)
        return found
