"""Derives the intent of changed code again, and asks the model which old clauses that contradicts. It is advice."""

import time
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import msgspec

from ...errors import WakelineError
from ...kernels.intent import prompts
from ...kernels.intent.replies import drift_schema, read_drift
from ...projections.intent.specification import Clause
from ...projections.intent.units import Unit, key_of
from ...workspace.model_settings import ModelSettings
from ..answer import Row
from ..inference import Model
from ..inference.serving import check
from .asking import Ask, Asker, intent_ask
from .opening import unit_row
from .showing import clause_row, marks
from .verifying import Review

SYMBOLS_MAX = 20
PROBE_SECONDS = 2.0
"""A model that takes longer over four tokens could not judge anything in time."""
DRIFT_SECONDS = 30.0


class _Case(NamedTuple):
    unit: Unit
    clauses: list[Clause]
    """What was said of it before the change."""
    versions: list[str]
    """The hashes of people's clauses, which keep their ids through an edit."""

    @property
    def key(self) -> str:
        """It is permanent, so it is made of salted hashes, and of no clause's text."""
        return key_of("drift", self.unit.key, *(each.id for each in self.clauses), *self.versions)


class _Judged(msgspec.Struct):
    """As it was stored, which redaction may have lengthened."""

    broken: list[dict[str, int | str]]


def drift(review: Review, may_ask: bool) -> list[Row]:
    """It starts no model, and waits for none beyond its limits. Without one, it gives what was judged before."""
    cases = list(_cases(review))
    unjudged = [each for each in cases if not review.new.is_written(each.key)]
    try:
        is_asked = unjudged and may_ask and ModelSettings.of(review.subject.session.store.root).is_set
        reason = _judge(review, unjudged) if is_asked else None
    except WakelineError as error:
        reason = str(error)
    if reason and (left := sum(not review.new.is_written(each.key) for each in unjudged)):
        review.subject.notes.append(f"drift was not judged for {left} of {len(cases)} changed symbols: {reason}")
    return [row for case in cases for row in _rows(review, case)]


def _cases(review: Review) -> Iterator[_Case]:
    """A clause that was stale before the change says nothing about the change, unless a person holds to it."""
    old, new = review.old, review.new
    edits = (each.old for each in review.subject.change.comparison.changes if each.new and each.is_edited)
    for was in dict.fromkeys(old.units.at(node.path, node.symbol.qualified) for node in edits if node):
        unit = review.successor(was) if was and was.symbol else None
        if was and unit and new.key_of(unit) not in (None, old.key_of(was)):
            kept = {each.id: each.text for each in old.kept.get(was.place, ())}
            clauses = [each for each in old.clauses(was) if each.id in kept or not each.stale]
            if clauses:
                yield _Case(unit, clauses, [text.hex() for text in kept.values() if text])


def _has_failed(review: Review, case: _Case) -> bool:
    return case.key in review.new.book.failed or bool(review.new.failure(case.unit))


def _judge(review: Review, unjudged: list[_Case]) -> str:
    """Gives the reason for any that are still not judged."""
    session, spec, deadline = review.subject.session, review.new, time.monotonic() + DRIFT_SECONDS
    outcomes = []
    if cases := [each for each in unjudged if not _has_failed(review, each)][:SYMBOLS_MAX]:
        with Model(session) as model:
            check(model, PROBE_SECONDS)
            asker = Asker(session, spec, model, deadline)
            underived = {each.unit.key: each.unit for each in cases if not spec.is_written(each.unit.key)}
            outcomes += asker.outcomes(intent_ask(spec, unit) for unit in underived.values())
            outcomes += asker.outcomes(ask for case in cases if (ask := _judging(review, case)))
    is_refused = all(spec.is_written(each.key) or _has_failed(review, each) for each in unjudged)
    otherwise = "the model's replies broke their schema" if is_refused else "the next run goes on from here"
    return next((str(error) for _, error in outcomes if error), otherwise)


def _judging(review: Review, case: _Case) -> Ask | None:
    if (derived := review.new.intent(case.unit.key)) is None:
        return None
    old = [(each.kind, each.text) for each in case.clauses]
    messages = prompts.judging(case.unit.title, case.unit.code, old, derived.clauses())
    return Ask(case.key, messages, drift_schema(len(old)), partial(read_drift, clauses=len(old)))


def _rows(review: Review, case: _Case) -> Iterator[Row]:
    spec = review.new
    if not spec.is_written(case.key):
        return
    judged = msgspec.json.decode(spec.prose(spec.book.written[case.key].reply), type=_Judged)
    for number, why in {int(each["clause"]): each["why"] for each in judged.broken}.items():
        row = clause_row(case.clauses[number - 1])
        text = f"a model judges that {case.unit.name} no longer meets its {row['kind']} ({marks(row)}): {row['text']}"
        yield unit_row(case.unit, kind="drift", id=row["id"], text=text, why=why)
