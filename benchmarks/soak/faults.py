"""What goes wrong in a soak."""

import asyncio
import random
import shutil
from contextlib import suppress

import psutil
from world import World

SECONDS_BETWEEN_KILLS = 2
SECONDS_BETWEEN_FULL_DISKS = 20
SECONDS_FULL = 3


def living_descendants() -> list[psutil.Process]:
    living = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            living += [process] if process.status() != psutil.STATUS_ZOMBIE else []
    return living


async def kill_at_random(world: World, chance: random.Random) -> None:
    while world.is_running:
        with suppress(psutil.NoSuchProcess):
            processes = living_descendants()
            # Most are idle servers, and a kill does more harm in the middle of work.
            weights = [10 if each.status() == psutil.STATUS_RUNNING else 1 for each in processes]
            if processes:
                chance.choices(processes, weights)[0].kill()
                world.counts["processes killed"] += 1
        await world.pause(chance.uniform(0, 2 * SECONDS_BETWEEN_KILLS))


async def fill_the_disk(world: World, chance: random.Random) -> None:
    ballast = world.disk / "ballast"
    while world.is_running:
        await world.pause(chance.uniform(0, SECONDS_BETWEEN_FULL_DISKS))
        # A little room is left at times, so that a write fails halfway.
        room = chance.choice([0, chance.randrange(200_000)])
        with suppress(OSError):
            ballast.write_bytes(bytes(max(shutil.disk_usage(world.disk).free - room, 0)))
        world.counts["times that the disk was full"] += 1
        await asyncio.sleep(chance.uniform(1, 2 * SECONDS_FULL))
        ballast.unlink(missing_ok=True)
        await world.pause(SECONDS_BETWEEN_FULL_DISKS / 2)
