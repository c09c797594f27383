"""The two texts that a question is asked under. Each line knows where in the code it came from."""

from typing import NamedTuple

from ...errors import NotFound
from ..answer import Answer, printable
from ..queries.context import context
from ..queries.rows import place
from ..queries.symbols import source_lines
from ..session import Session

FILES, GRAPH = "files", "graph"


class Place(NamedTuple):
    path: str
    line: int


class Line(NamedTuple):
    text: str
    place: Place | None = None


class Material(NamedTuple):
    texts: dict[str, list[Line]]
    """Under FILES and GRAPH."""
    chosen: set[Place]
    """The lines of code that the graph context shows. The files have them too, so the two can be compared."""


def material(session: Session, question: str) -> Material:
    packet = context(session, question)
    if not (rows := packet.fields["results"]):
        raise NotFound("no code matches this question, so there is no context to compare")
    graph, files = _packet_lines(packet), []
    for path in dict.fromkeys(row["path"] for row in rows):
        lines = enumerate(source_lines(session, path), 1)
        files += [Line(path), *(Line(text, Place(path, number)) for number, text in lines)]
    return Material({FILES: files, GRAPH: graph}, {line.place for line in graph if line.place})


def _packet_lines(packet: Answer) -> list[Line]:
    lines = [Line(printable(text)) for text in packet.header]
    end = 0
    for row in packet.fields["results"]:
        start = packet.header.index(f"{place(row)} ({row['kind']})", end) + 1
        end = start + len(row["source"].split("\n")) * bool(row["source"])
        for index in range(start, end):
            if (number := lines[index].text.partition(" ")[0]).isdecimal():
                lines[index] = lines[index]._replace(place=Place(row["path"], int(number)))
    return lines
