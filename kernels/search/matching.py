"""How well documents match each term of a query: by stem, by compound, by abbreviation and by meaning."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import msgspec
import numpy as np

from .bags import COUNT, IN_NAME, IN_OWNER, IN_SUMMARY, Bags
from .models import static_model, unit
from .strings import Strings
from .words import stems, words

TERMS_MAX = 48
INSIDE_COMPOUND = 0.5
ABBREVIATION = 0.5
SYNONYM = 0.8
SYNONYM_COSINES = (0.25, 0.7)
"""Below the first, two words are unrelated. From the second on, they are synonyms."""
_SPELLINGS_MAX = 40
_MEANING_DIMENSIONS = 128
_PRODUCTS_A_BLOCK = 2000
_LAST = "\U0010ffff"

_NAME = re.compile(r"[\w$]+(?:(?:\.|::)[\w$]+)*")
_LOOKS_LIKE_CODE = re.compile(r"_|\.|::|.[A-Z][a-z]|[a-z][A-Z]")


class Query:
    def __init__(self, text: str) -> None:
        self.text = text
        split = words(text)
        spellings = list(dict(zip(stems(split), split, strict=True)).items())[:TERMS_MAX]
        self.stems = [stem for stem, _ in spellings]
        self.words = [word for _, word in spellings]
        names = list(_NAME.finditer(text))
        self.is_name = len(names) == 1 and len(text.split()) == 1
        self.is_identifier = self.is_name and bool(_LOOKS_LIKE_CODE.search(names[0][0]))
        """A name that cannot be meant as a plain word."""
        self.names: dict[str, float] = {}
        """The symbols that it may mention, by their last name, with how sure that is."""
        self.qualified: dict[str, str] = {}
        """Each of those as it was written, with dots."""
        for match in names[:TERMS_MAX]:
            is_code = self.is_name or _LOOKS_LIKE_CODE.search(match[0]) or text.startswith("(", match.end())
            if is_code or (match.start() and match[0][0].isupper()):
                qualified = match[0].replace("::", ".")
                name = qualified.rpartition(".")[2]
                self.names[name], self.qualified[name] = 1.0 if is_code else 0.5, qualified

    @cached_property
    def phrases(self) -> set[str]:
        """Each run of a few words, closed up as a name would be."""
        split = [word.casefold() for word in re.findall(r"[^\W_]+", self.text)[:TERMS_MAX]]
        runs = {"".join(split[first : first + size]) for size in (2, 3, 4) for first in range(len(split) - size + 1)}
        return runs | {run.removesuffix("s") for run in runs}

    @cached_property
    def word_vectors(self) -> np.ndarray:
        return static_model().word_vectors(self.words)


class Matches(NamedTuple):
    """Each has a row a document and a column a term. A quality is 1 for the term itself, and 0 for no match."""

    quality: np.ndarray
    frequency: np.ndarray
    in_name: np.ndarray
    in_owner: np.ndarray
    in_summary: np.ndarray
    name_share: np.ndarray
    """One column: how much of the document's name the query accounts for."""


class Spellings(msgspec.Struct, array_like=True):
    """The words of some documents by their numbers, and those numbers in three orders, for binary searches.

    An order is an array of 32-bit numbers, which takes no time to load.
    """

    words: Strings
    stems: Strings
    by_stem: bytes
    by_start: bytes
    by_end: bytes

    @classmethod
    def of(cls, split_words: list[str], their_stems: list[str]) -> Self:
        keys = (their_stems, split_words, [word[::-1] for word in split_words])
        orders = (array("I", sorted(range(len(each)), key=each.__getitem__)).tobytes() for each in keys)
        return cls(Strings.of(split_words), Strings.of(their_stems), *orders)


def meanings_of(word_vectors: np.ndarray) -> np.ndarray:
    """Compact vectors, for telling synonyms. The model is trained so that its first dimensions work alone."""
    return np.rint(unit(word_vectors[:, :_MEANING_DIMENSIONS].copy()) * 127).astype(np.int8)


class Lexicon:
    def __init__(self, spellings: Spellings, meanings: np.ndarray) -> None:
        self.words, self.stems = spellings.words, spellings.stems
        self._spellings = spellings
        self._vectors = meanings

    def spellings(self, query: Query) -> list[dict[int, float]]:
        """For each term, the words that spell it, with the quality of each."""
        found: list[dict[int, float]] = []
        by_start, by_end, word_of = self._spellings.by_start, self._spellings.by_end, self.words.__getitem__
        for word, stem in zip(query.words, query.stems, strict=True):
            matches: dict[int, float] = {}
            if len(stem) >= 4:
                compounds = _between(by_start, word_of, stem, stem + _LAST)
                compounds += _between(by_end, lambda number: word_of(number)[::-1], word[::-1], word[::-1] + _LAST)
                matches = dict.fromkeys(compounds, INSIDE_COMPOUND)
            for size in range(3, min(len(word) - 1, 7)):
                matches |= dict.fromkeys(_between(by_start, word_of, word[:size], word[:size]), ABBREVIATION)
            found.append(matches | self._with_stem(stem))
        for first, stem in enumerate(stems([left + right for left, right in pairwise(query.words)])):
            joined = self._with_stem(stem)
            found[first] |= joined
            found[first + 1] |= joined
        return found

    def match(
        self, query: Query, spellings: list[dict[int, float]], bags: Bags, documents: np.ndarray, by_meaning: bool
    ) -> Matches:
        places, numbers, marks = bags.entries(documents)
        qualities = np.zeros((len(self._vectors), len(query.words)), np.float32)
        if by_meaning:
            present = np.flatnonzero(np.bincount(numbers))
            terms = meanings_of(query.word_vectors).T / np.float32(127**2)
            # In small blocks, which stay in the cache and wake none of BLAS's threads.
            blocks = np.array_split(present, len(present) * len(query.words) // _PRODUCTS_A_BLOCK + 1)
            cosines = np.concatenate([self._vectors[block].astype(np.float32) @ terms for block in blocks])
            low, high = SYNONYM_COSINES
            qualities[present] = SYNONYM * np.clip((cosines - low) / (high - low), 0, 1)
        for column, spelled in zip(qualities.T, spellings, strict=True):
            column[list(spelled)] = np.maximum(column[list(spelled)], list(spelled.values()))
        name_sizes = np.bincount(places[marks & IN_NAME > 0], minlength=len(documents))
        hits = np.flatnonzero((qualities @ np.ones(len(query.words), np.float32))[numbers])
        places, marks, quality = places[hits], marks[hits, None], qualities[numbers[hits]]
        firsts = np.flatnonzero(np.diff(places, prepend=-1))

        def by_document(combine: np.ufunc, values: np.ndarray) -> np.ndarray:
            combined = np.zeros((len(documents), values.shape[1]), np.float32)
            combined[places[firsts]] = combine.reduceat(values, firsts)
            return combined

        name, owner, summary = (quality * (marks & mark > 0) for mark in (IN_NAME, IN_OWNER, IN_SUMMARY))
        named = by_document(np.add, name.max(axis=1, keepdims=True, initial=0))
        return Matches(
            by_document(np.maximum, quality),
            by_document(np.add, quality * (marks & COUNT)),
            by_document(np.maximum, name),
            by_document(np.maximum, owner),
            by_document(np.maximum, summary),
            named / np.maximum(name_sizes, 1)[:, None],
        )

    def _with_stem(self, stem: str) -> dict[int, float]:
        return dict.fromkeys(_between(self._spellings.by_stem, self.stems.__getitem__, stem, stem), 1.0)


def _between(packed_order: bytes, key: Callable[[int], str], low: str, high: str) -> list[int]:
    order = memoryview(packed_order).cast("I")
    first = bisect_left(order, low, key=key)
    return order[first : bisect_right(order, high, first, min(first + _SPELLINGS_MAX, len(order)), key=key)].tolist()
