"""Have the model ready for the length of a run."""

import sys
import time
from collections.abc import Generator
from contextlib import ExitStack, contextmanager

from ...actors.hosts.cluster import ModelPlan, borrowed
from ...actors.hosts.replicas import replicas_on_ray
from ...events.log import Log
from ...projections.inference import Queue
from ...workspace.model_fit import Placement, allowed_gpus, place
from ...workspace.model_settings import ModelSettings
from ...workspace.store import Store
from .model import Asker, Completion, Model

CHECK_SECONDS = 120
"""Ollama loads a model at its first request."""
PATIENCE_SECONDS = 3


@contextmanager
def serving(session: Asker) -> Generator[Model]:
    """A model that has answered once. Where it runs on GPUs and Ray is not up, its replicas last for the block."""
    with ExitStack() as stack:
        model = stack.enter_context(Model(session))
        if model.settings.name and not model.settings.endpoint:
            stack.enter_context(borrowed(session.store, session.log, lambda: plan_of(model.settings)))
            await_replicas(session.store, session.log)
        check(model)
        yield model


def check(model: Model, seconds: float = CHECK_SECONDS) -> Completion:
    return model.complete([{"role": "user", "content": "Say OK."}], max_tokens=4, timeout_seconds=seconds)


def plan_of(settings: ModelSettings) -> ModelPlan:
    """Raises if the model is to run on this machine, and cannot."""
    if settings.endpoint or not settings.name:
        return ModelPlan(settings, Placement())
    from ...actors.inference.vllm import program

    placement = place(settings, allowed_gpus(settings))
    program(settings)
    return ModelPlan(settings, placement)


def await_replicas(store: Store, log: Log) -> None:
    """Until none is loading its model. Each gives up by itself after `start_seconds`."""
    queue, told_at = Queue.of(store, log), time.monotonic() + PATIENCE_SECONDS
    with log.listen() as listener:
        while loading := [s for s in replicas_on_ray(store, queue.catch_up(log)) if s.is_loading(time.time_ns())]:
            if told_at and time.monotonic() > told_at and sys.stderr.isatty():
                told_at = 0
                print(f"vLLM is loading {loading[0].plan.model}; a first start also downloads it", file=sys.stderr)
            listener.wait()
