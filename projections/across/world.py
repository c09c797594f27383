"""One checkout's graph together with the repositories that depend on it, so that every query of a graph can cross.

Home's files keep their paths. Another repository's are `/REPOSITORY/path`, which no file's own path can be.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property

import msgspec

from ...kernels.across.packages import FAMILIES, PYTHON, Package
from ...kernels.languages import language_of
from ...kernels.links import Address, Links, Symbol
from ..graph.graph import Graph, Node, Use
from ..graph.routes import BoundRoute
from .bridge import Bridge
from .neighbours import Dependency, Neighbours, Prefer, Repository


class Crossing(Use):
    """A use that leads from one repository into another."""

    consumer: Repository
    provider: Repository
    target: Address
    package: Package | None = None
    """That of the target, for a use through an import."""
    importer: Repository | None = None
    """Who imports that package: the consumer, or a dependency of it that passes the target on."""
    route: BoundRoute | None = None
    wire: str = ""
    """`http`, `table` or `topic`; nothing for a use through an import."""
    role: str = ""
    """What the consumer does on that wire."""
    evidence: str = ""
    doubt: str = ""
    """Why it is only possible."""


class World(Graph):
    """Its edges lead only towards home. What home itself imports from others stays outside."""

    def __init__(self, neighbours: Neighbours, prefer: Prefer) -> None:
        home = neighbours.home.graph
        self.segments, self.entries = home.segments, home.entries
        self.neighbours = neighbours
        self.crossed: list[Crossing] = []
        """All that queries have met. Those in doubt are only noted here, and never followed."""
        self.wires: Callable[[Collection[Address]], Iterable[Crossing]] = lambda _: ()
        """The crossings into these symbols of home that no import makes."""
        self._prefer = prefer
        self._mounted: dict[str, dict[str, list[Package]]] = {}
        self._bridges: dict[str, Bridge] = {}
        self._links: dict[str, Links] = {}

    # Paths

    def located(self, path: str) -> tuple[Repository, str]:
        if not path.startswith("/"):
            return self.neighbours.home, path
        _, key, own = path.split("/", 2)
        return self.neighbours.all[key], own

    def path_of(self, repository: str, path: str) -> str:
        return path if repository == self.neighbours.home.id else f"/{repository}/{path}"

    # What a graph answers

    def has(self, path: str) -> bool:
        repository, own = self.located(path)
        return repository.graph.has(own)

    def symbols(self, path: str) -> list[Symbol]:
        repository, own = self.located(path)
        return repository.graph.symbols(own)

    def node(self, address: Address) -> Node | None:
        repository, own = self.located(address[0])
        found = repository.graph.node((own, address[1]))
        return found and Node(address[0], found.symbol)

    def links(self, path: str) -> Links:
        repository, own = self.located(path)
        if repository is self.neighbours.home:
            return repository.graph.links(own)
        if path not in self._links:
            bridge = self._bridge(repository) if repository in self.dependants else None
            found = (bridge or repository).graph.links(own)
            targets = [self._from_bridge(repository, bridge, address) for address in found.targets]
            self._links[path] = msgspec.structs.replace(found, targets=targets)
        return self._links[path]

    def uses_of(self, addresses: Collection[Address]) -> Iterator[tuple[Address, Use]]:
        by_owner: dict[Repository, dict[Address, Address]] = {}
        for address in addresses:
            repository, own = self.located(address[0])
            by_owner.setdefault(repository, {})[own, address[1]] = address
        for owner, wanted in by_owner.items():
            is_home = owner is self.neighbours.home
            is_bridged = not is_home and owner in self.dependants
            for address, use in (self._bridge(owner) if is_bridged else owner).graph.uses_of(wanted):
                yield wanted[address], Use(self._placed(owner, use.holder), use.edge)
            for crossing in (*self._imported(owner, wanted), *(self.wires(wanted) if is_home else ())):
                self.crossed.append(crossing)
                if not crossing.doubt:
                    yield crossing.target, crossing

    def unresolved(self, name: str) -> Iterator[Use]:
        """Elsewhere, only in the files that can see into a provider."""
        yield from self.neighbours.home.graph.unresolved(name)
        for bridge in self._bridges.values():
            for use in bridge.graph.unresolved(name):
                if use.holder.path in bridge.relinked:
                    yield Use(self._placed(bridge.consumer, use.holder), use.edge)

    # Who imports whom

    @cached_property
    def dependants(self) -> list[Repository]:
        return self.neighbours.dependants()

    @property
    def consulted(self) -> list[Repository]:
        return [bridge.consumer for bridge in self._bridges.values()]

    def dependencies(self, consumer: Repository) -> list[Dependency]:
        return self.neighbours.dependencies(consumer, self._prefer)

    def package_of(self, repository: Repository, path: str, among: Collection[Package] = ()) -> Package | None:
        """The innermost that holds the file; of two names for it, one that is `among` these."""
        language = language_of(path)
        holding = [
            package
            for package in self.neighbours.cards[repository.id].offers
            if language and FAMILIES[package.ecosystem] == language.family
            if not package.place or f"{path}/".startswith(f"{package.place}/")
        ]
        return max(holding, key=lambda package: (len(package.place), package in among), default=None)

    def _imported(self, owner: Repository, wanted: dict[Address, Address]) -> Iterator[Crossing]:
        if not any(self.package_of(owner, path) for path in {path for path, _ in wanted}):
            return
        for consumer in self.dependants:
            if consumer is owner or owner.id not in self._mounts(consumer):
                continue
            bridge, (importer, dependency) = self._bridge(consumer), self._nearest_import(consumer, owner)
            mounted = {
                (at, key): address
                for (path, key), address in wanted.items()
                if (at := bridge.mounted_at.get((owner.id, path)))
            }
            for address, use in bridge.graph.uses_of(mounted):
                crossing = Crossing(self._placed(consumer, use.holder), use.edge, consumer, owner, mounted[address])
                package = self.package_of(owner, bridge.origins[address[0]][1], dependency.packages)
                crossing.package = package if package in dependency.packages else dependency.packages[0]
                crossing.importer = importer
                if rivals := dependency.rivals.get(crossing.package.id):
                    names = " and ".join(f"{each.name} ({each.root})" for each in rivals)
                    crossing.doubt = f"ambiguous: {crossing.package.name} is also provided by {names}"
                yield crossing

    def _nearest_import(self, consumer: Repository, provider: Repository) -> tuple[Repository, Dependency]:
        reached = [consumer]
        for importer in reached:
            for dependency in self.dependencies(importer):
                if dependency.provider is provider:
                    return importer, dependency
                reached += [dependency.provider] if dependency.provider not in reached else []
        raise LookupError(f"{provider.name} is not mounted in {consumer.name}")

    def _mounts(self, consumer: Repository) -> dict[str, list[Package]]:
        if consumer.id not in self._mounted:
            self._mounted[consumer.id] = self._needed(consumer)
        return self._mounted[consumer.id]

    def _needed(self, consumer: Repository) -> dict[str, list[Package]]:
        """All that it imports, and what those import in turn. Of rivals, only home is tried."""
        chosen: dict[str, tuple[str, list[Package]]] = {}
        own = self.neighbours.cards[consumer.id].own
        reached = [consumer]
        for importer in reached:
            for each in self.dependencies(importer):
                is_home = each.provider is self.neighbours.home
                for package in each.packages:
                    if package.id not in own and (is_home or package.id not in each.rivals):
                        key, listed = chosen.setdefault(package.id, (each.provider.id, []))
                        listed += [package] if key == each.provider.id and package not in listed else []
                        reached += [each.provider] if each.provider not in reached else []
        mounts: dict[str, list[Package]] = {}
        for key, listed in chosen.values():
            mounts.setdefault(key, []).extend(listed)
        # A provider's packages import each other, and its own graph shows no search for those.
        for key, listed in mounts.items():
            ecosystems = {package.ecosystem for package in listed}
            listed += [
                package
                for package in self.neighbours.cards[key].offers
                if package.ecosystem in ecosystems and package.id not in chosen and package.id not in own
                if package.ecosystem != PYTHON or len(self.neighbours.claimants[package.id]) == 1
            ]
        return mounts

    def _bridge(self, consumer: Repository) -> Bridge:
        if consumer.id not in self._bridges:
            self._bridges[consumer.id] = Bridge(self.neighbours, consumer, self._mounts(consumer))
        return self._bridges[consumer.id]

    def _from_bridge(self, repository: Repository, bridge: Bridge | None, address: Address) -> Address:
        path, key = address
        if bridge and path in bridge.origins:
            return self.path_of(*bridge.origins[path]), key
        return (self.path_of(repository.id, path), key) if repository.graph.has(path) else ("", key)

    def _placed(self, repository: Repository, node: Node) -> Node:
        return Node(self.path_of(repository.id, node.path), node.symbol)
