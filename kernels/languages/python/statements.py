"""Python's statements: what each one does to the variables in scope."""

from abc import ABC
from typing import Any

from tree_sitter import Node

from ... import facts as f
from . import terms
from .expressions import Expressions

_LEAVING = frozenset({"return_statement", "raise_statement", "continue_statement", "break_statement"})
_SEQUENCES = frozenset({"pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list"})
_TYPE_VARIABLES = frozenset({"TypeVar", "ParamSpec", "TypeVarTuple"})

Locals = dict[Any, int]


class Statements(Expressions, ABC):
    branches = frozenset(
        {
            "if_statement",
            "for_statement",
            "while_statement",
            "conditional_expression",
            "boolean_operator",
            "assert_statement",
        }
    )

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.in_function = False
        self.returns: list[int] = []
        self.global_names: set[str] = set()
        self.declared: dict[str, int] = {}
        """The annotations of this function's locals."""
        self._variables: dict[tuple[int, str], int] = {}

    @property
    def binds_locally(self) -> bool:
        return self.in_function and self.class_names is None

    @property
    def binding_scope(self) -> int:
        """Where a name that is not local is bound."""
        return 0 if self.class_names is None else self.enclosing_class

    def note_binding(self, name: str, definition: int) -> None:
        self._variables[self.binding_scope, name] = definition
        if self.class_names is not None:
            self.class_names[name] = definition

    # Assignments

    def on_assignment(self, node: Node) -> int:
        target, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        annotation = node.child_by_field_name("type")
        if target is None:
            return self.walk(node)
        if target.type == "identifier" and not self.binds_locally:
            return self._assign_variable(node, target, annotation, right)
        declared, value = self.annotation(annotation), self.visit(right)
        if declared and target.type == "identifier":
            self.declared[self.text(target)] = declared
        if target.type == "attribute":
            self._assign_attribute(target, value, declared)
            if right and self.routing.makes_router(right):
                self.routing.assigned(target, right)
        elif right and target.type == "identifier" and self.routing.makes_router(right):
            self._assign_router(node, target, value)
            self.routing.assigned(target, right)
        else:
            self.assign(target, value)
        return value

    def _assign_router(self, whole: Node, target: Node, value: int) -> None:
        name = self.text(target)
        if name in self.global_names:
            return self.assign(target, value)
        flags = f.INFERRED | terms.IS_ROUTER
        variable = self.define(name, "variable", target, whole, flags=flags, type=value, signature=self.header(whole))
        self.locals[name] = self.make(f.DEFINITION, "", variable)

    def _assign_variable(self, whole: Node, target: Node, annotation: Node | None, right: Node | None) -> int:
        """A module's or a class's variable holds the sites in its value, so that impact passes through it."""
        name, outer = self.text(target), self.scope
        variable = self._variable(self.binding_scope, target, whole)
        definition = self.definitions[variable]
        self.scope = 0 if name == "__all__" else variable
        declared = self.annotation(annotation)
        if right and right.type == "call" and self.last_name(right) in _TYPE_VARIABLES:
            definition.kind, definition.bases = "type_parameter", self._bounds(right)
        is_alias = self.last_name(annotation) == "TypeAlias" or (right and self._is_union_of_types(right))
        value = self.annotation(right) if is_alias else self.visit(right)
        if name == "__all__" and right:
            self._export(right)
        self.scope = outer
        self._give(variable, value, declared)
        self.note_binding(name, variable)
        if right:
            self.routing.assigned(target, right)
        return value

    def _is_union_of_types(self, node: Node) -> bool:
        """`A | B`, by its capitals. Flags such as `READ | WRITE` have no lower case."""
        if node.type != "binary_operator" or self.text(node.child_by_field_name("operator")) != "|":
            return False
        last = node.child_by_field_name("right")
        name = self.last_name(last)
        return last is not None and (
            last.type == "none" or (last.type != "call" and name[:1].isupper() != name.isupper())
        )

    def _bounds(self, call: Node) -> tuple[int, ...]:
        sites, bounds = len(self.sites), []
        for argument in call.named_children[-1].named_children:
            if argument.type == "keyword_argument" and self.text(argument.child_by_field_name("name")) == "bound":
                bounds.append(self.annotation(argument.child_by_field_name("value")))
        del self.sites[sites:]
        return tuple(bounds)

    def _export(self, listed: Node) -> None:
        items = [each for each in listed.named_children if not each.is_extra] if listed.type in _SEQUENCES else [listed]
        self.data = self.data or {}
        for item in items:
            if name := self.string_value(item):
                self.site(f.REFERS, item.named_children[1], self.make(f.NAME, name))
                self.data.setdefault("all", []).append(name)
            else:
                self.data["all_is_open"] = True

    def _variable(self, parent: int, name_node: Node, whole: Node, flags: int = 0) -> int:
        """The first assignment defines a variable, and each later one refers to it."""
        name = self.text(name_node)
        if known := self._variables.get((parent, name)):
            return known
        kind = "field" if parent else "variable"
        variable = self.define(name, kind, name_node, whole, parent=parent, flags=flags | f.INFERRED)
        self.definitions[variable].signature = self.header(whole)[:120]
        self._variables[parent, name] = variable
        return variable

    def _give(self, variable: int, value: int, declared: int = 0) -> None:
        definition = self.definitions[variable]
        if declared and definition.flags & f.INFERRED:
            definition.type, definition.flags = declared, definition.flags & ~f.INFERRED
        elif definition.flags & f.INFERRED:
            definition.type = self.union((definition.type, value))

    def assign(self, target: Node, value: int, local: bool = False) -> None:
        kind = target.type
        if kind == "identifier":
            name = self.text(target)
            if local or (self.binds_locally and name not in self.global_names):
                self.locals[name] = self._as_declared(self.declared.get(name, 0), value)
                return
            variable = self._variable(self.binding_scope, target, target)
            if self.definitions[variable].name_byte != target.start_byte:
                self.site(f.REFERS, target, self.make(f.NAME, name, self.binding_scope))
            self._give(variable, value)
            self.note_binding(name, variable)
        elif kind == "attribute":
            self._assign_attribute(target, value, 0)
        elif kind in _SEQUENCES:
            self._unpack([each for each in target.named_children if not each.is_extra], value, local)
        elif kind in ("as_pattern_target", "parenthesized_expression"):
            for inner in target.named_children:
                self.assign(inner, value, local)
        else:
            self.visit(target)

    def _as_declared(self, declared: int, value: int) -> int:
        if declared and value:
            return self.make(terms.ASSIGNED, operands=(declared, value))
        return declared or self.held(value)

    def _unpack(self, targets: list[Node], value: int, local: bool) -> None:
        offset = 0
        for position, target in enumerate(targets):
            if target.type in ("list_splat_pattern", "list_splat") and target.named_child_count:
                offset = -len(targets)
                self.assign(target.named_children[0], self.builtin("list", self.of(terms.ELEMENT, value)), local)
            else:
                self.assign(target, self.of(f.ITEM, value, str(position + offset)), local)

    def _assign_attribute(self, target: Node, value: int, declared: int) -> None:
        member, name = self.member(target)
        if name is None:
            return
        operation, _, owner, operands = self.expressions[self.expressions[member][3][0] if member else 0]
        if operation == f.TYPE_OF:
            operation, _, owner, _ = self.expressions[operands[0]]
        if operation == f.SELF:
            whole = target.parent if target.parent and target.parent.type == "assignment" else target
            field = self._variable(owner, name, whole, terms.ON_INSTANCE)
            self._give(field, value, declared)
        self.site(f.REFERS, name, member)
        if member and value:
            self.locals[member] = self.make(terms.ASSIGNED, operands=(declared or member, value))
        else:
            self.locals.pop(member, None)

    def on_augmented_assignment(self, node: Node) -> int:
        target, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        self.walk(node)
        if target and right and not self.in_function:
            if self.text(target) == "__all__":
                self._export(right)
            self.routing.assigned(target, right)
        return 0

    def on_global_statement(self, node: Node) -> int:
        for name in map(self.text, node.named_children):
            self.global_names.add(name)
            self.locals.pop(name, None)
        return 0

    def on_return_statement(self, node: Node) -> int:
        self.returns.append(self.on_parenthesized_expression(node))
        return 0

    # Imports

    def on_import_statement(self, node: Node) -> int:
        for imported in node.children_by_field_name("name"):
            path, alias = imported.child_by_field_name("name") or imported, imported.child_by_field_name("alias")
            spelling = "".join(self.text(path).split())
            module = self.site(f.IMPORTS, path, self.make(f.MODULE, spelling), spelling)
            top = spelling.partition(".")[0]
            self._bind_import(self.text(alias) or top, alias or path, module if alias else self.make(f.MODULE, top))
        return 0

    def on_import_from_statement(self, node: Node) -> int:
        source = node.child_by_field_name("module_name")
        if source is None:
            return 0
        spelling = "".join(self.text(source).split())
        module = self.site(f.IMPORTS, source, self.make(f.MODULE, spelling), spelling)
        for imported in node.children_by_field_name("name"):
            name, alias = imported.child_by_field_name("name") or imported, imported.child_by_field_name("alias")
            member = self.site(f.IMPORTS, name, self.make(f.IMPORT, self.text(name), 0, (module,)))
            self._bind_import(self.text(alias or name), alias or name, member)
            self.routing.imported(spelling, self.text(name), self.text(alias or name))
        if node.named_children[-1].type == "wildcard_import":
            self.define_import("*", node, module)
        return 0

    def on_future_import_statement(self, node: Node) -> int:
        return 0

    def _bind_import(self, name: str, node: Node, imported: int) -> None:
        if self.binds_locally and name not in self.global_names:
            self.locals[name] = imported
            return
        binding = self.define(name, "import", node, node, parent=self.binding_scope, type=imported, flags=f.UNLISTED)
        if self.class_names is not None:
            self.class_names[name] = binding

    # Control flow

    def on_block(self, node: Node) -> int:
        self._run(node.named_children)
        return 0

    def _run(self, statements: list[Node]) -> None:
        for statement in statements:
            if statement.type == "call":
                self.on_call(statement, is_used=False)
            else:
                self.visit(statement)

    def on_if_statement(self, node: Node) -> int:
        ends: list[Locals] = []
        for clause in [node, *node.children_by_field_name("alternative")]:
            condition = clause.child_by_field_name("condition")
            if condition is None:
                self._branch(clause.child_by_field_name("body"), self.locals, ends)
                break
            self.definitions[self.scope].complexity += clause is not node
            self.visit(condition)
            otherwise = self.locals | self.narrowing(condition, False)
            self._branch(clause.child_by_field_name("consequence"), self.locals | self.narrowing(condition, True), ends)
            self.locals = otherwise
        else:
            ends.append(self.locals)
        self._join(ends)
        return 0

    def _branch(self, block: Node | None, start: Locals, ends: list[Locals]) -> None:
        self.locals = start
        statements = block.named_children if block else []
        self._run(statements)
        if not statements or statements[-1].type not in _LEAVING:
            ends.append(self.locals)

    def _join(self, ends: list[Locals]) -> None:
        """After a choice, a variable holds what any branch that goes on left in it."""
        joined = ends[0] if ends else self.locals
        for end in ends[1:]:
            if end != joined:
                # In order, so that the same source gives the same facts in every process.
                for key in sorted({key for key, _ in end.items() ^ joined.items()}, key=repr):
                    # An attribute that one branch did not touch is whatever its class says.
                    untouched = key if isinstance(key, int) else 0
                    joined[key] = self.union((joined.get(key, untouched), end.get(key, untouched)))
        self.locals = joined

    def on_for_statement(self, node: Node) -> int:
        elements = self.of(terms.ELEMENT, self.field(node, "right"))
        self.field(node, "condition")
        before = self.locals.copy()
        if target := node.child_by_field_name("left"):
            self.assign(target, elements)
        self.locals.update(self.narrowing(node.child_by_field_name("condition"), True))
        self.field(node, "body")
        self._join([self.locals, before])
        self.field(node, "alternative")
        return 0

    on_while_statement = on_for_statement

    def on_try_statement(self, node: Node) -> int:
        self.field(node, "body")
        tried, ends, clauses = self.locals, [], node.named_children
        for clause in clauses:
            if clause.type in ("except_clause", "except_group_clause"):
                self.count_branch()
                self.locals = tried.copy()
                for caught in clause.named_children[:-1]:
                    self._catch(caught)
                self._branch(clause.named_children[-1], self.locals, ends)
        otherwise = next(
            (clause.child_by_field_name("body") for clause in clauses if clause.type == "else_clause"), None
        )
        succeeded: list[Locals] = []
        self._branch(otherwise, tried, succeeded)
        self._join(succeeded + ends)
        if clauses[-1].type == "finally_clause":
            self.walk(clauses[-1])
        return 0

    def _catch(self, caught: Node) -> None:
        alias = caught.child_by_field_name("alias")
        classes = caught.named_children[0] if alias else caught
        error = self.union(
            [self.annotation(each) for each in classes.named_children]
            if classes.type == "tuple"
            else [self.annotation(classes)]
        )
        if alias:
            self.assign(alias, error, local=True)

    def on_with_item(self, node: Node) -> int:
        item = node.child_by_field_name("value")
        if item and item.type == "parenthesized_expression" and item.named_child_count:
            item = item.named_children[0]
        alias = item and item.child_by_field_name("alias")
        if item is None or alias is None:
            return self.walk(node)
        manager = self.visit(item.named_children[0])
        entered = (self.method_result(manager, "__enter__"), self.method_result(manager, "__aenter__"))
        self.assign(alias, self.make(f.FIRST, operands=entered) if manager else 0)
        return 0

    def on_assert_statement(self, node: Node) -> int:
        self.walk(node)
        self.locals.update(self.narrowing(node.named_child(0), True))
        return 0

    def on_match_statement(self, node: Node) -> int:
        subject_node = node.child_by_field_name("subject")
        subjects = [self.visit(each) for each in node.children_by_field_name("subject")]
        subject = subjects[0] if len(subjects) == 1 else 0
        body, before, ends = node.child_by_field_name("body"), self.locals, []
        for case in body.children_by_field_name("alternative") if body else ():
            self.count_branch()
            self.locals = before.copy()
            matched = [self._pattern(each, subject) for each in case.named_children if each.type == "case_pattern"]
            if subject_node and len(subjects) == len(matched) == 1 and self.text(subject_node) in self.locals:
                self.locals[self.text(subject_node)] = self.held(matched[0])
            self.field(case, "guard")
            self._branch(case.child_by_field_name("consequence"), self.locals, ends)
        self._join([before, *ends])
        return 0

    def _pattern(self, node: Node, subject: int) -> int:
        """Bind a pattern's names, and return what the subject is if it matches."""
        kind, parts = node.type, node.named_children
        if kind in ("case_pattern", "union_pattern"):
            return self.union([self._pattern(part, subject) for part in parts]) or subject
        if kind == "as_pattern":
            matched = self._pattern(parts[0], subject)
            self.assign(parts[-1], matched, local=True)
            return matched
        if kind == "identifier" or (kind == "dotted_name" and len(parts) == 1):
            self.locals[self.text(node)] = self.held(subject)
        elif kind == "dotted_name":
            self._dotted(parts)
        elif kind == "class_pattern":
            subject = self.make(f.NARROW, operands=(subject, self.instance(self._dotted(parts[0].named_children))))
            for part in parts[1:]:
                keyword = part.named_child(0) if part.named_child_count else None
                if keyword and keyword.type == "keyword_pattern":
                    name, *inner = keyword.named_children
                    member = self.site(f.REFERS, name, self.of(f.MEMBER, subject, self.text(name)))
                    for pattern in inner:
                        self._pattern(pattern, member)
                else:
                    self._pattern(part, 0)
        elif kind != "string":
            for part in parts:
                self._pattern(part, 0)
        return subject

    def _dotted(self, names: list[Node]) -> int:
        named = self.on_identifier(names[0])
        for name in names[1:]:
            named = self.site(f.REFERS, name, self.of(f.MEMBER, named, self.text(name)))
        return named
