"""What is kept of one step of generation. Its whole attention is too large to keep for every step."""

from typing import NamedTuple

import numpy as np
from scipy.special import entr

from ..graphs.digraph import Floats, Ints


class Step(NamedTuple):
    """The model chooses one token, from the last position that it has."""

    token: int
    weights: Floats
    """By layer, head and position. Each head's add up to 1."""
    leaders: Ints
    """By layer, the token that would be chosen if the model ended there: the logit lens."""
    chances: Floats
    """By layer, the probability that the lens gives to `token`."""


class Measured(NamedTuple):
    token: int
    commit_layer: int
    chances: Floats
    entropies: Floats
    """By layer and head, in bits."""
    targets: Ints
    """By layer and head, the positions of the heaviest edges, the heaviest first."""
    target_weights: Floats
    received: Floats
    """By position, the mean over layers and heads."""


def measured(step: Step, edges: int) -> Measured:
    weights = step.weights
    targets = np.argsort(-weights, axis=2, kind="stable")[:, :, :edges].copy()
    return Measured(
        step.token,
        commit_layer(step.leaders, step.token),
        step.chances,
        entr(weights).sum(axis=2) / np.log(2),
        targets,
        np.take_along_axis(weights, targets, axis=2),
        weights.mean(axis=(0, 1)),
    )


def commit_layer(leaders: Ints, token: int) -> int:
    """The first layer, counted from 1, from which the token leads at every layer."""
    return int(np.flatnonzero(leaders != token).max(initial=-1)) + 2
