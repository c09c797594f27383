"""The tools. Their names, actions and arguments are a permanent interface."""

from collections.abc import Sequence

from ...errors import WakelineError
from ...events.memory import DONE, DROPPED, OPEN, TAKEN, TASK
from ...projections.search.corpus import Filters
from ..answer import Answer
from ..audit.why import CHANGES_SHOWN, why
from ..editing import edit, rename, undo
from ..editing.applying import Options
from ..memory import adr_writing, adrs, chat, digest, notes, sessions, tasks, threads
from ..queries import calls, check, claims, context, dead, hierarchy, impact, imports, mail, overview, routes, symbols
from ..queries.search import Mode, search
from ..session import Session
from .actions import AT, COUNT, FLAG, TEXT, TEXTS, Tool, one_of

INSTRUCTIONS = """\
Wakeline holds a resolved code graph of this repository, always up to date, and a memory shared between sessions.
- Before grep or reading a file, call `context` with your question or an error message. For one definition call `show`.
- For who calls, uses or tests something, call `graph`. Unlike grep, it tells apart symbols of the same name. \
Grep is still right for any other literal text and for files that are not code.
- Before changing a signature, call `graph` with action impact. Before claiming success, call `check`.
- Record why you chose something with `remember`, and ask `recall` before undoing what looks odd.
- Beside other agents, claim what you will change with `coordinate`.
A symbol is name, Class.method, path::Class.method or path:line. `budget` bounds an answer in tokens, and `limit` \
each list in rows (0 is all). Where an answer suggests a flag, such as --limit 0, pass the argument of that name."""

SEARCH_ROWS = 10
WITHOUT_GRAPH = frozenset({"sessions", "chat", "claims", "agents", "forget", "send", "handoff", "inbox"})
"""The actions that need no index."""


def _context(session: Session, text: str = "", budget: int = 0) -> Answer:
    return context.context(session, text, budget) if text.strip() else overview.repository_map(session, budget)


def _search(
    session: Session, text: str, mode: Mode = "ranked", path: str = "", kind: str = "", limit: int = SEARCH_ROWS
) -> Answer:
    filters = Filters((), (path,) if path else (), (kind,) if kind else ())
    return search(session, text, filters, mode, limit=limit)


def _show(session: Session, target: str) -> Answer:
    first = session.symbol(target)[0]
    is_file = not first.symbol.qualified
    return symbols.outline(session, first.path) if is_file else symbols.show(session, target)


def _flow(session: Session, target: str) -> Answer:
    """From the syntax tree, since no tool starts a program such as a compiler."""
    from ..flow.overview import cfg

    return cfg(session, target, syntax=True)


def _chain(session: Session, target: str, to: str) -> Answer:
    from ..structure.algorithms import analyse

    return analyse(session, "path", [target, to])


def _verify(session: Session, base: str = "", patch: str = "") -> Answer:
    """It runs no check command, and waits for no model."""
    from ..contracts.report import as_answer
    from ..contracts.verify import findings

    return as_answer(findings(session, base or None, patch.encode(errors="replace") or None), session.repository_name)


def _contract(session: Session, target: str) -> Answer:
    from ..contracts.contract import contract

    return contract(session, target)


def _replace(
    session: Session, target: str, new: str, old: str | None = None, all: bool = False, preview: bool = False
) -> Answer:
    if old is None:
        return edit.replace_symbol(session, target, new, Options(preview))
    return edit.replace_text(session, target, old, new, all, Options(preview))


def _chat(
    here: Session,
    text: str = "",
    session: str = "",
    role: str = "",
    after: int = 0,
    before: int = 0,
    tail: bool = False,
    limit: int | None = None,
    budget: int = 0,
) -> Answer:
    roles = [role] if role else []
    return chat.chat(here, session or None, text or None, roles, after, before or None, tail, limit, budget)


def _finish(session: Session, id: str) -> Answer:
    """No tool runs a shell command, since the host would not get to ask the user about it."""
    task = session.shelf.entries.named(id, TASK)
    if task.entry.verify is not None and task.state not in (DONE, DROPPED):
        raise WakelineError(f"{task.id} closes by running a command, so run `wakeline task done {task.id}` in a shell")
    return tasks.finish(session, task.id)


def _hand_off(session: Session, to: str, text: str, remaining: Sequence[str] = ()) -> Answer:
    return mail.hand_off(session, to, text, (), remaining, None)


_READING = [
    Tool(
        "context",
        "Start here, before grep or reading files. For a question or a symbol, gives the code that matters with its"
        " callers, callees and tests. With no text, a map of the repository.",
        {"text": TEXT, "budget": COUNT},
        {"context": _context},
    ),
    Tool(
        "search",
        "Find definitions by what they do, best first. Modes exact and regex match names. path is a glob; kind is"
        " such as function or class.",
        {"text": TEXT, "mode": one_of("ranked", "exact", "regex"), "path": TEXT, "kind": TEXT, "limit": COUNT},
        {"search": _search},
    ),
    Tool(
        "show",
        "The source of one symbol (name, Class.method, path::name or path:line), or the outline of a file. Cheaper"
        " than reading the file. at: as of a commit or an ISO time.",
        {"target": TEXT, AT: TEXT, "budget": COUNT},
        {"show": _show},
    ),
    Tool(
        "graph",
        "Use instead of grep for who calls, uses, imports or tests a symbol or path: resolved, so no namesakes."
        " impact is what a change can break. Without target, impact and tests are for the uncommitted diff."
        " chain: the calls that lead from target to `to`. flow: a function's control flow."
        " path keeps rows by a glob, such as src/ or !tests/. at: as of a commit or an ISO time.",
        {"target": TEXT, "to": TEXT, "path": TEXT, AT: TEXT, "depth": COUNT, "limit": COUNT, "budget": COUNT},
        {
            "callers": lambda session, target, depth=1: calls.callers(session, target, depth),
            "callees": lambda session, target, depth=1: calls.callees(session, target, depth),
            "refs": lambda session, target: calls.refs(session, target),
            "implementations": lambda session, target: hierarchy.implementations(session, target),
            "impact": lambda session, target="", depth=impact.IMPACT_DEPTH: impact.impact(
                session, target or None, depth
            ),
            "tests": lambda session, target="", depth=impact.TESTS_DEPTH: impact.tests(session, target or None, depth),
            "imports": lambda session, target: imports.imports(session, target),
            "importers": lambda session, target: imports.importers(session, target),
            "routes": lambda session, target="": routes.routes(session, target),
            "dead": lambda session, target="": dead.dead(session, target or None),
            "chain": _chain,
            "flow": _flow,
        },
        narrows=True,
    ),
    Tool(
        "check",
        "Call before claiming success. verify (default): the callers that the uncommitted change breaks, in any"
        " repository, the contracts and rules that it breaks, and the decisions that it touches. It also takes a base"
        " commit, FROM..TO, or an unapplied patch. rules: the whole tree by the repository's rules. contract: the"
        " signature, errors, effects, routes and tests of the symbol target.",
        {"base": TEXT, "patch": TEXT, "target": TEXT},
        {
            "verify": _verify,
            "rules": lambda session, base="", patch="": check.check(
                session, base or None, patch=patch.encode(errors="replace") or None
            ),
            "contract": _contract,
        },
        default="verify",
    ),
    Tool(
        "recall",
        "What earlier sessions knew. search (default): notes and decisions. thread: what led to a decision; text is"
        " an id, symbol or question. why: who wrote the symbol or path:line in text, and their reason. sessions: list"
        " them, or one's steps. chat: search conversations for text, or page one session's; role is such as"
        " user,assistant. adrs: architecture decision records.",
        {"text": TEXT, "session": TEXT, "role": TEXT, "tail": FLAG}
        | dict.fromkeys(("after", "before", "limit", "budget"), COUNT),
        {
            "search": lambda session, text, limit=notes.RECALLED: notes.recall(session, text, limit),
            "thread": lambda session, text, budget=0: threads.thread(session, text, budget),
            "why": lambda session, text, limit=CHANGES_SHOWN: why(session, text, limit),
            "sessions": lambda here, session="", after=0, limit=50: (
                sessions.steps_of(here, session, after) if session else sessions.sessions(here, limit)
            ),
            "chat": _chat,
            "adrs": lambda session, text="": adrs.adrs(session, text or None),
        },
        default="search",
    ),
    Tool(
        "status",
        "What is going on. digest (default): what a new session should know. tasks: the board, or the task id.",
        {"id": TEXT, "budget": COUNT},
        {
            "digest": lambda session, budget=0: digest.digest(session, budget),
            "tasks": lambda session, id="": tasks.show(session, id) if id else tasks.board(session),
            "claims": lambda session: claims.claims(session),
            "agents": lambda session: claims.agents(session),
        },
        default="digest",
    ),
]
_WRITING = [
    Tool(
        "edit",
        "Edit with syntax, rules and claims checked. replace (default): old with new in the file target, or without"
        " old the symbol target. before, after: insert new. rename: to new, in every file.",
        {"target": TEXT, "old": TEXT, "new": TEXT, "all": FLAG, "despite_possible": FLAG, "preview": FLAG},
        {
            "replace": _replace,
            "before": lambda session, target, new, preview=False: edit.insert(
                session, target, "before", new, Options(preview)
            ),
            "after": lambda session, target, new, preview=False: edit.insert(
                session, target, "after", new, Options(preview)
            ),
            "delete": lambda session, target, despite_possible=False, preview=False: edit.delete(
                session, target, despite_possible, Options(preview)
            ),
            "rename": lambda session, target, new, preview=False: rename.rename(session, target, new, Options(preview)),
            "undo": lambda session: undo.undo(session),
        },
        default="replace",
        writes=True,
        destroys=True,
    ),
    Tool(
        "remember",
        "Keep a note (default) for later sessions, or decide: a choice and why. about takes symbols; caused_by and"
        " supersedes take ids. adr writes the decision id as an ADR file.",
        {"text": TEXT, "why": TEXT, "id": TEXT}
        | dict.fromkeys(("about", "instead_of", "caused_by", "supersedes"), TEXTS),
        {
            "note": lambda session, text, about=(), supersedes=(): notes.remember(session, text, about, supersedes),
            "decide": lambda session, text, why, about=(), instead_of=(), caused_by=(), supersedes=(): notes.decide(
                session, text, why, about, instead_of, caused_by, supersedes
            ),
            "adr": lambda session, id: adr_writing.write_adr(session, id),
            "forget": lambda session, id: notes.forget(session, id),
        },
        default="note",
        writes=True,
        destroys=True,
    ),
    Tool(
        "task",
        "Change the task board. add takes text, and after: ids to wait for. take without id gets the first one ready.",
        {"id": TEXT, "text": TEXT, "requires": TEXTS, "after": TEXTS},
        {
            "add": lambda session, text, requires=(), after=(): tasks.add(session, text, requires, after),
            "take": lambda session, id="": tasks.move(session, id or None, TAKEN),
            "done": _finish,
            "reopen": lambda session, id: tasks.move(session, id, OPEN),
            "drop": lambda session, id: tasks.move(session, id, DROPPED),
        },
        writes=True,
    ),
    Tool(
        "coordinate",
        "Beside other agents. claim symbols or paths, so that no one else edits them or their callers. send mail to"
        " an agent, parent or all; handoff passes your claims too. inbox can wait seconds, and ack up to a number.",
        {"targets": TEXTS, "why": TEXT, "to": TEXT, "text": TEXT, "remaining": TEXTS, "wait": COUNT, "ack": COUNT},
        {
            "claim": lambda session, targets, why="": claims.claim(session, targets, reason=why),
            "release": lambda session, targets=(), to="": claims.release(session, targets, to or None),
            "send": lambda session, to, text: mail.send(session, to, text),
            "handoff": _hand_off,
            # The server does the waiting, so that other callers are served meanwhile.
            "inbox": lambda session, wait=0, ack=0: mail.inbox(session, acknowledge=ack or None),
        },
        writes=True,
    ),
]
TOOLS = {tool.name: tool for tool in (*_READING, *_WRITING)}
