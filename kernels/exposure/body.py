"""A function's steps, read so that the result of each call is a value of its own.

In a plain syntax graph `run(quote(name))` uses `name`. Here `run` uses the result of `quote`, which may be safe.
"""

from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from ..flow.builder import Builder, builder_of
from ..flow.dependence import data_dependences, steps_of
from ..flow.graph import PARAMETER, Step
from ..flow.reader import Task, parts
from ..languages import Language

CALLEE_CHARACTERS_MAX = 120
CALL_CHARACTERS_MAX = 600
_RESULT, _CLOSURE = "@", "^"


class Parameter(NamedTuple):
    names: tuple[str, ...]
    """A pattern has several."""
    text: str


class Site(NamedTuple):
    callee: str
    """As it is written, without spaces."""
    text: str
    line: int


class Closure(NamedTuple):
    start_byte: int
    variables: tuple[str, ...]
    """Those that it may capture, as the function around it knows them."""


class Body(NamedTuple):
    steps: list[Step]
    """Those that can be reached have their uses in `definers`. A use may also be a key of `sites` or `closures`."""
    definers: dict[tuple[int, str], list[int]]
    """For a step and a variable that it reads, the steps that may have given it its value."""
    parameters: list[Parameter]
    receiver: str
    """The name of the object that a method is called on. It is not among the parameters."""
    locals: frozenset[str]
    sites: dict[str, Site]
    closures: dict[str, Closure]


def result_of(name_byte: int) -> str:
    return f"{_RESULT}{name_byte}"


def root_of(variable: str) -> str:
    return variable.partition(".")[0]


def as_written(variable: str) -> str:
    root, dot, members = variable.partition(".")
    return root.partition("#")[0] + dot + members


def body_of(source: bytes, language: Language, function: Node) -> Body:
    """It raises `NoGraph` for a function that is too large."""
    reader = _reader_of(language)(source, function)
    graph = reader.build()
    steps = steps_of(graph)
    direct = [step.uses for step in steps]
    for step in steps:
        passed = (use for call in step.calls for each in call.arguments for use in each.uses)
        every = dict.fromkeys([*step.uses, *passed, *(use for call in step.calls for use in call.receiver)])
        step.uses = tuple(use for use in every if not use.startswith((_RESULT, _CLOSURE)))
    definers: dict[tuple[int, str], list[int]] = {}
    for each in data_dependences(graph):
        definers.setdefault((each.target, each.variable), []).append(each.source)
    # `os.mkdir(name)` counts as a change to `os`, which must not make a local of it. A temporary is always one.
    made = {each for step in steps for each in step.defines if step.role == PARAMETER or each not in step.uses}
    made |= {each for step in steps for each in step.defines if each.startswith("%")}
    for step, uses in zip(steps, direct, strict=True):
        step.uses = uses
    parameters = reader.declared
    first = "".join(parameters[0].names) if parameters else ""
    has_receiver = first in ("self", "cls") or function.child_by_field_name("receiver") is not None
    receiver = first if has_receiver else "this"
    names = frozenset(map(root_of, made)) | {receiver}
    return Body(steps, definers, parameters[has_receiver:], receiver, names, reader.sites, reader.closures)


class _Reader(Builder):
    def __init__(self, source: bytes, function: Node) -> None:
        super().__init__(source, function)
        self.declared: list[Parameter] = []
        self.sites: dict[str, Site] = {}
        self.closures: dict[str, Closure] = {}

    def declare_parameter(self, node: Node) -> Task:
        yield super().declare_parameter(node)
        names, text = tuple(self.effects.defines), self.text(node)
        # In Go `a, b string` is two parameters.
        is_several = len(node.children_by_field_name("name")) > 1
        self.declared += [Parameter((name,), text) for name in names] if is_several else [Parameter(names, text)]

    def call(self, node: Node) -> Task:
        before = len(self.effects.uses)
        yield super().call(node)
        if name := self.callee(node)[1]:
            self.effects.uses[before:] = [result := result_of(name.start_byte)]
            callee = self.source[max(node.start_byte, name.end_byte - CALLEE_CHARACTERS_MAX) : name.end_byte]
            call = self.source[name.start_byte : min(node.end_byte, name.start_byte + CALL_CHARACTERS_MAX)]
            written = "".join(callee.removeprefix(b"new ").decode(errors="replace").split())
            self.sites[result] = Site(written, call.decode(errors="replace"), name.start_point[0] + 1)

    def mention(self, node: Node) -> None:
        before = len(self.effects.uses)
        super().mention(node)
        if (function := node.child_by_field_name("definition") or node).type in self.functions:
            mentioned = tuple(dict.fromkeys(self.effects.uses[before:]))
            self.closures[key := f"{_CLOSURE}{function.start_byte}"] = Closure(function.start_byte, mentioned)
            self.effects.uses.append(key)

    def _element(self, node: Node) -> Task:
        """`allowed[name]` is one of the allowed things, whatever the name."""
        whole, *indexes = parts(node)
        yield self.read(whole)
        before = len(self.effects.uses)
        yield self.read(*indexes)
        del self.effects.uses[before:]

    read_subscript = read_subscript_expression = read_index_expression = read_array_access = _element


@cache
def _reader_of(language: Language) -> type[_Reader]:
    return type("Reader", (_Reader, builder_of(language)), {})  # pyright: ignore[reportReturnType]
