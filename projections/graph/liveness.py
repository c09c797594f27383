"""The whole graph as one relation: using this symbol keeps that one in use."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ...kernels import facts, links
from ...kernels.languages import OUTLINE, is_test_path, language_of
from ...kernels.links import Address, Edge, Symbol
from .graph import Graph, Node
from .parts import leads_to_body
from .parts import owner as owner_of
from .routes import routes

_CALLS = (facts.CALLS, links.UNRESOLVED_CALL, links.MAY_CALL)
# Outside bases that call none of a subclass's methods by name.
_INERT_BASES = frozenset({"object", "abc.ABC", "Generic", "Protocol", "Exception", "typing.NamedTuple"})
_METACLASS = re.compile(r"metaclass ?= ?(?!(abc\.)?ABCMeta)\w")
_PARTS_OF_A_TYPE = frozenset({"field", "variant", "constructor"})


class Liveness:
    """Symbols go by their place in `nodes`."""

    def __init__(self, graph: Graph) -> None:
        self.nodes: list[Node] = []
        self.parents: list[int] = []
        self.first: dict[str, int] = {}
        """The number of each file's own symbol. Its definitions follow it."""
        for path in filter(is_program, graph.paths):
            self.first[path] = start = len(self.nodes)
            self.nodes += graph.nodes(path)
            self.parents += (start + node.symbol.parent for node in self.nodes[start:])
        self._test_files = {number for path, number in self.first.items() if is_test_path(path)}
        self.numbers = {node.address: number for number, node in enumerate(self.nodes)}
        self.used: set[int] = set()
        """What any other symbol has an edge to, dead or not."""
        self.instantiated: set[int] = set()
        """What the product calls or inherits from."""
        self.imported_files: set[str] = set()
        """By the product, and not only by tests."""
        self.open_types: set[int] = set()
        """Types with an outside base, or mixed into one. Outside code may call their members."""
        self.declared_in: dict[int, list[str]] = defaultdict(list)
        """The files that hold a definition's prototypes."""
        self.bases: dict[int, list[int]] = defaultdict(list)
        self._offered: set[int] = set()
        """What a Python package's `__init__` imports, and so offers to its users."""
        self._keeps: list[list[int]] = [[parent] for parent in self.parents]
        self._keeps_with_owner: dict[int, set[int]] = defaultdict(set)
        """As `_keeps`, but each of these only once its type is in use too."""
        self._unresolved: dict[int, set[tuple[str, str]]] = defaultdict(set)
        self._named: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._members: dict[int, list[int]] = defaultdict(list)
        for number, node in enumerate(self.nodes):
            if self.parents[number] != number:
                self._members[self.parents[number]].append(number)
                self._named[_family(node.path), node.symbol.name].append(number)
        self._families = set(map(_family, self.first))
        for path in self.first:
            self._add_edges(path, graph.links(path))
        self._join_lineages()
        self._join_alternatives()
        self._join_enumerators()
        self._handlers = [(route.path, route.handler.address) for route in routes(graph) if route.handler]
        for number, node in enumerate(self.nodes):
            if self._lives_with_parent(number):
                self._keeps[self.parents[number]].append(number)
            elif node.symbol.flags & facts.EXPORTED and node.symbol.kind == "method":
                self._keeps[self.numbers[owner_of(graph, node).address]].append(number)

    def is_test(self, number: int) -> bool:
        """In a file of tests, or in a test or a module of tests within another file."""
        while self.parents[number] != number:
            symbol, path = self.nodes[number].symbol, self.nodes[number].path
            is_module_of_tests = symbol.kind in facts.MODULE_KINDS and symbol.name in ("tests", "test")
            if is_module_of_tests or (symbol.flags & facts.TEST and not is_python(path)):
                return True
            number = self.parents[number]
        return number in self._test_files

    def roots(self) -> Iterator[tuple[int, bool]]:
        """What is in use with no user in the repository, and whether it is so only for tests."""
        for number, node in enumerate(self.nodes):
            symbol, parent = node.symbol, self.nodes[self.parents[number]].symbol
            is_entry = symbol.flags & facts.ENTRY and not _is_special(symbol.name)
            is_export = parent.kind in facts.MODULE_KINDS and self._is_exported(number)
            is_test = self.is_test(number)
            if is_python(node.path) and (is_export or number in self._offered):
                # Python marks no member as exported.
                yield from ((each, is_test) for each in self.with_interface(number))
            elif is_test or is_export or symbol.key == links.MODULE_KEY:
                yield number, is_test
            elif is_entry and parent.kind not in facts.FUNCTION_KINDS:
                yield number, False
        yield from (
            (self.numbers[address], is_test_path(path)) for path, address in self._handlers if address in self.numbers
        )

    def with_interface(self, number: int) -> list[int]:
        """All that outside code can use once it has this symbol: of a type, the public members, inherited ones too."""
        if self.nodes[number].symbol.kind not in facts.TYPE_KINDS:
            return [number]
        members = (member for each in self._lineage(number) for member in self._members.get(each, ()))
        return [number, *(member for member in members if not _is_private(self.nodes[member].symbol))]

    def spread(self, live: set[int], roots: Iterable[int]) -> set[int]:
        """Add to `live` all that the roots keep in use, and return what was added."""
        added: set[int] = set()
        pending = list(roots)
        waiting: dict[int, list[int]] = defaultdict(list)
        names: set[tuple[str, str]] = set()

        def offer(members: Iterable[int]) -> None:
            for member in members:
                owner = self.parents[member]
                (pending if owner in live else waiting[owner]).append(member)

        def offer_from(number: int) -> None:
            offer(self._keeps_with_owner.get(number, ()))
            for name in self._unresolved.get(number, set()) - names:
                names.add(name)
                offer(self._named.get(name, ()))

        for number in list(live):
            offer_from(number)
        while pending:
            if (number := pending.pop()) not in live:
                live.add(number)
                added.add(number)
                pending += self._keeps[number]
                pending += waiting.pop(number, ())
                offer_from(number)
        return added

    def _add_edges(self, path: str, file: links.Links) -> None:
        start, family, keeps = self.first[path], _family(path), self._keeps
        targets = [self.numbers.get(each, -1) if each[0] else self._ours_after_all(each[1]) for each in file.targets]
        language, is_product = language_of(path), not is_test_path(path)
        # An outlined language may call into any other, as Kotlin does into Java.
        families = self._families if language and language.depth == OUTLINE else (family,)
        runs = {edge.holder for edge in file.edges if edge.kind in _CALLS}
        # What a variable's initialiser calls has run, whether or not anything reads the variable.
        runs = {holder for holder in runs if self.nodes[start + holder].symbol.kind in ("variable", "constant")}
        for edge in file.edges:
            holder = start + edge.holder
            user = self.parents[holder] if edge.holder in runs else holder
            # A base that is unresolved, or that a call makes, may be anything.
            if (edge.target < 0 or edge.kind == facts.CALLS) and self._is_in_header(holder, edge):
                self.open_types.add(holder)
            if edge.target < 0:
                self._unresolved[user].update((each, edge.name) for each in families)
            elif (target := targets[edge.target]) < 0:
                self._add_outside_edge(holder, edge, file.targets[edge.target])
            elif edge.kind == facts.IMPORTS:
                self.imported_files.update([self.nodes[target].path] * is_product)
                if is_product and path.endswith("__init__.py") and not edge.holder:
                    self._offered.add(target)
            elif edge.kind == links.OVERRIDES:
                self._keeps_with_owner[target].add(holder)
                keeps[holder].append(target)
            elif edge.kind == facts.REFERS and leads_to_body(self.nodes[holder].symbol, edge):
                # The two are one thing: the prototype holds the export and the default arguments, and is no user.
                keeps[holder].append(target)
                keeps[target].append(holder)
                self.declared_in[target].append(path)
            elif target != holder:
                keeps[user].append(target)
                self.used.add(target)
                if is_product and edge.kind != facts.REFERS:
                    self.instantiated.add(target)
                if edge.kind == facts.INHERITS:
                    self.bases[holder].append(target)
                    # An alias may stand for an outside class.
                    self.open_types.update([] if self.nodes[target].symbol.kind in facts.TYPE_KINDS else [holder])

    def _ours_after_all(self, dotted: str) -> int:
        """A Python program can extend its import path, which makes a module of ours look like an outside one."""
        module, _, name = dotted.rpartition(".")
        if not module or module.partition(".")[0] in sys.stdlib_module_names:
            return -1
        ending, namesakes = f"/{module.replace('.', '/')}.py", self._named.get(("python", name), ())
        return next((each for each in namesakes if self.nodes[each].path.endswith(ending)), -1)

    def _add_outside_edge(self, holder: int, edge: Edge, address: Address) -> None:
        if edge.kind == links.OVERRIDES:
            self._keeps[self.parents[holder]].append(holder)
        elif edge.kind == facts.INHERITS and address[1] not in _INERT_BASES:
            self.open_types.add(holder)

    def _is_in_header(self, holder: int, edge: Edge) -> bool:
        symbol = self.nodes[holder].symbol
        rest = symbol.signature.partition(symbol.name)[2] if symbol.kind in facts.TYPE_KINDS and symbol.name else ""
        return edge.byte > symbol.name_byte and edge.name in rest and edge.line - symbol.line <= rest.count(",") + 1

    def _join_lineages(self) -> None:
        """Namesakes among a type and its ancestors stand in for each other, as a mixin's and its sibling's do."""
        # A metaclass, like `__init_subclass__`, sees every subclass and all its members.
        self.open_types.update(self.parents[each] for each in self._named.get(("python", "__init_subclass__"), ()))
        self.open_types.update(each for each in self._members if _METACLASS.search(self.nodes[each].symbol.signature))
        with_outside_base = set(self.open_types)
        for type_ in list(self.bases):
            lineage = self._lineage(type_)
            if not with_outside_base.isdisjoint(lineage):
                self.open_types |= {type_} if is_test_path(self.nodes[type_].path) else lineage
            if is_test_path(self.nodes[type_].path):
                continue
            namesakes: dict[str, list[int]] = defaultdict(list)
            for member in (member for each in lineage for member in self._members.get(each, ())):
                namesakes[self.nodes[member].symbol.name].append(member)
            for members in namesakes.values():
                self._join(members)

    def _join_alternatives(self) -> None:
        """A use resolves to just one of the definitions that `#if`, `cfg` or a build tag chooses between."""
        for (family, _), namesakes in self._named.items():
            groups: dict[tuple[str, str, str], list[int]] = defaultdict(list)
            for number in namesakes if len(namesakes) > 1 else ():
                path, symbol = self.nodes[number].path, self.nodes[number].symbol
                can_overload = family in ("c", "java") and symbol.kind in ("function", "method")
                scope = path.rpartition("/")[0] if family == "go" else path
                groups[scope, symbol.qualified, symbol.signature if can_overload else ""].append(number)
            for group in groups.values():
                self._join(group)

    def _join_enumerators(self) -> None:
        """Those of a C enum stand beside it in its scope, but it cannot go while one of them is in use."""
        enum = None
        for number, node in enumerate(self.nodes):
            if node.symbol.kind == "enum":
                enum = number
            elif enum and (around := self.nodes[enum]).path == node.path:
                self._keeps[number] += [enum] if node.symbol.start_byte < around.symbol.end_byte else []

    def _join(self, group: list[int]) -> None:
        """Each keeps the next, in a ring, since pairs would be quadratic."""
        for one, following in zip(group, [*group[1:], group[0]], strict=True):
            if one != following:
                self._keeps_with_owner[one].add(following)

    def _lineage(self, type_: int) -> set[int]:
        lineage, pending = {type_}, [type_]
        while pending:
            pending += (bases := set(self.bases.get(pending.pop(), ())) - lineage)
            lineage |= bases
        return lineage

    def _is_exported(self, number: int) -> bool:
        """No other module can import Go's `internal/`, but one that is handed a value can call its methods."""
        node = self.nodes[number]
        if not node.symbol.flags & facts.EXPORTED:
            return False
        if not node.path.endswith(".go") or "/internal/" not in f"/{node.path}":
            return True
        return self.nodes[self.parents[number]].symbol.kind not in facts.MODULE_KINDS

    def _lives_with_parent(self, number: int) -> bool:
        symbol, owner = self.nodes[number].symbol, self.parents[number]
        parent, path = self.nodes[owner].symbol, self.nodes[owner].path
        if symbol.kind in _PARTS_OF_A_TYPE or symbol.flags & facts.ENTRY or self._is_exported(number):
            return True
        if parent.kind not in facts.TYPE_KINDS:
            return symbol.kind in facts.MODULE_KINDS or _is_special(symbol.name)
        if symbol.kind in ("constant", "variable") or _is_special(symbol.name):
            return True
        if parent.kind == "interface" and symbol.signature == f"{symbol.name}()" and _family(path) == "go":
            # It may be a marker, which is never called and decides what implements the interface.
            return True
        if symbol.kind in facts.TYPE_KINDS and parent.kind in ("struct", "union"):
            # In C, it is the type of a field that is declared with it.
            return True
        return owner in self.open_types and not _is_private(symbol)


def _is_private(symbol: Symbol) -> bool:
    return symbol.name.startswith(("_", "#")) or "private " in symbol.signature.partition("(")[0]


def is_program(path: str) -> bool:
    language = language_of(path)
    return language is not None and language.is_code


def is_python(path: str) -> bool:
    return _family(path) == "python"


def _is_special(name: str) -> bool:
    """The language itself uses it: `__eq__`, `operator==`, a destructor."""
    return (
        name[:2] == name[-2:] == "__" or name == "_" or (name.startswith(("operator", "~")) and not name.isidentifier())
    )


@lru_cache(64)
def _family(path: str) -> str:
    language = language_of(path)
    return language.family if language else ""
