"""Check a plan, and show each task's claim and wave. Nothing is started.

Tasks whose targets or blast zones overlap, or that depend on one another, are in different waves.

Example: wakeline swarm plan plan.yaml
"""

import argparse

from ..answer import Answer
from ..session import Session
from ..swarm.planning import preview
from ..swarm.plans import Plan


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("plan", metavar="PLAN", help="a YAML file")


def run(args: argparse.Namespace) -> Answer:
    plan = Plan.read(args.plan)
    with Session.of(args) as session:
        return preview(session, plan)
