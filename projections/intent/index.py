"""Finds code by the words of its intent. It lies apart from the search shards, so a compile rebuilds none of them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...events.blobs import digest
from ...kernels.memory.ranking import Features, Ranker, features
from ...kernels.search.models import static_model
from ...workspace.checked import read_checked, write_checked
from .specification import Specification
from .units import Place, Unit

FOLDER = "intent"
LAYOUT = 1
NAMESAKES_MAX = 20


class IntentIndex:
    def __init__(self, spec: Specification, file: Path, is_writable: bool) -> None:
        """`file` keeps the features of each text, so that only a new one is embedded."""
        self._spec = spec
        saved = read_checked(file, dict[bytes, Features], LAYOUT) or {}
        self._entries: list[tuple[Place, str]] = []
        names, texts = [], dict[bytes, str]()
        for place, key, name, text in self._sources(saved):
            self._entries.append((place, key))
            names.append(name)
            texts |= {} if name in saved else {name: text}
        saved |= dict(zip(texts, features(list(texts.values()), static_model()), strict=True))
        if texts and is_writable:
            with suppress(OSError):
                write_checked(file, {name: saved[name] for name in names}, LAYOUT)
        self._ranker = Ranker([saved[name] for name in names], static_model())

    def matching(self, question: str) -> Iterator[tuple[Place, float]]:
        """Best first. Code that has moved since it was compiled is found where it is now."""
        graph = self._spec.units.graph
        for number, score in self._ranker.related(question):
            (path, symbol), key = self._entries[number]
            if graph.has(path) and self._spec.units.at(path, symbol):
                yield (path, symbol), score
            elif symbol and (moved := self._moved(symbol, key)):
                yield moved.place, score

    def _moved(self, symbol: str, key: str) -> Unit | None:
        units = self._spec.units
        namesakes = (
            units.at(node.path, symbol) for node in units.graph.named(symbol.rpartition(".")[2])[:NAMESAKES_MAX]
        )
        return next((each for each in namesakes if each and self._spec.key_of(each) == key), None)

    def _sources(self, saved: dict[bytes, Features]) -> Iterator[tuple[Place, str, bytes, str]]:
        """A place, its key, a name for its text, and that text unless it is saved. A folder is no search result."""
        spec = self._spec
        for path, keys in spec.book.placed.items():
            for symbol, key in () if path.endswith("/") else keys.items():
                if (path, symbol) in spec.kept:
                    continue
                if (name := spec.book.written[key].reply) in saved:
                    yield (path, symbol), key, name, ""
                elif intent := spec.intent(key):
                    yield (path, symbol), key, name, " ".join(text for _, text in intent.clauses())
        for place in spec.kept:
            unit = None if place[0].endswith("/") else spec.units.at(*place)
            if text := " ".join(each.text for each in spec.clauses(unit)) if unit else "":
                yield place, "", digest(text.encode()), text
