"""The record as JSON Lines, and as CSV for a spreadsheet."""

import csv
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...kernels.gate import keys
from ..answer import Row, visible

CELL_CHARACTERS_MAX = 32_000
"""Excel holds 32,767, and spills the rest into new rows."""
_OF_ENTRY = ("origin", "signer", "position", "time", "kind", "agent", "task", "run", "text")
_OF_CHANGE = ("user", "machine", "host", "model", "prompt")
COLUMNS: tuple[str, ...] = (
    *_OF_ENTRY,
    "prose",
    "path",
    "symbols",
    *_OF_CHANGE,
    "decisions",
    "blast_zone",
    "commits",
    "diff",
)
# Where the list separator is a semicolon or a tab, a spreadsheet splits a row there, and takes no quote for one.
_FORMULA = re.compile(r'(^|[;\t\n])([\s"]*)(?=[^\s"])')
_NUMBER_LIKE = re.compile(r"[0-9][0-9.eE]*")


def write_jsonl(rows: Iterable[Row], file: Path) -> None:
    """In ASCII, so that no text can drive the terminal that prints it."""
    with open(file, "w", encoding="ascii", newline="") as output:
        output.writelines(f"{json.dumps(row)}\n" for row in rows)


def write_csv(rows: Iterable[Row], file: Path) -> None:
    """Excel reads UTF-8 only after a byte order mark."""
    with open(file, "w", encoding="utf-8-sig", newline="") as output:
        writer = csv.DictWriter(output, COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        for flat in (flat for row in rows for flat in _flattened(row)):
            writer.writerow({name: cell(value) if isinstance(value, str) else value for name, value in flat.items()})


def cell(text: str) -> str:
    """An apostrophe goes before whatever a spreadsheet would compute, or round as a number."""
    text = visible(text)

    def disarm(start: re.Match[str]) -> str:
        is_formula = unicodedata.normalize("NFKC", text[start.end()])[0] in "=+-@"
        return start[1] + "'" * is_formula + start[2]

    safe = f"'{text}" if _NUMBER_LIKE.fullmatch(text) else _FORMULA.sub(disarm, text)
    # A spreadsheet counts in UTF-16.
    units = safe.encode("utf-16-le")
    if len(units) <= 2 * CELL_CHARACTERS_MAX:
        return safe
    return units[: 2 * CELL_CHARACTERS_MAX].decode("utf-16-le", "ignore") + " [cut; JSON Lines has all]"


def _flattened(row: Row) -> Iterator[Row]:
    """One for each file of a change."""
    flat = {name: row[name] for name in _OF_ENTRY} | {"prose": "\n".join(row["prose"])}
    for change in row["changes"]:
        lists = {
            "symbols": change["symbols"],
            "decisions": [f"{each['id']} {each['text']} because {each['why']}" for each in change["decisions"]],
            "blast_zone": [keys.spelled((each["path"], each["symbol"])) for each in change["blast_zone"]],
            "commits": [each["commit"] for each in change["commits"]],
        }
        joined = {name: "\n".join(items) for name, items in lists.items()}
        yield flat | {name: change[name] for name in (*_OF_CHANGE, "diff")} | {"path": change["changed_path"]} | joined
    yield from [flat] * (not row["changes"])
