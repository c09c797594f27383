"""Embedding models. `load_model(name).embed(texts)` gives one unit vector a text."""

import importlib.util
import mmap
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from ...errors import WakelineError
from . import BUILT_IN_MODEL
from .tokens import Tokens
from .words import words

_STATIC_DIMENSIONS = 256


class Model(Protocol):
    identity: str
    """Vectors can be compared only if this is the same."""

    def embed(self, texts: Sequence[str]) -> np.ndarray: ...


@cache
def load_model(name: str = "") -> Model:
    """The built-in model, or the ONNX model in the folder or the hub repository `name`."""
    if not name:
        return static_model()
    from .onnx import OnnxModel

    return OnnxModel(name)


class StaticModel:
    """wordllama's table of token vectors. A text is the sum of its words, so a word needs embedding only once."""

    identity = BUILT_IN_MODEL

    def __init__(self) -> None:
        # Importing the package is slow, and its loader tries a download, so this reads its two files.
        package = importlib.util.find_spec("wordllama")
        folder = os.path.dirname((package and package.origin) or "")
        try:
            self._tokens = Tokens(Path(folder, "tokenizers/l2_supercat_tokenizer_config.json"))
            with open(f"{folder}/weights/l2_supercat_256.safetensors", "rb") as file:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            # The file holds one tensor. Mapped, it costs a query only the rows of its own tokens.
            table = np.frombuffer(data, "<f2", offset=8 + int.from_bytes(data[:8], "little"))
            self._table = table.reshape(-1, _STATIC_DIMENSIONS)
        except Exception as error:
            raise WakelineError(
                f"cannot load the built-in model, wordllama ({error}); `pip install --force-reinstall wordllama`"
            ) from error

    def word_vectors(self, split_words: Sequence[str]) -> np.ndarray:
        """The length of each says how much the word means."""
        vectors = np.zeros((len(split_words), _STATIC_DIMENSIONS), np.float32)
        by_length: dict[int, tuple[list[int], list[list[int]]]] = {}
        for number, tokens in enumerate(self._tokens.of(split_words)):
            numbers, rows = by_length.setdefault(len(tokens), ([], []))
            numbers.append(number)
            rows.append(tokens)
        for length, (numbers, rows) in by_length.items():
            # A rare word has many tokens, and would otherwise drown the words around it.
            vectors[numbers] = self._table[rows].sum(axis=1, dtype=np.float32) / length**0.5
        return vectors

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        sums = [self.word_vectors(words(text) or text.split()).sum(axis=0) for text in texts]
        return unit(np.array(sums, np.float32).reshape(len(texts), _STATIC_DIMENSIONS))


@cache
def static_model() -> StaticModel:
    return StaticModel()


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to length 1, in place. A row of zeros stays so."""
    vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-9)[:, None]
    return vectors
