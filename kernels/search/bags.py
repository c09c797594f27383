"""Documents as bags of numbered words, in flat arrays."""

from array import array
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from .words import identifiers, words

# A mark says where in a document a word is: how often in its body, and whether in each other field.
COUNT = 0b11111
IN_NAME = 1 << 5
IN_OWNER = 1 << 6
IN_SUMMARY = 1 << 7

_FIELD_MARKS = np.array([0, IN_NAME, IN_OWNER, IN_SUMMARY], np.uint8)
_DOCUMENTS_A_BATCH = 4096
_WORDS_IN_CACHE = 2048

Fields = tuple[bytes, bytes, bytes, bytes]
"""The body, name, owner and summary of a document, each as `Vocabulary.numbered` gives it."""


class Vocabulary(dict[bytes, bytes]):
    """From an identifier to the numbers of its words. Code repeats itself, so few identifiers are ever split."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self._numbers: dict[str, int] = {}

    def __missing__(self, identifier: bytes) -> bytes:
        split = words(identifier.decode(errors="ignore"))
        for word in split:
            if self._numbers.setdefault(word, len(self.words)) == len(self.words):
                self.words.append(word)
        self[identifier] = packed = array("I", map(self._numbers.__getitem__, split)).tobytes()
        return packed

    def numbered(self, text: bytes) -> bytes:
        return b"".join(map(self.__getitem__, identifiers(text)))


class Bags(NamedTuple):
    """Document n has the distinct words `words[starts[n]:starts[n + 1]]`, each with its mark."""

    starts: np.ndarray
    words: np.ndarray
    marks: np.ndarray

    def entries(self, documents: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each word of these: the place of its document among them, its number and its mark."""
        firsts = self.starts[documents].astype(np.int64)
        sizes = self.starts[documents + 1] - firsts
        places = np.arange(sizes.sum()) + np.repeat(firsts - (sizes.cumsum() - sizes), sizes)
        return np.repeat(np.arange(len(documents)), sizes), self.words[places], self.marks[places]


class BagMaker:
    """It counts in a thread of its own, since numpy does that without the interpreter's lock."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._waiting: list[Fields] = []
        self._batches: list[Future[tuple[np.ndarray, np.ndarray, np.ndarray]]] = []

    def add(self, documents: Sequence[Fields]) -> None:
        if len(self._waiting) >= _DOCUMENTS_A_BATCH:
            self._submit()
        self._waiting += documents

    def finish(self, vocabulary_size: int) -> Bags:
        self._submit()
        self._thread.shutdown()
        sizes, numbers, marks = map(np.concatenate, zip(*(batch.result() for batch in self._batches), strict=True))
        starts = np.concatenate([[0], sizes.cumsum()]).astype(np.uint32)
        return Bags(starts, numbers.astype(np.min_scalar_type(vocabulary_size)), marks)

    def _submit(self) -> None:
        self._batches.append(self._thread.submit(_counted, self._waiting))
        self._waiting = []


def summed(bags: Bags, word_vectors: np.ndarray) -> np.ndarray:
    """A vector for each document, in which the name counts most."""
    marks = np.arange(256)
    fields = 3.0 * (marks & IN_NAME > 0) + 1.0 * (marks & IN_OWNER > 0) + 1.0 * (marks & IN_SUMMARY > 0)
    weights = (fields + 0.7 * np.log1p(marks & COUNT)).astype(np.float32)[bags.marks]
    sizes = np.diff(bags.starts)
    vectors = np.zeros((len(sizes), word_vectors.shape[1]), np.float32)

    def add_up(size: int) -> None:
        """Documents of one size make a rectangle, which numpy takes without the interpreter's lock."""
        documents, step = np.flatnonzero(sizes == size), max(_WORDS_IN_CACHE // size, 1)
        for batch in np.split(documents, range(step, len(documents), step)):
            places = bags.starts[batch, None] + np.arange(size)
            vectors[batch] = (weights[places][:, None] @ word_vectors.take(bags.words[places], axis=0))[:, 0]

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(add_up, np.unique(sizes[sizes > 0]).tolist()))
    return vectors


def _counted(documents: Sequence[Fields]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    fields = [field for document in documents for field in document]
    slots = np.arange(len(fields))
    keys = np.repeat((slots >> 2) << 34 | slots & 3, [len(field) // 4 for field in fields])
    keys |= np.frombuffer(b"".join(fields), np.uint32).astype(np.int64) << 2
    keys.sort()
    firsts = np.flatnonzero(np.diff(keys >> 2, prepend=-1))
    field_of = keys & 3
    counts = np.minimum(np.add.reduceat(field_of == 0, firsts, dtype=np.int32), COUNT).astype(np.uint8)
    marks = np.bitwise_or.reduceat(_FIELD_MARKS[field_of], firsts) | counts
    distinct = keys[firsts]
    return np.bincount(distinct >> 34, minlength=len(documents)), (distinct >> 2).astype(np.uint32), marks
