"""The record as one HTML page, with no script and nothing to fetch."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import jinja2

from ...kernels.gate import keys
from ...projections.audit import kinds
from ..answer import Row, visible
from ..audit.wording import described, place_of

ENTRIES_MAX = 20_000
DIFF_LINES = 200
PROSE_CHARACTERS = 4000
_NOTEWORTHY = (kinds.DENIAL, "violation", kinds.OVERRIDE, kinds.UNOWNED)
_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "hunk"}


def write_report(about: dict[str, str], rows: Iterable[Row], notes: list[str], file: Path) -> None:
    entries: list[Row] = [row | {"number": number} for number, row in enumerate(rows, 1)]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: "" if value is None else visible(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"place": place_of, "described": described, "spelled": _spelled, "cut": _cut}
    environment.get_template("report.html").stream(
        about=about,
        notes=notes,
        entries=entries,
        counts=Counter(row["kind"] for row in entries),
        files=len({path for row in entries if row["kind"] == kinds.EDIT for path in row["paths"]}),
        signers=sorted({row["signer"] for row in entries if row["signer"]}),
        agents=_agents(entries),
        noteworthy=[row for row in entries if row["kind"] in _NOTEWORTHY],
        edits=[row for row in entries if row["kind"] == kinds.EDIT and row["changes"]],
        diff_classes=_DIFF_CLASSES,
        diff_lines=DIFF_LINES,
    ).dump(str(file), "utf-8")


def _agents(entries: list[Row]) -> list[Row]:
    agents: dict[tuple[str | None, str], Row] = {}
    for row in (row for row in entries if row["agent"]):
        blank = {"first": row, "identity": "", "counts": Counter[str]()}
        agent = agents.setdefault((row["origin"], row["agent"]), blank)
        agent["counts"][row["kind"]] += 1
        agent["last"] = row
        identities = [row["text"]] if row["kind"] == kinds.SESSION else map(described, row["changes"])
        agent["identity"] = next(filter(None, identities), agent["identity"])
    return list(agents.values())


def _spelled(place: Row) -> str:
    return keys.spelled((place["path"], place["symbol"]))


def _cut(text: str) -> str:
    more = len(text) - PROSE_CHARACTERS
    return f"{text[:PROSE_CHARACTERS]} [and {more} more characters]" if more > 0 else text
