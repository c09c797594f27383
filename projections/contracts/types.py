"""The types of declarations and expressions in one version, and whether two of them plainly clash."""

import re
from functools import cache

from msgspec.structs import replace
from tree_sitter import Node as Syntax

from ...kernels import facts
from ...kernels.contracts import terms as t
from ...kernels.contracts.dialect import Dialect, children, field
from ...kernels.contracts.shapes import EITHER, KEYWORD, Shape, arity_mismatch
from ...kernels.contracts.terms import Term, Type
from ...kernels.contracts.values import NAMES
from ...kernels.extraction.nodes import text_of
from ...kernels.links import Address
from ..graph.graph import Node
from .code import Code, is_type

DEPTH_MAX = 6
"""Of aliases, and of locals that are set from each other."""
UNKNOWN: Type = (Term(t.ANY),)

_RECEIVERS = ("self", "this")
_CASTS = (
    "as_expression",
    "type_assertion_expression",
    "cast_expression",
    "composite_literal",
    "type_conversion_expression",
)
_BUILT_IN_RESULTS = {"len": "int", "str": "str", "repr": "str", "int": "int", "string": "string", "list": "list"}
_COMPARISONS = ("==", "!=", "===", "!==", "<", ">", "<=", ">=", "!", "instanceof")


class Types:
    def __init__(self, code: Code) -> None:
        self.code = code
        self._names = cache(self._names_in)
        self._lacking: dict[tuple[Address, Address, bool, bool], list[str]] = {}
        self._is_nested = False

    def written(self, path: str, written: str, depth: int = DEPTH_MAX) -> Type:
        """A type as it is spelled in a file."""
        if not written or not depth:
            return UNKNOWN
        dialect = self.code.file(path).dialect
        return tuple(each for term in dialect.type(written) for each in self._looked_up(path, term, depth))

    def held_by(self, node: Node, result: int = 0, depth: int = DEPTH_MAX) -> Type:
        """What a function returns or a variable holds."""
        shape, file = self.code.shape(node), self.code.file(node.path)
        if result < len(shape.results):
            found = self.written(node.path, shape.results[result])
        elif shape.parameters is None and node.symbol.kind in ("constant", "variable", "field") and depth:
            value = field(file.dialect.declaration(file.at(node.symbol.name_byte)), "value", "right")
            found = self.of(node.path, children(value)[0] if value and "_list" in value.type else value, 0, depth - 1)
            found = UNKNOWN if found[0].sort == t.NOTHING else found
        else:
            found = UNKNOWN
        held = node.symbol.kind == "field" and found[0].address and self.code.graph.node(found[0].address)
        if held and "__get__" in self.code.all_members(held):
            return UNKNOWN
        return (Term(t.PROMISE, element=found),) if shape.is_async and found[0].sort != t.PROMISE else found

    def of(self, path: str, expression: Syntax | None, result: int = 0, depth: int = DEPTH_MAX) -> Type:
        if expression is None or not depth:
            return UNKNOWN
        file, kind, inner = self.code.file(path), expression.type, children(expression)
        dialect, operator = file.dialect, text_of(field(expression, "operator"))
        if term := dialect.literals.get(kind):
            return (Term(t.BYTES),) if re.match(r"(?i)r?br?['\"]", text_of(expression)[:3]) else (term,)
        if operator in _COMPARISONS:
            return (Term(t.BOOLEAN),)
        if inner and (kind in dialect.transparent or kind.startswith(("await", "unary", "literal_element"))):
            found = self.of(path, inner[0], 0, depth - 1) if operator in ("", "&", "*", "-") else UNKNOWN
            if kind.startswith("await"):
                return (found[0].element or UNKNOWN) if found[0].sort == t.PROMISE else UNKNOWN
            return tuple(replace(e, is_pointer=operator == "&") for e in found) if operator in ("&", "*") else found
        if kind in _CASTS:
            return self.written(path, dialect.type_text(field(expression, "type") or inner[-1]))
        if kind.startswith("binary") and operator in ("+", "-", "*", "/", "%"):
            sides = [self.of(path, each, 0, depth - 1) for each in inner]
            is_plain = sides[0][0].sort in t.SCALARS and (sides[0][0].sort == sides[-1][0].sort or not dialect.converts)
            return sides[0] if is_plain else UNKNOWN
        if text_of(expression) in _RECEIVERS:
            holder = self.code.holder_at(path, expression.start_byte)
            return self.instance(owner) if (owner := self.code.owner(holder)) else UNKNOWN
        if kind in NAMES and (local := file.values.local(expression)):
            if local.type:
                is_optional = local.name.parent and local.name.parent.type == "optional_parameter"
                return self.written(path, dialect.type_text(local.type) + " | undefined" * bool(is_optional))
            found = self.of(path, local.value, local.result, depth - 1)
            return UNKNOWN if found[0].sort == t.NOTHING else found
        if kind in dialect.calls or kind in dialect.members or kind in NAMES:
            return self._of_named(path, expression, result, depth)
        return UNKNOWN

    def instance(self, type_: Node, is_pointer: bool = False) -> Type:
        return self._of_type(type_, Term(t.OURS, type_.symbol.name, is_pointer=is_pointer), DEPTH_MAX)

    def clash(self, dialect: Dialect, given: Type, wanted: Type, is_exact: bool = True) -> bool:
        """Unless `is_exact`, the value may be of any subtype of `given`."""
        pairs = [(one, other) for one in given for other in wanted]
        return bool(pairs) and not any(
            self._fits(dialect, one, other) or (not is_exact and self._fits(dialect, other, one))
            for one, other in pairs
        )

    def mismatch(self, base: Node, heir: Node) -> str:
        """Why one member cannot stand in for another, if it cannot."""
        code, dialect = self.code, self.code.file(heir.path).dialect
        theirs, own = code.shape(base), code.shape(heir)
        is_overloaded = max(len(code.signatures(base)), len(code.signatures(heir))) > 1
        if (is_overloaded and not dialect.has_overloads) or theirs.wrappers or own.wrappers:
            return ""
        if (theirs.parameters is None) != (own.parameters is None):
            return "" if dialect.is_structural else "only one of them is called"
        if reason := arity_mismatch(theirs, own, dialect.is_structural, dialect.is_exact):
            return reason
        for one, other in zip(theirs.parameters or (), own.parameters or (), strict=False):
            given, wanted = self.written(base.path, one.type), self.written(heir.path, other.type)
            is_narrower = one.type == "object" and not dialect.is_structural and wanted[0].sort != t.ANY
            if one.passing == other.passing != KEYWORD and (is_narrower or self.clash(dialect, given, wanted, False)):
                return f"it takes {other.type} for {one.type}"
            is_private = any(each.startswith("_") for each in (one.name, other.name, heir.symbol.name))
            if one.passing == other.passing == EITHER and one.name != other.name and not is_private:
                return f"a call by keyword gives {one.name}, and it takes {other.name}"
        gives_nothing = not own.results and not re.search(rb"\b(return [^;]|throw\b)", code.text(heir))
        if theirs.is_async != own.is_async and (not dialect.starts_unawaited or (theirs.is_async and gives_nothing)):
            return "only one of them is async"
        is_ignored = dialect.is_structural and theirs.results == ("void",)
        if not is_ignored and self.clash(dialect, self.held_by(heir), self.held_by(base), False):
            return f"it gives {''.join(own.results)} for {''.join(theirs.results)}"
        return ""

    def is_interface(self, node: Node) -> bool:
        """Whether a type has it by its members alone."""
        is_structural = self.code.file(node.path).dialect.is_structural
        if node.symbol.kind == "class":
            return (
                self.code.shape(node).is_abstract if node.path.endswith((".py", ".pyi")) else node.path.endswith("ts")
            )
        return (node.symbol.kind == "interface" and is_structural) or self._names_a_record(node)

    def _names_a_record(self, node: Node) -> bool:
        """TypeScript's `type A = {...}`, which is an interface in all but name."""
        if node.symbol.kind != "type" or not node.path.endswith(("ts", "tsx")):
            return False
        written = "".join(self.code.shape(node).results).removeprefix("Readonly<").removesuffix(">").strip()
        is_one = all(len(list(t.split(written, mark))) == 1 for mark in "|&?")
        return written[:1] + written[-1:] == "{}" and is_one and bool(self.code.members(node))

    def _of_named(self, path: str, expression: Syntax, result: int, depth: int) -> Type:
        dialect, target = self.code.file(path).dialect, self.code.named_by(path, expression)
        is_call = expression.type in dialect.calls
        if target is None:
            callee = text_of(field(expression, "function"))
            if callee == "make" and not dialect.converts:
                return self.written(path, text_of(next(iter(dialect.call(expression).arguments), None)))
            own = callee if callee in dialect.plain_types and callee != "type" else ""
            return self.written(path, _BUILT_IN_RESULTS.get(callee, own) if dialect.plain_types.get("int") else "")
        if is_type(target):
            return self.instance(target) if is_call else UNKNOWN
        shape = self.code.shape(target)
        if shape.wrappers or (is_call and len(self.code.signatures(target)) != 1):
            return UNKNOWN
        if is_call == (shape.parameters is not None):
            return self.held_by(target, result, depth - 1)
        return UNKNOWN if is_call else (Term(t.FUNCTION),)

    def _looked_up(self, path: str, term: Term, depth: int) -> Type:
        if term.element:
            element = tuple(each for part in term.element for each in self._looked_up(path, part, depth))
            term = replace(term, element=element)
        if term.sort != t.NAMED:
            return (term,)
        address = self._names(path).get(term.name)
        if address and (node := self.code.graph.node(address)):
            return self._of_type(node, term, depth)
        return (replace(term, sort=t.OUTSIDE, name=address[1]),) if address else UNKNOWN

    def _of_type(self, node: Node, term: Term, depth: int) -> Type:
        file, kind = self.code.file(node.path), node.symbol.kind
        if self._names_a_record(node):
            return (Term(t.OURS, node.symbol.name, address=node.address),)
        if kind in facts.TYPE_KINDS or (
            kind == "type" and not file.dialect.converts and "=" not in node.symbol.signature
        ):
            underlying = self.written(node.path, "".join(self.code.shape(node).results[:1]), depth - 1)
            return (
                Term(t.OURS, node.symbol.name, underlying if kind == "type" else (), term.is_pointer, node.address),
            )
        value = field(file.dialect.declaration(file.at(node.symbol.name_byte)), "right")
        written = "".join(self.code.shape(node).results[:1]) if kind == "type" else file.dialect.type_text(value)
        return self.written(node.path, written, depth - 1)

    def _names_in(self, path: str) -> dict[str, Address]:
        """What each name that could be a type's means in a file. With `A.Item` and `B.Item`, `Item` means nothing."""
        file, found, types, ambiguous = self.code.graph.links(path), {}, {}, set[str]()
        for edge in reversed(file.edges):
            at, key = file.targets[edge.target] if edge.target >= 0 else ("", "")
            kind = key.partition(":")[0] if at else ""
            if key and (not at or kind in facts.TYPE_KINDS or kind in ("type", "variable", "constant")):
                found[edge.name] = found[edge.name] if not at and edge.name in found else (at, key)
                if at and kind not in ("variable", "constant") and types.setdefault(edge.name, (at, key)) != (at, key):
                    ambiguous.add(edge.name)
        known = {name: address for name, address in found.items() if name not in ambiguous}
        return known | {each.symbol.name: each.address for each in self.code.graph.nodes(path) if is_type(each)}

    def _fits(self, dialect: Dialect, given: Term, wanted: Term) -> bool:
        sorts, is_strict = {given.sort, wanted.sort}, not dialect.converts
        if t.ANY in sorts or given.sort == t.ALL:
            return True
        if wanted.sort == t.ALL:
            return all(self._fits(dialect, given, each) for each in wanted.element)
        if given.sort == t.NOTHING:
            is_value = wanted.sort in t.SCALARS or (wanted.address or ("", ""))[1].startswith("struct:")
            return wanted.sort == t.NOTHING or (is_strict and (wanted.is_pointer or not is_value))
        if wanted.sort == t.OURS:
            return self._fits_ours(dialect, given, wanted)
        if given.sort == t.OURS:
            return self._ours_fits(dialect, given, wanted)
        if t.OUTSIDE in sorts:
            # An outside name may be an alias of anything, but one of a scalar is rare. In Go, a literal may take one.
            other = given if wanted.sort == t.OUTSIDE else wanted
            is_plain = other.sort in t.SCALARS or other.sort == t.NOTHING or (other.sort == t.LIST and other is wanted)
            return not is_plain or (other is given and not other.name and wanted.name != "error")
        if given.sort != wanted.sort:
            is_iterable = wanted.sort == t.ITERABLE and given.sort in t.CONTAINERS and not is_strict
            is_object = wanted.sort == t.OBJECT and given.sort not in t.SCALARS
            is_pair = sorts == {t.LIST, t.TUPLE} and dialect.is_structural
            is_count = (given.sort, wanted.sort) == (t.BOOLEAN, t.NUMBER) and not dialect.has_block_scope
            return is_iterable or is_object or is_pair or is_count
        if (
            is_strict
            and given.name
            and wanted.name
            and (given.name, given.is_pointer) != (wanted.name, wanted.is_pointer)
        ):
            return False
        return not self.clash(dialect, given.element, wanted.element, False)

    def _fits_ours(self, dialect: Dialect, given: Term, wanted: Term) -> bool:
        node = wanted.address and self.code.graph.node(wanted.address)
        own = given.address and self.code.graph.node(given.address)
        if not node or (given.address and not own):
            return True
        if own and own == node:
            return given.is_pointer == wanted.is_pointer or not dialect.is_structural
        if own:
            is_heir = node in self.code.lineage(own)[0] and (dialect.converts or not dialect.is_structural)
            is_unsure = self.code.lineage(own)[1] and not dialect.is_structural and node.symbol.kind != "class"
            is_checked = is_heir and dialect.is_structural and node.symbol.kind == "interface" and not self._is_nested
            if (is_heir and not is_checked) or is_unsure or node.symbol.kind == "trait":
                return True
            return self.is_interface(node) and not self.unmet(own.address, node.address, given.is_pointer)
        if wanted.element:
            is_literal = not given.name or given.sort not in t.SCALARS
            return is_literal and not self.clash(dialect, (given,), wanted.element)
        if node.symbol.kind == "enum" or "TypedDict" in " ".join(self.code.lineage(node)[1]):
            return dialect.is_structural or given.sort in (t.MAP, t.OUTSIDE)
        if self.is_interface(node) and given.sort in t.SCALARS | {t.LIST, t.PROMISE}:
            required = (name for name, each in self.code.all_members(node).items() if self._is_required(each))
            return all(dialect.has_member(given, name) for name in required) and bool(self.code.all_members(node))
        return self.is_interface(node) or (given.sort == t.OUTSIDE and dialect.converts)

    def _ours_fits(self, dialect: Dialect, given: Term, wanted: Term) -> bool:
        own = given.address and self.code.graph.node(given.address)
        if not own:
            return True
        outside = self.code.lineage(own)[1]
        if required := dialect.standard_interfaces.get(wanted.name):
            members = self.code.all_members(own)
            return all(
                self._has_method(own, name, given.is_pointer) and _counts(self.code.shape(members[name])) == counts
                if name in members
                else any(dialect.may_inherit(base, name) for base in outside)
                for name, counts in required.items()
            )
        if wanted.sort in (t.OUTSIDE, t.OBJECT):
            return True
        if not dialect.converts:
            return (
                wanted.sort not in t.SCALARS
                and bool(given.element)
                and not self.clash(dialect, given.element, (wanted,))
            )
        if wanted.sort in t.SCALARS or wanted.sort == t.LIST:
            bases = {dialect.plain_types.get(name.rpartition(".")[2]) for name in outside}
            return wanted.sort in bases or own.symbol.kind == "enum" or any("Enum" in name for name in outside)
        return wanted.sort != t.NOTHING

    def unmet(self, given: Address, wanted: Address, is_pointer: bool) -> list[str]:
        """The members of an interface that a type lacks, or has with a signature that does not fit."""
        if (key := (given, wanted, is_pointer, self._is_nested)) not in self._lacking:
            self._lacking[key] = self._unmet(given, wanted, is_pointer)
        return self._lacking[key]

    def _unmet(self, given: Address, wanted: Address, is_pointer: bool) -> list[str]:
        own, interface = self.code.graph.node(given), self.code.graph.node(wanted)
        if not own or not interface:
            return []
        dialect, (_, outside) = self.code.file(own.path).dialect, self.code.lineage(own)
        has, lacking = self.code.all_members(own), []
        for name, required in self.code.all_members(interface).items():
            if name not in has:
                is_missing = self._is_required(required) and not any(dialect.may_inherit(e, name) for e in outside)
            elif dialect.converts:
                is_missing = self._is_unfit(required, has[name])
            else:
                is_other = erased(self.code.shape(has[name])) != erased(self.code.shape(required))
                is_missing = is_other or not self._has_method(own, name, is_pointer)
            lacking += [name] * is_missing
        return lacking

    def _is_unfit(self, required: Node, own: Node) -> bool:
        """The types within the two signatures are compared by their members' names alone, so this ends."""
        if self._is_nested or own == required or not self._is_required(required):
            return False
        self._is_nested = True
        reason = self.mismatch(required, own)
        self._is_nested = False
        return bool(reason)

    def _has_method(self, type_: Node, name: str, is_pointer: bool) -> bool:
        method = self.code.all_members(type_).get(name)
        is_promoted = method and self.code.owner(method) != type_
        return bool(method and (is_pointer or is_promoted or not self.code.shape(method).needs_pointer))

    def _is_required(self, member: Node) -> bool:
        shape = self.code.shape(member)
        return not shape.is_optional and not shape.is_static and member.symbol.kind != "constructor"


def _counts(shape: Shape) -> tuple[int, int]:
    return len(shape.parameters or ()), len(shape.results)


def erased(shape: Shape) -> tuple[list[str], list[str]]:
    """Its types, without the names of packages or of type parameters, which two spellings of it may differ in."""

    def plain(written: str) -> str:
        written = re.sub(r"\b\w+\.(?=\w)|\b[A-Z]\b|(?<=[(,]) ?\w+ (?=[\w*\[.])", "", written)
        return written.replace("interface{}", "any").replace(" ", "")

    return [plain(each.type) + each.passing for each in shape.parameters or ()], list(map(plain, shape.results))


def shown(type_: Type) -> str:
    def one(term: Term) -> str:
        if term.sort == t.ALL:
            return " and ".join(map(one, term.element))
        name = "*" * term.is_pointer + (term.name or term.sort)
        return f"{name} of {shown(term.element)}" if term.element and term.sort != t.OURS else name

    return " | ".join(dict.fromkeys(map(one, type_)))
