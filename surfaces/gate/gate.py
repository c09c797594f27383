"""Judges an edit by the rules and the claims before it is written, and logs it afterwards."""

import os
import time
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from ...actors.coordinator.actor import Coordinator
from ...actors.coordinator.decisions import edit_clashes, unclaimed
from ...actors.hosts.delivery import deliver, raise_failure
from ...events.agents import ACTIVITY
from ...events.blobs import digest
from ...events.claims import Clash, Edit, EditDenied, EditMade, EditProposed, ViolationRaised, edit_stream
from ...events.log import Log
from ...events.prose import put_prose
from ...events.sources import has_source, pack_source, put_sources
from ...kernels.gate.change import FileChange
from ...kernels.gate.keys import WHOLE, Key
from ...kernels.redaction.files import holds_credentials
from ...projections.checkouts import Checkout
from ...projections.swarm.claims import SECOND, explain
from ...workspace.identity import fingerprint
from ...workspace.store import Store
from ...workspace.text import as_utf8
from ...workspace.tree import WorkingTree
from . import switch
from .describing import describe
from .findings import RULES_FILE, Examiner, Findings

STORED_BYTES_MAX = 2_000_000
"""Of a larger file, as of a file of credentials, the log keeps only the hash."""
DENIALS_SHOWN = 8
SUMMARY_CHARACTERS_MAX = 300


class Verdict(msgspec.Struct):
    denials: list[str] = []
    """Who or what stands in the way, and then what to do. Empty if the edit may go ahead."""
    warnings: list[str] = []
    touched: list[Key] = []


class Gate:
    confined_to: str | None = None
    """The only repository of which a denial may tell."""

    def __init__(
        self, store: Store, log: Log, tree: WorkingTree, checkout: Checkout, actor: str, parses_here: bool = False
    ) -> None:
        self.store = store
        self.log = log
        self.tree = tree
        self.checkout = checkout
        self.actor = actor
        self.examiner = Examiner(store, log, tree, checkout, parses_here)
        self._coordinator = Coordinator(store, log)
        self._passed: list[FileChange] | None = None
        self._last_call = ""

    def judge(self, changes: Sequence[FileChange], dry_run: bool = False, call: str = "", moment: str = "") -> Verdict:
        """If it passes, its author now owns what it touches. A repeat of one `call` and `moment` is logged once."""
        found = self._findings(changes, judged=True)
        files = tuple(replace(file, after=None) for file in found.files)
        edit = EditProposed(**self._common(found, call), files=files, unknown=found.unknown)
        if dry_run:
            return self._verdict(found, edit_clashes(self._coordinator.claims, self.actor, edit, time.time_ns()))
        self.keep((change.path, change.before) for change in changes if not change.before_hash)
        verdict = self._verdict(found, self._submit(edit, found, moment))
        self._passed, self._last_call = None if verdict.denials else list(changes), edit.call
        return verdict

    def record(
        self,
        changes: Sequence[FileChange],
        call: str = "",
        means: str = "tool",
        judged: bool | None = None,
        certain: bool = True,
        summary: str = "",
    ) -> Verdict:
        """Log an edit that has been made. Unless this gate has just passed it, its denials are violations."""
        has_passed = self._passed == list(changes)
        found = self._findings(changes, not has_passed if judged is None else judged)
        call = call or (self._last_call if has_passed else "")
        author, zone = self.actor if certain else None, self.examiner.dependents(found.touched)
        edit = EditMade(**self._common(found, call), files=found.files, author=author, means=means, blast_zone=zone)
        edit = replace(edit, summary=put_prose(self.log.blobs, summary, SUMMARY_CHARACTERS_MAX)) if summary else edit
        describe(self.log, self.actor)
        self.keep((change.path, change.before) for change in changes if not change.before_hash)
        self.keep((change.path, change.after) for change in changes)
        clashes = self._submit(edit, found, "")
        return self._verdict(found, clashes) if certain else Verdict()

    def keep(self, files: Iterable[tuple[str, bytes | None]]) -> None:
        """Store the content of each path, with its secrets masked."""
        kept = (
            content
            for path, content in files
            if content is not None and len(content) <= STORED_BYTES_MAX and not holds_credentials(path)
        )
        new = (content for content in kept if not has_source(self.log.blobs, digest(content)))
        put_sources(self.log.blobs, (pack_source(content, as_utf8(content))[0] for content in new))

    def _findings(self, changes: Sequence[FileChange], judged: bool) -> Findings:
        if off_since := switch.off_since(self.tree):
            switch.record(self.log, self.checkout.id, False, off_since)
        return (
            self.examiner.examine(changes, self.actor) if judged and not off_since else self.examiner.describe(changes)
        )

    def _common(self, found: Findings, call: str) -> dict[str, Any]:
        rivals = self._coordinator.claims.against(self.actor, time.time_ns(), self.checkout.repository)
        watched = [key for claim in rivals for key in claim.stake.watched]
        return {
            "repository": self.checkout.repository,
            "checkout": self.checkout.id,
            "call": call or os.urandom(8).hex(),
            "stake": found.stake,
            "callees": self.examiner.callees_among(found.stake.core, watched),
            "broken_rules": tuple(found.broken_rules),
        }

    def _submit(self, edit: Edit, found: Findings, moment: str) -> tuple[Clash, ...]:
        """The gate always hosts the coordinator itself, so that an edit never waits for Ray."""
        key = self._idempotency_key(edit, moment)
        if found.reasons:
            edit = replace(edit, detail=put_prose(self.log.blobs, "\n".join(found.reasons)))
        (request,) = self.log.append([(edit_stream(self.checkout.id), edit)], actor=self.actor, key=key)
        results = deliver(self.log, self._coordinator, request)
        raise_failure(self.log, results)
        if isinstance(edit, EditMade):
            self._announce(request.position)
        verdicts = (each.event for each in results)
        return next((each.clashes for each in verdicts if isinstance(each, EditDenied | ViolationRaised)), ())

    def _idempotency_key(self, edit: Edit, moment: str) -> str:
        """A repeat gets the first answer only while the claims would give the same one."""
        claims, now = self._coordinator.claims, time.time_ns()
        clashes = edit_clashes(claims, self.actor, edit, now)
        key = f"edit/{fingerprint(type(edit).__name__, self.actor, moment, repr((edit, clashes)))}"
        would_pass = not clashes and not edit.broken_rules
        if would_pass and self.log.find(key) and unclaimed(claims, self.actor, edit, now):
            # It passed before, but that claim has been released or has expired, so it must take a new one.
            return f"{key}/{claims.version}/{now // SECOND}"
        return key

    def _announce(self, position: int) -> None:
        from ...actors.memory.actor import Memory
        from ...events.sessions import EditAnnounced

        entries = [(ACTIVITY, EditAnnounced(position))]
        (request,) = self.log.append(entries, actor=self.actor, key=f"announced/{position}")
        deliver(self.log, Memory(self.store, self.log), request)

    def _verdict(self, found: Findings, clashes: tuple[Clash, ...]) -> Verdict:
        claims, now = self._coordinator.claims, time.time_ns()
        owned = (explain(each, claims.told(each.claim, self.confined_to), self.log, now) for each in clashes)
        reasons = [*found.reasons, *owned]
        denials = reasons[:DENIALS_SHOWN]
        if len(reasons) > DENIALS_SHOWN:
            denials.append(f"and {len(reasons) - DENIALS_SHOWN} more")
        if found.broken_rules and RULES_FILE not in found.broken_rules:
            denials.append("Next: do it in a way that keeps to the rule, or ask the user to change the rule.")
        if any((clash.key[0], WHOLE) in found.unknown for clash in clashes):
            denials.append("What this would change is unknown, so the whole file counts; an exact edit may pass.")
        if clashes:
            denials.append(next_steps(clashes[0].owner))
        return Verdict(denials, found.warnings[:DENIALS_SHOWN], found.touched)


def next_steps(owner: str) -> str:
    import shlex

    return (
        f"Next: work on something else, or ask with `wakeline send {shlex.quote(owner)} TEXT` and wait with"
        " `wakeline inbox --wait 120`. `wakeline claims` shows what is owned."
    )
