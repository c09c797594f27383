"""Every command, as `wakeline --help` lists it."""

# A command lives in the module of its name under `surfaces.commands`, with `_` between two words. That
# module's docstring is its help, and it has `configure(parser)` and `run(args) -> Answer | None`.
COMMANDS = {
    "Ask about code": {
        "context": "one packet of the code that bears on a question",
        "search": "find code by what it does",
        "map": "a repository's subsystems, entry points and hubs",
        "find": "where a symbol is defined",
        "outline": "the definitions in a file",
        "show": "the source of a definition",
        "callers": "who calls a symbol",
        "callees": "what a symbol calls",
        "refs": "every use of a symbol",
        "imports": "what a file imports",
        "importers": "the files that import a file or a symbol",
        "implementations": "the subtypes of a type, or the overrides of a method",
        "routes": "HTTP routes and their handlers",
        "dead": "definitions that nothing reaches",
        "impact": "what a symbol, or the uncommitted diff, can break",
        "tests": "the tests that reach a symbol, and a command that runs them",
        "export": "the graph, for other tools",
    },
    "Study its structure": {
        "cfg": "a function's control flow, and what follows from it",
        "graph": "paths, cycles, hubs, communities and cuts",
        "query": "ask in Cypher",
        "geometry curvature": "the bridges that couple subsystems, and each module's cohesion",
        "geometry cycles": "dependency cycles, and the commits that made and ended them",
        "geometry barcodes": "the components and loops that last as weak couplings are added",
        "geometry drift": "how far the structure has moved between versions",
        "geometry neighbours": "the code that sits nearest in the graph's shape",
    },
    "Change code safely": {
        "edit": "replace text or a symbol, insert beside one, or delete one",
        "rename": "rename a symbol in every file",
        "undo": "take back the last edit or rename",
        "suggest": "from an intent to the symbols and a ready command",
        "check": "judge the working tree or a patch by the rules",
        "contract": "what a symbol promises to its callers",
        "verify": "the consumers that a change breaks, in any repository",
        "compile": "have the local model write what each symbol is for",
        "spec": "read, edit, pin, link or export that intent",
    },
    "Work beside other agents": {
        "claim": "own symbols or paths, and their blast zone",
        "release": "give claims up, or hand them over",
        "claims": "who owns what",
        "agents": "who is at work",
        "send": "write to another agent, or hand work off",
        "inbox": "read, acknowledge or wait for mail",
        "hook": "the gate, as an agent's host calls it",
        "gate": "switch the gate off or on",
    },
    "Remember": {
        "digest": "what a new session should know",
        "remember": "keep a note",
        "recall": "find notes and decisions by meaning",
        "forget": "stop serving a note or a decision",
        "decide": "record a decision and its reason",
        "thread": "what led to a decision, and what followed",
        "task": "add, take, close and list tasks",
        "sessions": "the sessions, or what one of them did",
        "import": "read the transcripts of Claude Code, Codex or Gemini CLI",
        "chat": "page through or search a session's conversation",
        "adr": "list architecture decision records, or write a decision as one",
    },
    "Look back": {
        "why": "who changed a symbol or a line, and for what reason",
        "timeline": "what an agent, a session, a task or a run did, or what befell a file",
        "history": "a symbol's lifetime and churn, or those of a whole repository",
        "diff": "how the graph changed between two points",
    },
    "Prove it": {
        "audit verify": "check every event, blob and tree node",
        "audit checkpoint": "sign the state of the log",
        "audit key": "show, rotate or trust a signing key",
        "audit prove": "prove that the log holds an event, or extends a checkpoint",
        "audit export": "a signed bundle, a report or tables, of a repository, a run or a period",
        "audit import": "gather signed bundles into this store",
        "audit erase": "remove a leaked secret, and keep every proof valid",
        "audit prune": "remove superseded source and facts",
        "audit hold": "keep things from being pruned",
        "audit compact": "rewrite the log's file without what was erased",
    },
    "Run many agents and repositories": {
        "swarm plan": "check a plan, and show its waves",
        "swarm run": "run a plan's tasks, verify them and merge what passes",
        "swarm status": "the runs, or the report of one",
        "swarm cancel": "stop a run",
        "swarm clean": "remove a run's worktrees",
        "fleet index": "index many repositories, now or on a schedule",
        "fleet status": "each repository's freshness and last error",
        "model": "the local model: what is set, what fits, and whether it answers",
    },
    "Improve it overnight": {
        "rank": "the functions most likely to need a fix, or most exposed to outside input",
        "improve": "evolve faster or safer versions on branches, and keep what is proven",
        "attention": "trace what a local model attends to, with raw files and with graph context",
    },
    "Watch": {
        "serve": "the dashboard, the HTTP API and MCP, on one port",
        "token": "give a person access to a served store, or revoke it",
        "tui": "the feed, the code's heat and the agents, in the terminal",
    },
    "Connect an agent": {
        "setup": "register the server and the hooks with an agent's host",
        "mcp": "serve the tools over MCP",
    },
    "Keep the store": {
        "index": "bring the index of a repository up to date",
        "watch": "keep it up to date as files change",
        "repos": "the repositories and checkouts in the store",
        "log": "list or follow the events",
        "replay": "rebuild the views from the log, or step through a session or a run",
        "backup": "copy the store while agents write",
        "restore": "make a store from a backup",
        "doctor": "check the installation and the store",
        "completion": "tab completion for bash, zsh or fish",
    },
    "Run the actors on Ray": {
        "up": "start them",
        "status": "where each one runs",
        "down": "stop them",
    },
}
FIRST_STEPS = """\
A local-first backend for AI coding agents. Start here, in a repository:
  wakeline setup claude                             connect an agent; or codex, gemini, cursor
  wakeline context "where are passwords verified"   the code that matters
  wakeline callers Model.save                       who calls it
  wakeline verify                                   what your diff breaks
  wakeline why Model.save                           which agent changed it, and for what reason
  wakeline COMMAND --help                           a command's options, with an example"""
