"""A search: gather candidates by word, by meaning and by name, then score each by all that is known of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...kernels.search import ranking
from ...kernels.search.matching import Matches, Query
from ...kernels.search.models import Model, StaticModel, unit
from ...kernels.search.ranking import Evidence
from .corpus import Corpus, Filters, Hit, Part
from .fleet import FleetIndex

CANDIDATES = 160
"""By word. Half as many come by meaning, and by name."""
FILES = 8
NEIGHBOURS_MAX = 800
RESULTS_MIN = 10
SCORE_MARGIN = 2.5
"""Past the first few, a result must score within this of the best."""
MEANING_ALONE = 10
"""With no words to weigh, meaning takes over their weight."""
SIMILARITY_MIN = 0.15
"""A candidate that has none of the words must come at least this near in meaning."""


class Signals(NamedTuple):
    words: bool = True
    meaning: bool = True


BOTH = Signals()


class Candidates(NamedTuple):
    hits: list[Hit]
    files: np.ndarray
    """The same number for those in one file."""
    signals: dict[str, np.ndarray]


def search(
    corpora: Sequence[Corpus],
    text: str,
    filters: Filters,
    count: int = RESULTS_MIN,
    signals: Signals = BOTH,
    fleet: FleetIndex | None = None,
) -> list[Hit]:
    """Best first. `count` says how many the caller means to use, and more or fewer may come."""
    query = Query(text)
    found = candidates(corpora, query, filters, max(CANDIDATES, count), signals, fleet)
    if not found.hits:
        return []
    scores = ranking.scores(found.signals)
    final, floor = ranking.spread(query, scores, found.files), scores.max() - SCORE_MARGIN
    best: dict[tuple[int, str], Hit] = {}
    listed_files: set[int] = set()
    for number in np.argsort(-final, kind="stable").tolist():
        hit, file = found.hits[number], int(found.files[number])
        # A file is a result only where no definition in it is a better one.
        is_covered = file in listed_files and hit.part.is_file[hit.document]
        if not is_covered and (len(best) < RESULTS_MIN or scores[number] >= floor):
            listed_files.add(file)
            hit.score = float(final[number])
            # The overloads of a name are one result.
            best.setdefault((file, hit.label), hit)
    return list(best.values())


def candidates(
    corpora: Sequence[Corpus], query: Query, filters: Filters, depth: int, signals: Signals, fleet: FleetIndex | None
) -> Candidates:
    parts = [part for corpus in corpora for part in corpus.parts]
    allowed = {part: passing for part in parts if (passing := part.passing(filters)).any()}
    if not allowed:
        return Candidates([], np.empty(0), {})
    size, words = sum(part.size for part in parts), max(sum(part.words for part in parts), 1)
    mean_lengths = words / size, words / sum(len(part.paths) for part in parts)
    rarity = _rarity(query, parts, size)
    # The model gives a short vector to a word that means little, however rare it is in code.
    weights = rarity * np.linalg.norm(query.word_vectors, axis=1) ** 0.3 if signals.meaning else rarity
    vectors = {model: _embedded(query, rarity, model) for model in {corpus.model for corpus in corpora}}
    near = fleet.nearest(vectors, allowed, depth) if fleet and signals.meaning and filters == Filters() else {}
    weight = sum(part.weight for part in allowed)
    hits: list[Hit] = []
    own, around, files = [], [], []
    for number, (part, passing) in enumerate(allowed.items()):
        # A small part of a large search gets a smaller share of the candidates.
        share = max(int(depth * min(1.5 * part.weight / weight, 1)), RESULTS_MIN * 2)
        probe = _Probe(part, query, vectors[part.corpus.model], signals, mean_lengths)
        documents = probe.gather(passing, share, near.get(part))
        their_files = part.files[documents]
        distinct, places = np.unique(np.concatenate([documents, their_files]), return_inverse=True)
        evidence = probe.evidence(distinct)
        own.append(_taken(evidence, places[: len(documents)]))
        around.append(_taken(evidence, places[len(documents) :]))
        files.append(their_files + (number << 32))
        hits += (Hit(part, document) for document in documents.tolist())
    file_ids = np.concatenate(files)
    return Candidates(hits, file_ids, ranking.signals(query, weights, _joined(own), _joined(around), file_ids))


class _Probe:
    """One query in one part."""

    def __init__(
        self, part: Part, query: Query, vector: np.ndarray, signals: Signals, mean_lengths: tuple[float, float]
    ) -> None:
        self._part = part
        self._shard = part.shard
        self._query = query
        self._vector = vector
        self._signals = signals
        self._mean_lengths = mean_lengths
        self._spellings = part.shard.lexicon.spellings(query) if signals.words else [{} for _ in query.words]

    def gather(self, allowed: np.ndarray, count: int, near: np.ndarray | None) -> np.ndarray:
        """`near` are those that an approximate index has found, in place of a scan."""
        found = [np.empty(0, np.int64)]
        if self._signals.words:
            found += self._by_word(allowed, count), self._by_name(allowed, count // 2)
        if self._signals.meaning:
            allowed = allowed & ~self._part.is_file
            # A test seldom wins without the query's words, and tests would take most of the places.
            if not ranking.wants_tests(self._query) and (product := allowed & ~self._part.is_test).any():
                allowed = product
            if near is None:
                near = self._shard.vectors.nearest(self._vector, count // 2, allowed)
            found.append(self._nearest(near[allowed[near]])[: count // 2])
            found.append(self._nearest(self._neighbours(np.concatenate(found), allowed))[: count // 2])
        # Asked for the values alone, `unique` imports numpy.ma, which would cost a fresh process 15 ms.
        return np.unique(np.concatenate(found), return_counts=True)[0]

    def evidence(self, documents: np.ndarray) -> Evidence:
        shard, records = self._shard, self._shard.documents[documents]
        strength = self._signals.meaning * (1 if self._signals.words else MEANING_ALONE)
        similarity = strength * shard.vectors.similarities(self._vector, documents)
        passes_on = np.zeros((len(documents), len(self._query.names)), bool)
        for column, name in zip(passes_on.T, self._query.names, strict=True):
            if name in shard.re_exports:
                column[:] = np.isin(documents, shard.re_exports[name])
        return Evidence(
            records,
            shard.lexicon.match(self._query, self._spellings, shard.bags, documents, all(self._signals)),
            similarity,
            self._part.corpus.using_files(records["target"]),
            records["words"] / np.where(self._part.is_file[documents], *reversed(self._mean_lengths)),
            self._part.are_variants(records["file"], self._query.words),
            passes_on,
        )

    def _nearest(self, documents: np.ndarray) -> np.ndarray:
        similarities = self._shard.vectors.similarities(self._vector, documents)
        return documents[np.argsort(-similarities, kind="stable")[: np.count_nonzero(similarities >= SIMILARITY_MIN)]]

    def _neighbours(self, found: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """The other symbols of the most promising files, since the right file is easier to find than its symbol."""
        files, votes = np.unique(self._part.files[found[~self._part.is_test[found]]], return_counts=True)
        promise = self._shard.vectors.similarities(self._vector, files) + 0.05 * np.log(votes)
        held = (self._shard.manifest.files[self._shard.path_of(file)] for file in files[np.argsort(-promise)[:FILES]])
        members = np.concatenate([found[:0], *(each.first + np.arange(each.count) for each in held)])
        return members[allowed[members]][:NEIGHBOURS_MAX]

    def _by_word(self, allowed: np.ndarray, count: int) -> np.ndarray:
        stems: dict[str, float] = {}
        for spelled in self._spellings:
            for word, quality in sorted(spelled.items(), key=lambda item: -item[1])[:12]:
                stem = self._shard.lexicon.stems[word]
                stems[stem] = max(stems.get(stem, 0), quality**2)
        return self._shard.words.best(stems, count, allowed, use_priors=not ranking.wants_tests(self._query))

    def _by_name(self, allowed: np.ndarray, count: int) -> np.ndarray:
        found = [np.empty(0, np.int64)]
        for name in self._query.names:
            named = np.flatnonzero(self._part.folded_names == ranking.name_hashes(name)[1])
            named = np.concatenate([named, np.array(self._shard.re_exports.get(name, []), np.int64)])
            named = named[allowed[named]]
            found.append(named[np.argsort(self._part.is_test[named], kind="stable")[:count]])
        return np.concatenate(found)


def _rarity(query: Query, parts: list[Part], size: int) -> np.ndarray:
    counts = np.array([sum(part.shard.words.frequency(stem) for part in parts) for stem in query.stems])
    # A word that the code hardly uses is as likely the asker's own as a precise clue, so rarity has a ceiling.
    return np.log1p(size / (counts + 1 + size / 500))


def _embedded(query: Query, rarity: np.ndarray, model: Model) -> np.ndarray:
    if isinstance(model, StaticModel) and query.words:
        return unit((np.sqrt(rarity, dtype=np.float32) @ query.word_vectors)[None])[0]
    return model.embed([query.text])[0]


def _taken(evidence: Evidence, rows: np.ndarray) -> Evidence:
    documents, matches, *others = evidence
    return Evidence(documents[rows], Matches(*(each[rows] for each in matches)), *(each[rows] for each in others))


def _joined(pieces: list[Evidence]) -> Evidence:
    documents, matches, *others = zip(*pieces, strict=True)
    joined = Matches(*map(np.concatenate, zip(*matches, strict=True)))
    return Evidence(np.concatenate(documents), joined, *map(np.concatenate, others))
