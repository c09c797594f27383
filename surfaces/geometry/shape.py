"""What the geometry questions share: a graph with its rows, its measures, and the form of an answer."""

from collections.abc import Sequence
from functools import cached_property

import msgspec

from ...errors import WakelineError
from ...events.geometry import GeometryRequested, Recipe, Scope
from ...projections.geometry.curving import names_of
from ...projections.geometry.view import GeometryView, Measured, scoped_network
from ...projections.graph.graph import Graph
from ...projections.network.network import module_of, vendored_code
from ..answer import Answer, Row, Section
from ..session import Session
from ..structure.study import Options, Study, subject


class Shape(Study):
    def __init__(self, session: Session, scope: Scope, passing: Graph | None = None) -> None:
        """Of the session's graph, or of one that a walk passes through, for which nothing is stored."""
        self.scope = scope
        self.options = Options(**msgspec.structs.asdict(scope))
        self.network = scoped_network(passing or session.graph, scope, None if passing else session.store)
        self.graph = self.network.edges
        self.noun = {"calls": "symbol", "files": "file", "modules": "module"}[scope.level]
        self._session = session

    @cached_property
    def names(self) -> list[int]:
        """For each node, the name that it keeps from one version to the next."""
        return names_of(self.network, self.scope.folder_depth).tolist()

    @cached_property
    def numbers(self) -> dict[int, int]:
        return {name: node for node, name in enumerate(self.names)}

    @cached_property
    def modules(self) -> list[str]:
        return [module_of(place.path, self.scope.folder_depth) for place in self.network.places]

    def measured(self, recipe: Recipe) -> Measured:
        """The actor measures the present. The past, and a store that cannot be written, are measured here."""
        session = self._session
        view = GeometryView(session.store, session.checkout.repository, session.graph, recipe)
        if (stored := view.stored()) is not None:
            return stored
        if session.log.writable:
            session.client.request("geometry", GeometryRequested(session.checkout.id, recipe), session.progress)
        measured = view.current(session.progress)
        session.progress.clear()
        return measured

    def answer(
        self, at: Row | None, text: str, sections: list[Section], fields: Row | None = None, notes: Sequence[str] = ()
    ) -> Answer:
        """It leads with the finding: `text`, said of the place `at`."""
        if self.scope.paths and not self.graph.size:
            raise WakelineError("no code matches --path; it takes .gitignore patterns, and see --tests and --vendored")
        text = f"{subject(at)} {text}" if at else text
        finding = {key: at and at[key] for key in ("path", "line", "symbol")} | {"text": text}
        common = {"level": self.scope.level, "finding": finding, "nodes": self.graph.size}
        notes = list(notes)
        if not self.scope.vendored and (vendored := vendored_code(self.network.table)):
            notes.append(
                f"{self.counted(len(vendored), 'vendored file')} left out, such as {vendored[0]}; see --vendored"
            )
        return Answer(common | (fields or {}), [text], sections, notes=notes)
