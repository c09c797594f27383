"""Dependency cycles, and the commits that made and ended them."""

from ...events.geometry import Scope
from ...kernels.geometry.lifelines import Life, Lifelines
from ...kernels.graphs.order import strong_components
from ...workspace import commits
from ...workspace.commits import Commit
from ..answer import Answer, Row, Section
from ..session import Session
from ..structure.study import subject
from .shape import Shape
from .versions import COMMITS, latest_commits, new_names, rewirings, subject_of


def cycles(session: Session, scope: Scope) -> Answer:
    shape, lifelines = Shape(session, scope), Lifelines()
    _advance(lifelines, 0, shape)
    rows = [_row(shape, life) | {"birth": None, "death": None, "alive": True} for life in lifelines.living]
    rows.sort(key=lambda row: (-row["modules"], row["length"]))
    sections = [Section("results", rows, subject)]
    if not rows:
        return shape.answer(None, f"no {shape.noun}s depend on one another in a cycle", sections)
    lightest = min(rows[0]["steps"], key=lambda step: step["sites"])
    across = f" across {rows[0]['modules']} modules" * (rows[0]["modules"] > 1)
    text = f"is the lightest edge of a cycle of {shape.counted(rows[0]['length'])}{across}: remove it to end that cycle"
    return shape.answer(lightest, f"{text}; {len(rows):,} listed, and --history names their commits", sections)


def cycle_history(session: Session, scope: Scope, count: int = COMMITS) -> Answer:
    ids, lifelines = latest_commits(session, count), Lifelines()
    numbers = {id: number for number, id in enumerate(ids)}
    made: dict[int, Commit | None] = {}
    found: list[tuple[Life, Row]] = []
    last: Shape | None = None
    for commit, graph, before in rewirings(session, scope, ids):
        shape, version = Shape(session, scope, graph), numbers[commit.id] if commit else len(ids)
        made[version] = commit
        names = new_names(session, before, graph, last, shape) if before and last else {}
        lifelines.rename(names)
        if (ended := _advance(lifelines, version, shape)) and before:
            final, old_names = Shape(session, scope, before), {new: old for old, new in names.items()}
            found += ((life, _ended_row(final, life, old_names)) for life in ended)
        last = shape
    present = Shape(session, scope)
    found += ((life, _row(present, life)) for life in lifelines.living)
    # What the first commit has may be older than it, unless history starts there.
    first = made[0]
    is_cut = bool(first and first.parents) or commits.is_shallow(session.tree.root)
    rows = [row | _dates(life, made, is_cut) for life, row in found]
    rows.sort(key=lambda row: (not row["alive"], -(row["end"] or 0), -row["start"], -row["modules"], row["length"]))
    older = sum(row["older"] for row in rows)
    advice = (
        "see --commits" if len(ids) == count else "this clone is shallow, and `git fetch --unshallow` gets the rest"
    )
    notes = [f"{older:,} cycles were there in {ids[0][:12]}, the first commit looked at; {advice}"] if older else []
    fields = {"commits": len(ids), "first": ids[0], "last": ids[-1]}
    return present.answer(*_finding(present, rows, len(ids)), [Section("results", rows, _line)], fields, notes)


def _advance(lifelines: Lifelines, version: int, shape: Shape) -> list[Life]:
    graph, names = shape.graph.loopless, shape.names
    labels = strong_components(graph)
    tangled = graph.with_edges(labels[graph.sources] == labels[graph.targets])
    edges, on_cycles = ([(names[source], names[target]) for source, target in each.pairs] for each in (graph, tangled))
    return lifelines.advance(version, edges, on_cycles)


def _row(shape: Shape, life: Life) -> Row:
    nodes = [shape.numbers[name] for name in life.nodes]
    modules = len({shape.modules[node] for node in nodes})
    return shape.walk_row([*nodes, nodes[0]], members=list(map(shape.name, nodes)), modules=modules)


def _ended_row(final: Shape, life: Life, old_names: dict[int, int]) -> Row:
    """As it was in its last commit."""
    row = _row(final, Life([old_names.get(name, name) for name in life.nodes], life.birth))
    return row | {"broken": row["steps"][life.edges.index(life.broken or life.edges[0])]}


def _dates(life: Life, made: dict[int, Commit | None], is_cut: bool) -> Row:
    is_older = is_cut and life.birth == 0
    row: Row = {"alive": life.death is None, "older": is_older, "start": life.birth, "end": life.death}
    for event, commit in (("birth", None if is_older else made[life.birth]), ("death", made.get(life.death or -1))):
        row |= {event: commit and commit.id, f"{event}_subject": commit and subject_of(commit)}
    return row


def _finding(shape: Shape, rows: list[Row], count: int) -> tuple[Row | None, str]:
    alive, period = sum(row["alive"] for row in rows), f"in {shape.counted(count, 'commit')}"
    tally = f"{alive:,} alive, and {len(rows) - alive:,} ended {period}"
    if not rows:
        return None, f"no {shape.noun}s depended on one another in a cycle {period}"
    newest = rows[0]
    size = f"cycle of {shape.counted(newest['length'])}"
    if not alive:
        return newest["broken"], f"went {_when(newest, 'death')}, which ended the last {size}; {tally}"
    if newest["older"]:
        return newest["steps"][0], f"is on a {size}, and no living cycle is new; {tally}"
    return newest["steps"][
        0
    ], f"closed the newest {size} {_when(newest, 'birth')}: remove it to end that cycle; {tally}"


def _when(row: Row, event: str) -> str:
    return f"in {row[event][:12]} ({row[f'{event}_subject']})" if row[event] else "in the working tree"


def _line(row: Row) -> str:
    born = "older" if row["older"] else f"born {_when(row, 'birth')}"
    return f"{subject(row)}: {born}, " + ("alive" if row["alive"] else f"ended {_when(row, 'death')}")
