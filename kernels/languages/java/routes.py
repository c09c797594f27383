"""The HTTP routes that Spring's mapping annotations declare. A controller class is the router."""

from collections.abc import Iterator, Mapping

from tree_sitter import Node

from ... import facts as f
from ...extraction.extractor import Extractor
from ...extraction.nodes import text_of
from ...routing import ANY, REMOUNT, computed
from . import terms
from .modifiers import annotation_values, last_name
from .typenames import parts_of

CONSTANT_DEPTH_MAX = 4
PATH_CHARACTERS_MAX = 1000

_MAPPINGS = {f"{verb}Mapping": verb.upper() for verb in ("Get", "Post", "Put", "Delete", "Patch")}
_MAPPINGS["RequestMapping"] = ANY

Annotations = Mapping[str, Node]


class SpringRoutes:
    def __init__(self, extractor: Extractor) -> None:
        self.constants: dict[str, Node] = {}
        """The initialisers of this file's constants, by `Class.NAME`."""
        self._extractor = extractor
        self._definitions = extractor.definitions
        self._mappings: list[tuple[str, Node, int, int, int]] = []
        """(method, annotation, class, router, handler). Paths wait for constants that are declared later."""

    def add_class(self, number: int, annotations: Annotations) -> None:
        extractor, definition, prefix = self._extractor, self._definitions[number], annotations.get("RequestMapping")
        if "FeignClient" in annotations or not (prefix or annotations.keys() & {"Controller", "RestController"}):
            return
        if prefix:
            definition.flags |= terms.HAS_PREFIX
            self._mappings.append((f.PREFIX, prefix, number, self._router(number), 0))
        for base in definition.bases:
            inherited = extractor.of(terms.INHERITED_ROUTER, base)
            mount = f.Route(REMOUNT if prefix else f.MOUNT, "", self._router(number), inherited, definition.line)
            extractor.routes.append(mount)

    def add_method(self, number: int, annotations: Annotations, on_class: Annotations) -> None:
        # A Feign interface uses the same annotations for the requests that it sends.
        if _MAPPINGS.keys().isdisjoint(annotations) or "FeignClient" in on_class:
            return
        owner, handler = self._definitions[number].parent, self._extractor.make(f.DEFINITION, "", number)
        self._definitions[owner].flags |= terms.HAS_HANDLERS
        for name, mapping in annotations.items():
            if name in _MAPPINGS:
                verbs = [_MAPPINGS[name]] if _MAPPINGS[name] != ANY else []
                for each in (mapping, on_class.get("RequestMapping")):
                    verbs += map(last_name, annotation_values(each, "method"))
                router = self._router(owner)
                self._mappings += [(verb, mapping, owner, router, handler) for verb in dict.fromkeys(verbs or [ANY])]

    def _router(self, class_: int) -> int:
        return self._extractor.of(terms.ROUTER, self._extractor.make(f.DEFINITION, "", class_))

    def routes(self) -> Iterator[f.Route]:
        for method, mapping, class_, router, handler in self._mappings:
            owner = self._definitions[class_]
            classes = [owner.name, self._definitions[owner.parent].name]
            paths = [self._string(each, classes, 0) for each in annotation_values(mapping, "value", "path")]
            for path in paths or [""]:
                rooted = path if not path or path.startswith(("/", "${")) else f"/{path}"
                yield f.Route(method, rooted, router, handler, mapping.start_point[0] + 1)

    def _string(self, node: Node, classes: list[str], depth: int) -> str:
        """A constant from another file stays as `${NAME}`, which the graph fills in."""
        written = text_of(node)
        if node.type == "string_literal":
            return written[1:-1].replace("\\\\", "\\")
        if node.type in ("binary_expression", "parenthesized_expression"):
            return "".join(self._string(each, classes, depth) for each in parts_of(node))[:PATH_CHARACTERS_MAX]
        for key in [written, *(f"{each}.{written}" for each in classes)]:
            if key in self.constants and depth < CONSTANT_DEPTH_MAX:
                return self._string(self.constants[key], [key.partition(".")[0], *classes], depth + 1)
        return computed(written)
