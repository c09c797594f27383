"""Run a plan's tasks in worktrees of their own, verify each, and merge what passes onto one result branch.

Your checkout is not touched. It exits 1 unless every task passes. After a crash or Ctrl-C, the same command goes on
where the run stopped.

Example: wakeline swarm run plan.yaml --jobs 8
"""

import argparse

from ..answer import Answer
from ..session import Session
from ..swarm.plans import Plan
from ..swarm.running import resume, run_plan


def configure(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True).add_argument
    what("plan", metavar="PLAN", nargs="?", help="a YAML file")
    what("--resume", metavar="RUN", help="go on with an interrupted run, under the plan that it started with")
    parser.add_argument("--jobs", metavar="N", type=int, help="tasks at a time (default: the plan's, else 4)")
    parser.add_argument("--keep", action="store_true", help="leave the worktrees until `swarm clean`")


def run(args: argparse.Namespace) -> Answer:
    plan = None if args.plan is None else Plan.read(args.plan)
    with Session.of(args) as session:
        if plan is None:
            return resume(session, args.resume, args.jobs, args.keep)
        return run_plan(session, plan, args.jobs, args.keep)
