"""The program that a run's swarm task runs. It takes the file of a `Job`, and leaves the best rewrite in its folder."""

import os
import sys
from pathlib import Path

import msgspec

from ...errors import WakelineError
from ...workspace.store import Store
from ..inference import Model
from ..swarm.sessions import RunSession
from .defending import defend
from .evolving import Evolution
from .ground import Rejected
from .workshop import Job, Workshop


def work(job: Job) -> None:
    run, agent = os.environ["WAKELINE_RUN"], os.environ["WAKELINE_AGENT"]
    with RunSession(Path.cwd(), Store.locate(None), run, agent) as session, Model(session) as model:
        session.graph = session.view.current(session.progress)
        shop = Workshop(session, model, job)
        try:
            defend(shop) if job.order.mode == "defensive" else Evolution(shop).run()
        except WakelineError as error:
            # A model that stops answering is no reason to lose what it has written.
            if shop.best is None:
                raise
            print(error)
        shop.ground.write(shop.best.files if shop.best else {})


if __name__ == "__main__":
    try:
        work(msgspec.json.decode(Path(sys.argv[1]).read_bytes(), type=Job))
    except (WakelineError, Rejected, OSError) as error:
        sys.exit(str(error))
