"""The second layer of Rust's resolver: names in their three name spaces, through imports and globs."""

from collections.abc import Sequence

from ... import facts as f
from ...resolution.memo import memoised
from ...resolution.units import Entity, Unit
from ...resolution.values import External, Function, Module, Type, Value, union
from . import terms
from .crates import NAMESAKES_MAX, Crates, as_module, module_around

_GLOBS_MAX = 400
_VALUE_KINDS = frozenset({"function", "method", "constant"})
_DECLARE_NO_NAMES = frozenset({"impl", "trait", "struct", "enum", "union", "variant"})
_SPACES = ("", terms.VALUES, terms.MACROS)

# Outside crates whose types behave like the prelude's of the same name.
_DESCRIBED = frozenset(
    {"std", "tokio", "parking_lot", "once_cell", "hashbrown", "indexmap", "smallvec", "rustc_hash", "ahash", "futures"}
    | {"itertools", "rayon", "async_std", "arrayvec", "dashmap", "crossbeam_channel", "axum", "actix_web", "slab"}
)
_WEB_CRATES = frozenset({"axum", "actix_web"})
_EXTRACTORS = frozenset({"State", "Data", "Json", "Extension", "Path", "Query", "Form", "ReqData"})
_MAP_TYPES = {"Iter": "Pairs", "IterMut": "Pairs", "IntoIter": "Pairs", "Drain": "Pairs", "Keys": "Iter"}


def split(label: str) -> tuple[str, str]:
    """The name and the name space."""
    name = label.rstrip("()!")
    return name, label[len(name) :]


def _is_in_space(entity: Entity, space: str) -> bool:
    kind = entity.kind
    if space == terms.VALUES:
        return kind in _VALUE_KINDS or kind == "variant" or (kind == "struct" and not _has_named_fields(entity))
    return kind == "macro" if space else kind not in _VALUE_KINDS and kind != "macro"


def _has_named_fields(struct: Entity) -> bool:
    return bool(struct.flags & terms.HAS_NAMED_FIELDS)


class Names(Crates):
    prelude = ("rust", "prelude.txt")

    def visible_in(self, scope: Entity, name: str) -> Value | None:
        return None if scope.kind in _DECLARE_NO_NAMES else super().visible_in(scope, name)

    @memoised
    def lookup(self, scope: Entity, name: str) -> Value | None:
        """Unlike a block, a module sees nothing of what is around it."""
        if found := self.visible_in(scope, name):
            return found
        if scope.kind != "module" and scope.parent:
            return self.lookup(scope.parent, name)
        bare, space = split(name)
        if space == terms.MACROS:
            return self._textual_macro(scope, bare) or External(name)
        crate = None if space or scope.unit.external else self._crate_in_scope(scope, bare)
        return crate or self.builtin(bare) or (None if space else self._unlisted_crate(scope, bare))

    def _crate_in_scope(self, scope: Entity, name: str) -> Value | None:
        if not name[:1].islower():
            return None
        root = self.modules_above(scope)[-1]
        for each in self.project.declared(root, name) if root is not scope else ():
            if each.flags & terms.EXTERN_CRATE:
                return self.imported(each)
        return self.crate(scope.unit, name)

    def _unlisted_crate(self, scope: Entity, name: str) -> Value | None:
        return External(name) if name[:1].islower() and not self.has_package(scope.unit) else None

    def use_start(self, scope: Entity, name: str) -> Value | None:
        """Globs come late, since each glob's own path starts with such a name."""
        around = scope
        while not (found := self.declared_in(around, name)) and around.kind != "module" and around.parent:
            around = around.parent
        return (
            found
            or self._crate_in_scope(around, name)
            or self._in_root(scope, name)
            or self.lookup(scope, name)
            # Whatever the manifest says, a `use` that starts with no name of ours starts with a crate.
            or (External(name) if name[:1].islower() else None)
        )

    def _in_root(self, scope: Entity, name: str) -> Value | None:
        """Before edition 2018, every `use` starts from the crate's root."""
        root = self.modules_above(scope)[-1]
        return self.declared_in(root, name) if self.may_be_edition_2015(scope.unit) else None

    def absolute(self, scope: Entity, name: str, is_extern: bool) -> Value | None:
        found = self.crate(scope.unit, name) or (None if is_extern else self._in_root(scope, name))
        return found or External(split(name)[0])

    def builtin(self, name: str) -> Value | None:
        found = super().builtin(name)
        if found is None and name in ("Some", "None", "Ok", "Err"):
            enum = super().builtin("Option" if name in ("Some", "None") else "Result")
            return self.denoted(enum.entity.children[name]) if type(enum) is Type else None
        return found

    # What one scope declares

    def declared_in(self, scope: Entity, name: str) -> Value | None:
        bare, space = split(name)
        declarations = self.project.declared(scope, bare)
        return self.chosen_declaration(declarations, space) if declarations else None

    def chosen_declaration(self, declarations: Sequence[Entity], space: str) -> Value | None:
        """Namesakes in one name space differ in their `cfg`. The first that is on wins."""
        ordered = sorted(declarations, key=self.is_dormant) if len(declarations) > 1 else declarations
        for entity in ordered:
            if entity.kind == "import":
                if (space or not entity.flags & terms.NOT_A_TYPE) and (found := self._imported_as(entity, space)):
                    if type(found) is not External or len(ordered) == 1:
                        return found
                    # An outside name seems to be in every name space, so it may not hide one of ours.
                    return self.denoted([e for e in ordered if e.kind != "import" and _is_in_space(e, space)]) or found
            elif _is_in_space(entity, space):
                if entity.kind in f.FUNCTION_KINDS:
                    return Function(tuple([each for each in ordered[:8] if each.kind == entity.kind]))
                return self.denoted([entity])
        return None

    def is_dormant(self, entity: Entity) -> bool:
        """Whether its own `cfg` is false, or that which a macro around it adds."""
        if entity.flags & terms.DORMANT or not entity.flags & terms.IN_MACRO or entity.parent is None:
            return bool(entity.flags & terms.DORMANT)
        around = self.project.declared(entity, terms.MACROS_AROUND)
        module = module_around(entity.parent)
        return any(self._switches_off(module, each.name) for each in around) or self.is_dormant(entity.parent)

    @memoised
    def _switches_off(self, module: Entity, macro_name: str) -> bool:
        macro = self._textual_macro(module, macro_name)
        return type(macro) is Function and bool(macro.overloads[0].flags & terms.SWITCHES_OFF)

    @memoised
    def _imported_as(self, entity: Entity, space: str) -> Value | None:
        unit = entity.unit
        operation, name, scope, operands = unit.expressions[entity.definition.type]
        if operation != terms.USED:
            return None if space else self.imported(entity)
        if operands:
            return self.member(self.value(unit, operands[0]), name + space)
        return self._alone(unit.entities[scope], name, space)

    def _alone(self, scope: Entity, name: str, space: str) -> Value | None:
        """A `use` of one segment."""
        if not space:
            return self.use_start(scope, name)
        return self.lookup(scope, name + space) or self._in_root(scope, name + space)

    def used(self, scope: Entity, name: str, owner: Value | None, has_owner: bool) -> Value | None:
        """All that one name of a `use` brings in."""
        if has_owner:
            return union([self.member(owner, name + space) for space in _SPACES])
        found = [self._alone(scope, name, space) for space in _SPACES]
        return union([each for each in found if type(each) is not External]) or found[0]

    def module_member(self, module: Module, name: str) -> Value | None:
        scope = module.entity
        if scope is None:
            return None
        if name == "super":
            return self.relative(scope, name)
        found = self.scope_member(scope, name)
        if found is None and name.endswith(terms.MACROS):
            return self._macro_of_crate(scope, name[:-1], f.EXPORTED) if scope.parent is None else None
        return found

    def outside_member(self, owner: External, label: str) -> Value | None:
        name, space = split(label)
        crate = owner.name.partition(".")[0]
        if space != terms.MACROS and not owner.is_instance:
            if crate in _WEB_CRATES and name in _EXTRACTORS:
                return self.builtin("Extracted")
            if owner.name.endswith(("_map", ".map")) and name in _MAP_TYPES:
                return self.builtin(_MAP_TYPES[name])
            is_described = name in ("Result", "Ok") or (crate in _DESCRIBED and name[:1].isupper())
            if is_described and (found := self.builtin(name)):
                return found
            if crate == "std" and (found := self.builtin(f"{owner.name.rpartition('.')[2]}_{name}")):
                return found
        return External(f"{owner.name}.{name}", holds_unknown=owner.is_instance)

    # Globs

    def from_wildcards(self, scope: Entity, name: str) -> Value | None:
        if not self.project.declared(scope, "*"):
            return None
        bare, space = split(name)
        outside = None
        for source, sees_private in self._glob_sources(scope) or ():
            if type(source) is External:
                outside = outside or self.outside_member(source, name)
                outside = None if type(outside) is External else outside
            elif type(source) is Entity:
                visible = [e for e in self.project.declared(source, bare) if sees_private or e.flags & terms.PUBLIC]
                if visible and (found := self.chosen_declaration(visible, space)):
                    return found
        return outside

    @memoised
    def _glob_sources(self, scope: Entity) -> list[tuple[Entity | External, bool]]:
        """Every scope whose names a chain of globs brings here, nearest first. Such chains often form cycles."""
        inside = self.modules_above(scope)
        reached: list[tuple[Entity | External, bool]] = [(scope, True)]
        seen: set[Entity | External] = {scope}
        for holder, sees_private in reached:
            for glob in self.project.declared(holder, "*") if type(holder) is Entity else ():
                if len(reached) < _GLOBS_MAX and (sees_private or glob.flags & terms.PUBLIC):
                    found = self.load(self.imported(glob))
                    source = found if type(found) is External else getattr(found, "entity", None)
                    if source and source not in seen:
                        seen.add(source)
                        reached.append((source, source in inside or type(found) is Type))
        return reached[1:]

    def renamed_imports(self, scope: Entity) -> list[Value]:
        """What a scope imports under another name, or under none."""
        sources = (self._glob_sources(scope) or ()) if self.project.declared(scope, "*") else ()
        found = [
            self.load(self._imported_as(each, ""))
            for source, sees_private in [(scope, True), *sources]
            if type(source) is Entity
            for each in self.project.declared(source, terms.RENAMED)
            if sees_private or each.flags & terms.PUBLIC
        ]
        return [each for each in found if each]

    # Macros, which need no import

    def _textual_macro(self, module: Entity, name: str) -> Value | None:
        line = self.modules_above(module)
        for each in line:
            if macros := [macro for macro in self.project.declared(each, name) if macro.kind == "macro"]:
                return self.chosen_declaration(macros, terms.MACROS)
        crates = [as_module(line[-1]), *map(self.imported, self.project.declared(line[-1], terms.MACROS))]
        roots = (each.entity for each in crates if type(each) is Module and each.entity)
        return next(filter(None, (self._macro_of_crate(root, name, 0) for root in roots)), None)

    def _macro_of_crate(self, root: Entity, name: str, flags: int) -> Value | None:
        for unit in self.offering(root.unit, "macro", name):
            if self.modules_above(unit.module)[-1] is root:
                macros = [each for each in self.filed(unit, terms.macros_named(name)) if each.flags & flags == flags]
                if macros:
                    return Function((macros[0],))
        return None

    def filed(self, unit: Unit, name: str) -> list[Entity]:
        """The definitions, at any depth of a file, that its extractor filed under a name."""
        markers = self.project.declared(unit.module, name)[:NAMESAKES_MAX]
        return [self.project.entity(unit, unit.expressions[each.definition.type][2]) for each in markers]
