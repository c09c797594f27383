"""The store's other repositories, and which of them import which.

A *card* says what a repository offers. Cards and fruitless searches are kept by the version of the checkout's
stream, so a repository that is unrelated and has not changed is not opened again.
"""

from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar
from zlib import crc32

import msgspec

from ...events.indexing import checkout_stream
from ...events.log import Log
from ...kernels import facts
from ...kernels.across import packages
from ...kernels.across.packages import Package
from ...kernels.languages import all_languages
from ...kernels.progress import Progress
from ...workspace.checked import read_checked, write_checked
from ...workspace.store import Store
from ..checkouts import Checkout, Checkouts
from ..graph import view
from ..graph.graph import Graph
from ..graph.segment import DamagedView
from ..graph.view import GraphView

Value = TypeVar("Value")

VERSION = 2
"""Raise it when a file of this view changes its layout or its meaning."""


class Card(msgspec.Struct, array_like=True):
    state: bytes
    offers: list[Package]
    requires: frozenset[str]
    own: frozenset[str]
    """The ids of packages that it never takes from another repository."""
    is_outdated: bool
    """Whether some of its facts are those of another version of Wakeline."""


class Repository:
    """One checkout speaks for all the worktrees of a repository."""

    def __init__(self, neighbours: "Neighbours", checkout: Checkout, graph: Graph | None = None) -> None:
        self._neighbours = neighbours
        self.checkout = checkout
        self.id = checkout.repository
        self.root = checkout.root
        self._given = graph

    @cached_property
    def name(self) -> str:
        return self._neighbours.checkouts.name(self.id)

    @cached_property
    def state(self) -> bytes:
        """Changes with its index. A hash, so that it differs in a log that was restored and went another way."""
        log = self._neighbours.log
        last = log.last(checkout_stream(self.checkout.id))
        return (last and log.leaf_hash(last.position)) or b""

    @cached_property
    def view(self) -> GraphView:
        return GraphView(self._neighbours.store, self._neighbours.log, self.checkout)

    @cached_property
    def graph(self) -> Graph:
        if self._given is not None:
            return self._given
        return self.view.current(self._neighbours.progress) if self._neighbours.log.writable else self.view.stored()[1]

    def close(self) -> None:
        """A mapped segment holds a file descriptor, and a store may have more repositories than a process has those."""
        vars(self).pop("graph", None)
        vars(self).pop("view", None)

    def facts(self, path: str) -> facts.Facts:
        file = self.graph.files[path]
        if (data := self._neighbours.log.blobs.get(file.facts) if file.facts else None) is None:
            raise DamagedView(f"the facts of {path} have left the log")
        return facts.decode(data)

    def new_card(self) -> Card:
        paths = self.graph.paths
        offers = packages.offered(paths, self.facts, self.name)
        own = frozenset([*(package.id for package in offers), *packages.shadowed(paths)])
        is_outdated = any(
            entry.file and entry.file.facts and len(entry.offsets) < 2 for entry in self.graph.entries.values()
        )
        return Card(self.state, offers, frozenset(packages.required(paths, self.facts)), own, is_outdated)


class Dependency(msgspec.Struct):
    provider: Repository
    packages: list[Package]
    rivals: dict[str, list[Repository]]
    """By a package's id, the others that offer it and might as well be meant."""


Prefer = Callable[[Repository, Repository, Package], bool]
"""Whether a consumer's own manifests name this provider's package."""


class Neighbours:
    def __init__(
        self, store: Store, log: Log, checkouts: Checkouts, checkout: Checkout, graph: Graph, progress: Progress
    ) -> None:
        self.store, self.log, self.checkouts, self.progress = store, log, checkouts, progress
        self.home = Repository(self, checkout, graph)
        self.others: dict[str, Repository] = {}
        for bound in checkouts.bindings.values():
            if bound.repository not in self.others and bound.repository != checkout.repository:
                other = Repository(self, checkouts.by_id(bound.checkout))
                if not checkouts.is_gone(bound.checkout) and other.state:
                    self.others[other.id] = other
        self.all = {self.home.id: self.home, **self.others}
        recipes = (language.recipe for language in all_languages().values())
        self._version = crc32(" ".join([str(VERSION), str(view.VERSION), *recipes]).encode())
        self._dependencies: dict[str, list[Dependency]] = {}

    def read(self, name: str, kind: type[Value]) -> Value | None:
        return read_checked(self._file(name), kind, self._version)

    def write(self, name: str, value: object) -> None:
        # A store that cannot be written is only slower.
        with suppress(OSError):
            write_checked(self._file(name), value, self._version)

    @cached_property
    def cards(self) -> dict[str, Card]:
        stored = self.read("cards", dict[str, Card]) or {}
        outdated = [
            each for each in self.others.values() if each.id not in stored or stored[each.id].state != each.state
        ]
        for number, repository in enumerate(outdated):
            self.progress("reading other repositories", number, len(outdated))
            stored[repository.id] = repository.new_card()
            repository.close()
        if outdated:
            self.write("cards", stored)
        return {key: stored[key] for key in self.others} | {self.home.id: self.home.new_card()}

    def mend(self) -> None:
        """Rebuild the graph of each other repository that is damaged. It reads them all, so it is a last resort."""
        for other in self.others.values():
            try:
                for segment in other.graph.segments:
                    segment.verify()
            except DamagedView:
                other.view.rebuild(self.progress)
            other.close()

    def dependants(self) -> list[Repository]:
        """Those that may import from home, directly or through each other."""
        found, pending = dict[str, Repository](), [self.home]
        while pending:
            new = [each for each in self._importers(pending.pop()) if each.id not in found]
            found |= {each.id: each for each in new}
            pending += new
        return sorted(found.values(), key=lambda each: (each.name, each.root))

    def dependencies(self, consumer: Repository, prefer: Prefer) -> list[Dependency]:
        if consumer.id not in self._dependencies:
            found: dict[str, Dependency] = {}
            for package_id, claimants in self.claimants.items():
                if package_id in self.cards[consumer.id].own:
                    continue
                if wanted := {key: each for key, each in claimants.items() if self._imports_any(consumer, each)}:
                    named = [
                        key for key in wanted if len(wanted) > 1 and prefer(consumer, self.all[key], wanted[key][0])
                    ]
                    rivals = named or list(wanted)
                    for key in rivals:
                        dependency = found.setdefault(key, Dependency(self.all[key], [], {}))
                        dependency.packages += wanted[key]
                        if len(rivals) > 1:
                            dependency.rivals[package_id] = [self.all[each] for each in rivals if each != key]
            self._dependencies[consumer.id] = list(found.values())
        return self._dependencies[consumer.id]

    @cached_property
    def claimants(self) -> dict[str, dict[str, list[Package]]]:
        """By a package's id, the repositories that offer it."""
        found: dict[str, dict[str, list[Package]]] = {}
        for key, card in self.cards.items():
            for package in card.offers:
                found.setdefault(package.id, {}).setdefault(key, []).append(package)
        return found

    def _importers(self, provider: Repository) -> Iterator[Repository]:
        if not (offers := self.cards[provider.id].offers):
            return
        keys = array("I", (key for package in offers for key in package.keys))
        mark = crc32(keys, crc32(" ".join(package.id for package in offers).encode()))
        name = f"unrelated-{provider.id}"
        known_mark, known = self.read(name, tuple[int, dict[str, bytes]]) or (0, {})
        unrelated = dict(known) if known_mark == mark else {}
        for other in self.others.values():
            if other is provider or unrelated.get(other.id) == other.state:
                continue
            own = self.cards[other.id].own
            if self._imports_any(other, [package for package in offers if package.id not in own]):
                yield other
            else:
                unrelated[other.id] = other.state
                other.close()
        if (known_mark, known) != (mark, unrelated):
            self.write(name, (mark, unrelated))

    def _imports_any(self, consumer: Repository, offers: list[Package]) -> bool:
        if any(package.id in self.cards[consumer.id].requires for package in offers):
            return True
        return any(consumer.graph.paths_with(key) for package in offers for key in package.keys)

    def _file(self, name: str) -> Path:
        return self.store.views_folder / "across" / name
