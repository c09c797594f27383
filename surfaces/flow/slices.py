"""The lines of a function that affect a line, or that it affects."""

import re

from ...errors import NotFound
from ...kernels.flow import graph as g
from ...kernels.flow.dependence import (
    DATA,
    Dependence,
    control_dependences,
    data_dependences,
    overlaps,
    slice_from,
    steps_of,
)
from ...kernels.flow.graph import Step
from ..answer import Answer, Row, Section, counted
from ..session import Session
from .overview import about
from .studied import Studied


def cfg_slice(session: Session, symbol: str, line: int, forward: bool = False, variable: str = "") -> Answer:
    studied = Studied(session, symbol, syntax=True)
    graph, steps = studied.graph, steps_of(studied.graph)
    seeds = _seeds(studied, steps, line, variable, forward)
    with studied.bounded():
        dependences = data_dependences(graph) + control_dependences(graph)
    if variable:
        dependences = [each for each in dependences if _concerns(each, seeds, steps, variable, forward)]
    found = slice_from(dependences, seeds, forward)
    rows: dict[int, Row] = {}
    lines = studied.file.source.split(b"\n")
    for number, cause in found.items():
        if (step := steps[number]).text and step.role != g.FALLS_OFF and step.line not in rows:
            text = lines[step.line - 1].decode(errors="replace").strip()[:200]
            rows[step.line] = {"path": studied.path, "line": step.line, "text": text, **_why(cause, steps, forward)}
    reached = [steps[number] for number in found]
    others = counted(len(rows.keys() - {steps[number].line for number in seeds}), "other line")
    subject = variable or "this line"
    if forward:
        returns = sorted({step.line for step in reached if step.role == g.RETURNS_VALUE})
        result = f"what line {', '.join(map(str, returns))} returns" if returns else "no returned value"
        headline = f"a change to {subject} can reach {others}, and {result}"
    else:
        parameters = [step.text for step in reached if step.role == g.PARAMETER]
        inputs = f"the parameter{'s' * (len(parameters) > 1)} {', '.join(sorted(parameters))}"
        headline = f"if {subject} is wrong, look at {others} and {inputs if parameters else 'at no parameter'}"
    answer = about(studied, graph, [f"{studied.place(line)} {headline}"])
    answer.fields |= {"direction": "forward" if forward else "backward"}
    answer.sections = [Section("results", [rows[each] for each in sorted(rows)], _line)]
    answer.notes.append("a slice stays in its function, and does not see a change made through an alias or by a callee")
    return answer


def _spelled(variable: str) -> str:
    return re.sub(r"#\d+", "", variable)


def _seeds(studied: Studied, steps: list[Step], line: int, variable: str, forward: bool) -> set[int]:
    function = studied.function
    seeds = {number for number, step in enumerate(steps) if step.text and step.line <= line <= step.end_line}
    if not seeds:
        where = f"{function.label} has lines {function.line} to {function.end_line}"
        raise NotFound(f"no statement at {studied.place(line)}; {where}")
    if not variable:
        return seeds
    names = {number: set(map(_spelled, steps[number].defines + steps[number].uses)) for number in seeds}
    if chosen := {number for number in seeds if any(overlaps(each, variable) for each in names[number])}:
        return chosen
    known = ", ".join(sorted({each for found in names.values() for each in found if each[0] != "%"}))
    raise NotFound(f"{studied.place(line)} has no variable {variable!r}" + f"; it has {known}" * bool(known))


def _concerns(dependence: Dependence, seeds: set[int], steps: list[Step], variable: str, forward: bool) -> bool:
    """A variable narrows only the first hop: to its own values where the line reads it or, going forward, writes it."""
    near = dependence.source if forward else dependence.target
    if near not in seeds or dependence.kind != DATA:
        return True
    writes = any(overlaps(_spelled(each), variable) for each in steps[near].defines)
    return writes != forward or overlaps(_spelled(dependence.variable), variable)


def _why(cause: Dependence | None, steps: list[Step], forward: bool) -> Row:
    if cause is None:
        return {"kind": "start", "variable": None, "via": None}
    variable = None if cause.variable[:1] in ("", "%") else _spelled(cause.variable)
    return {"kind": cause.kind, "variable": variable, "via": steps[cause.source if forward else cause.target].line}


def _line(row: Row) -> str:
    why = f"{row['kind']}{' ' + row['variable'] if row['variable'] else ''}, with line {row['via']}"
    return f"{row['path']}:{row['line']} {row['text']}  ({why if row['via'] else 'start'})"
