"""`wakeline compile`: have the model write what is missing, parts before the wholes that are written from them."""

import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby

import msgspec

from ...errors import WakelineError
from ...events.intent import IntentPlaced
from ...projections.intent.specification import Specification
from ...projections.intent.units import Unit
from ..answer import BYTES_PER_TOKEN, Answer, Row, Section
from ..inference import Model, serving
from ..inference.serving import check
from ..queries.rows import place
from ..session import Session
from .asking import Asker, Cost, intent_ask
from .opening import record, specification_of, unit_row, units_within

REPLY_TOKENS_ASSUMED = 150
PURPOSE_TOKENS_ASSUMED = 25
ERRORS_IN_A_ROW_MAX = 5
"""Then the server is asked whether it is there at all."""
PLACES_AN_APPEND = 400


def estimate(session: Session, targets: Sequence[str], retry: bool = False, force: bool = False) -> Answer:
    """It needs no model."""
    spec = specification_of(session)
    units = _read_units(session, spec, targets)
    wanted, book = _wanted(spec, units, retry, force), spec.book
    each_reply = book.completion_tokens // len(book.written) if book.written else REPLY_TOKENS_ASSUMED
    rows = [unit_row(unit, kind=unit.kind, prompt_tokens=_prompt_tokens(spec, unit)) for unit in wanted]
    cost = Cost(len(rows), sum(row["prompt_tokens"] for row in rows), each_reply * len(rows))
    cached = sum(spec.is_written(unit.key) for unit in units) * (not force)
    fields = {"units": len(units), "cached": cached, **msgspec.structs.asdict(cost)}
    summary = f"{cached:,} of {len(units):,} are cached; the rest would take about {cost}"
    return Answer(fields, [], [Section("results", rows, place)], [summary])


def compile_intent(session: Session, targets: Sequence[str], retry: bool = False, force: bool = False) -> Answer:
    # A second compile waits, and then finds in the cache what the first has paid for.
    with session.store.lock(f"compile-{session.checkout.repository}"):
        spec = specification_of(session)
        units = _read_units(session, spec, targets)
        wanted, before = _wanted(spec, units, retry, force), dict(spec.book.written)
        cost, errors = Cost(), dict[str, str]()
        _place(session, spec, units)
        if wanted:
            with serving(session) as model:
                cost, errors = _write(session, spec, model, wanted)
            _place(session, spec, units)
    written = sum(spec.book.written.get(unit.key) != before.get(unit.key) for unit in units)
    failed = {unit.key for unit in wanted if unit.key in spec.book.failed or unit.key in errors}
    rows = [
        unit_row(unit, reason=errors.get(unit.key) or _refusal(spec, unit))
        for unit in units
        if unit.key in failed or not spec.is_written(unit.key)
    ]
    is_refused = any(spec.failure(unit) for unit in units)
    notes = ["code whose replies broke the schema is asked about again when it changes, or with --retry"] * is_refused
    cached = len(units) - written - len(rows)
    fields = {"units": len(units), "written": written, "cached": cached, **msgspec.structs.asdict(cost)}
    summary = f"{written:,} written by the model, {cached:,} cached, {len(rows):,} failed; {cost}"
    return Answer(fields, [], [Section("failed", rows, _failure_line)], [summary], notes, int(bool(rows)))


def _read_units(session: Session, spec: Specification, targets: Sequence[str]) -> list[Unit]:
    """With their keys worked out, parts first, which in a large repository takes a while."""
    units = units_within(session, spec, targets)
    for done, _ in enumerate((unit.key for unit in reversed(units)), 1):
        session.progress("reading", done, len(units))
    session.progress.clear()
    return units


def _wanted(spec: Specification, units: list[Unit], retry: bool, force: bool) -> list[Unit]:
    """One for each key, the lowest first."""
    missing = (
        unit
        for unit in units
        if force or not (spec.is_written(unit.key) or (unit.key in spec.book.failed and not retry))
    )
    return sorted({unit.key: unit for unit in missing}.values(), key=lambda unit: unit.height)


def _write(session: Session, spec: Specification, model: Model, wanted: list[Unit]) -> tuple[Cost, dict[str, str]]:
    """Also gives, by key, why the server gave no reply."""
    asker, errors, in_a_row = Asker(session, spec, model), dict[str, str](), 0
    by_key = {unit.key: unit for unit in wanted}
    with _progress(len(wanted), asker.cost) as advance:
        for _, group in groupby(wanted, lambda unit: unit.height):
            level = list(group)
            waiting = (unit for unit in level if any(part.key in errors for part in unit.parts))
            errors |= {unit.key: "the server gave no reply for a part of it" for unit in waiting}
            with closing(asker.outcomes(intent_ask(spec, unit) for unit in level if unit.key not in errors)) as results:
                for key, error in results:
                    in_a_row = in_a_row + 1 if error else 0
                    errors |= {key: str(error)} if error else {}
                    _place(session, spec, [by_key[key]])
                    advance()
                    if in_a_row == ERRORS_IN_A_ROW_MAX:
                        in_a_row = 0
                        _require_answer(model, asker.cost)
    return asker.cost, errors


def _require_answer(model: Model, cost: Cost) -> None:
    try:
        check(model)
    except WakelineError as error:
        raise WakelineError(f"{error}; what was written is kept ({cost}), and `compile` goes on from there") from error


def _place(session: Session, spec: Specification, units: list[Unit]) -> None:
    moved = (unit for unit in units if spec.book.placed.get(unit.path, {}).get(unit.symbol) != unit.key)
    events = [IntentPlaced(*unit.place, unit.key) for unit in moved if spec.is_written(unit.key)]
    for start in range(0, len(events), PLACES_AN_APPEND):
        record(session, spec, events[start : start + PLACES_AN_APPEND])


def _prompt_tokens(spec: Specification, unit: Unit) -> int:
    size = sum(len(message["content"].encode()) for message in intent_ask(spec, unit).messages)
    return size // BYTES_PER_TOKEN + PURPOSE_TOKENS_ASSUMED * sum(not spec.is_written(part.key) for part in unit.parts)


def _refusal(spec: Specification, unit: Unit) -> str:
    return f"the model's replies broke the schema: {spec.prose(spec.book.failed.get(unit.key))}"


def _failure_line(row: Row) -> str:
    return f"{place(row)} failed: {row['reason']}"


@contextmanager
def _progress(total: int, cost: Cost) -> Generator[Callable[[], None]]:
    """Unlike the session's bar, it shows for a few steps too, since each takes seconds."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(str(cost), total=total)
        yield lambda: bar.update(task, advance=1, description=str(cost))
