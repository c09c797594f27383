"""The part of a claim's blast zone that lies in other repositories."""

from collections.abc import Sequence

from ...events.claims import FarZone
from ...kernels import facts
from ...kernels.gate import keys
from ...kernels.gate.keys import Key
from ...projections.across.wiring import Wiring
from ...projections.graph.impact import blast_zone
from ...projections.graph.zones import key_of, nodes_under
from ..session import Session
from .outlook import Outlook


def far_zones(session: Session, core: Sequence[Key], hops: int) -> tuple[FarZone, ...]:
    """A repository that pins another version is not affected by this checkout, and stays free."""
    outlook, seeds = Outlook(session, session.graph), nodes_under(session.graph, core)
    world = outlook.world
    world.wires = Wiring(world, seeds).into
    owned: dict[str, set[Key]] = {}
    for dependent in blast_zone(world, seeds, hops).dependents:
        if dependent.node.path.startswith("/") and dependent.kind != "import":
            path, name = key_of(world, dependent.node)
            repository, own = world.located(path)
            owned.setdefault(repository.id, set()).add((own, name))
    zones: dict[str, FarZone] = {}
    for crossing in world.crossed:
        consumer = crossing.consumer
        if (
            consumer.id in owned
            and consumer.id not in zones
            and not crossing.doubt
            and crossing.edge.kind != facts.IMPORTS
        ):
            label = outlook.label(crossing)
            if not label.is_pinned_elsewhere:
                zone = keys.bounded(owned[consumer.id])
                zones[consumer.id] = FarZone(consumer.id, consumer.name, zone, session.repository_name, label.kind)
    session.progress.clear()
    return tuple(zones.values())
