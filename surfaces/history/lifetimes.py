"""When symbols came and went, and how often they were changed."""

from ...errors import NotFound, WakelineError
from ...kernels import facts
from ...kernels.languages import language_of
from ...projections.graph import lookup
from ...projections.graph.graph import Node
from ...projections.graph.parts import with_all_members
from ...projections.temporal.lives import Life, Lives, Touch
from ...projections.temporal.symbols import Outlines
from ...workspace import commits
from ..answer import Answer, Row, Section
from ..memory.shelf import quoted
from ..queries.rows import place, symbol_row
from ..session import Session
from ..times import SECOND, iso
from .diff import change_row, change_words, uncompared
from .past import PastSession
from .walk import commit_range, walk

COMMITS = 500
SUBJECT_CHARACTERS_SHOWN = 72
_COUNTS = ("changes", "lines", "authors")


class _Window:
    """The commits that lead to the session's graph, and what is not committed after them."""

    def __init__(self, session: Session, count: int) -> None:
        tip = session.tip if isinstance(session, PastSession) else "HEAD"
        if tip is None:
            raise WakelineError("git has no commit that was checked out at that point; name a commit after --at")
        self._session = session
        self._steps = list(walk(session, commit_range(session, tip, count=count)))
        self._unknown: set[str] = set()
        self._count = count

    def lives(self, followed: list[Node] | None = None) -> list[Life]:
        lives, saved, committed = Lives(followed), self._session.graph.files, self._steps[-1].files
        versions = ((path, committed.get(path), saved.get(path)) for path in committed | saved)
        lives.step_back(None, Outlines(self._session.log).changes(versions))
        for number, step in enumerate(reversed(self._steps), 1):
            if lives.needs(step.changed):
                lives.step_back(step.commit, comparison := step.compare())
                self._unknown.update(comparison.unknown)
            self._session.progress("comparing", number, len(self._steps))
        self._session.progress.clear()
        return lives.all

    def in_order(self, touches: list[Touch]) -> list[Touch]:
        """The latest first. Clocks cannot be trusted with that."""
        numbers = {step.commit.id: number for number, step in enumerate(reversed(self._steps), 1)}
        return sorted(touches, key=lambda touch: numbers[touch.commit.id] if touch.commit else 0)

    def had_path(self, path: str) -> bool:
        return any(_is_under(each, path) for step in self._steps for each in step.changed)

    def answer(self, fields: Row, header: list[str], section: Section, is_complete: bool = False) -> Answer:
        oldest, notes = self._steps[0].commit, uncompared(sorted(self._unknown))
        if oldest.parents and not is_complete:
            is_cut = len(self._steps) == self._count or not commits.is_shallow(self._session.tree.root)
            more = "--commits 0 looks at all" if is_cut else "this clone is shallow, and has no more"
            notes.append(f"only the {len(self._steps)} commits since {_day(oldest.time)} were looked at; {more}")
        return Answer({**fields, "commits": len(self._steps), "oldest": oldest.id}, header, [section], notes=notes)


def history(session: Session, target: str | None = None, count: int = COMMITS) -> Answer:
    """Of a symbol, the commits that touched it; of a path or the repository, its symbols, the most changed first."""
    window = _Window(session, count)
    if target is None:
        return _churn(window, [life for life in window.lives() if life.touches and _is_code(life.node)])
    if path := _path_meant(session, window, target):
        present = [
            node for each in session.graph.paths if _is_under(each, path) for node in session.graph.nodes(each)[1:]
        ]
        lives = [life for life in window.lives() if _is_under(life.node.path, path) and life.node.symbol.qualified]
        met = {life.node.address for life in lives if not life.death}
        return _churn(window, lives + [Life(node) for node in present if node.address not in met])
    try:
        nodes = session.symbol(target)
    except NotFound:
        if not (gone := [life for life in window.lives() if _was_named(life, target)]):
            raise
        return _story(window, gone, gone)
    members = [each for each in with_all_members(session.graph, nodes) if each not in nodes]
    lives = window.lives(nodes + ([] if nodes[0].symbol.kind in facts.FUNCTION_KINDS else members))
    return _story(window, lives[: len(nodes)], lives)


def _path_meant(session: Session, window: _Window, typed: str) -> str | None:
    """A word that names both a symbol and a folder is the symbol; `word/` is the folder."""
    if not typed.strip() or ":" in typed or "#" in typed or session.graph.named(typed):
        return None
    path = session.tree.relative(typed)
    if any(_is_under(each, path) for each in session.graph.paths) or window.had_path(path):
        return path
    is_file = language_of(typed) and any(each.endswith(f"/{typed}") for each in session.graph.paths)
    return lookup.indexed_path(session.graph, typed, session.tree.relative) if is_file else None


def _was_named(life: Life, typed: str) -> bool:
    path, _, name = typed.strip().rpartition("::")
    nodes = (node for touch in life.touches for node in (touch.change.old, touch.change.new) if node)
    return any(
        f".{node.label}".endswith(f".{name}") and f"/{node.path}".endswith(f"/{path}" * bool(path)) for node in nodes
    )


def _is_under(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")


def _is_code(node: Node) -> bool:
    language = language_of(node.path)
    return bool(language and language.is_code and node.symbol.qualified)


def _churn(window: _Window, lives: list[Life]) -> Answer:
    rows = sorted(map(_life_row, lives), key=lambda row: (-row["changes"], -row["lines"], row["path"], row["line"]))
    return window.answer({}, [] if rows else ["no symbol was touched"], Section("results", rows, _life_line))


def _story(window: _Window, subjects: list[Life], lives: list[Life]) -> Answer:
    """`lives` are the subjects with their members, of which only what did not befall the whole is told."""
    told = [touch for life in subjects for touch in life.touches]
    whole = {touch.commit for touch in told if not (touch.change.old and touch.change.new)}
    members = (touch for life in lives if life not in subjects for touch in life.touches)
    told += (touch for touch in members if touch.commit not in whole and not touch.change.went_with_owner)
    rows = [change_row(touch.change) | _stamp(touch) | {"lines": touch.change.lines} for touch in window.in_order(told)]
    summaries = list(map(_life_row, subjects))
    is_complete = all(life.birth for life in subjects)
    return window.answer(
        {"lives": summaries}, list(map(_life_line, summaries)), Section("results", rows, _touch_line), is_complete
    )


def _life_row(life: Life) -> Row:
    edits = life.edits
    ends = {"birth": life.birth, "last_change": edits[0] if edits else None, "death": life.death}
    return symbol_row(
        life.node,
        kind=life.node.symbol.kind,
        changes=len(edits),
        lines=sum(touch.change.lines for touch in edits),
        authors=len({touch.commit.author for touch in edits if touch.commit}),
        **{name: touch and _stamp(touch) for name, touch in ends.items()},
    )


def _stamp(touch: Touch) -> Row:
    if not (commit := touch.commit):
        return dict.fromkeys(("commit", "time", "author", "subject"))
    subject = commit.message.partition("\n")[0]
    return {"commit": commit.id, "time": iso(commit.time * SECOND), "author": commit.author, "subject": subject}


def _day(seconds: int) -> str:
    return iso(seconds * SECOND)[:10]


def _when(stamp: Row) -> str:
    return f"{stamp['commit'][:8]} {stamp['time'][:10]}" if stamp["commit"] else "uncommitted"


def _life_line(row: Row) -> str:
    changes, lines, authors = (f"{row[key]} {key[:-1] if row[key] == 1 else key}" for key in _COUNTS)
    parts = [f"{changes} of {lines} by {authors}" if row["changes"] else "unchanged"]
    names = {"birth": "added", "last_change": "last changed", "death": "removed"}
    parts += (f"{name} {_when(row[key])}" for key, name in names.items() if row[key])
    return f"{place(row)} ({row['kind']}) {', '.join(parts)}"


def _touch_line(row: Row) -> str:
    what = f"{place(row)} ({change_words(row)}{', new signature' * ('old_signature' in row)}) {_when(row)}"
    return f"{what} {row['author']}: {quoted(row['subject'], SUBJECT_CHARACTERS_SHOWN)}" if row["commit"] else what
