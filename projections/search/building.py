"""Writes shards: some versions of some files, as a table, bags of words, a word index and vectors."""

import gc
import os
from array import array
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import msgspec
import numpy as np
import zstandard

from ...events.indexing import IndexedFile
from ...events.log import Log
from ...events.sources import get_source
from ...kernels import facts
from ...kernels.links import Symbol
from ...kernels.progress import Progress
from ...kernels.resolution.linker import symbols_of
from ...kernels.resolution.units import Unit
from ...kernels.search import ranking
from ...kernels.search.bags import BagMaker, Vocabulary, summed
from ...kernels.search.matching import Spellings, meanings_of
from ...kernels.search.models import Model, StaticModel, static_model, unit
from ...kernels.search.passages import Passage, passages, re_exports
from ...kernels.search.vectors import write_vectors
from ...kernels.search.words import stems, words
from ...workspace.checked import write_checked
from ...workspace.text import as_utf8
from ..graph.graph import target_key
from . import labels
from .manifest import MANIFEST_FILE, VERSION, Held, Manifest, checksum
from .wordindex import WordIndexWriter

SHARD_DOCUMENTS_MAX = 80_000
"""Bounds the memory that building takes."""
TEST_PRIOR = 0.5
"""Keeps tests, which repeat the words of what they test, from crowding it out of the candidates."""
_MODEL_TEXT_BYTES = 600
_TEXTS_A_STEP = 512


def write_shards(
    folder: Path, log: Log, files: Mapping[str, IndexedFile], model: Model, progress: Progress
) -> dict[str, Manifest]:
    """By the name of each new shard in `folder`. It needs no graph, so it can run while that is resolved."""
    built: dict[str, Manifest] = {}
    builder = None
    for done, (path, file) in enumerate(files.items(), 1):
        if stored := file.facts and log.blobs.get(file.facts):
            builder = builder or _Builder(folder / os.urandom(8).hex(), model)
            symbols = symbols_of(Unit(path, facts.decode_outline(stored)))[0]
            # A pruned source leaves its symbols to be found by their names and summaries.
            builder.add_file(path, file, symbols, as_utf8(get_source(log.blobs, file.source) or b""))
            # A unit is all cycles, and a worker collects none by itself.
            gc.collect(0)
        if builder and (builder.size >= SHARD_DOCUMENTS_MAX or done == len(files)):
            built[builder.name], builder = builder.finish(progress), None
        progress("reading words", done, len(files))
    return built


class _Builder:
    def __init__(self, folder: Path, model: Model) -> None:
        folder.mkdir(0o700, parents=True)
        self.name = folder.name
        self._folder = folder
        self._model = model
        self._index = WordIndexWriter(folder)
        self._vocabulary = Vocabulary()
        self._stems: list[str] = []
        self._files: dict[str, Held] = {}
        self._kinds: dict[str, int] = {}
        self._rows: list[tuple[int, ...]] = []
        self._labels: list[str] = []
        self._bags = BagMaker()
        self._texts: list[str] = []
        self._re_exports: dict[str, list[int]] = {}
        self._name_hashes = cache(ranking.name_hashes)
        self._stemmed = partial(_stemmed, self._stems)
        self._stemmed_name = cache(self._stemmed)

    @property
    def size(self) -> int:
        return len(self._rows)

    def add_file(self, path: str, file: IndexedFile, symbols: list[Symbol], source: bytes) -> None:
        first = self.size
        self._files[path] = Held(file.source, file.facts, first, len(symbols))
        found = list(passages(path, symbols, source))
        for name in re_exports(found[0].body):
            self._re_exports.setdefault(name, []).append(first)
        numbered, of_name = self._vocabulary.numbered, self._vocabulary
        fields = [
            (
                body and numbered(body),
                of_name[name.encode()],
                of_name[owner.encode()],
                numbered(summary.encode()) if summary else b"",
            )
            for name, owner, summary, body in found
        ]
        self._stems += stems(self._vocabulary.words[len(self._stems) :])
        own_text, *about_file = fields[0]
        path_traits, place = ranking.path_traits(path), self._stemmed(about_file[0] + about_file[1])
        # The file's own document gives the evidence about the file as a whole.
        fields[0] = (b"".join([each[0] for each in fields]), about_file[0], about_file[1], about_file[2])
        traits: list[int] = []
        for number, (symbol, (body, name, owner, summary)) in enumerate(zip(symbols, fields, strict=True)):
            inherited = traits[symbol.parent] & ranking.TEST if number else 0
            traits.append(path_traits | inherited | ranking.symbol_traits(symbol))
            text, stemmed_name = self._stemmed((body if number else own_text) + summary), self._stemmed_name(name)
            self._index.add(
                first + number,
                stemmed_name,
                f"{text} {stemmed_name} {self._stemmed_name(owner)} {place}",
                TEST_PRIOR if traits[-1] & ranking.TEST else 1,
            )
            self._rows.append(
                (
                    *(first, symbol.line, symbol.end_line, len(body) // 4),
                    *self._name_hashes(symbol.name or found[0].name),
                    ranking.owned_name_hash(symbol.qualified),
                    target_key((path, symbol.key)),
                    min(symbol.complexity, 0xFFFF),
                    traits[-1],
                    self._kinds.setdefault(symbol.kind, len(self._kinds)),
                )
            )
        self._labels += [symbol.qualified for symbol in symbols]
        self._bags.add(fields)
        if not isinstance(self._model, StaticModel):
            self._texts += map(_as_prose, found)

    def finish(self, progress: Progress) -> Manifest:
        """The manifest comes last, so a folder without one is no shard."""
        with ThreadPoolExecutor(1) as thread:
            words_written = thread.submit(self._index.finish)
            self._write_tables(progress)
            words_written.result()
        checksums = {file.name: checksum(file) for file in self._folder.iterdir() if file.suffix != ".lock"}
        manifest = Manifest(VERSION, self._model.identity, self._files, list(self._kinds), checksums)
        write_checked(self._folder / MANIFEST_FILE, manifest)
        return manifest

    def _write_tables(self, progress: Progress) -> None:
        folder, spelled = self._folder, self._vocabulary.words
        bags = self._bags.finish(len(spelled))
        word_vectors = static_model().word_vectors(spelled)
        write_vectors(folder, self._embedded(progress) if self._texts else unit(summed(bags, word_vectors)))
        arrays = bags._asdict() | {
            "documents": np.array(self._rows, ranking.DOCUMENT),
            "meanings": meanings_of(word_vectors),
        }
        for name, values in arrays.items():
            np.save(folder / f"{name}.npy", values)
        texts = (Spellings.of(spelled, self._stems), labels.packed(self._labels), self._re_exports)
        (folder / "texts.zst").write_bytes(zstandard.compress(msgspec.msgpack.encode(texts), 1))

    def _embedded(self, progress: Progress) -> np.ndarray:
        steps = []
        for first in range(0, len(self._texts), _TEXTS_A_STEP):
            progress("embedding", first, len(self._texts))
            steps.append(self._model.embed(self._texts[first : first + _TEXTS_A_STEP]))
        return np.concatenate(steps)


def _stemmed(stems: list[str], numbered: bytes) -> str:
    """As a method, its cache would put the builder in a cycle, and a worker collects none."""
    return " ".join([stems[number] for number in array("I", numbered)]) if numbered else ""


def _as_prose(passage: Passage) -> str:
    """A sentence model knows words, and not identifiers."""
    body = passage.body[:_MODEL_TEXT_BYTES].decode(errors="ignore")
    return f"{' '.join(words(f'{passage.owner} {passage.name}'))}. {passage.summary} {' '.join(words(body))}"
