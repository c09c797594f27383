"""The graph as it would be if some files had other contents. Nothing is stored."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ...events.indexing import Changes, IndexedFile
from ...kernels.facts import Facts
from ...kernels.languages import language_of
from .graph import Graph
from .linking import Linking, Units
from .offers import Offers
from .segment import Record, Segment, build


def as_if(graph: Graph, units: Units, contents: Mapping[str, Facts | None], also: Iterable[str] = ()) -> Graph:
    """None removes a file. Only these files and `also` are resolved again, so other edges may lead nowhere."""
    changes: Changes = {}
    for path, facts in contents.items():
        language, changes[path] = language_of(path), None
        if facts and language:
            changes[path] = file = IndexedFile(None, os.urandom(8), language.recipe)
            units.offer(path, file, facts)
    offers = Offers.of(((path, facts.provides) for path, facts in contents.items() if facts), len(contents))
    linking = Linking(units, graph, changes, offers)
    records = {path: linking.record(path) if file else Record(None) for path, file in changes.items()}
    records |= {path: linking.record(path) for path in also}
    base = graph.segments or [Segment(Path("nothing"), build({}))]
    return Graph([*base, Segment(Path("proposal"), build(records))])
