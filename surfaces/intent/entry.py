"""The way in for other commands. It is light, so that a repository without intent loads none of the rest."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...events.intent import intent_stream
from ..answer import Row, Section
from ..session import Session

if TYPE_CHECKING:
    from ...projections.contracts.findings import Finding
    from ..contracts.subject import Subject

Runner = Callable[[str], tuple[int, str]]
"""Runs a check among the files that are being verified, and gives its status and its output."""


def has_intent(session: Session) -> bool:
    return session.log.stream_version(intent_stream(session.checkout.repository)) > 0


def intent_verdict(subject: "Subject", run_checks: bool | Runner, ask_model: bool) -> tuple[list["Finding"], list[Row]]:
    """The findings and the advice for `verify`."""
    if not has_intent(subject.session):
        return [], []
    from .drift import drift
    from .verifying import Review

    review = Review(subject)
    return list(review.failed_checks(run_checks)), [*review.advice(), *drift(review, ask_model)]


def intent_sections(session: Session, path: str, symbol: str) -> list[Section]:
    """For `contract`."""
    if not has_intent(session):
        return []
    from .opening import specification_of
    from .showing import sections_of

    spec = specification_of(session)
    return sections_of(spec, unit, "intent", "intent:") if (unit := spec.units.at(path, symbol)) else []
