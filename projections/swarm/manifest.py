"""From what tasks ask for to what they own, and so to their order."""

from collections.abc import Sequence

from msgspec.structs import replace

from ...events.claims import Stake
from ...events.runs import PlannedTask, TaskRequest
from ...kernels.swarm.schedule import schedule
from ..graph.graph import Graph
from ..graph.zones import zone_of
from .claims import owned


def manifest_of(graph: Graph, requests: Sequence[TaskRequest]) -> tuple[PlannedTask, ...]:
    stakes = {
        each.task.id: Stake(each.core, zone_of(graph, each.core, each.depth), each.core if each.depth else ())
        for each in requests
    }
    slots = schedule(
        {each.task.id: each.task.depends_on for each in requests},
        {task: owned(stake) for task, stake in stakes.items()},
    )
    tasks = (each.task for each in requests)
    return tuple(replace(task, stake=stakes[task.id], **slots[task.id]._asdict()) for task in tasks)
