"""Verifying a change. `findings` is the one way in, for the command, MCP and the swarm."""

from collections.abc import Callable, Iterable, Iterator

import msgspec
from msgspec.structs import replace

from ...errors import WakelineError
from ...events.contracts import FindingsAccepted, contracts_stream
from ...kernels.languages import OUTLINE, language_of
from ...projections.contracts.breaks import breaks
from ...projections.contracts.findings import Finding
from ..answer import Row
from ..history.diff import uncompared
from ..intent.entry import Runner, intent_verdict
from ..memory.notes import decide
from ..session import Session
from . import advice, elsewhere, held, served
from .contract import promises_of
from .subject import Subject, subject_of

ANCHORS_MAX = 20


class Verdict(msgspec.Struct):
    base: str | None
    head: str | None
    breaks: list[Finding] = []
    """The change fails if there is any."""
    possible: list[Finding] = []
    accepted: list[tuple[Finding, str]] = []
    """Each with the id of its decision."""
    advice: list[Row] = []
    notes: list[str] = []


CHECKS: list[Callable[[Subject], Iterable[Finding]]] = [
    lambda subject: breaks(subject.change),
    elsewhere.broken_importers,
    served.broken_clients,
    held.broken_promises,
    held.broken_rules,
]
ADVISERS: list[Callable[[Subject], Iterable[Row]]] = [advice.decisions, advice.adrs]
"""Each row has `kind`, `path`, `line` and `text`. Advice never fails a change."""


def findings(
    session: Session,
    base: str | None = None,
    patch: bytes | None = None,
    *,
    run_checks: bool | Runner = False,
    ask_model: bool = False,
) -> Verdict:
    """Of the working tree against `base` (HEAD by default), of a range `FROM..TO`, or of an unapplied patch.

    Call it through `session.ask`, so that the graph is current. `run_checks` runs the shell commands of pinned clauses,
    which no MCP tool may do, and `ask_model` may wait for the model to judge drift.
    """
    if base is not None and patch is not None:
        raise WakelineError("a patch is verified against the working tree, so give a base or a patch, and not both")
    run_checks = not session.is_confined and run_checks
    subject = subject_of(session, base, patch)
    failed_checks, intent_advice = intent_verdict(subject, run_checks, ask_model)
    checked = [*(each for check in CHECKS for each in check(subject)), *failed_checks]
    found = (replace(each, repo=each.repo or session.repository_name) for each in checked)
    # One place has one finding for each cause, and a certain one comes before one that is possible.
    places = {}
    for each in sorted(found, key=lambda each: bool(each.doubt)):
        is_promise = each.kind in ("effect", "error", "contract", "clause", "rule", "response-field", "request-field")
        places.setdefault((each.repo, each.path, each.line, each.cause, each.message * is_promise), each)
    verdict, accepted = Verdict(subject.base, subject.head), _accepted(session)
    for each in sorted(places.values(), key=lambda e: (e.repo != session.repository_name, e.repo, e.path, e.line)):
        if each.id in accepted:
            verdict.accepted.append((each, accepted[each.id]))
        else:
            (verdict.possible if each.doubt else verdict.breaks).append(each)
    verdict.advice = [row for adviser in ADVISERS for row in adviser(subject)] + intent_advice
    verdict.notes = list(
        dict.fromkeys([*subject.notes, *uncompared(subject.change.comparison.unknown), *_unread(subject)])
    )
    return verdict


def accept(session: Session, verdict: Verdict, why: str, ids: list[str]) -> str:
    """Log the decision that these findings, or with no ids all of them, are intended. Gives its id."""
    known = {each.id: each for each in verdict.breaks + (verdict.possible if ids else [])}
    if unknown := [id for id in ids if id not in known]:
        raise WakelineError(f"this change has no finding {unknown[0]}")
    chosen = [known[id] for id in ids] or verdict.breaks
    if not chosen:
        raise WakelineError("this change breaks nothing, so there is nothing to accept")
    causes = dict.fromkeys((path, symbol) for path, _, symbol in (each.cause for each in chosen))
    present = [(p, s) for p, s in causes if any(each.qualified == s for each in session.graph.symbols(p))]
    summary = "; ".join(list(dict.fromkeys(each.message for each in chosen))[:ANCHORS_MAX])
    about = [f"{path}::{symbol}" for path, symbol in present[:ANCHORS_MAX]]
    decision = decide(session, f"Accept that {summary}"[:2000], why, about).fields["id"]
    event = FindingsAccepted(decision, tuple(sorted({each.id for each in chosen})))
    session.log.append([(contracts_stream(session.checkout.repository), event)], actor=session.actor)
    return decision


def _accepted(session: Session) -> dict[str, str]:
    """A decision that was forgotten or superseded accepts nothing."""
    accepted = promises_of(session).accepted
    items = session.shelf.entries.items if accepted else {}
    return {id: by for id, by in accepted.items() if by in items and not items[by].superseded_by}


def _unread(subject: Subject) -> Iterator[str]:
    change = subject.change
    for path in change.paths:
        entry = change.new.graph.entries.get(path)
        if entry and entry.problem:
            yield f"{path} {entry.problem}"
    outlined = [path for path in change.paths if (each := language_of(path)) and each.depth == OUTLINE]
    if outlined:
        yield f"{len(outlined)} changed files are in a language whose uses are not resolved, such as {outlined[0]}"
