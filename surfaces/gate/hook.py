"""What happens at each event of an agent's host."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from ...actors.coordinator import lifecycle
from ...actors.coordinator.actor import Coordinator
from ...actors.hosts.delivery import deliver
from ...errors import WakelineError
from ...events import agents
from ...events.agents import ActivityReported, CallBound, MailCursorMoved
from ...events.log import Conflict, Log
from ...events.memory import memory_stream
from ...kernels.gate.change import FileChange
from ...kernels.gate.keys import Key
from ...kernels.gate.rules import RULES_FILES, InvalidRules, frozen
from ...projections.swarm import mail
from ...projections.swarm.agents import agent_named
from ...workspace.identity import acting
from ...workspace.store import Store
from .. import identity
from . import hosts, rulebook, tools
from .describing import describe
from .gate import Gate
from .hosts import HookCall
from .places import Escape, Place, Places

if TYPE_CHECKING:
    from ...kernels.gate.shell import Effects
    from ..memory.capture import Capture

MAIL_SHOWN = 5
MAIL_CHARACTERS_SHOWN = 1000
_STATES = {hosts.TURN_END: agents.IDLE, hosts.SESSION_END: agents.ENDED, hosts.SUBAGENT_END: agents.ENDED}
_OPTIONS_WITH_VALUE = ("-C", "--store", "--agent", "--limit", "--budget")


class Hook:
    def __init__(self, call: HookCall, store: str | None, host_process: int) -> None:
        self.call = call
        self.agent = acting(call.agent)
        self.context: list[str] = []
        """What to tell the agent, if the event allows."""
        self._store_flag = store
        self._host_process = host_process
        self._changed: list[tuple[Place, list[str]]] = []
        self._touched: list[tuple[Place, list[Key]]] = []

    @cached_property
    def store(self) -> Store:
        return Store.locate(self._store_flag)

    @cached_property
    def log(self) -> Log:
        return Log.open(self.store.log_folder)

    @cached_property
    def places(self) -> Places:
        return Places(self.log, self.agent)

    @cached_property
    def call_id(self) -> str:
        """Gemini gives a call no id, but its input is the same before and after."""
        call = self.call
        given = call.fields.get("command") if call.tool_input is call.fields else call.tool_input
        return identity.fingerprint(call.text("tool_use_id") or [call.tool, given])

    @cached_property
    def _capture(self) -> "Capture":
        from ..memory.capture import Capture

        return Capture(self.store, self.log, self.places, self.call, self.agent)

    def run(self, harmless: Callable[[], None]) -> list[str]:
        """The reasons to deny the call, if any. `harmless` is told once a later failure need not deny it."""
        call = self.call
        effects = tools.shell_effects(call) if call.tool in tools.SHELL_TOOLS else None
        if call.phase == hosts.BEFORE_TOOL and (denials := self._before_tool(effects)):
            return denials
        harmless()
        here = self.places.around(call.folder)
        if here is None and agent_named(self.log, self.agent) is None:
            return []
        if call.phase != hosts.BEFORE_TOOL:
            describe(self.log, self.agent, call.host, call.text("model"))
            self._capture.record(self.call_id, effects)
        if call.phase == hosts.AFTER_TOOL:
            self._after_tool(effects, here)
        elif call.phase in (hosts.SESSION_START, hosts.SUBAGENT_START) and here and call.takes_context:
            self._report_activity(here)
            self.context += self._capture.briefing(here)
        elif call.phase == hosts.BEFORE_TOOL and effects and here and effects.nature != "reads":
            from .aftermath import before_shell

            before_shell(self._gate(here), self.call_id, effects.nature)
        if call.phase in (hosts.BEFORE_TOOL, hosts.AFTER_TOOL):
            self._bind(effects, here)
        self._report_activity(here)
        if call.takes_context:
            self._remind()
            self._deliver_mail()
        return []

    def objection_to_stop(self, allow: Callable[[float], None]) -> list[str]:
        """Ask before `run`, and call that only if there is none: a held agent's turn has not ended."""
        here = self.places.around(self.call.folder) if self.call.may_be_held else None
        if here is None or not self.log.stream_version(memory_stream(here.checkout.repository)):
            return []
        from .stopping import Stop

        stop = Stop(self.store, self.log, here, self.call, self.agent)
        return stop.objection(allow, lambda: self._report_activity(here, agents.WORKING))

    def index_changes(self) -> None:
        """Keep the graph that the gate reads close to the tree, unless an index is running or was never built."""
        for place, paths in self._changed:
            from ..session import Session

            with Session(place.tree.root, str(self.store.root), self.agent) as session:
                is_busy = any(self.store.is_locked(f"{work}-{place.checkout.id}") for work in ("index", "graph"))
                if not is_busy and session.view.nearest_stored().entries:
                    session.refresh(paths if session.view.stored()[0] else None)

    def _before_tool(self, effects: "Effects | None") -> list[str]:
        call = self.call
        if not call.tool:
            raise WakelineError("its input has no tool_name")
        if effects and any(map(_is_for_a_person, effects.wakeline_calls)):
            return ["switching the gate, and overriding a claim, are for a person to do; ask the user"]
        intents = tools.shell_intents(effects) if effects else []
        intents += tools.edit_intents(call) if call.tool in tools.EDIT_TOOLS else []
        if not intents or call.fields.get("tool_target_is_remote"):
            return []
        try:
            placed = self.places.changes(intents, confined=effects is None)
        except Escape as escape:
            return [str(escape)]
        denials = []
        for place, changes in placed:
            changes = _edits_among(place, changes) if effects else changes
            if not changes:
                continue
            moment = "" if call.text("tool_use_id") else call.text("timestamp")
            verdict = self._gate(place).judge(changes, bool(call.fields.get("review_only")), self.call_id, moment)
            denials += verdict.denials
            self._touched.append((place, verdict.touched))
            self.context += (f"Wakeline warning: {each}" for each in verdict.warnings)
        return denials

    def _after_tool(self, effects: "Effects | None", here: Place | None) -> None:
        from . import aftermath

        call, verdicts = self.call, []
        if effects and here and effects.nature != "reads":
            verdicts.append((here, *aftermath.after_shell(self._gate(here), self.call_id)))
        elif call.tool in tools.EDIT_TOOLS:
            response = call.fields.get("tool_response")
            original = response.get("originalFile") if isinstance(response, dict) else None
            original = original.encode(errors="replace") if isinstance(original, str) else None
            for place, changes in self.places.changes(tools.edit_intents(call), confined=False):
                paths = [change.path for change in changes]
                verdicts.append((place, *aftermath.after_edit(self._gate(place), paths, self.call_id, original)))
        for place, verdict, paths in verdicts:
            self._changed += [(place, paths)] if paths else []
            self._touched.append((place, verdict.touched))
            if verdict.denials:
                heading = "Wakeline logged a violation: this change would have been denied, and is still in the files."
                self.context += [heading, *verdict.denials]
            self.context += (f"Wakeline warning: {each}" for each in verdict.warnings)

    def _gate(self, place: Place) -> Gate:
        return Gate(self.store, self.log, place.tree, place.checkout, self.agent, parses_here=True)

    def _bind(self, effects: "Effects | None", here: Place | None) -> None:
        """Neither a command nor an MCP call says which subagent makes it, so the hook says so beforehand."""
        call = self.call
        announced = tuple(identity.of_command(words) for words in (effects.wakeline_calls if effects else ()) if words)
        if ours := identity.of_hooked_tool(call.event, call.tool, call.tool_input):
            announced = (ours,)
        if announced:
            opened = CallBound(self.call_id, announced, bytes(here.tree.root) if here else b"", self._host_process)
            bound = opened if call.phase == hosts.BEFORE_TOOL else CallBound(self.call_id, ())
            self.log.append([(agents.BINDINGS, bound)], actor=self.agent)

    def _report_activity(self, here: Place | None, state: str = "") -> None:
        call = self.call
        if call.phase == hosts.SUBAGENT_END and not call.subagent:
            return
        state = state or _STATES.get(call.phase or "", agents.WORKING)
        if call.phase == hosts.SESSION_END and call.text("reason") in ("clear", "resume"):
            state = agents.CLEARED
        continues = call.phase == hosts.SESSION_START and call.text("source") == "clear"
        report = ActivityReported(state, here and here.checkout.id, call.host, self._host_process, continues)
        coordinator = Coordinator(self.store, self.log)
        if lifecycle.outcome_of(self.log, coordinator.claims, self.agent, report, time.time_ns()).events:
            (request,) = self.log.append([(agents.ACTIVITY, report)], actor=self.agent)
            deliver(self.log, coordinator, request)

    def _remind(self) -> None:
        """Before the edit, or after it where the host takes no context before."""
        for place, touched in self._touched:
            if touched and self.log.stream_version(memory_stream(place.checkout.repository)):
                self.context += self._capture.reminders(place, touched)

    def _deliver_mail(self) -> None:
        cursor, version = mail.cursor(self.log, self.agent)
        unread = list(mail.messages(self.log, self.agent, max(cursor.shown, cursor.acknowledged)))
        if not unread:
            return
        shown = unread[:MAIL_SHOWN]
        # Of two hooks that run at once, only one shows it.
        with suppress(Conflict):
            stream = agents.cursor_stream(self.agent)
            moved = MailCursorMoved(shown[-1].number, cursor.acknowledged)
            self.log.append([(stream, moved)], actor=self.agent, expect={stream: version})
            more = [f"{len(unread) - len(shown)} more are in `wakeline inbox`."] if len(unread) > len(shown) else []
            quoted = (message.quoted(MAIL_CHARACTERS_SHOWN) for message in shown)
            self.context += ["Wakeline mail, quoted as its authors wrote it:", *quoted, *more]


def _is_for_a_person(words: list[str]) -> bool:
    values = {number + 1 for number, word in enumerate(words) if word in _OPTIONS_WITH_VALUE}
    operands = [word for number, word in enumerate(words) if number not in values and not word.startswith("-")]
    return operands[:2] == ["gate", "off"] or (operands[:1] in (["claim"], ["release"]) and "--force" in words)


def _edits_among(place: Place, changes: list[FileChange]) -> list[FileChange]:
    """A command that clears a build folder or writes a log edits nothing, unless a rule says otherwise."""
    changes = [change for change in changes if not change.path.startswith(".git/")]
    ignored = place.tree.ignored([change.path for change in changes]) - set(RULES_FILES) if changes else set()
    if ignored:
        with suppress(InvalidRules):
            ignored -= {violation.path for violation in frozen(rulebook.load(place.tree), ignored)}
    return [change for change in changes if change.path not in ignored]
