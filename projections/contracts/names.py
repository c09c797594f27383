"""Names that led somewhere and no longer do, or lead to what may no longer be seen from there."""

import builtins
import re
from collections.abc import Iterator
from functools import cache, cached_property
from posixpath import dirname

from ...kernels import facts
from ...kernels.contracts import shapes
from ...kernels.extraction.nodes import text_of
from ...kernels.languages import all_languages, language_of
from ...kernels.resolution.project import Project
from ...kernels.resolution.resolver import Resolver
from ...kernels.resolution.values import External, Module, Nominal, Super, members
from ..graph.graph import Node
from ..graph.hierarchy import implementations
from ..graph.linking import Linking, Units
from ..graph.offers import Offers
from .change import Change, Site
from .code import Code
from .findings import Finding


def lost_names(change: Change) -> Iterator[Finding]:
    judge = _Losses(change)
    for path in change.relinked:
        yield from filter(None, map(judge.finding, change.sites(path)))


def hidden_names(change: Change) -> Iterator[Finding]:
    narrowed = [node for node in change.reshaped.values() if change.new.shape(node).visibility != shapes.PUBLIC]
    owners = [change.new.owner(node) for node in narrowed if node.symbol.kind == "constructor"]
    constructors = {
        owner.address: node
        for owner, node in zip(owners, (n for n in narrowed if n.symbol.kind == "constructor"), strict=True)
        if owner
    }
    for site in change.uses([*narrowed, *filter(None, owners)]):
        is_made = site.target and site.edge and site.edge.kind == facts.CALLS and site.target.address in constructors
        target = constructors[site.target.address] if site.target and is_made else site.target
        was = change.predecessor(target) if target in narrowed and target else None
        if target and was and not _is_visible(change.new, site, target):
            before, now = change.old.shape(was).visibility, change.new.shape(target).visibility
            if before != now:
                yield change.finding("visibility", site.path, site.byte, target, f"{target.label} is now {now}")


def fate(change: Change, was: Node) -> tuple[str, str]:
    """The kind of finding, and its message, for a symbol that a consumer no longer finds."""
    now, label = change.successor(was), was.symbol.qualified or was.path
    if now is None:
        return "removed", f"{label} was removed"
    if now.symbol.name != was.symbol.name:
        return "renamed", f"{label} is now {now.label}"
    if (now.path, now.label) != (was.path, was.label):
        return "moved", f"{label} is now {now.path}::{now.label}"
    before, after = change.old.shape(was), change.new.shape(now)
    if before.visibility != after.visibility:
        return (
            "visibility",
            f"{label} is now {'private to its file' if after.visibility == shapes.FILE else after.visibility}",
        )
    if before.is_static != after.is_static:
        return "moved", f"{label} is {'now' if after.is_static else 'no longer'} static"
    return "removed", f"{label} is no longer {'inherited' if change.new.owner(now) else 'exported or imported'} here"


class _Losses:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._resolver = cache(self._resolver_of)
        self._expressions = cache(lambda path: {site[5]: site[2] for site in self._linking.sites(path)})
        displaced = (each.old for each in change.comparison.changes if each.old and each.change != "changed")
        self._gone = {node.symbol.name: node for node in displaced if not node.symbol.flags & facts.UNBOUND}

    def finding(self, site: Site) -> Finding | None:
        change, was = self._change, site.old_target
        is_guess = site.old_edge is None
        was = self._gone.get(site.name) if is_guess else was
        if was is None:
            return None
        if site.target and not self._lost_default(site, was):
            return None if is_guess else self._lost_in_union(site)
        if was.path in change.comparison.unknown or not self._is_lost(site, was):
            return None
        file = change.new.file(site.path)
        name = file.at(site.byte)
        receivers = self._receivers(site, was) if file.dialect.receiver(name) else None
        owner = change.old.owner(was)
        if is_guess and not self._is_meant(site, was, receivers):
            return None
        if site.old_edge and site.old_edge.kind == facts.CALLS and self._is_overloaded(was):
            return None
        call = file.dialect.call_of(name) if was.symbol.kind == "constructor" else None
        if call and not call.arguments and owner and change.successor(owner):
            return None
        doubt = "the code is prepared for it to be missing" if file.dialect.is_guarded(name) else ""
        if receivers == []:
            # An unknown receiver is nearly always the echo of another finding, such as that its class is gone.
            if change.successor(was) or (owner and not change.successor(owner)) or not owner:
                return None
            doubt = "the receiver's type is no longer known"
        for receiver in receivers or ():
            doubt = doubt or self._may_supply(receiver, site.name)
        kind, message = fate(change, was)
        if receivers and owner and change.successor(was) and change.successor(owner) not in receivers:
            message = f"{receivers[0].label} has no {site.name}" if kind == "removed" else message
        return change.finding(kind, site.path, site.byte, was, message, doubt)

    def _lost_in_union(self, site: Site) -> Finding | None:
        """A member that all of a receiver's types had, and that only some still have."""
        change = self._change
        if site.name not in self._lost_members or site.is_edited:
            return None
        file = change.new.file(site.path)
        receiver = file.dialect.receiver(file.at(site.byte))
        receivers = self._receivers(site, site.target) if receiver and site.target else []
        before = [
            (was := change.predecessor(each)) and change.old.all_members(was).get(site.name) for each in receivers
        ]
        for each, member in zip(receivers, before, strict=True) if len(receivers) > 1 and all(before) else ():
            if member and site.name not in change.new.all_members(each):
                start, held = change.new.holder_at(site.path, site.byte).symbol.start_byte, re.escape(text_of(receiver))
                tests = rf"isinstance\({held}|{held} instanceof|switch \({held}\b|{held}\.\w+ [=!]=|\bis\w+\({held}\)"
                is_tested = re.search(tests, file.source[start : site.byte].decode(errors="replace"))
                doubt = "a test may rule that type out" if is_tested else self._may_supply(each, site.name)
                return change.finding(
                    "removed", site.path, site.byte, member, f"{each.label} has no {site.name}", doubt
                )
        return None

    @cached_property
    def _lost_members(self) -> set[str]:
        change = self._change
        pairs = ((was, now) for now in change.retyped.values() if (was := change.predecessor(now)))
        return {name for was, now in pairs for name in change.old.all_members(was).keys() - change.new.all_members(now)}

    def _lost_default(self, site: Site, was: Node) -> bool:
        """The import of a default that is gone leads to its module."""
        is_import = site.edge and site.edge.kind == facts.IMPORTS and not site.is_edited
        is_module = site.target and site.target.symbol.kind == "module"
        return bool(is_import and is_module and was.symbol.kind != "module" and not site.path.endswith(".py"))

    def _is_lost(self, site: Site, was: Node) -> bool:
        change = self._change
        file, is_there = change.new.file(site.path), change.new.graph.node(was.address) is not None
        if site.edge is None:
            around = file.at(site.byte).parent
            is_key = around and (around.type in file.dialect.pairs or around.type.startswith(("object", "pair")))
            return bool(is_key) and not is_there and self._is_still_typed(site, was)
        address = change.new.address(site.path, site.edge)
        if address is None or address[0]:
            return site.edge.kind == facts.IMPORTS or not file.values.local(file.at(site.byte))
        # What is gone may look like a library's, or like one of the language's own names.
        if site.edge.kind == facts.IMPORTS:
            return not is_there and not site.is_edited
        is_own = hasattr(builtins, site.name) and site.path.endswith(".py")
        is_bare = address[1] == site.name and not file.dialect.receiver(file.at(site.byte))
        return is_bare and not is_own and not self._is_imported(site) and (not is_there or site.old_edge is not None)

    def _is_still_typed(self, site: Site, was: Node) -> bool:
        owner = self._change.old.owner(was)
        return bool(owner and self._change.successor(owner)) and was.symbol.flags & facts.UNBOUND == 0

    def _is_imported(self, site: Site) -> bool:
        edges = self._change.new.graph.links(site.path).edges
        return any(edge.kind == facts.IMPORTS and edge.name == site.name for edge in edges)

    def _is_overloaded(self, was: Node) -> bool:
        """A call that fits no overload is unresolved too, and is judged by its arguments."""
        now, change = self._change.successor(was), self._change
        is_same = now and (now.label, change.new.shape(now).visibility) == (was.label, change.old.shape(was).visibility)
        return bool(
            now and is_same and now.address in change.reshaped and change.new.file(now.path).dialect.has_overloads
        )

    def _is_meant(self, site: Site, was: Node, receivers: list[Node] | None) -> bool:
        """Whether new code, which has no past to go by, plainly names what is gone."""
        change, owner = self._change, self._change.old.owner(was)
        if change.new.file(site.path).dialect is not change.old.file(was.path).dialect:
            return False
        if receivers is None:
            is_import = site.edge is not None and site.edge.kind == facts.IMPORTS
            is_near = site.path == was.path or (site.path.endswith(".go") and dirname(site.path) == dirname(was.path))
            return not owner and (is_near or (is_import and was.path in self._imported_files(site)))
        holder = change.successor(owner or change.old.graph.nodes(was.path)[0])
        return any(holder in change.new.lineage(each)[0] for each in receivers)

    def _imported_files(self, site: Site) -> set[str]:
        file = self._change.new.graph.links(site.path)
        return {file.targets[edge.target][0] for edge in file.edges if edge.kind == facts.IMPORTS and edge.target >= 0}

    def _may_supply(self, receiver: Node, name: str) -> str:
        code = self._change.new
        if receiver.symbol.kind == "module":
            is_open = any(each.name == "__getattr__" and not each.parent for each in code.graph.symbols(receiver.path))
            return f"{receiver.path} has a __getattr__" if is_open else ""
        dialect = code.file(receiver.path).dialect
        if "__getattr__" in code.all_members(receiver):
            return f"{receiver.label} has a __getattr__"
        if base := next((each for each in code.lineage(receiver)[1] if dialect.may_inherit(each, name)), None):
            return f"{receiver.label} may inherit it from {base}"
        for heir in () if dialect.has_block_scope else implementations(code.graph, {receiver.address}):
            if (member := code.members(heir.node).get(name)) and not self._was_in(heir.node, member):
                return f"{heir.node.label} now supplies it"
        return ""

    def _was_in(self, type_: Node, member: Node) -> bool:
        before = self._change.predecessor(type_)
        return bool(before and member.symbol.name in self._change.old.members(before))

    def _receivers(self, site: Site, was: Node) -> list[Node]:
        """The types or modules that a member is looked for in. Empty unless the resolver knows them all."""
        if site.path not in self._linking.paths:
            return self._former_receivers(site)
        unit, language = self._linking.unit(site.path), language_of(site.path)
        number = self._expressions(site.path).get(site.byte, 0)
        while number and not unit.expressions[number][1].endswith(site.name):
            number = next(iter(unit.expressions[number][3]), 0)
        operands = unit.expressions[number][3] if number else ()
        if not operands or not language:
            return []
        found = []
        for value in members(self._resolver(language.name).value(unit, operands[0])):
            value = value.receiver if isinstance(value, Super) else value
            entity = value.entity if isinstance(value, Nominal | Module) else None
            if entity is None and not isinstance(value, External) and not self._change.old.owner(was):
                # A package, which has no node. The symbol's file stands for it, or if that is gone the user's own.
                found += (self._change.new.graph.nodes(was.path) or self._change.new.graph.nodes(site.path))[:1]
            elif entity and (node := self._change.new.graph.node((entity.unit.path, entity.key))):
                found.append(node)
            elif not (entity and (entity.unit.external or entity.flags & facts.UNLISTED)):
                return []
        return found

    def _former_receivers(self, site: Site) -> list[Node]:
        """Another repository's file is as it was, so it still looks where it did."""
        change, was = self._change, site.old_target
        if was and (owner := change.old.owner(was)):
            return list(filter(None, [change.successor(owner)])) if site.name in self._lost_members else []
        file = change.new.file(site.path)
        receiver = file.dialect.receiver(file.at(site.byte))
        module = receiver and change.new.named_by(site.path, receiver)
        return [module] if module else change.new.graph.nodes(was.path)[:1] if was else []

    @cached_property
    def _linking(self) -> Linking:
        return Linking(Units(self._change.log), self._change.new.graph, {}, Offers())

    def _resolver_of(self, language: str) -> Resolver:
        return all_languages()[language].part("resolve").Rules(Project(self._linking))


def _is_visible(code: Code, site: Site, target: Node) -> bool:
    visibility, owner = code.shape(target).visibility, code.owner(target)
    if target.path.endswith((".py", ".pyi")):
        return True
    if visibility == shapes.PACKAGE:
        return target.path.endswith(".rs") or dirname(site.path) == dirname(target.path)
    if visibility == shapes.FILE or owner is None:
        home = target.path.removesuffix("mod.rs").removesuffix("lib.rs").removesuffix("main.rs").removesuffix(".rs")
        return site.path == target.path or (target.path.endswith(".rs") and site.path.startswith(home))
    holder = code.holder_at(site.path, site.byte)
    around = [holder]
    while around[-1].symbol.kind != "module":
        around.append(code.owner(around[-1]) or code.graph.parent(around[-1]))
    is_java = target.path.endswith(".java")
    if visibility == shapes.PRIVATE:
        return owner in around or (is_java and site.path == target.path) or b"friend" in code.text(owner)
    is_neighbour = is_java and dirname(site.path) == dirname(target.path)
    return is_neighbour or any(owner in code.lineage(each)[0] for each in around)
