"""After a tool call: what it really changed, and who answers for that."""

import time
from collections.abc import Iterator

import msgspec

from ...events.blobs import digest, pack
from ...events.claims import EditDenied, EditMade, EditPassed, EditProposed, ShellEnded, ShellStarted, edit_stream
from ...events.event import Recorded
from ...kernels.gate.change import FileChange, is_reformatting
from ...kernels.gate.keys import WHOLE
from ...kernels.gate.shell import FORMATS, GIT, MIXED, UNKNOWN
from ...kernels.languages import language_of
from ...projections.swarm.agents import has_rested
from ...workspace import commit_log, diff
from ...workspace.text import as_utf8
from .earlier import change_since
from .gate import Gate, Verdict
from .tools import FILES_MAX, content_of

EVENTS_LOOKED_BACK = 400
SHELL_NS_MAX = 600 * 10**9
"""A command that reported no end in this time is taken to be over."""

Dirty = dict[str, bytes | None]


def after_edit(gate: Gate, paths: list[str], call: str, original: bytes | None) -> tuple[Verdict, list[str]]:
    """The verdict, and the paths that changed. `original` is the file before, if the host says what that was."""
    recent = list(_recent(gate))
    proposal = next((each for each in reversed(recent) if _is_of(each, EditProposed, gate.actor, call)), None)
    proposed = proposal.event if proposal else None
    files = {file.path: file.before for file in proposed.files} if isinstance(proposed, EditProposed) else {}
    changes = []
    for path in paths:
        after = content_of(gate.tree.root / path)
        if path in files:
            change = change_since(gate.log.blobs, path, files[path], after)
        else:
            change = _differing(path, original, after) if original else _since_last_known(gate, path, after, recent)
        if change and not _is_logged(recent, path, after, proposal.position if proposal else 0):
            changes.append(change)
    if not changes:
        return Verdict(), []
    has_passed = proposal and any(
        isinstance(each.event, EditPassed) for each in recent if each.cause == proposal.position
    )
    is_foreseen = isinstance(proposed, EditProposed) and all(name != WHOLE for _, name in proposed.unknown)
    return gate.record(changes, call, judged=not (has_passed and is_foreseen)), [change.path for change in changes]


def before_shell(gate: Gate, call: str, nature: str) -> None:
    """Note how the tree differs from HEAD, which is all that git cannot tell later."""
    if not gate.tree.git_folder or len(paths := _dirty_paths(gate)) > FILES_MAX:
        return
    dirty: Dirty = {}
    for path in paths:
        content = content_of(gate.tree.root / path)
        dirty[path] = None if content is None else digest(content)
        # Untracked data files are many and large, and only code is told apart by its symbols.
        gate.keep([(path, content)] if language_of(path) else [])
    listed = pack(msgspec.msgpack.encode(dirty))
    gate.log.blobs.put([] if gate.log.blobs.has(listed.hash) else [listed])
    if not _open_shell(list(_recent(gate)), gate.actor, call):
        started = ShellStarted(call, nature, gate.tree.commit(), listed.hash)
        gate.log.append([(edit_stream(gate.checkout.id), started)], actor=gate.actor)


def after_shell(gate: Gate, call: str) -> tuple[Verdict, list[str]]:
    recent = list(_recent(gate))
    start = _open_shell(recent, gate.actor, call)
    if start is None or not isinstance(started := start.event, ShellStarted):
        return Verdict(), []
    changes = list(_changes_since(gate, start, started, recent))
    by_means: dict[str, list[FileChange]] = {}
    brought = _brought_by_git(gate, started) if changes else set()
    for change in changes:
        by_means.setdefault(_means(gate, started, change, brought), []).append(change)
    verdict = Verdict()
    for means, made in by_means.items():
        is_certain = means != MIXED and not _is_overlapped(gate, recent, start, {change.path for change in made})
        if means in (UNKNOWN, MIXED):
            verdict = gate.record(made, call, UNKNOWN, judged=True, certain=is_certain)
        else:
            gate.record(made, call, means, judged=False, certain=is_certain)
    gate.log.append(
        [(edit_stream(gate.checkout.id), ShellEnded(call))], actor=gate.actor, key=f"shell/{start.position}"
    )
    return verdict, [change.path for change in changes]


def _changes_since(gate: Gate, start: Recorded, started: ShellStarted, recent: list[Recorded]) -> Iterator[FileChange]:
    dirty = msgspec.msgpack.decode(gate.log.blobs.get(started.dirty) or b"\x80", type=Dirty)
    # What the gate has logged meanwhile, for this agent or another, is not this command's doing.
    for each in recent:
        if each.position > start.position and isinstance(made := each.event, EditMade):
            dirty |= {file.path: file.after for file in made.files}
    paths = {*dirty, *_dirty_paths(gate)}
    if started.commit and started.nature in (UNKNOWN, MIXED) and gate.tree.commit() != started.commit:
        # The command may have written and then committed.
        paths.update(diff.paths_since(gate.tree.root, started.commit, staged=False))
    for path in sorted(paths)[:FILES_MAX]:
        after = content_of(gate.tree.root / path)
        if path in dirty:
            change = change_since(gate.log.blobs, path, dirty[path], after)
        else:
            change = _differing(path, gate.tree.committed(path, started.commit) if started.commit else None, after)
        if change:
            yield change


def _dirty_paths(gate: Gate) -> list[str]:
    return [path for path in diff.dirty_paths(gate.tree.root) if path == path.encode(errors="replace").decode()]


def _is_overlapped(gate: Gate, recent: list[Recorded], start: Recorded, paths: set[str]) -> bool:
    """Whether another agent's command or edit was under way in this checkout at the same time."""
    running: dict[tuple[str, str], Recorded] = {}
    for each in recent:
        if each.actor == start.actor or start.time - each.time > SHELL_NS_MAX:
            continue
        match event := each.event:
            case ShellStarted():
                running[each.actor, event.call] = each
            case EditProposed() if paths.intersection(file.path for file in event.files):
                running[each.actor, event.call] = each
            case EditDenied():
                running = {key: asked for key, asked in running.items() if asked.position != each.cause}
            case EditMade() if event.means == "tool":
                running.pop((each.actor, event.call), None)
            case ShellEnded() if each.position < start.position:
                running.pop((each.actor, event.call), None)
    # A call that the user refused reports no end, but it is over once its agent's turn is.
    return any(not has_rested(gate.log, each.actor, each.position, start.position) for each in running.values())


def _brought_by_git(gate: Gate, started: ShellStarted) -> set[str]:
    """The paths in which HEAD has moved by no commit of this command's own. Any script may pull or switch branches."""
    if not started.commit or (head := gate.tree.commit()) in (None, started.commit):
        return set()
    return commit_log.paths_between(gate.tree.root, started.commit, head) - commit_log.paths_committed_here(
        gate.tree.root, started.commit
    )


def _means(gate: Gate, started: ShellStarted, change: FileChange, brought: set[str]) -> str:
    is_restored = started.nature == MIXED and change.after == gate.tree.committed(change.path, started.commit or "HEAD")
    if is_restored or (change.path in brought and change.after == gate.tree.committed(change.path)):
        return GIT
    if change.before and change.after and is_reformatting(change.path, as_utf8(change.before), as_utf8(change.after)):
        return FORMATS
    return started.nature


def _recent(gate: Gate) -> Iterator[Recorded]:
    stream = edit_stream(gate.checkout.id)
    return gate.log.read_stream(stream, max(gate.log.stream_version(stream) - EVENTS_LOOKED_BACK, 0))


def _is_of(recorded: Recorded, kind: type, agent: str, call: str) -> bool:
    return recorded.type == kind.__name__ and recorded.actor == agent and recorded.fields["call"] == call


def _open_shell(recent: list[Recorded], agent: str, call: str) -> Recorded | None:
    last = next(
        (
            each
            for each in reversed(recent)
            if any(_is_of(each, kind, agent, call) for kind in (ShellStarted, ShellEnded))
        ),
        None,
    )
    return (
        last if last and last.type == ShellStarted.__name__ and time.time_ns() - last.time < 6 * SHELL_NS_MAX else None
    )


def _made(recent: list[Recorded], path: str) -> Iterator[tuple[int, bytes | None]]:
    """The position and the resulting hash of each logged edit of a file, latest first."""
    for each in reversed(recent):
        if each.type == EditMade.__name__ and isinstance(made := each.event, EditMade):
            yield from ((each.position, file.after) for file in made.files if file.path == path)


def _is_logged(recent: list[Recorded], path: str, content: bytes | None, since: int) -> bool:
    position, after = next(_made(recent, path), (0, b""))
    return position > since and after == (None if content is None else digest(content))


def _since_last_known(gate: Gate, path: str, after: bytes | None, recent: list[Recorded]) -> FileChange | None:
    if file := gate.examiner.graph.files.get(path):
        return change_since(gate.log.blobs, path, file.source, after)
    if made := next(_made(recent, path), None):
        return change_since(gate.log.blobs, path, made[1], after)
    return _differing(path, gate.tree.committed(path), after)


def _differing(path: str, before: bytes | None, after: bytes | None) -> FileChange | None:
    return FileChange(path, before, after) if before != after else None
