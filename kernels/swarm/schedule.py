"""The order of a plan's tasks. Two that overlap, or of which one depends on the other, never run together."""

import heapq
from collections.abc import Collection, Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

from ..gate import keys
from ..gate.keys import Key

Dependencies = Mapping[str, Sequence[str]]
"""For each task, in the plan's order, the tasks that it waits for."""


class Slot(NamedTuple):
    follows: tuple[str, ...]
    wave: int
    """From 1: the length of the longest chain of tasks that ends in this one."""


def in_order(depends_on: Dependencies) -> list[str]:
    """The plan's own order, except that a task comes after those it depends on. Raises `graphlib.CycleError`."""
    places = {task: place for place, task in enumerate(depends_on)}
    sorter = TopologicalSorter(depends_on)
    sorter.prepare()
    ordered: list[str] = []
    free: list[tuple[int, str]] = []
    while sorter.is_active():
        for task in sorter.get_ready():
            heapq.heappush(free, (places[task], task))
        ordered.append(heapq.heappop(free)[1])
        sorter.done(ordered[-1])
    return ordered


def schedule(depends_on: Dependencies, owned: Mapping[str, Iterable[Key]]) -> dict[str, Slot]:
    overlapping = _overlapping(owned)
    slots: dict[str, Slot] = {}
    for task in in_order(depends_on):
        related = overlapping[task].union(depends_on[task])
        follows = tuple(earlier for earlier in slots if earlier in related)
        slots[task] = Slot(follows, 1 + max((slots[earlier].wave for earlier in follows), default=0))
    return slots


def ready(follows: Dependencies, waiting: Collection[str], over: Collection[str]) -> list[str]:
    """A task waits for those it follows, and not for the rest of their wave."""
    return [task for task, earlier in follows.items() if task in waiting and all(each in over for each in earlier)]


def dependants(depends_on: Dependencies, lost: str) -> dict[str, str]:
    """The tasks that cannot do without `lost`, each with the one through which it needs it. Overlap is no need."""
    found: dict[str, str] = {}
    for task in in_order(depends_on):
        if through := next((each for each in depends_on[task] if each == lost or each in found), None):
            found[task] = through
    return found


def _overlapping(owned: Mapping[str, Iterable[Key]]) -> dict[str, set[str]]:
    owners: dict[Key, set[str]] = {}
    for task, held in owned.items():
        for key in held:
            owners.setdefault(key, set()).add(task)
    found: dict[str, set[str]] = {task: set() for task in owned}
    for ours, theirs in keys.overlaps(owners, owners):
        for task in owners[ours]:
            found[task] |= owners[theirs]
    return found
