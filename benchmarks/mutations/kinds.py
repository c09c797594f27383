"""The mutations: the ways in which an interface changes, each applied to a declaration that is drawn at random.

They read syntax trees alone, and know nothing of what Wakeline resolves. The judge says which ones break a consumer.
"""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest

from tree_sitter import Node

from wakeline.kernels.extraction.grammars import parse

PY, TS, GO = "python", "typescript", "go"
SUFFIXES = {PY: ".py", TS: ".ts", GO: ".go"}
FUNCTIONS = {
    "function_definition", "function_declaration", "method_definition", "method_declaration", "method_signature",
    "method_elem", "abstract_method_signature",
}  # fmt: skip
TYPES = {
    "class_definition", "class_declaration", "abstract_class_declaration", "interface_declaration", "enum_declaration",
    "type_alias_declaration", "type_spec",
}  # fmt: skip
FIELDS = {"public_field_definition", "property_signature", "field_declaration"}
VALUES = {"variable_declarator", "const_spec", "var_spec"}
WRAPPERS = {"decorated_definition", "export_statement", "type_declaration", "expression_statement"}
PLAIN_TYPES = {PY: ["int", "str", "bytes", "list[str]"], TS: ["number", "string", "boolean", "string[]"]}
PLAIN_TYPES[GO] = ["int", "string", "bool", "[]string"]

Splice = tuple[int, int, str]


@dataclass
class Target:
    language: str
    path: str
    node: Node
    files: dict[str, bytes]
    dice: random.Random

    def part(self, *fields: str) -> Node | None:
        return next(filter(None, map(self.node.child_by_field_name, fields)), None)

    @property
    def name(self) -> Node:
        found = self.part("name", "left")
        return found.child_by_field_name("attribute") or found

    @property
    def whole(self) -> Node:
        return self.node.parent if self.node.parent.type in WRAPPERS else self.node

    @property
    def parameters(self) -> list[Node]:
        listed = self.part("parameters").named_children
        skipped = (b"self", b"cls", b"*", b"/", b"this")
        return [each for each in listed if each.type != "comment" and each.text.split(b":")[0] not in skipped]

    def pick(self, nodes: list[Node]) -> Node:
        return self.dice.choice(nodes)

    def by_language(self, python: str, typescript: str, go: str = "") -> str:
        return {PY: python, TS: typescript, GO: go}[self.language]


@dataclass
class Mutant:
    kind: str
    path: str
    lines: tuple[int, int]
    """Those of the declaration afterwards."""
    files: dict[str, str | None]
    words: tuple[str, ...] = ()
    """Only a file with one of these can be affected. With none, any file can."""


def text(node: Node) -> str:
    return node.text.decode()


def put(node: Node, new: str) -> Splice:
    return node.start_byte, node.end_byte, new


def before(node: Node, new: str) -> Splice:
    return node.start_byte, node.start_byte, new


def after(node: Node, new: str) -> Splice:
    return node.end_byte, node.end_byte, new


def cut(node: Node) -> Splice:
    following = node.next_sibling
    return node.start_byte, (following if following and following.type in ",;" else node).end_byte, ""


def remove(t: Target) -> list[Splice]:
    return [put(t.whole, "pass") if t.language == PY else cut(t.whole)]


def rename(t: Target) -> list[Splice]:
    return [] if re.fullmatch(r"__\w+__|constructor", text(t.name)) else [after(t.name, "Two")]


def rename_everywhere(t: Target) -> dict[str, str | None]:
    word = re.compile(rf"(?<![\w$/\-]){re.escape(text(t.name))}(?![\w$/\-])")
    changed = {path: word.sub(r"\g<0>Two", data.decode()) for path, data in t.files.items()}
    is_distinct = rename(t) and re.search(r"[a-z][A-Z_]", text(t.name))
    return {path: new for path, new in changed.items() if new.encode() != t.files[path]} if is_distinct else {}


def _appended(t: Target, parameter: str) -> list[Splice]:
    listed = t.part("parameters")
    if "..." in text(listed) or (t.language == PY and "**" in text(listed)):
        return []
    if t.language == GO and t.parameters and not t.parameters[0].child_by_field_name("name"):
        parameter = parameter.split()[1]
    last = [each for each in listed.named_children if each.type != "comment"][-1:]
    return [after(last[0], f", {parameter}") if last else after(listed.children[0], parameter)]


def add_required_parameter(t: Target) -> list[Splice]:
    has_optional = re.search(r"=(?!>)|\?:", text(t.part("parameters")))
    if has_optional:
        return [before(t.parameters[0], "extra: int, " if t.language == PY else "extra: number, ")]
    return _appended(t, t.by_language("extra: int", "extra: number", "extra int"))


def add_parameter_and_update_calls(t: Target) -> dict[str, str | None]:
    """Every declaration and every call of that name, by its spelling."""
    changed: dict[str, str | None] = {}
    for path, data in t.files.items() if rename(t) else ():
        splices = []
        for node in walk(parse(data, t.language).root_node) if t.name.text in data else ():
            other = Target(t.language, path, node, t.files, t.dice)
            if node.type in FUNCTIONS and other.name.text == t.name.text:
                splices += _appended(other, t.by_language("extra: int", "extra: number", "extra int"))
            elif node.type in ("call", "call_expression") and text(other.part("function")).split(".")[-1] == text(
                t.name
            ):
                listed = other.part("arguments")
                last, given = listed.named_children[-1:], t.by_language("extra=1", "1", "1")
                splices.append(after(last[0], f", {given}") if last else after(listed.children[0], given))
        changed |= {path: spliced(data, splices)} if splices else {}
    return changed


def add_optional_parameter(t: Target) -> list[Splice]:
    return _appended(t, t.by_language("extra: int = 0", "extra?: number", "extra ...int"))


def remove_parameter(t: Target) -> list[Splice]:
    return [cut(t.pick(t.parameters))]


def swap_parameters(t: Target) -> list[Splice]:
    first = t.dice.choice(range(len(t.parameters) - 1))
    one, other = t.parameters[first : first + 2]
    marks = [re.findall(r"=(?!>)|\?:|\.\.\.|^\*", text(each))[:1] for each in (one, other)]
    return [put(one, text(other)), put(other, text(one))] if marks[0] == marks[1] != ["*"] else []


def rename_parameter(t: Target) -> list[Splice]:
    name = next(each for each in walk(t.pick(t.parameters)) if each.type == "identifier")
    mentions = (each for each in walk(t.node) if each.type == "identifier" and each.text == name.text)
    own = (each for each in mentions if each.parent.child_by_field_name("attribute") != each)
    return [after(each, "2") for each in own if each.parent.type != "keyword_argument" or each.prev_sibling]


def _retyped(t: Target, type_: Node | None, new: str = "") -> list[Splice]:
    if type_ is None or type_.type == "parameter_list":
        return []
    type_ = type_.named_children[0] if type_.type.endswith("annotation") else type_
    return [put(type_, new or t.dice.choice([each for each in PLAIN_TYPES[t.language] if each != text(type_)]))]


def change_parameter_type(t: Target) -> list[Splice]:
    return _retyped(t, t.pick(t.parameters).child_by_field_name("type"))


def widen_parameter_type(t: Target) -> list[Splice]:
    return _retyped(t, t.pick(t.parameters).child_by_field_name("type"), t.by_language("object", "any", "interface{}"))


def change_result_type(t: Target) -> list[Splice]:
    return _retyped(t, t.part("return_type", "result")) if rename(t) else []


def change_field_type(t: Target) -> list[Splice]:
    return _retyped(t, t.part("type"))


def add_result(t: Target) -> list[Splice]:
    result = t.part("result")
    if result is None:
        return [after(t.part("parameters"), " error")]
    return [] if result.type == "parameter_list" else [put(result, f"({text(result)}, error)")]


def remove_default(t: Target) -> list[Splice]:
    first = next(each for each in t.parameters if re.search(r"=(?!>)|\?:", text(each)))
    mark = next(each for each in first.children if each.type in ("=", "?"))
    return [(mark.start_byte, (first if mark.type == "=" else mark).end_byte, "")]


def make_keyword_only(t: Target) -> list[Splice]:
    return [] if "*" in text(t.part("parameters")) or not rename(t) else [before(t.pick(t.parameters), "*, ")]


def make_async(t: Target) -> list[Splice]:
    head = t.files[t.path][t.whole.start_byte : t.name.start_byte]
    if re.search(rb"\b(async|get|set|property)\b", head) or not t.part("body") or not rename(t):
        return []
    if t.language == PY:
        return [before(t.node, "async ")]
    result = t.part("return_type")
    promised = [put(result, f": Promise<{text(result.named_children[0])}>")] if result else []
    return [before(t.name if t.node.type == "method_definition" else t.node, "async "), *promised]


def change_binding(t: Target) -> list[Splice]:
    """A method becomes a property in Python, static in TypeScript, and takes a pointer in Go."""
    if t.language == GO:
        receiver = t.part("receiver").named_children[0].child_by_field_name("type") if t.part("receiver") else None
        return [before(receiver, "*")] if receiver and receiver.type != "pointer_type" else []
    if t.language == TS:
        return [before(t.name, "static ")] if t.node.type == "method_definition" and _is_plain(t) else []
    is_method = t.node.parent.parent and t.node.parent.parent.type == "class_definition" and rename(t)
    return [before(t.node, "@property\n" + " " * t.node.start_point[1])] if is_method and not t.parameters else []


def _is_plain(t: Target) -> bool:
    return t.node.parent.type == "class_body" and t.node.start_byte == t.name.start_byte and bool(rename(t))


def narrow_visibility(t: Target) -> list[Splice]:
    if t.language == TS:
        if t.whole.type == "export_statement" and b"export default" not in t.whole.text[:15]:
            return [put(t.whole.children[0], "")]
        return [before(t.name, "private ")] if _is_plain(t) else []
    name = text(t.name)
    hidden = "_" + name if t.language == PY else name[0].lower() + name[1:]
    if hidden == name or name[0] == "_":
        return []
    return [put(each, hidden) for each in walk(_root(t.node)) if not each.children and each.text == t.name.text]


def add_abstract_method(t: Target) -> list[Splice]:
    if t.language == PY:
        first = t.part("body").named_children[-1]
        indent = "\n" + " " * first.start_point[1]
        is_abstract = re.search(r"Protocol|ABC", text(t.part("superclasses") or t.name))
        method = f"{indent}@abstractmethod{indent}def extra(self) -> int: ..."
        header = next(each for each in _root(t.node).children if each.type == "import_statement")
        return [after(first, method), before(header, "from abc import abstractmethod; ")] if is_abstract else []
    if t.language == GO:
        return [after(t.part("type").children[1], "\nExtra() int\n")] if t.part("type").type == "interface_type" else []
    member = {"interface_declaration": "extra(): number;", "abstract_class_declaration": "abstract extra(): number;"}
    return [after(t.part("body").children[0], member[t.node.type])] if t.node.type in member else []


def add_field(t: Target) -> list[Splice]:
    if t.language == GO:
        is_struct = t.part("type").type == "struct_type"
        return [after(t.part("type").children[1].children[0], "\nExtra int\n")] if is_struct else []
    if t.language == TS:
        field = t.dice.choice(["extra: number;", "extra?: number;"])
        return [after(t.part("body").children[0], field)] if t.node.type == "interface_declaration" else []
    first = t.part("body").named_children[0]
    return [before(first, "extra: int\n" + " " * first.start_point[1])]


def remove_base(t: Target) -> list[Splice]:
    if t.language == GO:
        fields = (each for each in walk(t.node) if each.type in ("field_declaration", "type_elem"))
        return [cut(next(each for each in fields if not each.child_by_field_name("name")))]
    clauses = ("argument_list", "class_heritage", "extends_type_clause")
    return [put(next(each for each in t.node.children if each.type in clauses), "")]


def remove_reexport(t: Target) -> list[Splice]:
    return [put(t.node, "")]


def move_file(t: Target) -> dict[str, str | None]:
    stem, _, suffix = t.path.rpartition(".")
    is_fixed = stem.endswith(("__", "_test")) or b"+build" in t.files[t.path]
    return {} if is_fixed else {t.path: None, f"{stem}two.{suffix}": t.files[t.path].decode()}


def move_to_end(t: Target) -> list[Splice]:
    end = len(t.files[t.path])
    return [put(t.whole, ""), (end, end, f"\n{text(t.whole)}\n")] if t.whole.parent.parent is None else []


def edit_body(t: Target) -> list[Splice]:
    first = t.part("body").named_children[0]
    line = t.by_language("len('edited')", "String('edited');", '_ = len("edited")')
    return (
        [before(first, f"{line}\n{' ' * first.start_point[1]}")] if first.start_point[0] > t.name.end_point[0] else []
    )


Mutation = Callable[[Target], list[Splice] | dict[str, str | None]]
ALL = (PY, TS, GO)
KINDS: dict[str, tuple[str, Mutation, tuple[str, ...]]] = {
    "remove function": ("function", remove, ALL),
    "rename function": ("function", rename, ALL),
    "remove type": ("type", remove, ALL),
    "rename type": ("type", rename, ALL),
    "remove field": ("field", remove, ALL),
    "rename field": ("field", rename, ALL),
    "rename constant": ("value", rename, ALL),
    "narrow visibility": ("function", narrow_visibility, ALL),
    "remove re-export": ("re-export", remove_reexport, (PY, TS)),
    # The language server goes on resolving a Python file that is gone, so it cannot judge this one.
    "move file": ("function", move_file, (TS, GO)),
    "add required parameter": ("function", add_required_parameter, ALL),
    "remove parameter": ("function", remove_parameter, ALL),
    "swap parameters": ("function", swap_parameters, ALL),
    "rename parameter": ("function", rename_parameter, ALL),
    "remove default": ("function", remove_default, (PY, TS)),
    "make keyword-only": ("function", make_keyword_only, (PY,)),
    "change parameter type": ("function", change_parameter_type, ALL),
    "change result type": ("function", change_result_type, ALL),
    "change field type": ("field", change_field_type, ALL),
    "add result": ("function", add_result, (GO,)),
    "make async": ("function", make_async, (PY, TS)),
    "change binding": ("function", change_binding, ALL),
    "add abstract method": ("type", add_abstract_method, ALL),
    "add field": ("type", add_field, ALL),
    "remove base": ("type", remove_base, ALL),
    "add optional parameter": ("function", add_optional_parameter, ALL),
    "widen parameter type": ("function", widen_parameter_type, ALL),
    "rename everywhere": ("function", rename_everywhere, ALL),
    "add parameter, update calls": ("function", add_parameter_and_update_calls, ALL),
    "move within file": ("function", move_to_end, ALL),
    "edit body": ("function", edit_body, ALL),
}


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from walk(child)


def _root(node: Node) -> Node:
    return _root(node.parent) if node.parent else node


def _is_local(node: Node) -> bool:
    around = node.parent
    return bool(around) and (around.type in FUNCTIONS | {"arrow_function", "func_literal"} or _is_local(around))


def _sort(node: Node, path: str) -> str | None:
    if node.type == "assignment":
        left = text(node.child_by_field_name("left"))
        if re.fullmatch(r"self\.\w+", left) or not left.isidentifier() or _is_local(node):
            return "field" if re.fullmatch(r"self\.\w+", left) else None
        return "value" if node.start_point[1] == 0 else "field"
    if node.type == "import_from_statement" or (node.type == "export_statement" and node.child_by_field_name("source")):
        return "re-export" if node.type == "export_statement" or path.endswith("__init__.py") else None
    for sort, types in (("function", FUNCTIONS), ("type", TYPES), ("field", FIELDS), ("value", VALUES)):
        if node.type in types and node.child_by_field_name("name") and not _is_local(node):
            return sort
    return None


def spliced(data: bytes, splices: list[Splice]) -> str:
    for start, end, new in sorted(splices, reverse=True):
        data = data[:start] + new.encode() + data[end:]
    return data.decode()


def mutants(language: str, files: dict[str, bytes], seed: int) -> Iterator[Mutant]:
    pools: dict[str | None, list[tuple[str, Node]]] = {}
    for path, data in sorted(files.items()):
        for node in () if re.search(r"test|example", path) else walk(parse(data, language).root_node):
            pools.setdefault(_sort(node, path), []).append((path, node))

    def of_kind(kind: str, sort: str, mutation: Mutation) -> Iterator[Mutant]:
        dice, pool = random.Random(f"{seed} {kind}"), pools.get(sort, [])
        targets = (Target(language, path, node, files, dice) for path, node in dice.sample(pool, len(pool)))
        return filter(None, (_applied(kind, mutation, each) for each in targets))

    streams = [of_kind(kind, sort, mutation) for kind, (sort, mutation, known) in KINDS.items() if language in known]
    yield from filter(None, chain.from_iterable(zip_longest(*streams)))


def _applied(kind: str, mutation: Mutation, t: Target) -> Mutant | None:
    try:
        change = mutation(t)
    except (AttributeError, IndexError, StopIteration):
        return None  # The declaration lacks the part that this mutation changes.
    files = change if isinstance(change, dict) else {t.path: spliced(t.files[t.path], change)}
    if not change or any(new and parse(new.encode(), t.language).root_node.has_error for new in files.values()):
        return None
    grown = (files.get(t.path) or "").count("\n") - t.files[t.path].count(b"\n")
    first, last = t.whole.start_point[0] + 1, t.whole.end_point[0] + 1 + grown
    owners = (each.child_by_field_name("name") for each in _around(t.node) if each.type in TYPES)
    is_member = _sort(t.node, t.path) in ("function", "field", "value") and mutation is not move_file
    words = tuple(map(text, (t.name, *owners))) if is_member else ()
    return Mutant(kind, t.path, (0, 0) if mutation in (remove, move_file) else (first, last), files, words)


def _around(node: Node) -> Iterator[Node]:
    while node := node.parent:
        yield node
