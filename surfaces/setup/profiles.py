"""Where each host keeps its settings, and what it calls things. Paths start at the repository's root, or at `~`."""

from typing import Any, NamedTuple


class Profile(NamedTuple):
    server_file: str
    instructions_file: str
    still_to_do: str
    servers_key: str = "mcpServers"
    server_extras: tuple[tuple[str, Any], ...] = ()
    server_folder: str = ""
    """For a host that does not start its servers in the project. `{root}` is the repository's root."""
    instructions_heading: str = ""
    """What a rules file of ours must start with."""
    hooks_file: str = ""
    events: str = ""
    """The first is the one before a tool."""
    gated_tools: str = ""
    """Only these wait for the gate, so that a broken install still lets an agent read."""
    sandbox_file: str = ""
    sandbox_keys: tuple[str, ...] = ()


_CLAUDE_LOCAL = ".claude/settings.local.json"
_CLAUDE_EVENTS = (
    "PreToolUse PostToolUse UserPromptSubmit Stop Interrupt SessionStart SessionEnd SubagentStart SubagentStop"
)
# Cursor names a server's tool without the server.
_OUR_TOOLS = "context|search|show|graph|check|recall|status|edit|remember|task|coordinate"

PROFILES = {
    "claude": Profile(
        server_file=".mcp.json",
        server_extras=(("alwaysLoad", True),),
        hooks_file=_CLAUDE_LOCAL,
        events=f"{_CLAUDE_EVENTS} PostToolUseFailure",
        gated_tools="^(Edit|MultiEdit|Write|NotebookEdit|Bash|mcp__.*wakeline__.*)$",
        instructions_file="CLAUDE.md",
        sandbox_file=_CLAUDE_LOCAL,
        sandbox_keys=("sandbox", "filesystem", "allowWrite"),
        still_to_do="Start Claude Code here, and approve the server `wakeline` when it asks.",
    ),
    "codex": Profile(
        server_file=".codex/config.toml",
        servers_key="mcp_servers",
        # It would end a call after 300 s, and a wait for mail may be longer.
        server_extras=(("tool_timeout_sec", 660),),
        hooks_file=".codex/hooks.json",
        events=_CLAUDE_EVENTS,
        gated_tools="^(apply_patch|Bash|mcp__.*wakeline__.*)$",
        instructions_file="AGENTS.md",
        sandbox_file=".codex/config.toml",
        sandbox_keys=("sandbox_workspace_write", "writable_roots"),
        still_to_do="Start Codex here, trust the project, and trust the hooks with /hooks. Until then it skips them.",
    ),
    "gemini": Profile(
        server_file=".gemini/settings.json",
        hooks_file=".gemini/settings.json",
        events="BeforeTool AfterTool BeforeAgent AfterAgent SessionStart SessionEnd",
        gated_tools="^(write_file|replace|run_shell_command|mcp_wakeline_.*)$",
        instructions_file="GEMINI.md",
        sandbox_file=".gemini/settings.json",
        sandbox_keys=("tools", "sandboxAllowedPaths"),
        still_to_do="Start Gemini CLI here, and trust the folder. It warns once about the new hooks.",
    ),
    "cursor": Profile(
        server_file=".cursor/mcp.json",
        server_folder="${{workspaceFolder}}",
        hooks_file=".cursor/hooks.json",
        # Its events for shells, files and MCP repeat what preToolUse and postToolUse say, under no common id.
        events="preToolUse postToolUse postToolUseFailure beforeSubmitPrompt stop sessionStart sessionEnd"
        " subagentStart subagentStop",
        gated_tools=f"^(Write|StrReplace|Delete|Shell|MCP:({_OUR_TOOLS}))$",
        instructions_file=".cursor/rules/wakeline.mdc",
        instructions_heading="---\nalwaysApply: true\n---\n",
        sandbox_file=".cursor/sandbox.json",
        sandbox_keys=("additionalReadwritePaths",),
        still_to_do="Open this folder in Cursor, trust it, and switch the server `wakeline` on in the MCP settings.",
    ),
    "copilot": Profile(
        server_file=".vscode/mcp.json",
        servers_key="servers",
        server_extras=(("type", "stdio"),),
        server_folder="${{workspaceFolder}}",
        instructions_file=".github/copilot-instructions.md",
        still_to_do="Open this folder in VS Code, and trust the server `wakeline`. Copilot's own edits pass no gate.",
    ),
    "windsurf": Profile(
        server_file="~/.codeium/windsurf/mcp_config.json",
        server_folder="{root}",
        instructions_file=".windsurf/rules/wakeline.md",
        instructions_heading="---\ntrigger: always_on\n---\n",
        still_to_do="Refresh Windsurf's MCP servers. It has one list for all projects, so the server answers for the"
        " repository that was set up last. Its own edits pass no gate.",
    ),
}
