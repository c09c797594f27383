"""The table behind `wakeline graph`: its help, what each algorithm takes, and the one way to run them."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from ...errors import WakelineError
from ...kernels.graphs.centrality import linked
from ...projections.network.network import vendored_code
from ..answer import Answer, Row, Section
from ..session import Session
from . import dividing, layering, ranking, reaching, resembling
from .study import Finding, Options, Study, subject

EDGES_MAX = 2_000_000
QUADRATIC_WORK_MAX = 5_000_000_000
"""Nodes that have an edge x edges."""
FLAGS = {"reverse": "--reverse", "depth": "--depth", "count": "-k", "where": "--where"}
"""The options that only some algorithms take."""

_DEFAULTS = Options()
_OTHER_NAMES = {"scc": "tangles", "wcc": "components", "louvain": "communities", "mst": "backbone", "dijkstra": "path"}
_OPERAND_COUNTS = {"": (0, 0), "PATTERN": (1, 1), "FROM TO": (2, 2), "NODE...": (1, None), "[NODE...]": (0, None)}


class Algorithm(NamedTuple):
    find: Callable[..., Finding]
    operands: str
    summary: str
    options: tuple[str, ...] = ()
    is_quadratic: bool = False


# fmt: off
ALGORITHMS = {
    "bfs": Algorithm(reaching.breadth_first, "NODE...", "all that it leads to, nearest first", ("reverse", "depth")),
    "dfs": Algorithm(reaching.depth_first, "NODE...", "the same, one branch at a time", ("reverse", "depth")),
    "path": Algorithm(reaching.shortest_path, "FROM TO", "the shortest path"),
    "paths": Algorithm(reaching.shortest_paths, "FROM TO", "the 5 shortest paths", ("count",)),
    "all-paths": Algorithm(reaching.simple_paths, "FROM TO", "every path that repeats no node", ("depth",)),
    "reach": Algorithm(reaching.reach, "FROM TO", "where one gets into the other; exits 1 if nowhere"),
    "unreached": Algorithm(reaching.unreached, "NODE...", "what these entry points never get to"),
    "dominators": Algorithm(reaching.dominators, "NODE...", "what is the only way to other code", ("reverse",)),
    "components": Algorithm(layering.components, "", "islands with no edge between them"),
    "tangles": Algorithm(layering.tangles, "", "strong components: groups that all depend on one another"),
    "condensation": Algorithm(layering.condensation, "", "the edges that are left with each tangle as one node"),
    "cycles": Algorithm(layering.simple_cycles, "", "the cycles, shortest first"),
    "feedback": Algorithm(layering.feedback, "", "light edges whose removal ends every tangle"),
    "topological": Algorithm(layering.topological, "", "an order to read or port in, dependencies first"),
    "critical-path": Algorithm(layering.critical_path, "", "the longest chain of dependence"),
    "closure": Algorithm(layering.closure, "", "how much each can break, at any remove", ("reverse",), True),
    "reduction": Algorithm(layering.reduction, "", "edges that a longer path implies, and the rest", (), True),
    "pagerank": Algorithm(ranking.pagerank, "", "what the most rests on", ("reverse",)),
    "betweenness": Algorithm(ranking.betweenness, "", "what the most paths pass through", (), True),
    "edge-betweenness": Algorithm(ranking.edge_betweenness, "", "the edges that the most paths take", (), True),
    "closeness": Algorithm(ranking.closeness, "", "from where a change spreads fastest", ("reverse",), True),
    "hubs": Algorithm(ranking.hubs, "", "HITS: what ties widely used code together", ("reverse",)),
    "instability": Algorithm(ranking.instability, "", "stable code that rests on unstable code"),
    "communities": Algorithm(dividing.communities, "", "groups by Leiden, and what lies outside its own"),
    "partition": Algorithm(dividing.partition, "", "2 parts with few edges between them", ("count",)),
    "cores": Algorithm(dividing.cores, "", "k-cores: the most densely tied code"),
    "bridges": Algorithm(dividing.bridges, "", "edges that alone hold two parts together"),
    "articulation": Algorithm(dividing.articulation, "", "nodes that alone hold two parts together"),
    "mincut": Algorithm(dividing.minimum_cut, "FROM TO", "the fewest sites to remove to part the two"),
    "backbone": Algorithm(dividing.backbone, "", "the heaviest edges that keep all joined"),
    "similar": Algorithm(resembling.similar, "[NODE...]", "pairs that depend on the same things", ("reverse",)),
    "match": Algorithm(resembling.match, "PATTERN", "a shape, such as 'a -> b -> c, a !-> c'", ("where",)),
}
# fmt: on


def checked(name: str, operands: Sequence[str], options: Options) -> Algorithm:
    """Needs no repository, so that a slip is told before anything is indexed."""
    if (algorithm := ALGORITHMS.get(name)) is None:
        near = " or ".join(_meant(name.lower().replace("_", "-"))[:2])
        raise WakelineError(f"no algorithm {name!r}; " + (f"try {near}" if near else "`wakeline graph -h` lists them"))
    fewest, most = _OPERAND_COUNTS[algorithm.operands]
    if len(operands) < fewest or (most is not None and len(operands) > most):
        raise WakelineError(f"`graph {name}` takes {algorithm.operands or 'no node; --path narrows it'}")
    for option, flag in FLAGS.items():
        if getattr(options, option) and option not in algorithm.options:
            raise WakelineError(f"`graph {name}` takes no {flag}")
    if options.folder_depth and options.level != "modules":
        raise WakelineError("--folders goes with --level modules")
    return algorithm


def _meant(name: str) -> list[str]:
    if name in _OTHER_NAMES:
        return [_OTHER_NAMES[name]]
    words = name.replace("-", " ")
    return get_close_matches(name, ALGORITHMS) or [
        each for each, its in ALGORITHMS.items() if f" {words} " in f" {its.summary.lower().replace(':', '')} "
    ]


def analyse(session: Session, name: str, operands: Sequence[str] = (), options: Options = _DEFAULTS) -> Answer:
    algorithm, study = checked(name, operands, options), Study(session, options)
    _check_size(name, algorithm, study)
    found = algorithm.find(study, *operands) if study.graph.size else _nothing(study)

    def line(row: Row) -> str:
        return f"{subject(row)}: {detail}" if (detail := found.detail(row)) else subject(row)

    text = f"{subject(found.at)} {found.text}" if found.at else found.text
    finding = {key: found.at and found.at[key] for key in ("path", "line", "symbol")} | {"text": text}
    fields = {"algorithm": name, "level": options.level, "finding": finding, "complete": not found.bound}
    fields |= {"nodes": study.graph.size, "edges": len(study.graph.sources)}
    # A list beside the results is a section too, so that `--limit` cuts it.
    lists = {key: value for key, value in found.fields.items() if isinstance(value, list)}
    sections = [Section("results", found.rows, line)]
    sections += (Section(key, rows, _SECOND_LINES[key], f"{key}:") for key, rows in lists.items())
    notes = [f"the search stopped at {found.bound}"] if found.bound else []
    if not options.vendored and (vendored := vendored_code(study.network.table)):
        notes.append(f"{study.counted(len(vendored), 'vendored file')} left out, such as {vendored[0]}; see --vendored")
    return Answer(fields | found.fields, [text], sections, notes=notes, exit_code=found.exit_code)


_SECOND_LINES: dict[str, Callable[[Row], str]] = {
    "cut": subject,
    "strays": lambda row: f"{subject(row)}: {row['ties_there']} neighbours in {row['belongs_in']}",
}


def _nothing(study: Study) -> Finding:
    if study.options.paths:
        raise WakelineError("no code matches --path; it takes .gitignore patterns, and see --tests and --vendored")
    return Finding(None, f"there are no {study.noun}s to study{'' if study.options.tests else ', tests apart'}")


def _check_size(name: str, algorithm: Algorithm, study: Study) -> None:
    edges, advice = len(study.graph.sources), "narrow it with --path, or take a coarser --level"
    if edges > EDGES_MAX:
        raise WakelineError(f"the graph has {edges:,} edges, and the limit is {EDGES_MAX:,}; {advice}")
    if algorithm.is_quadratic and (nodes := len(linked(study.graph))) * edges > QUADRATIC_WORK_MAX:
        raise WakelineError(
            f"`graph {name}` stops where nodes x edges pass {QUADRATIC_WORK_MAX:,}, and here they are"
            f" {nodes:,} x {edges:,}; {advice}"
        )
