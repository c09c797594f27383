"""What must hold after a soak."""

import asyncio
import time
from pathlib import Path

from faults import living_descendants
from world import World

from wakeline.actors.actor import request_stream
from wakeline.events.agents import MailSent
from wakeline.events.claims import Edit
from wakeline.events.hosting import RequestStarted
from wakeline.events.log import Log
from wakeline.events.memory import EntryRecorded
from wakeline.events.prose import get_prose
from wakeline.workspace.identity import fingerprint

SECONDS_TO_END = 15


async def broken_promises(world: World, roots: list[Path]) -> list[str]:
    await world.require("down")
    left = await _processes_left()
    await world.require("up")
    await world.require("down")
    left += await _processes_left()
    await world.require("audit", "verify")
    await world.require("replay", "--check")
    stale = [f"the graph of {root.name} differs from a fresh one" for root in roots if await _is_stale(world, root)]
    return [*left, *stale, *_missing(world), *world.faults]


async def _processes_left() -> list[str]:
    end = time.monotonic() + SECONDS_TO_END
    while (left := living_descendants()) and time.monotonic() < end:
        await asyncio.sleep(0.2)
    said = [f"a process is left: {' '.join(process.cmdline())[:200]}" for process in left]
    for process in left:
        process.kill()
    return said


async def _is_stale(world: World, root: Path) -> bool:
    fresh = await world.require("export", "calls", "--store", str(world.folder / f"fresh-{root.name}"), at=root)
    return await world.require("export", "calls", at=root) != fresh


def _missing(world: World) -> list[str]:
    log, logged = Log.open(world.store / "log", readonly=True), set()
    world.counts["events in the log"] = log.head
    for recorded in log.read():
        world.counts["requests to actors"] += recorded.stream.startswith(request_stream(""))
        match recorded.event:
            case RequestStarted(attempt=1):
                world.counts["requests that an actor on Ray took"] += 1
            case Edit(call=call):
                logged.add((recorded.type, call))
            case MailSent(text=text):
                logged.add((recorded.type, fingerprint(get_prose(log.blobs, text))))
            case EntryRecorded(entry=entry):
                logged.add((recorded.type, fingerprint(get_prose(log.blobs, entry.text))))
    return [
        f"{event_type} {mark} was acknowledged, and is not in the log"
        for event_type, mark in sorted(world.acknowledged)
        if (event_type, fingerprint(mark)) not in logged
    ]
