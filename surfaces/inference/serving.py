"""Have the model ready for the length of a run."""

from collections.abc import Generator
from contextlib import ExitStack, contextmanager

from .model import Asker, Completion, Model

CHECK_SECONDS = 120
"""Ollama loads a model at its first request."""


@contextmanager
def serving(session: Asker) -> Generator[Model]:
    """A model that has answered once. Raises, before anything else is done, if there is none."""
    with ExitStack() as stack:
        model = stack.enter_context(Model(session))
        check(model)
        yield model


def check(model: Model, seconds: float = CHECK_SECONDS) -> Completion:
    return model.complete([{"role": "user", "content": "Say OK."}], max_tokens=4, timeout_seconds=seconds)
