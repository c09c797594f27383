"""What the keywords and annotations before a declaration say about it."""

import msgspec
from tree_sitter import Node

from ... import facts as f
from ...extraction.nodes import text_of
from . import terms
from .typenames import ANNOTATIONS, parts_of

_KEYWORD_FLAGS = {
    "public": f.EXPORTED,
    "protected": f.EXPORTED,
    "private": terms.PRIVATE,
    "static": f.STATIC,
    "abstract": f.ABSTRACT,
    "final": terms.FINAL,
}
_TESTS = ("Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory")
_MOMENTS = ("", "Each", "All", "Class", "Method", "Test", "Suite", "Groups")
_AROUND_TESTS = ("DataProvider", "Parameters", *(when + what for when in ("Before", "After") for what in _MOMENTS))
_ONLY_DESCRIBES = """
    Deprecated SuppressWarnings SafeVarargs FunctionalInterface Nullable NonNull Nonnull NotNull CheckForNull
    CheckReturnValue CanIgnoreReturnValue VisibleForTesting GuardedBy Immutable ThreadSafe Retention Target Documented
    Getter Setter Data Builder ToString EqualsAndHashCode NoArgsConstructor AllArgsConstructor RequiredArgsConstructor
"""
# Any other annotation may hand its declaration to a framework.
_ANNOTATION_FLAGS = {
    **dict.fromkeys(_ONLY_DESCRIBES.split(), 0),
    **dict.fromkeys(_TESTS, f.TEST | f.ENTRY),
    **dict.fromkeys(_AROUND_TESTS, terms.AROUND_TESTS | f.ENTRY),
    "Override": terms.SAYS_OVERRIDE,
}


class Modifiers(msgspec.Struct):
    flags: int
    keywords: list[str]
    annotations: dict[str, Node]
    """By simple name."""
    node: Node | None


def modifiers_of(declaration: Node) -> Modifiers:
    node = declaration.child(0)
    if node is None or node.type != "modifiers":
        return Modifiers(0, [], {}, None)
    found = Modifiers(0, [], {}, node)
    for child in node.children:
        kind = child.type
        if kind in ANNOTATIONS:
            name = last_name(child.child_by_field_name("name"))
            found.annotations[name] = child
            found.flags |= _ANNOTATION_FLAGS.get(name, f.ENTRY)
        elif not child.is_extra:
            found.keywords.append(kind)
            found.flags |= _KEYWORD_FLAGS.get(kind, 0)
    return found


def annotation_values(annotation: Node | None, *names: str) -> list[Node]:
    """What an annotation gives the elements of these names, with any array spread."""
    found: list[Node] = []
    for argument in parts_of(annotation and annotation.child_by_field_name("arguments")):
        is_pair = argument.type == "element_value_pair"
        name = last_name(argument.child_by_field_name("key")) if is_pair else "value"
        value = argument.child_by_field_name("value") if is_pair else argument
        if value and name in names:
            found += parts_of(value) if value.type == "element_value_array_initializer" else [value]
    return found


def last_name(node: Node | None) -> str:
    return text_of(node).rpartition(".")[2].strip()
