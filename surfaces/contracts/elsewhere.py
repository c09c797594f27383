"""What a change breaks in the other repositories that import this one.

Both versions are widened to their dependants, so a use elsewhere is judged exactly as one at home is.
"""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ...kernels import facts
from ...kernels.links import Address
from ...projections.contracts.breaks import breaks
from ...projections.contracts.change import Change, Site
from ...projections.contracts.code import Code
from ...projections.contracts.findings import Finding
from ...projections.graph.graph import Node
from ..across import is_alone
from .subject import Subject

PINNED_ELSEWHERE = "it breaks only once it takes this version"


class _Abroad(Change):
    def __init__(self, home: Change, old: Code, new: Code, users: list[str]) -> None:
        super().__init__(home.log, old, new)
        self.relinked = users

    def uses(self, nodes: Iterable[Node]) -> Iterator[Site]:
        addresses = {node.address for node in nodes}
        for path in self.relinked if addresses else ():
            yield from (each for each in self.sites(path) if each.target and each.target.address in addresses)


def broken_importers(subject: Subject) -> Iterator[Finding]:
    session, change = subject.session, subject.change
    if is_alone(session) or not (concerned := _concerned(change)):
        return
    from ..across.outlook import Outlook

    before = Outlook(session, change.old.graph)
    list(before.world.uses_of(concerned))
    crossings = {each.holder.path: each for each in reversed(before.world.crossed)}
    subject.notes.extend(before.notes())
    if not crossings:
        return
    after = Outlook(session, change.new.graph)
    abroad = _Abroad(change, Code(before.world, before.source), Code(after.world, after.source), sorted(crossings))
    for found in breaks(abroad):
        if crossing := crossings.get(found.path):
            label, (repository, path) = before.label(crossing), before.world.located(found.path)
            doubt = found.doubt or crossing.doubt or PINNED_ELSEWHERE * label.is_pinned_elsewhere
            told = replace(found, repo=repository.name, path=path, evidence=label.evidence, doubt=doubt)
            yield replace(told, caveat="; ".join(label.caveats))


def _concerned(change: Change) -> set[Address]:
    """All that the changed files define or pass on, and the subtypes of what changed. Nothing, if only bodies did."""
    graph = change.old.graph
    is_inward = all(
        each.change == "changed" and each.node.symbol.kind in facts.FUNCTION_KINDS for each in change.comparison.changes
    )
    if is_inward and not change.reshaped and all(map(change.new.graph.has, change.paths)):
        return set()
    found = {node.address for path in change.paths for node in graph.nodes(path)}
    found.update(was.address for node in change.retyped.values() if (was := change.predecessor(node)))
    for file in map(graph.links, change.relinked):
        imported = (file.targets[edge.target] for edge in file.edges if edge.kind == facts.IMPORTS and edge.target >= 0)
        found.update(address for address in imported if address[0])
    return found
