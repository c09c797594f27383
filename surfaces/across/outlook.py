"""A graph with what depends on it elsewhere, and what must be said of each edge between the two."""

from functools import cache

import msgspec

from ...actors.indexer.staleness import stale_paths, surveyor_of
from ...actors.registration import checkouts_of
from ...errors import WakelineError
from ...events.sources import get_source
from ...kernels import links
from ...projections.across.neighbours import Neighbours, Repository
from ...projections.across.world import Crossing, World
from ...projections.graph.graph import Graph
from ...workspace.text import as_utf8
from ...workspace.tree import WorkingTree
from ..session import Session
from .pins import Pin, Pins


class Label(msgspec.Struct):
    kind: str
    evidence: str
    caveats: list[str]
    is_pinned_elsewhere: bool


class Outlook:
    def __init__(self, session: Session, graph: Graph) -> None:
        self._session = session
        self._pins = Pins()
        checkouts = checkouts_of(session.log)
        self.neighbours = Neighbours(session.store, session.log, checkouts, session.checkout, graph, session.progress)
        self.world = World(self.neighbours, self._pins.prefer)
        self.age = cache(self._age)

    def label(self, crossing: Crossing) -> Label:
        kind = crossing.wire or links.KIND_NAMES[crossing.edge.kind].removeprefix("possible ")
        evidence, pin = crossing.evidence, Pin()
        if (package := crossing.package) and (importer := crossing.importer):
            is_direct = importer is crossing.consumer
            folder = self.world.located(crossing.holder.path)[1].rpartition("/")[0] if is_direct else ""
            pin = self._pins.of(importer, folder, crossing.provider, package)
            evidence = f"imports {package.name}" if is_direct else f"reaches {package.name} through {importer.name}"
            evidence += f"; {pin.declared}" if pin.declared and is_direct else ""
            if pin.caveat and not is_direct:
                pin = Pin("", f"{importer.name} {pin.caveat}", pin.excludes)
        return Label(kind, evidence, list(filter(None, (pin.caveat, self.age(crossing.consumer)))), pin.excludes)

    def notes(self) -> list[str]:
        self._session.progress.clear()
        doubts = (each.doubt for each in self.world.crossed if each.doubt.startswith("ambiguous"))
        # A dependant that shows no use may have gained one since it was indexed.
        listed = {each.consumer for each in self.world.crossed}
        silent = (each for each in self.world.consulted if each not in listed and self.age(each))
        notes = [*doubts, *(f"{each.name}: {self.age(each)}" for each in silent), *self._pins.notes]
        if outdated := [each for key, each in self.neighbours.others.items() if self.neighbours.cards[key].is_outdated]:
            notes.append(
                f"{len(outdated)} other repositories are not wholly covered until `wakeline index` is run in them,"
                f" such as {outdated[0].root}"
            )
        return list(dict.fromkeys(notes))

    def source(self, path: str) -> bytes:
        repository, own = self.world.located(path)
        data = get_source(self._session.log.blobs, repository.graph.files[own].source)
        if data is None:
            raise WakelineError(f"the source of {own} in {repository.name} is not in the store")
        return as_utf8(data)

    def _age(self, repository: Repository) -> str:
        """Another repository is never indexed unasked: its tree may be in the middle of someone's work."""
        try:
            verdicts = surveyor_of(
                self._session.store, WorkingTree.around(repository.root), repository.checkout
            ).survey()
        except WakelineError as error:
            return f"its index may be old, as its folder cannot be compared: {error}"
        stale = stale_paths(verdicts, repository.graph.files)
        return f"its index is old: {len(stale)} files changed since, such as {stale[0]}" if stale else ""
