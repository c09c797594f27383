"""Answers a Cypher query, or tells the schema."""

import json
from collections.abc import Mapping
from typing import Any

from ...errors import WakelineError
from ...projections.cypher import database
from ...projections.cypher.database import ROWS_MAX, Limits
from ...projections.cypher.schema import TABLES
from ...projections.cypher.statement import Statement
from ..answer import Answer, Row, Section
from ..session import Session

SEEDS = 10
DEFAULT_LIMITS = Limits()
SECONDS_MAX = 3600
MEGABYTES_MIN, MEGABYTES_MAX = 128, 32_768


def schema() -> Answer:
    rows = [
        {"name": table.name, "pattern": table.pattern, "properties": table.types, "meaning": table.meaning}
        for table in TABLES.values()
    ]
    return Answer(sections=[Section("results", rows, "{pattern}  {meaning}".format_map, whole=True)])


def checked(text: str, parameters: Mapping[str, Any], search: str | None, limits: Limits) -> Statement:
    """Needs no repository, so that a slip is told before anything is indexed."""
    if not (0 < limits.seconds <= SECONDS_MAX and MEGABYTES_MIN <= limits.megabytes <= MEGABYTES_MAX):
        raise WakelineError(
            f"--timeout is above 0 and at most {SECONDS_MAX}, and --memory {MEGABYTES_MIN} to {MEGABYTES_MAX}"
        )
    statement, given = Statement(text), {*parameters, *(() if search is None else ["seeds"])}
    # The engine would take a missing one for null, and find nothing.
    for name, start in sorted(statement.parameters.items(), key=lambda each: each[1]):
        if name not in given:
            how = "--search TEXT" if name == "seeds" else f"--param {name}=VALUE"
            raise statement.error_at(start, f"${name} has no value; give it with {how}")
    if unused := given - statement.parameters.keys():
        advice = "; a search gives the ids of symbols, as in `WHERE s.id IN $seeds`" * (min(unused) == "seeds")
        raise WakelineError(f"the query does not use ${min(unused)}{advice}")
    for name, value in parameters.items():
        if not _fits(value):
            raise WakelineError(f"${name} cannot be used: a list holds one type of value, and a whole number 64 bits")
    return statement


def query(
    session: Session,
    text: str,
    parameters: Mapping[str, Any] | None = None,
    search: str | None = None,
    seeds: int = SEEDS,
    limits: Limits = DEFAULT_LIMITS,
) -> Answer:
    """With `search`, `$seeds` holds the ids of the symbols that it finds, best first. `limits.rows` are to be shown."""
    values, notes, memory = dict(parameters or {}), list[str](), {}
    statement = checked(text, values, search, limits)
    if search is not None:
        found = _seeds(session, search, seeds)
        # The engine cannot tell the type of an empty list.
        values["seeds"] = found or [-1]
        notes += [] if found else ["the search found nothing"]
    if statement.may_see_memory:
        from .remembered import memory_rows

        memory = memory_rows(session)
    result = database.run(session.store, session.graph, memory, statement, values, limits)
    columns = [
        name if name not in result.columns[:at] else f"{name} #{at + 1}" for at, name in enumerate(result.columns)
    ]
    rows = [dict(zip(columns, row, strict=True)) for row in result.rows]
    # Rows that the caller will not show are only counted.
    rows += [{}] * (min(result.total, ROWS_MAX) - len(rows))
    if is_cut := result.total > ROWS_MAX:
        notes.append(f"only the first {ROWS_MAX:,} of {result.total:,} rows are kept; page with SKIP and LIMIT")
    fields = {"columns": columns, "truncated": is_cut}
    return Answer(fields, [] if rows else ["no rows"], [Section("results", rows, _line)], notes=notes)


def _fits(value: Any) -> bool:
    if isinstance(value, list):
        types = {float if type(each) is int else type(each) for each in value if each is not None}
        return len(types) <= 1 and all(map(_fits, value))
    if isinstance(value, dict):
        return all(map(_fits, value.values()))
    return not isinstance(value, int) or value.bit_length() < 64


def _seeds(session: Session, text: str, count: int) -> list[int]:
    from ...projections.cypher.code import symbol_id
    from ...projections.network.cache import table_of
    from ...projections.search import retrieval
    from ..queries.search import ALL_RESULTS, NO_FILTERS, checked_query, corpus_of

    count, table = min(count or ALL_RESULTS, ALL_RESULTS), table_of(session.graph, session.store)
    hits = retrieval.search([corpus_of(session)], checked_query(text), NO_FILTERS, count)
    return list(dict.fromkeys(symbol_id(table, hit.node) for hit in hits))[:count]


def _line(row: Row) -> str:
    """The first path, with the line of the same node or else any line, leads. Tabs part the other values."""
    paths, lines = ([key for key in row if key.rpartition(".")[2] == name] for name in ("path", "line"))
    if not paths or not lines or not isinstance(row[paths[0]], str):
        return "\t".join(map(_shown, row.values()))
    line = next((key for key in lines if key.removesuffix("line") == paths[0].removesuffix("path")), lines[0])
    rest = "\t".join(_shown(value) for key, value in row.items() if key not in (paths[0], line))
    return f"{row[paths[0]]}:{_shown(row[line])} {rest}".rstrip(" ")


def _shown(value: Any) -> str:
    match value:
        case str():
            return value.replace("\t", "\\t")
        case {"label": "Symbol", "path": path, "line": line, "symbol": symbol}:
            return f"{path}:{line} {symbol}"
        case {"label": "Route", "path": path, "line": line, "method": method, "url": url}:
            return f"{path}:{line} {method} {url}"
        case {"label": "File", "path": path}:
            return _shown(path)
        case {"label": "Session" | "Edit" as label, "id": id, "time": time}:
            return _shown(f"{id} {label.lower()} {time}")
        case {"label": label, "id": id, "text": text}:
            return f"{id} {str(label).lower()} {json.dumps(text, ensure_ascii=False)}"
        case {"nodes": list(nodes), "edges": list()} if nodes:
            return " - ".join(map(_shown, nodes))
        case list():
            return f"[{', '.join(map(_shown, value))}]"
    return json.dumps(value, ensure_ascii=False)
