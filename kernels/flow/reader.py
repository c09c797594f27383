"""The lower layer of a language's builder: what an expression reads, writes and calls.

Source may nest without limit, so no method calls down the tree. It is a generator, and yields the task that it
would have called; `run` keeps those on a list, and sends each one's result back.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar

from tree_sitter import Node

from ..extraction.nodes import subtree
from .graph import Argument, Call

Task = Generator["Task", Any, Any]

_MEMBERS_MAX = 4
"""Past this many, a member counts as a part of its owner."""


def run(task: Task) -> None:
    stack, result = [task], None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value


def parts(node: Node | None) -> list[Node]:
    """Its named children, without comments."""
    return [child for child in node.named_children if not child.is_extra or child.is_error] if node else []


def first(node: Node | None, *types: str) -> Node | None:
    return next((child for child in parts(node) if not types or child.type in types), None)


@dataclass
class Effects:
    """Those of the step that is being read."""

    uses: list[str] = field(default_factory=list)
    defines: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)


class Reader:
    """A subclass fills in the tables, and has a method `read_TYPE(node)` for each expression that they do not fit."""

    names: ClassVar[frozenset[str]] = frozenset({"identifier"})
    members: ClassVar[dict[str, tuple[str, str]]] = {}
    """The fields of the owner and of the member's name."""
    elements: ClassVar[frozenset[str]] = frozenset()
    """Indexing and the like, which reach into their first child."""
    calls: ClassVar[dict[str, str]] = {}
    """The field of the callee."""
    functions: ClassVar[frozenset[str]] = frozenset()
    """Each has a graph of its own. To the function around it, it only reads variables."""
    classes: ClassVar[frozenset[str]] = frozenset()
    inert: ClassVar[frozenset[str]] = frozenset()
    """What does nothing when control passes it."""
    read_in_patterns: ClassVar[frozenset[str]] = frozenset()
    """The fields of a pattern that it does not bind, such as a default value."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.effects = Effects()
        self._variables: dict[str, str] = {}
        self._scopes: list[dict[str, str | None]] = [{}]
        self._made = 0

    def text(self, node: Node | None) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def branching(self, node: Node) -> Callable[[Node], Task] | None:
        """For an expression that needs steps of its own, what makes them and reads its value."""
        raise NotImplementedError

    # Variables

    @contextmanager
    def scope(self) -> Iterator[None]:
        self._scopes.append({})
        yield
        for name, outer in self._scopes.pop().items():
            self._variables[name] = outer or ""

    def declare(self, name: str) -> None:
        if name not in self._scopes[-1]:
            outer = self._scopes[-1][name] = self._variables.get(name)
            self._variables[name] = f"{name}#{self._fresh()}" if outer else name
        self.effects.defines.append(self._variables[name])

    def variable(self, name: str) -> str:
        return self._variables.get(name) or name

    def temporary(self) -> str:
        return f"%{self._fresh()}"

    def _fresh(self) -> int:
        self._made += 1
        return self._made

    def path(self, node: Node | None) -> str:
        """The variable that a name, or a chain of members of a name, stands for."""
        chain: list[str] = []
        while node and node.type in self.members and len(chain) < _MEMBERS_MAX:
            owner, member = self.members[node.type]
            chain.append(self.text(node.child_by_field_name(member)))
            node = node.child_by_field_name(owner)
        if node is None or node.type not in self.names:
            return ""
        return ".".join([self.variable(self.text(node)), *reversed(chain)])

    # Reading

    def read(self, *nodes: Node | None) -> Task:
        waiting = [node for node in reversed(nodes) if node]
        while waiting:
            kind = (node := waiting.pop()).type
            if kind in self.names:
                self.effects.uses.append(self.variable(self.text(node)))
            elif kind in self.functions or kind in self.classes:
                self.mention(node)
            elif handler := self.branching(node) or getattr(self, f"read_{kind}", None):
                yield handler(node)
            elif kind in self.calls:
                yield self.call(node)
            elif kind in self.members:
                if path := self.path(node):
                    self.effects.uses.append(path)
                elif owner := node.child_by_field_name(self.members[kind][0]):
                    waiting.append(owner)
            elif kind not in self.inert:
                waiting += reversed(node.named_children)

    def mention(self, node: Node) -> None:
        """Take every name in it for a use."""
        self.effects.uses += (self.variable(self.text(each)) for each in subtree(node) if each.type in self.names)

    def call(self, node: Node) -> Task:
        receiver, name = self.callee(node)
        receiver_uses = yield self._uses_of(receiver)
        arguments = []
        for keyword, value in self.arguments(node):
            arguments.append(Argument(keyword, (yield self._uses_of(value))))
        if name:
            self.effects.calls.append(Call(self.text(name), name.start_byte, receiver_uses, tuple(arguments)))

    def callee(self, call: Node) -> tuple[Node | None, Node | None]:
        """What is evaluated to find the callee, and the last word of its name."""
        function = name = call.child_by_field_name(self.calls[call.type])
        while name and name.type not in self.members and name.named_child_count:
            name = name.child_by_field_name("name") or name.child_by_field_name("function")
            name = None if name and name.type in self.calls else name
        if name and name.type in self.members:
            owner, member = self.members[name.type]
            return name.child_by_field_name(owner), name.child_by_field_name(member)
        return function, name

    def arguments(self, call: Node) -> Iterable[tuple[str, Node | None]]:
        return [("", each) for each in parts(call.child_by_field_name("arguments"))]

    def _uses_of(self, node: Node | None) -> Task:
        before = len(self.effects.uses)
        yield self.read(node)
        return tuple(dict.fromkeys(self.effects.uses[before:]))

    # Writing

    def assignment(self, node: Node) -> Task:
        """`left = right`, and `left += right`."""
        left, operator = node.child_by_field_name("left"), node.child_by_field_name("operator")
        yield self.read(node.child_by_field_name("right"), left if operator and operator.type != "=" else None)
        yield self.write(left)

    def increment(self, node: Node) -> Task:
        yield self.read(first(node))
        yield self.write(first(node))

    def write(self, *targets: Node | None, declares: bool = False) -> Task:
        """Define every variable in a pattern."""
        waiting = [node for node in reversed(targets) if node]
        while waiting:
            kind = (node := waiting.pop()).type
            if kind in self.names and not self.binds(node):
                continue
            if kind in self.names and declares:
                self.declare(self.text(node))
            elif path := self.path(node):
                self.effects.defines.append(path)
            elif kind in self.members or kind in self.elements or kind in self.calls:
                yield self.read(node)
                self.change(node)
            else:
                for number, child in reversed(list(enumerate(node.named_children))):
                    if (role := node.field_name_for_named_child(number)) in self.read_in_patterns:
                        self.mention(child)
                    elif role != "type":
                        waiting.append(child)

    def binds(self, name: Node) -> bool:
        return self.text(name) != "_"

    def change(self, node: Node | None) -> None:
        """A part of a variable is given a new value, so the whole is defined from what it was."""
        while node and not (path := self.path(node)):
            reaches_in = node.type in self.members or node.type in self.elements or node.type in self.calls
            node = first(node) if reaches_in or node.type == "parenthesized_expression" else None
        if node:
            self.effects.uses.append(path := self.path(node))
            self.effects.defines.append(path)
