"""Variables and assignments, which in JavaScript also build prototypes and the exports of a module."""

from abc import ABC

from tree_sitter import Node

from ... import facts as f
from . import terms
from .members import Members
from .names import FUNCTIONS, NAMING, Frame, parts, unwrapped

_EXPORTS = frozenset({"exports", "module.exports"})
_GLOBAL_OBJECTS = frozenset({"window", "globalThis", "global"})
_TARGET_BYTES_MAX = 120


class Variables(Members, ABC):
    def __init__(self, source: bytes, grammar_name: str) -> None:
        super().__init__(source, grammar_name)
        self.is_module = False
        self.wrapper_frames: list[Frame] = []
        """The functions that only wrap a file's code, whose variables are as good as top-level ones."""
        self.assigned_fields: list[tuple[int, Node, Node, int]] = []
        """(class, name, assignment, value). They wait for the end, since the class may yet declare the name."""

    # Declarations

    def on_lexical_declaration(self, node: Node) -> int:
        declarators = parts(node)
        whole = self.wrappers.get(node.id, node)
        frame = self.function_frame if node.type == "variable_declaration" else self.frame
        for declarator in declarators:
            if name := declarator.child_by_field_name("name"):
                is_constant = self.source.startswith(b"const", node.start_byte)
                self._variable(declarator, name, whole if len(declarators) == 1 else declarator, frame, is_constant)
        return 0

    on_variable_declaration = on_using_declaration = on_lexical_declaration

    def _variable(self, node: Node, name: Node, whole: Node, frame: Frame | None, is_constant: bool) -> None:
        value, annotation = node.child_by_field_name("value"), node.child_by_field_name("type")
        if name.type != "identifier":
            declared = self.visit(annotation)
            given = self.expecting(value, declared)
            return self.bind_pattern(name, declared if annotation else given, not self.is_javascript)
        text = self.text(name)
        # `var app = module.exports = {}`: the variable is what the module exports.
        while value and value.type == "assignment_expression" and (lookup := self._export_of_variable(value)):
            self.export(lookup, name, self.make(f.NAME, text, self.namespace))
            value = value.child_by_field_name("right")
        value = value and unwrapped(value) if not self.is_javascript else value
        if value and (value.type in FUNCTIONS or value.type == "class"):
            return self._named_by_variable(name, whole, value, annotation, frame)
        if self.frame is None and not self._is_import(value):
            number = self.declare_variable(name, whole, "constant" if is_constant else "variable")
            outer, self.scope = self.scope, number
            declared = self.visit(annotation) or self.tagged(self.tags(whole), "type", whole)
            given = self.held(self.expecting(value, declared))
            self.scope, definition = outer, self.definitions[number]
            definition.type = declared if annotation or declared else given
            definition.flags |= terms.CALLED_BY_NAME | (0 if annotation or declared else f.INFERRED)
            return self.initialised(name, value, number)
        declared = self.visit(annotation) or self.tagged(self.tags(whole), "type", whole)
        given = self.expecting(value, declared)
        is_fixed = bool(annotation or declared) or (bool(given) and not self.is_javascript)
        self._bind(name, declared or (0 if annotation else given), is_fixed, frame)
        return self.initialised(name, value, 0)

    def _export_of_variable(self, assignment: Node) -> str:
        """After `var A = exports.A = function () {}`, methods are added through `A`, so the two must be one."""
        target, value = self._target(assignment), assignment.child_by_field_name("right")
        if target in _EXPORTS:
            return terms.WHOLE_EXPORT
        path, _, name = target.rpartition(".")
        is_code = value is not None and (value.type in FUNCTIONS or value.type == "class")
        return terms.EXPORT_MARK + name if is_code and path in _EXPORTS and self.frame is None else ""

    def initialised(self, name: Node, value: Node | None, number: int) -> None:
        """A variable has its first value. `number` is its definition, or 0 for a local."""

    def declare_variable(self, name: Node, whole: Node, kind: str) -> int:
        signature = self.header(whole).removeprefix("export ")[:120]
        return self.add(self.text(name), kind, name, whole, signature=signature, doc=self.doc(whole))

    def _named_by_variable(
        self, name: Node, whole: Node, value: Node, annotation: Node | None, frame: Frame | None
    ) -> None:
        kind, flags = "class" if value.type == "class" else "function", 0 if self.frame is None else f.UNBOUND
        number = self.define_function(self.text(name), kind, name, whole, value, flags=flags)
        if self.frame is not None:
            local = self.local(self.text(name), name, frame)
            local.is_alias = True
            local.is_variable = kind == "function" and not any(each is frame for each in self.wrapper_frames)
            self.give(local, self.make(f.DEFINITION, "", number))
        outer, self.scope = self.scope, number
        declared = self.visit(annotation)
        self.scope = outer
        if kind == "class":
            self.class_(value, number)
        else:
            self.definitions[number].bases = (declared,) if declared else ()
            self.function(value, number, declared, self.as_constructor(number), whole)

    def _is_import(self, value: Node | None) -> bool:
        while value and value.type == "member_expression":
            value = value.child_by_field_name("object")
        return bool(value and value.type == "call_expression" and self._target(value, "function") == "require")

    def _comes_from_a_module(self, value: int) -> bool:
        while self.expressions[value][0] == f.MEMBER:
            value = self.expressions[value][3][0]
        return self.expressions[value][0] == terms.REQUIRE

    def _bind(self, name: Node, value: int, is_fixed: bool, frame: Frame | None = None) -> None:
        is_import = self._comes_from_a_module(value)
        if self.frame is not None:
            local = self.local(self.text(name), name, frame)
            local.is_fixed, local.is_alias, local.is_variable = is_fixed, is_import, not is_import
            local.is_pending &= not is_fixed
            self.give(local, value if is_import else self.held(value))
        elif is_import:
            self.add(self.text(name), "import", name, name, flags=f.UNLISTED, type=value)
        else:
            definition = self.definitions[self.declare_variable(name, name, "variable")]
            definition.type = self.held(value)
            definition.flags |= terms.CALLED_BY_NAME

    def bind_pattern(self, pattern: Node, value: int, is_fixed: bool) -> None:
        kind = pattern.type
        if kind == "identifier" or kind == "shorthand_property_identifier_pattern":
            self._bind(pattern, value, is_fixed)
        elif kind == "object_pattern":
            role = f.IMPORTS if self._comes_from_a_module(value) else f.REFERS
            for child in parts(pattern):
                key = child.child_by_field_name("key") or child.child_by_field_name("left") or child
                member = value
                if key.type == "computed_property_name":
                    member = self.walk(key)
                elif key.type != "rest_pattern":
                    member = self.site(role, key, self.of(f.MEMBER, value, self.key(key)))
                self.bind_pattern(child.child_by_field_name("value") or child, member, is_fixed)
        elif kind == "array_pattern":
            position = 0
            for child in pattern.children:
                position += child.type == ","
                if child.is_named and not child.is_extra:
                    item = value if child.type == "rest_pattern" else self.of(f.ITEM, value, str(position))
                    self.bind_pattern(child, item, is_fixed)
        elif left := pattern.child_by_field_name("left"):
            default = self.held(self.expecting(pattern.child_by_field_name("right"), value))
            self.bind_pattern(left, self.union((value, default)), is_fixed)
        elif kind == "rest_pattern" and (inner := parts(pattern)):
            self.bind_pattern(inner[0], value, is_fixed)

    # Assignments

    def on_assignment_expression(self, node: Node) -> int:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left is None or right is None:
            return self.walk(node)
        if left.type == "identifier":
            return self._assign_name(left, right)
        name, owner = left.child_by_field_name("property"), left.child_by_field_name("object")
        if name is None or owner is None:
            if owner and right.type in FUNCTIONS and self._target(left, "object").endswith(".prototype"):
                self.field(left, "index")
                return self.function(right, 0, this=self.held(self.visit(owner)))
            return self.expecting(right, self.visit(left))
        if self.is_javascript or self._adds_to_a_function(owner, right) or self._target(node) == "module.exports":
            value = self._assign_member(node, owner, name, right)
            if value is not None:
                return value
        member = self.site(f.REFERS, name, self.member(left)[0])
        self.narrowed.pop(member, None)
        class_ = self._class_of(owner)
        is_declared = class_ and self.definitions[self.bound.get((class_, self.text(name)), 0)].flags & f.INFERRED == 0
        value = self.expecting(right, member if is_declared or not class_ else 0)
        if class_ and not self.text(right).endswith(".bind(this)"):
            declared = self.tagged(self.tags(node), "type", node)
            self.assigned_fields.append((class_, name, node, declared or self.held(value)))
        return value

    def on_augmented_assignment_expression(self, node: Node) -> int:
        if self._target(node, "operator") not in ("||=", "??=", "&&="):
            return self.walk(node)
        self.count_branch()
        return self.on_assignment_expression(node)

    def _assign_name(self, left: Node, right: Node) -> int:
        name = self.text(left)
        local = self.names.get(name)
        if local:
            self.narrowed.pop(local, None)
        before = self.use(left) if local is None or local.is_alias else local.held
        given = self.expecting(right, before if local is None or local.is_fixed else 0)
        value = self.held(given)
        if local is None:
            definition = self.definitions[self.bound.get((self.namespace, name), 0)]
            if definition.kind == "variable" and definition.flags & f.INFERRED:
                definition.type = self.union((definition.type, value))
        elif not local.is_fixed and not local.is_alias:
            self.give(local, self.union((value, local.held)))
        return given

    def _adds_to_a_function(self, owner: Node, value: Node) -> bool:
        """The only member that TypeScript lets an assignment declare."""
        if owner.type != "identifier" or value.type not in FUNCTIONS:
            return False
        operation, name, number, _ = self.expressions[self.look_up(self.text(owner))[0]]
        number = self.bound.get((number, name), 0) if operation == f.NAME else number * (operation == f.DEFINITION)
        return self.definitions[number].kind == "function" and not self.definitions[number].bases

    def _class_of(self, owner: Node) -> int:
        """The class or constructor function that `this` is an instance of."""
        operation, _, scope, _ = self.expressions[self.this]
        return scope if owner.type == "this" and operation == f.SELF else 0

    def _target(self, node: Node, field: str = "left") -> str:
        part = node.child_by_field_name(field)
        return self.text(part) if part and part.end_byte - part.start_byte < _TARGET_BYTES_MAX else ""

    def _assign_member(self, node: Node, owner: Node, name: Node, right: Node) -> int | None:
        """An assignment that defines something. None for any other."""
        target, text = self._target(node), self.text(name)
        path = target.rpartition(".")[0]
        if target == "module.exports":
            return self.export_value(terms.WHOLE_EXPORT, "exports", name, node, right)
        if path in _EXPORTS:
            return self.export_value(terms.EXPORT_MARK + text, text, name, node, right)
        if path in _GLOBAL_OBJECTS and path not in self.names:
            self.provides.append(terms.GLOBAL_KEY + text)
            return self._define_member(node, name, right, 0, terms.GLOBAL_BLOCK + text, 0, terms.GLOBAL | f.ENTRY)
        if text == "prototype" and (class_ := self._expandable(path)):
            self.visit(owner)
            return self.extend_prototype(class_, right)
        if owner.type == "this":
            class_ = self._class_of(owner) if right.type in FUNCTIONS else 0
            return self._define_member(node, name, right, class_, "", self.this) if class_ else None
        is_shared = path.endswith(".prototype")
        is_definition = right.type in FUNCTIONS or right.type in ("class", "assignment_expression")
        holder = self._expandable(path.removesuffix(".prototype")) if is_definition or self.frame is None else 0
        if not holder:
            if right.type not in FUNCTIONS or not path.replace(".", "").replace("$", "S").isidentifier():
                return None
            expected = self.of(f.MEMBER, receiver := self.visit(owner), text)
            details = {"flags": f.UNBOUND | f.ENTRY, "qualifier": path.removesuffix(".prototype")}
            number = self.define_function(text, "method", name, node, right, **details)
            return self.function(right, number, expected, self.held(receiver), node)
        receiver = self.held(self.visit(owner))
        is_static = not is_shared and self.definitions[holder].kind in ("function", "class", "method")
        this = self.make(f.SELF, "", holder) if is_shared else receiver
        lookup, flags = (terms.STATIC_MARK + text, f.STATIC) if is_static else ("", 0)
        return self._define_member(node, name, right, holder, lookup, this, flags)

    def _expandable(self, path: str) -> int:
        """The definition in this file that a dotted name stands for, marked as having members added."""
        first, *others = path.split(".")
        if first == "module" and others[:1] == ["exports"]:
            first, *others = others
        local = self.names.get(first)
        if first == "exports" and others and (exported := self._exported_as(others[0])):
            number, others = exported, others[1:]
        elif local is None:
            number = self.bound.get((self.namespace, first), 0)
        elif local.is_alias:
            operation, _, number, _ = self.expressions[local.held]
            number = number if operation == f.DEFINITION else 0
        else:
            number = self.stand_in(local)
            local.held = self.held(self.make(f.DEFINITION, "", number))
        for name in others:
            number = number and (
                self.bound.get((number, name)) or self.bound.get((number, terms.STATIC_MARK + name), 0)
            )
        if not number or self.definitions[number].kind == "import":
            return 0
        self.definitions[number].flags |= terms.EXPANDED
        return number

    def _exported_as(self, name: str) -> int:
        """The definition in this file that `exports.name` was given."""
        number = self.bound.get((self.namespace, terms.EXPORT_MARK + name), 0)
        if self.definitions[number].kind != "import":
            return number
        operation, label, scope, _ = self.expressions[self.definitions[number].type]
        return self.bound.get((scope, label), 0) if operation == f.NAME else scope if operation == f.DEFINITION else 0

    def _define_member(
        self, node: Node, name: Node, right: Node, parent: int, lookup: str, this: int, flags: int = 0, text: str = ""
    ) -> int:
        text, details = text or self.text(name), {"parent": parent, "lookup": lookup, "flags": flags}
        if right.type == "class":
            own = right.child_by_field_name("name")
            return self.class_(
                right, self.define_function(self.text(own) or text, "class", own or name, node, right, **details)
            )
        if right.type in FUNCTIONS:
            own = right.child_by_field_name("name") if lookup in (terms.WHOLE_EXPORT, "=default") else None
            kind = "method" if parent else "function"
            number = self.define_function(self.text(own) or text, kind, own or name, node, right, **details)
            return self.function(right, number, 0, self.as_constructor(number) or this, node)
        if right.type == "object":
            value = self.on_object(right, 0, True) if not parent and lookup == terms.WHOLE_EXPORT else None
            if value is not None:
                self.add(text, "variable", name, node, type=value, **details | {"flags": flags | f.UNLISTED})
                return value
        if right.type in ("identifier", "member_expression", "assignment_expression") or self._is_import(right):
            value = self.visit(right)
            kind = "import" if self.expressions[value][0] in NAMING else "local"
            self.add(text, kind, name, node, type=value, **details | {"flags": flags | f.UNLISTED})
            return value
        number = self.add(text, "field" if parent else "variable", name, node, doc=self.doc(node), **details)
        outer, self.scope = self.scope, number
        self.definitions[number].type = self.visit(right)
        self.definitions[number].flags |= f.INFERRED | (0 if parent else terms.CALLED_BY_NAME)
        self.scope = outer
        return self.make(f.DEFINITION, "", number)

    def extend_prototype(self, class_: int, source: Node) -> int:
        if source.type == "object":
            bases = self.literal_members(parts(source), class_, self.make(f.SELF, "", class_), 0, True)
        else:
            bases = [self.visit(source)]
        self.definitions[class_].flags |= terms.EXPANDED
        self.definitions[class_].bases += tuple(filter(None, bases))
        return 0

    def arguments(self, function: Node, callee: int, nodes: list[Node], expected: int) -> list[int]:
        """Some library calls build a class out of a function."""
        name = self.text(function) if self.is_javascript and len(nodes) == 2 and function.child_count < 4 else ""
        if (
            name
            in (
                "Object.assign",
                "Object.setPrototypeOf",
            )
            or name.rpartition(".")[2] == "inherits"
        ):
            target = self.text(nodes[0])
            is_inherits = name.endswith("inherits")
            class_ = (is_inherits or target.endswith(".prototype")) and self._expandable(
                target.removesuffix(".prototype")
            )
            if class_ and is_inherits:
                self.definitions[class_].bases += (self.of(terms.NEW, self.visit(nodes[1])),)
            elif class_:
                self.extend_prototype(class_, nodes[1])
            if class_:
                return [self.visit(nodes[0]), 0]
        return super().arguments(function, callee, nodes, expected)

    def define_assigned_fields(self) -> None:
        for class_, name, node, value in self.assigned_fields:
            number = self.bound.get((class_, self.text(name)))
            if number is None and self.is_javascript:
                details = {"flags": f.INFERRED, "signature": self.header(node)[:120], "doc": self.doc(node)}
                number = self.add(self.text(name), "field", name, node, parent=class_, **details)
            if number and (field := self.definitions[number]).kind == "field" and field.flags & f.INFERRED:
                field.type = self.union((field.type, value))

    # Exports

    def export(self, lookup: str, node: Node, value: int) -> None:
        self.is_module = True
        name = lookup.lstrip(terms.EXPORT_MARK) or "exports"
        details = {"parent": self.namespace, "lookup": lookup, "flags": f.UNLISTED | f.EXPORTED}
        self.add(name, "import", node, node, type=value, **details)

    def export_value(self, lookup: str, text: str, name: Node, node: Node, value: Node) -> int:
        self.is_module = True
        if value.type == "unary_expression" or self._target(node, "right").endswith("= void 0"):
            # Compilers announce their exports with `exports.a = exports.b = void 0`.
            return self.visit(value)
        while value.type == "assignment_expression" and self._target(value) == "exports":
            value = value.child_by_field_name("right") or value.children[0]
        return self._define_member(node, name, value, self.namespace, lookup, 0, f.EXPORTED, text)
