"""The fleets, the actors and the GPUs. These belong to the whole store, so a limited token sees none of them."""

from ....errors import NotFound
from ....projections.inference import Queue
from ....workspace.model_fit import allowed_gpus
from ....workspace.model_settings import ModelSettings
from ...answer import Row, as_json
from ...fleet.status import fleet_status
from ...hosting import hosting
from ...live.vantage import Vantage
from ..visit import Visit

MEMBERS = 200


async def fleet(visit: Visit) -> Row:
    if visit.access.is_limited:
        raise NotFound("fleets and GPUs belong to the whole store, and this token is limited to some repositories")
    return await visit.read(_machines)


def _machines(vantage: Vantage) -> Row:
    store, log = vantage.store, vantage.log
    settings, queue = ModelSettings.of(store.root), Queue.of(store, log)
    return {
        "fleets": as_json(fleet_status(store, log), MEMBERS),
        "hosting": as_json(hosting(store, log), 0),
        "gpus": allowed_gpus(settings),
        # An endpoint's address may hold a password, so it is not shown.
        "model": {"is_set": settings.is_set, "name": settings.name, "has_endpoint": bool(settings.endpoint)},
        "waiting": len(queue.requests),
        "usage": queue.usage,
    }
