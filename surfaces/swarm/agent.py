"""The built-in agent: a bounded loop in which the local model picks one tool at a time. It has no shell."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import msgspec

from ...errors import WakelineError
from ...kernels.redaction import mask
from ...kernels.redaction.files import holds_credentials
from ...workspace.commands import Stopped
from ...workspace.journal import Journal, Write
from ..answer import Answer, as_text
from ..editing.applying import gate_of, judged, recorded
from ..editing.edit import replace_text
from ..editing.files import typed_file
from ..editing.refusal import Refusal
from ..inference import Model
from ..queries.search import search
from ..queries.symbols import show
from ..session import Session
from .bench import Bench, Failed

REPLY_TOKENS_MAX = 2048
RESULT_TOKENS = 1000
HISTORY_CHARACTERS_MAX = 20_000
LINES_READ = 150
SEARCH_RESULTS = 8
REPEATS_MAX = 3


class _Tool(msgspec.Struct, tag_field="tool", tag=str.lower):
    pass


class Search(_Tool):
    """Find code by what it does, or by a name."""

    text: str


class Show(_Tool):
    """The source of one definition, named as `name`, `Class.method` or `path::name`."""

    symbol: str


class Read(_Tool):
    """A file, from a line on. The first line is 1."""

    path: str
    line: int = 1


class Edit(_Tool):
    """Replace `old`, which must be in the file exactly once, with `new`."""

    path: str
    old: str
    new: str


class Create(_Tool):
    """Write a new file."""

    path: str
    content: str


class Verify(_Tool):
    """Run the task's checks. If they pass, you are done."""


Action = Search | Show | Read | Edit | Create | Verify


class Reply(msgspec.Struct):
    action: Action
    thought: str = ""


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _schema_of(tool: type[_Tool]) -> dict[str, Any]:
    """With no `$ref` and nothing optional, which is what every server can enforce."""
    fields = {field.name: msgspec.json.schema(field.type) for field in msgspec.structs.fields(tool)}
    return _object({"tool": {"enum": [tool.__name__.lower()]}, **fields})


_TOOLS = get_args(Action)
SCHEMA = _object({"thought": {"type": "string", "maxLength": 400}, "action": {"anyOf": list(map(_schema_of, _TOOLS))}})
INSTRUCTIONS = "\n".join(
    [
        "You change code to meet a task. Each reply is one JSON object, such as",
        '{"thought": "one short sentence", "action": {"tool": "read", "path": "src/app.py", "line": 1}}',
        "The tools:",
        *(f"- {tool.__name__.lower()}({', '.join(tool.__struct_fields__)}): {tool.__doc__}" for tool in _TOOLS),
        "Make the smallest edit that meets the goal, and then verify. Line numbers are no part of a file.",
    ]
)


class Agent:
    def __init__(self, session: Session, bench: Bench, rehearse: Callable[[], str]) -> None:
        """`rehearse` says why the work would fail as it stands, if it would."""
        self._session = session
        self._swarm = bench.swarm
        self._task = bench.task
        self._transcript = bench.logs / "worker.log"
        self._rehearse = rehearse

    def work(self, packet: str) -> None:
        """Until its work passes, it runs out of steps, or it only repeats itself. The verdict is not its to give."""
        opening = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": packet}]
        turns: list[tuple[str, str]] = []
        deadline = time.monotonic() + (self._task.timeout or 86_400)
        with Model(self._session) as model, open(self._transcript, "w", encoding="utf-8") as transcript:
            for _ in range(self._task.steps):
                if self._swarm.stop.is_set():
                    raise Stopped
                if (seconds := deadline - time.monotonic()) <= 0:
                    raise Failed("worker", f"the agent did not end within {self._task.timeout:g} s")
                reply = model.complete(
                    opening + _recent(turns),
                    schema=SCHEMA,
                    max_tokens=REPLY_TOKENS_MAX,
                    # The same question gets the same answer at 0, so one that led nowhere is asked with more freedom.
                    temperature=0.7 if turns and turns[-1] in turns[:-1] else 0.0,
                    timeout_seconds=seconds,
                    correlation=self._swarm.run,
                ).text
                result = self._result(reply)
                print(reply, result or "The checks pass.", sep="\n", end="\n\n", file=transcript, flush=True)
                turns.append((reply, result))
                if not result or turns[-REPEATS_MAX:].count(turns[-1]) == REPEATS_MAX:
                    return

    def _result(self, reply: str) -> str:
        """Empty once the work passes."""
        try:
            return self._act(msgspec.json.decode(reply, type=Reply).action)
        except msgspec.DecodeError as error:
            return f"That is not one JSON object of the right form ({error}). If it was cut off, make a smaller edit."
        except Refusal as refusal:
            return "\n".join([f"refused: {refusal}", *refusal.details])
        except WakelineError as error:
            return "\n".join([str(error), *(f"{row['path']}::{row['symbol']}" for row in error.candidates[:5])])
        except (OSError, ValueError) as error:
            return f"failed: {error}"

    def _act(self, action: Action) -> str:
        session = self._session
        match action:
            case Search():
                return _text(search(session, action.text, limit=SEARCH_RESULTS), SEARCH_RESULTS)
            case Show():
                return _text(show(session, action.symbol))
            case Read():
                return self._read(self._path(action.path), max(action.line, 1))
            case Edit():
                path = typed_file(session, self._path(action.path)).path
                answer = replace_text(session, path, action.old, action.new)
                session.refresh([path])
                return _text(answer)
            case Create():
                return self._create(self._path(action.path), action.content)
            case Verify():
                return self._rehearse()

    def _path(self, typed: str) -> str:
        root = self._session.tree.root
        place = Path(os.path.realpath(root / typed))
        if not place.is_relative_to(root) or ".git" in map(str.lower, place.relative_to(root).parts):
            raise Refusal(f"{typed} is not in the working tree")
        if holds_credentials(path := place.relative_to(root).as_posix()):
            raise Refusal(f"{path} holds credentials")
        return path

    def _read(self, path: str, first: int) -> str:
        lines = mask(typed_file(self._session, path).source).decode().split("\n")
        shown = [f"{number} {line}" for number, line in enumerate(lines[first - 1 : first - 1 + LINES_READ], first)]
        return _text(Answer(header=shown, footer=[f"{path} has {len(lines)} lines"]))

    def _create(self, path: str, content: str) -> str:
        session = self._session
        if (session.tree.root / path).exists():
            raise Refusal(f"{path} exists; use edit")
        gate, writes = gate_of(session), [Write(path, None, content.encode())]
        notes = judged(session, gate, writes, is_preview=False)
        (session.tree.root / path).parent.mkdir(parents=True, exist_ok=True)
        with Journal(session.store, session.checkout).writing(session.actor, f"create {path}", writes):
            pass
        notes += recorded(gate, writes)
        session.refresh([path])
        return "\n".join([f"done: created {path}", *notes])


def _text(answer: Answer, limit: int = 0) -> str:
    return as_text(answer, limit, RESULT_TOKENS).strip() or "nothing"


def _recent(turns: list[tuple[str, str]]) -> list[dict[str, str]]:
    """The latest turns that fit, and always the last."""
    messages: list[dict[str, str]] = []
    room = HISTORY_CHARACTERS_MAX
    for reply, result in reversed(turns):
        if (room := room - len(reply) - len(result)) < 0 and messages:
            break
        messages[:0] = [{"role": "assistant", "content": reply}, {"role": "user", "content": result}]
    return messages
