"""Definitions that nothing reaches, and how sure each finding is."""

import io

import msgspec

from ...kernels import facts
from ...kernels.languages import OUTLINE, is_vendored_path, language_of
from .graph import Graph, Node
from .liveness import Liveness, is_python
from .mentions import Mentions, Texts

HIGH, MEDIUM, LOW = CONFIDENCES = "high", "medium", "low"

_STRUCTURALLY_TYPED = ("python", "typescript", "go")
_FILE_METHODS = frozenset(dir(io.TextIOWrapper)) | frozenset(dir(io.BufferedReader))


class Finding(msgspec.Struct):
    node: Node
    confidence: str
    reason: str
    is_test_only: bool = False


def dead_code(graph: Graph, texts: Texts) -> list[Finding]:
    """The surest first. Left out are vendored code, a dead type's members, and what a doubtful finding uses."""
    liveness, live = Liveness(graph), set[int]()
    nodes, parents, roots = liveness.nodes, liveness.parents, list(liveness.roots())
    liveness.spread(live, (number for number, is_test in roots if not is_test))
    candidates = [number for number in range(len(nodes)) if number not in live and not liveness.is_test(number)]
    mentions = Mentions(graph, {nodes[number].symbol.name for number in candidates}, texts)
    configured = (number for number in candidates if _is_configured(nodes[number], mentions))
    liveness.spread(live, [each for number in configured for each in liveness.with_interface(number)])
    tested = liveness.spread(set(live), (number for number, is_test in roots if is_test))
    called = {nodes[number].symbol.name for number in live & liveness.used if nodes[number].symbol.kind == "method"}
    outermost = [number for number in candidates if number not in live and parents[number] in live]
    doubts = {number: _doubt(liveness, number, mentions, called, number in tested) for number in outermost}
    doubted = liveness.spread(
        set(live), (each for number in doubts if doubts[number] for each in liveness.with_interface(number))
    )
    # Whatever may use a doubted type may use any member of it.
    while members := [n for n in candidates if n not in doubted and parents[n] in doubted and parents[n] not in live]:
        liveness.spread(doubted, members)
    found = []
    for number, doubt in doubts.items():
        node = nodes[number]
        if node.symbol.flags & facts.DECLARATION or is_vendored_path(node.path):
            continue
        if doubt:
            found.append(Finding(node, LOW, doubt))
        elif number not in doubted:
            users = "only tests use" if number in tested else "only dead code uses" if number in liveness.used else ""
            is_offered = any(map(_is_header, [node.path, *liveness.declared_in.get(number, ())]))
            confidence = MEDIUM if _is_public(node) or _is_duck_typed(node) or is_offered else HIGH
            found.append(Finding(node, confidence, f"{users or 'nothing uses'} it", number in tested))
    return sorted(found, key=lambda each: (CONFIDENCES.index(each.confidence), each.node.path, each.node.symbol.line))


def _is_configured(node: Node, mentions: Mentions) -> bool:
    """Whether a setting or a packaging entry point names it with its module."""
    module = node.path.rpartition(".")[0].removesuffix("/__init__").rpartition("/")[2]
    return not node.symbol.parent and (module, node.symbol.name) in mentions.qualified


def _is_public(node: Node) -> bool:
    """Other languages mark what outside code may use, and that is never listed."""
    return is_python(node.path) and not node.symbol.name.startswith("_") and not node.symbol.flags & facts.UNBOUND


def _is_header(path: str) -> bool:
    return path.lower().endswith((".h", ".hh", ".hpp", ".hxx", ".cuh"))


def _is_duck_typed(node: Node) -> bool:
    """Outside code that is handed an object can call any member of it that is not private."""
    language, symbol = language_of(node.path), node.symbol
    is_dynamic = language is not None and language.family in ("python", "typescript")
    is_private = symbol.name.startswith(("__", "#")) or symbol.signature.startswith("private ")
    return is_dynamic and symbol.kind in ("method", "property") and not is_private


def _doubt(liveness: Liveness, number: int, mentions: Mentions, called: set[str], is_tested: bool) -> str:
    """What suggests that a symbol is used in a way that leaves no edge, if anything does."""
    node, owner = liveness.nodes[number], liveness.parents[number]
    name, kind, language = node.symbol.name, node.symbol.kind, language_of(node.path)
    if _is_public(node) and not node.symbol.parent:
        if number in liveness.open_types:
            return "a framework may find it by its base class"
        is_loadable = (kind == "variable" or number in liveness.bases) and (is_tested or number not in liveness.used)
        if is_loadable and node.path not in liveness.imported_files:
            return "nothing imports its file, which a framework may load"
    if place := mentions.in_product.get(name) or (not is_tested and mentions.in_tests.get(name)):
        return f"named at {place}"
    if kind in ("function", "method", "property") and (place := mentions.built_at(name)):
        return f"such a name is put together at {place}"
    if language and language.depth == OUTLINE:
        return f"calls in {language.name} are not resolved"
    if kind == "constant" and node.symbol.signature.startswith("#") and not _is_header(node.path):
        return "an outside header may test it"
    if kind == "constant" and language and language.family == "c" and node.symbol.signature.startswith(name):
        return "it gives the enumerators after it their values"
    if kind in ("method", "property") and language and language.family in _STRUCTURALLY_TYPED:
        if name in called:
            return "another type's method of this name is called"
        if is_python(node.path) and name in _FILE_METHODS:
            return "outside code may use its object as a file"
        if language.family == "typescript" and name.startswith("on") and name.islower():
            return "it may handle an event, as `onclick` does"
        if owner in liveness.open_types and not name.startswith(("__", "#")):
            return "it may override a method from outside the repository"
        if _is_public(node) and owner not in liveness.instantiated:
            return "only outside code makes instances of its class"
    return ""
