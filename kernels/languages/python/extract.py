"""Python's definitions: modules, classes, functions and their parameters."""

from collections.abc import Callable
from functools import partial

from tree_sitter import Node

from ... import facts as f
from ...extraction.extractor import summary
from ...facts import Facts, Parameter
from .. import Language
from . import terms
from .statements import Statements

_DECORATOR_FLAGS = {
    "staticmethod": f.STATIC,
    "classmethod": terms.CLASS_METHOD,
    "classproperty": terms.CLASS_METHOD,
    "abstractmethod": f.ABSTRACT,
    "overload": f.DECLARATION,
    "fixture": terms.IS_FIXTURE | f.ENTRY,
    "setter": f.UNBOUND | f.ENTRY,
    "deleter": f.UNBOUND | f.ENTRY,
}
# Any other decorator may register what it wraps with a framework.
_REGISTERS_NOTHING = frozenset(
    {"cache", "lru_cache", "wraps", "contextmanager", "asynccontextmanager", "dataclass", "final", "total_ordering"}
)
_TAKES_THE_CLASS = frozenset({"__new__", "__init_subclass__", "__class_getitem__"})


def extract(source: bytes, language: Language) -> Facts:
    extractor = PythonExtractor(source)
    found = extractor.run()
    # It and its routing hold each other. Without this, the whole tree would wait for the collector to walk it.
    vars(extractor).clear()
    return found


class PythonExtractor(Statements):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._bodies: list[Callable[[], None]] = []
        """Function bodies wait for the end of the code around them, since they see what it binds later."""

    def on_module(self, node: Node) -> int:
        self.definitions[0].doc = self._docstring(node)
        self.walk(node)
        self._walk_bodies()
        exported = set(self.data.get("all", ())) if self.data else ()
        for definition in self.definitions:
            if not definition.parent and definition.name in exported:
                definition.flags |= f.EXPORTED
        return 0

    def _walk_bodies(self) -> None:
        bodies, self._bodies = self._bodies, []
        for body in bodies:
            body()

    def on_decorated_definition(self, node: Node) -> int:
        inner = node.child_by_field_name("definition")
        if inner is None:
            return self.walk(node)
        define = self.on_class_definition if inner.type == "class_definition" else self.on_function_definition
        return define(inner, node)

    def _open(self, node: Node, whole: Node, name_node: Node, kind: str, decorators: list[Node]) -> int:
        """Define a class or a function. Its decorators are its own sites, though the scope around runs them."""
        name, body = self.text(name_node), node.child_by_field_name("body")
        flags = f.UNBOUND if self.binds_locally else 0
        for decorator in map(self.last_name, decorators):
            is_plain = decorator in _REGISTERS_NOTHING or decorator.endswith("property")
            flags |= _DECORATOR_FLAGS.get(decorator, 0 if is_plain else f.ENTRY)
        parent = self.scope if self.binds_locally else self.binding_scope
        # A comment before the first statement lies outside the body, so the header ends at its colon.
        colon = body and body.prev_sibling
        while colon and colon.is_extra:
            colon = colon.prev_sibling
        number = self.define(name, kind, name_node, whole, parent=parent, flags=flags)
        definition = self.definitions[number]
        definition.signature, definition.doc = self.header(node, colon or body), self._docstring(body)
        outer, self.scope = self.scope, number
        for decorator in decorators:
            applied = decorator.named_children[0]
            if applied.type in ("identifier", "attribute"):
                self.called(applied, [])
            else:
                self.visit(applied)
                self.routing.decorated(number, applied)
        self.scope = outer
        return number

    def _bind(self, name: str, definition: int) -> None:
        if self.binds_locally:
            self.locals[name] = self.make(f.DEFINITION, "", definition)
        else:
            self.note_binding(name, definition)

    def _docstring(self, body: Node | None) -> str:
        first = body.named_child(0) if body and body.named_child_count else None
        while first and first.is_extra:
            first = first.next_named_sibling
        text = self.string_value(first)
        return summary(text.splitlines()) if text else ""

    def _type_parameters(self, listed: Node | None) -> tuple[int, ...]:
        found = []
        for parameter in listed.named_children if listed else ():
            name = parameter
            while name.named_child_count:
                name = name.named_children[0]
            inner = parameter.named_children[0] if parameter.named_child_count else parameter
            bounds = (self.annotation(inner.named_children[-1]),) if inner.type == "constrained_type" else ()
            flags = f.UNLISTED | f.UNBOUND
            variable = self.define(self.text(name), "type_parameter", name, parameter, flags=flags, bases=bounds)
            self.locals[self.text(name)] = self.make(f.DEFINITION, "", variable)
            found.append(self.locals[self.text(name)])
        return tuple(found)

    def on_type_alias_statement(self, node: Node) -> int:
        left = node.child_by_field_name("left")
        head = left.named_children[0] if left and left.named_child_count else None
        if head is None:
            return 0
        name, *generic = head.named_children if head.type == "generic_type" else [head]
        flags = f.UNBOUND if self.binds_locally else 0
        alias = self.define(self.text(name), "type", name, node, flags=flags, signature=self.header(node))
        self._bind(self.text(name), alias)
        with self.inside(alias):
            self.definitions[alias].type_parameters = self._type_parameters(generic[0] if generic else None)
            self.definitions[alias].type = self.annotation(node.child_by_field_name("right"))
        return 0

    # Classes

    def on_class_definition(self, node: Node, whole: Node | None = None) -> int:
        name = node.child_by_field_name("name")
        if name is None:
            return self.walk(node)
        number = self._open(node, whole or node, name, "class", _decorators(whole))
        definition, outer, waiting = (
            self.definitions[number],
            (self.class_names, self.enclosing_class),
            len(self._bodies),
        )
        with self.inside(number):
            definition.type_parameters = self._type_parameters(node.child_by_field_name("type_parameters"))
            listed, bases = node.child_by_field_name("superclasses"), []
            for base in listed.named_children if listed else ():
                if base.type == "keyword_argument":
                    value = self.visit(base)
                    # A class has no other use for `type`.
                    is_metaclass = self.text(base.child_by_field_name("name")) == "metaclass"
                    definition.type = value if is_metaclass else definition.type
                elif not base.is_extra:
                    bases.append(self.annotation(base, f.INHERITS))
                    self.routing.inherited(number, base)
                    definition.flags |= f.ABSTRACT if self.last_name(base) == "Protocol" else 0
            definition.bases = tuple(bases)
            self.class_names, self.enclosing_class = {}, number
            self.field(node, "body")
            generic = {self.definitions[self.expressions[each][2]].name: each for each in definition.type_parameters}
        self.class_names, self.enclosing_class = outer
        if generic:
            self._bodies[waiting:] = [partial(self._with_locals, generic, body) for body in self._bodies[waiting:]]
        self._bind(definition.name, number)
        return 0

    def _with_locals(self, added: dict[str, int], body: Callable[[], None]) -> None:
        with self.inside(self.scope):
            self.locals.update(added)
            body()

    # Functions

    def on_function_definition(self, node: Node, whole: Node | None = None) -> int:
        name_node = node.child_by_field_name("name")
        if name_node is None:
            return self.walk(node)
        decorators = _decorators(whole)
        applied = list(map(self.last_name, decorators))
        name, is_method = self.text(name_node), self.class_names is not None
        kind = "method" if is_method else "function"
        if (
            is_method
            and applied
            and any(each.endswith("property") or each in ("setter", "deleter") for each in applied)
        ):
            kind = "property"
        number = self._open(node, whole or node, name_node, kind, decorators)
        definition = self.definitions[number]
        definition.complexity = 1
        definition.flags |= terms.CLASS_METHOD if name in _TAKES_THE_CLASS else 0
        definition.flags |= f.ENTRY if name.startswith("__") and name.endswith("__") else 0
        if name.startswith("test") and not self.binds_locally and not definition.flags & terms.IS_FIXTURE:
            definition.flags |= f.TEST
        if definition.flags & terms.IS_FIXTURE and any("autouse" in self.text(each) for each in decorators):
            self.data = self.data or {}
            self.data.setdefault("autouse", []).append(name)
        around = self.locals
        with self.inside(number):
            definition.type_parameters = self._type_parameters(node.child_by_field_name("type_parameters"))
            own = dict(self.locals.items() - around.items()) if definition.type_parameters else {}
            parameters, declared = self._parameters(node.child_by_field_name("parameters"), number)
            returns = node.child_by_field_name("return_type")
            definition.type = self.annotation(returns)
        definition.flags |= 0 if returns else f.INFERRED
        manages_context = bool(applied) and any(each.endswith("contextmanager") for each in applied)
        self._bodies.append(
            partial(self._body, node, number, own | parameters, declared, self.enclosing_class, manages_context)
        )
        if kind != "property" or not definition.flags & f.UNBOUND:
            self._bind(name, number)
        return 0

    def _body(
        self,
        node: Node,
        number: int,
        given: dict[str, int],
        declared: dict[str, int],
        owner: int,
        manages_context: bool,
    ) -> None:
        outer = self.in_function, self.enclosing_class, self.declared, self.global_names, self.returns, self.yields
        self.in_function, self.enclosing_class, self.declared = True, owner, declared
        self.global_names, self.returns, self.yields = set(), [], []
        definition = self.definitions[number]
        with self.inside(number):
            around = self.locals and {key: value for key, value in self.locals.items() if isinstance(key, str)}
            self.locals = around | given
            self.field(node, "body")
            if definition.flags & f.INFERRED:
                yielded = self.builtin("Iterator", self.union(self.yields)) if self.yields else 0
                definition.type = yielded or self.union(self.returns)
            if manages_context:
                definition.type = self.builtin("ContextManager", self.of(terms.ELEMENT, definition.type))
            elif self.yields and definition.flags & terms.IS_FIXTURE:
                definition.type = self.of(terms.ELEMENT, definition.type)
            self._walk_bodies()
        self.in_function, self.enclosing_class, self.declared, self.global_names, self.returns, self.yields = outer

    def bind_parameters(self, parameters: Node | None, function: int) -> None:
        self.locals.update(self._parameters(parameters, function)[0])

    def _parameters(self, listed: Node | None, function: int) -> tuple[dict[str, int], dict[str, int]]:
        """What each parameter holds as the body begins, and which of those come from annotations."""
        definition = self.definitions[function]
        takes_receiver = definition.kind in ("method", "property") and not definition.flags & f.STATIC
        takes_fixtures = definition.flags & (f.TEST | terms.IS_FIXTURE)
        given, declared, passed = {}, {}, []
        for node in listed.named_children if listed else ():
            name_node = node
            while name_node.named_child_count and name_node.type != "tuple_pattern":
                name_node = name_node.named_children[0]
            if name_node.type != "identifier":
                continue
            name, stars = self.text(name_node), self.source.count(b"*", node.start_byte, name_node.start_byte)
            annotated, default = self.annotation(node.child_by_field_name("type")), node.child_by_field_name("value")
            default_value = self.visit(default)
            if takes_receiver and not stars:
                takes_receiver, receiver = False, self.make(f.SELF, "", self.enclosing_class)
                given[name] = self.of(f.TYPE_OF, receiver) if definition.flags & terms.CLASS_METHOD else receiver
                # `self: T` says that T is the receiver's type, which `bindings` reads from here.
                definition.bases = (annotated,) if annotated else ()
                continue
            passed.append(Parameter(name, annotated, default is not None, bool(stars)))
            if stars:
                given[name] = self.builtin("tuple", annotated) if stars == 1 else self.builtin("dict", 0, annotated)
            elif takes_fixtures and default is None:
                fixture = self.site(f.REFERS, name_node, self.make(terms.FIXTURE, name, function))
                given[name] = annotated or self.call(None, fixture, ())
            else:
                given[name] = declared[name] = annotated
                if not node.child_by_field_name("type") and self.names_a_class(default):
                    # What a caller passes in place of a class is nearly always a subclass of it.
                    given[name] = self.held(default_value)
        if function:
            definition.parameters = tuple(passed)
        return given, declared


def _decorators(whole: Node | None) -> list[Node]:
    return [child for child in whole.named_children if child.type == "decorator"] if whole else []
