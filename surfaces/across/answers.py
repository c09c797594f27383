"""Lets a query of one graph cross into other repositories, and labels the rows that it finds there."""

import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

from ...kernels import facts
from ...projections.across.neighbours import Repository
from ...projections.across.wiring import Wiring
from ...projections.across.world import Crossing
from ...projections.graph import testing
from ...projections.graph.graph import Node
from ...workspace.source import read_source
from ..answer import Answer, Row
from ..queries.rows import site_row
from ..session import Session
from .outlook import Label, Outlook

_RUNNER_SETTINGS_BYTES_MAX = 1 << 20


class Elsewhere:
    def __init__(self, session: Session, seeds: Sequence[Node], calls_only: bool = False) -> None:
        self._session = session
        self._outlook = Outlook(session, session.graph)
        self.graph = self._outlook.world
        self.graph.wires = Wiring(self.graph, seeds, calls_only).into

    def broken_by(self, removed: Sequence[Node]) -> list[Node]:
        """What used these in `HEAD`. Only the graph of then can tell, since nothing leads to them now."""
        if not removed or not self.graph.dependants:
            return []
        from ..history.past import graph_at

        before = Outlook(self._session, graph_at(self._session, "HEAD")).world
        list(before.uses_of({node.address for node in removed}))
        self.graph.crossed += before.crossed
        return [each.holder for each in before.crossed if not each.doubt]

    def doubtful(self, kinds: Collection[int] | None = None) -> list[Row]:
        """The crossings that the query met and did not follow."""
        met = (each for each in self.graph.crossed if each.doubt and (kinds is None or each.edge.kind in kinds))
        sites = {(each.holder.path, each.edge.byte): each for each in met if each.edge.kind != facts.IMPORTS}
        return [site_row(each, reason=each.doubt.partition(":")[0]) for each in sites.values()]

    def commands(self, tests: Iterable[Node]) -> list[Row]:
        """For each other repository, the line that runs its share of these."""
        shares: dict[Repository, list[Node]] = {}
        for test in tests:
            repository, path = self.graph.located(test.path)
            if path != test.path:
                shares.setdefault(repository, []).append(Node(path, test.symbol))
        lines = {each: testing.command(share, partial(_read, each)) for each, share in shares.items()}
        return [
            {"repo": each.name, "command": f"(cd {shlex.quote(str(each.root))} && {line})"}
            for each, line in lines.items()
            if line
        ]

    def labelled(self, answer: Answer) -> Answer:
        """Each row of another repository gets its name, its own path and its evidence. Text says the last once."""
        self._index()
        summaries: dict[str, dict[str, None]] = {}
        counts = Counter[str]()
        for section in answer.sections:
            far = [row for row in section.rows if row["path"].startswith("/")]
            if not far:
                continue
            section.rows = _fairly([row for row in section.rows if not row["path"].startswith("/")], far)
            section.line = partial(_line, section.line)
            for row in far:
                label = self._label(row)
                where = f"[{row['repo']}] {row['root']}"
                counts[where] += section.key == "results"
                said = label.caveats if "via" in row else [label.evidence, *label.caveats]
                summaries.setdefault(where, {}).update(dict.fromkeys(said))
        lines = (
            "; ".join([f"{where}: {counts[where]} found", *filter(None, said)]) for where, said in summaries.items()
        )
        answer.footer = [*lines, *answer.footer]
        answer.notes = [*answer.notes, *self._outlook.notes()]
        return answer

    def _index(self) -> None:
        """A row names a site, or a symbol that holds one, or else lies further on in that repository."""
        self._crossings: dict[object, Crossing] = {}
        for each in self.graph.crossed:
            path = each.holder.path
            for key in ((path, each.holder.label, each.edge.line), (path, each.holder.label), each.consumer.id):
                self._crossings.setdefault(key, each)

    def _label(self, row: Row) -> Label:
        repository, path = self.graph.located(row["path"])
        holder = (row["path"], row["symbol"])
        own = self._crossings.get((*holder, row["line"])) or self._crossings.get(holder)
        crossing = own or self._crossings.get(repository.id)
        label = self._outlook.label(crossing) if crossing else Label("", "", [], False)
        row.update(repo=repository.name, root=str(repository.root), path=path)
        row.update(evidence=label.evidence, caveat="; ".join(label.caveats) or None)
        if own and own.wire:
            row["via"] = own.wire
            row.update({"kind": own.wire} if "kind" in row else {})
        elif crossing and crossing.wire:
            label.evidence = ""
        return label


def _fairly(near: list[Row], far: list[Row]) -> list[Row]:
    """Nearest first, so that a limit cuts the distant rows of home before the direct ones of others."""
    return sorted([*near, *far], key=lambda row: row.get("depth", 1))


def _line(plain: Callable[[Row], str], row: Row) -> str:
    if "root" not in row:
        return plain(row)
    return f"{plain(row)} [{row['repo']}]" + (f" {row['evidence']}" if "via" in row else "")


def _read(repository: Repository, path: str) -> bytes | None:
    data = read_source(repository.root / path, _RUNNER_SETTINGS_BYTES_MAX)
    return data if isinstance(data, bytes) else None
