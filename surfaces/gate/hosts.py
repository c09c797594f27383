"""What each agent host says to a hook, and how it wants to be answered."""

import json
import os
import re
import time
from contextlib import suppress
from typing import Any

from ...errors import WakelineError

HOSTS = ("claude", "codex", "gemini", "cursor")

BEFORE_TOOL, AFTER_TOOL, PROMPT, TURN_END = "before tool", "after tool", "prompt", "turn end"
SESSION_START, SESSION_END, SUBAGENT_START, SUBAGENT_END = "start", "end", "subagent start", "subagent end"

_PHASES = {
    name.lower(): phase
    for phase, names in {
        BEFORE_TOOL: "PreToolUse BeforeTool beforeShellExecution beforeMCPExecution",
        AFTER_TOOL: "PostToolUse PostToolUseFailure AfterTool afterShellExecution afterFileEdit afterMCPExecution",
        PROMPT: "UserPromptSubmit BeforeAgent beforeSubmitPrompt",
        TURN_END: "Stop Interrupt AfterAgent",
        SESSION_START: "SessionStart",
        SESSION_END: "SessionEnd",
        SUBAGENT_START: "SubagentStart",
        SUBAGENT_END: "SubagentStop",
    }.items()
    for name in names.split()
}
_CLAUDE_TAKES_CONTEXT = "pretooluse posttooluse userpromptsubmit sessionstart subagentstart"
_TAKES_CONTEXT = {
    "claude": _CLAUDE_TAKES_CONTEXT,
    "codex": _CLAUDE_TAKES_CONTEXT,
    "gemini": "sessionstart beforeagent aftertool",
    "cursor": "sessionstart posttooluse",
}
# Cursor's events for one kind of tool carry that tool's input at the top.
_IMPLIED_TOOLS = {"beforeshellexecution": "Shell", "aftershellexecution": "Shell", "afterfileedit": "MultiEdit"}
# Only at the very end, since a command's own output may say the same.
_GEMINI_FAILURE = r"\n(Exit Code|Signal): \S+(\n(Background PIDs|Process Group PGID): .*)*(\n</\w+>)?\Z"
CONTEXT_CHARACTERS_MAX = 8000
STOP_SECONDS = 610
"""The deadline of a stop that has verify commands to run."""
HOLDS_MAX = 3
HOLD_OPENING = "Wakeline: your task"


def phase_of(event: str) -> str | None:
    return _PHASES.get(event.lower())


def can_hold(event: str) -> bool:
    return phase_of(event) in (TURN_END, SUBAGENT_END) and event.lower() != "interrupt"


class HookCall:
    """A plain class, since the process that answers for a crash should import next to nothing."""

    def __init__(self, host: str, fields: dict[str, Any]) -> None:
        # Cursor also runs the hooks that are written for Claude Code.
        self.host = "cursor" if "cursor_version" in fields else host
        self.fields = fields
        self.event = self.text("hook_event_name") or "PreToolUse"
        self.phase = phase_of(self.event)
        self.time = time.time_ns()
        self.tool = _IMPLIED_TOOLS.get(self.event.lower()) or self.text("tool_name")
        self.subagent = self.text("agent_id") or self.text("subagent_id")
        if self.phase == PROMPT and self.text("prompt").startswith(HOLD_OPENING):
            # Gemini and Cursor send a hold back as a prompt, but the user did not say it.
            self.fields = fields | {"prompt": ""}
        if self.tool == "apply_patch" and self.text("workspace_cwd") and self.text("parent_tool_use_id"):
            # Codex has taken this patch out of a shell command, whose own end it never reports.
            self.fields = fields | {"tool_use_id": self.text("parent_tool_use_id")}
        if self.phase == AFTER_TOOL and self._command_has_failed():
            self.fields = fields | {"tool_response": {"error": True}}
        if self.event.lower().endswith("mcpexecution"):
            # Cursor gives a server's command apart from its tool's name, and the tool's input as a string.
            self.tool = f"mcp_{'wakeline_' * ('wakeline' in self.text('command'))}{self.tool}"
            with suppress(ValueError, RecursionError):
                self.fields = fields | {"tool_input": json.loads(self.text("tool_input"))}

    @classmethod
    def parse(cls, host: str, data: bytes) -> "HookCall":
        try:
            fields = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise WakelineError(f"its input is not JSON ({error})" if data.strip() else "it got no input") from error
        if not isinstance(fields, dict) or not (fields.get("hook_event_name") or fields.get("tool_name")):
            raise WakelineError("its input is not an object with hook_event_name")
        return cls(host, fields)

    def _command_has_failed(self) -> bool:
        """Gemini and Cursor put the status inside a string. Codex does not give it."""
        match self.tool, self.fields.get("tool_response"):
            case "run_shell_command", {"llmContent": str(text)}:
                return bool(re.search(_GEMINI_FAILURE, text))
            case "Shell", _:
                with suppress(ValueError, RecursionError, LookupError, TypeError):
                    return bool(json.loads(self.text("tool_output"))["exitCode"])
        return False

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return value if isinstance(value, str) else ""

    @property
    def agent(self) -> str:
        """The session's id, or the id that a swarm or the user gave the whole process; then the subagent's."""
        session = (
            os.environ.get("WAKELINE_AGENT", "").strip() or self.text("session_id") or self.text("conversation_id")
        )
        if not session:
            raise WakelineError("its input has no session_id")
        return f"{session}/{self.subagent}" if self.subagent else session

    @property
    def folder(self) -> str:
        roots = self.fields.get("workspace_roots")
        root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
        # Not Codex's `workspace_cwd`: that is the session's folder, and a patch's paths start at `cwd`.
        return os.path.abspath(self.text("cwd") or root)

    @property
    def tool_input(self) -> Any:
        return self.fields if self.event.lower() in _IMPLIED_TOOLS else self.fields.get("tool_input")

    @property
    def takes_context(self) -> bool:
        return self.event.lower() in _TAKES_CONTEXT[self.host].split()

    @property
    def may_be_held(self) -> bool:
        """Not if it was interrupted, or may not edit, or is a subagent that cannot be told from its parent."""
        is_unable = self.text("status") in ("aborted", "error") or self.text("permission_mode") == "plan"
        return can_hold(self.event) and not is_unable and (self.phase == TURN_END or bool(self.subagent))

    @property
    def loops(self) -> int:
        """How often Cursor says that hooks have made this agent go on."""
        count = self.fields.get("loop_count")
        return count if isinstance(count, int) else 0

    @property
    def was_held(self) -> bool:
        return self.fields.get("stop_hook_active") is True or self.loops > 0

    def passing(self, context: str = "") -> str:
        """To Claude Code and Codex, `allow` would skip the user's own permission prompt, so a pass says nothing."""
        context = context[:CONTEXT_CHARACTERS_MAX] if self.takes_context else ""
        if self.host == "cursor":
            allow = {"permission": "allow"}
            usual = {BEFORE_TOOL: allow, SUBAGENT_START: allow, PROMPT: {"continue": True}}.get(self.phase or "", {})
            return json.dumps({"additional_context": context} if context else usual)
        if context:
            return json.dumps({"hookSpecificOutput": {"hookEventName": self.event, "additionalContext": context}})
        return "{}" if self.host == "gemini" else ""

    def holding(self, reason: str) -> str:
        if self.host == "cursor":
            return json.dumps({"followup_message": reason})
        return json.dumps({"decision": "deny" if self.host == "gemini" else "block", "reason": reason})

    def denying(self, reason: str) -> str:
        if self.host == "cursor":
            return json.dumps({"permission": "deny", "user_message": reason, "agent_message": reason})
        if self.host == "gemini":
            return json.dumps({"decision": "deny", "reason": reason})
        decision = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
        return json.dumps({"hookSpecificOutput": decision})
