"""Start the actors on a private Ray, on loopback only, and return once they are ready.

Commands then wait for them instead of hosting them. If a model is set for this machine's GPUs, each gets a replica.
They run until `wakeline down`.

With --address, the actors stay on this machine and join that cluster, whose nodes take fleets' parsing and replicas.

Example: wakeline up
"""

import argparse

from ...actors.hosts.address import checked_address
from ...actors.hosts.cluster import ModelPlan, up
from ...actors.hosts.replicas import replicas_on_ray
from ...errors import WakelineError
from ...events.log import Log
from ...projections.inference import Queue
from ...workspace.model_fit import Placement
from ...workspace.model_settings import ModelSettings
from ...workspace.store import Store
from ..answer import Answer
from ..hosting import hosting
from ..inference.model import RESTART
from ..inference.serving import await_replicas, plan_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--address", metavar="HOST:PORT", help="join the Ray cluster whose head is there")


def run(args: argparse.Namespace) -> Answer:
    address = None if args.address is None else checked_address(args.address)
    store = Store.locate(args.store)
    log = Log.open(store.log_folder)
    settings, notes = ModelSettings.of(store.root), []

    def model() -> ModelPlan:
        try:
            return ModelPlan(settings, Placement()) if address else plan_of(settings)
        except WakelineError as error:
            # The other actors are of use without a model.
            notes.append(f"no model is served: {error}")
            return plan_of(ModelSettings())

    up(store, log, model=model, address=address)
    await_replicas(store, log)
    served = {state.plan.pool for state in replicas_on_ray(store, Queue.of(store, log))}
    if settings.is_set and settings.pool not in served and not notes:
        notes.append(f"Ray was up before this model was set; {RESTART}")
    answer = hosting(store, log)
    answer.notes += notes
    return answer
