"""Ask the store's language model."""

from .model import Cancelled, Completion, Model, Question
from .serving import serving

__all__ = ["Cancelled", "Completion", "Model", "Question", "serving"]
