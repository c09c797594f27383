"""Agents work in worktrees, with hooks, MCP servers, a watcher and Ray, while processes are killed and the disk fills.

    python benchmarks/soak [--agents 16] [--seconds 600] [--seed 0]

The repository is a copy of five packages of the standard library. The store lies on a small disk of its own, in a mount
namespace, so `unshare` must be allowed. Only descendants of this process are killed. The seed fixes what each agent
does and when faults come, but not how they interleave. It exits 1 if a promise was broken.
"""

import argparse
import asyncio
import ctypes
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agents import Agent, keep_ray_up, keep_watching
from faults import fill_the_disk, kill_at_random
from promises import broken_promises
from world import World

DISK_MEGABYTES = 512
PR_SET_CHILD_SUBREAPER = 36


async def soak(world: World, args: argparse.Namespace) -> list[str]:
    roots = [world.worktree(f"agent-{number}") for number in range(args.agents)]
    await world.require("index", *map(str, [world.root, *roots]))
    await world.require("up")
    world.end = time.monotonic() + args.seconds

    def chance(role: str) -> random.Random:
        return random.Random(f"{args.seed} {role}")

    agents = [Agent(world, root, chance(root.name), pause=args.agents / 2) for root in roots]
    await asyncio.gather(
        *(agent.work() for agent in agents),
        keep_watching(world, roots[0]),
        keep_ray_up(world),
        kill_at_random(world, chance("kills")),
        fill_the_disk(world, chance("disk")),
    )
    return await broken_promises(world, roots)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--agents", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.inside:
        with tempfile.TemporaryDirectory() as folder:
            again = [sys.executable, *sys.argv, "--inside", folder]
            return subprocess.run(["unshare", "--map-root-user", "--mount", *again]).returncode
    (disk := args.inside / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MEGABYTES}m", "soak", disk], check=True)
    # Orphans become children of this process, so that none can go unnoticed.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.environ.update(HOME=str(args.inside), XDG_CONFIG_HOME=str(args.inside), WAKELINE_STORE=str(disk / "store"))
    world = World(args.inside, disk)
    broken = asyncio.run(soak(world, args))
    print(*(f"{count:7} {what}" for what, count in sorted(world.counts.items())), sep="\n")
    print(*(f"BROKEN: {each}" for each in broken) if broken else ["every promise held"], sep="\n")
    return bool(broken)


sys.exit(main())
