"""What a worker is told: the goal, the bounds, why the last attempt failed, the code, and the digest."""

from collections.abc import Iterator
from contextlib import suppress

from ...errors import WakelineError
from ...events.claims import Stake
from ...kernels.gate import keys
from ..answer import as_text
from ..memory.digest import digest
from ..queries.context import context
from ..queries.symbols import outline
from ..session import Session
from .plans import Task

CODE_TOKENS = 2000
TARGETS_SHOWN = 6
NAMES_SHOWN = 30
PATCH_CHARACTERS_SHOWN = 4000

_BOUNDS = """\
You may add tests, helpers and imports. Change nothing else, and no existing test that is not a target.
Do not commit. When you stop, Wakeline takes the files as they are and runs this, which must exit with 0:"""


def packet(session: Session, task: Task, stake: Stake, failure: str, failed_patch: str) -> str:
    parts = [f"# Task {task.id}", task.goal, "## Bounds", f"Targets: {_listed(stake.core)}"]
    parts += [f"Their dependents, which you may adapt unless they are tests: {_listed(stake.zone)}"] * bool(stake.zone)
    parts += [_BOUNDS, _quoted(task.verify or "")]
    if failure:
        parts += ["## The last attempt failed", "Its changes have been taken back. This is why:", _quoted(failure)]
        parts += ["It had made this change:", _quoted(failed_patch[:PATCH_CHARACTERS_SHOWN])] * bool(failed_patch)
    if code := list(_code(session, stake)):
        parts += ["## The code", *code]
    return "\n\n".join([*parts, "## Digest", as_text(digest(session), 0).strip()]) + "\n"


def _code(session: Session, stake: Stake) -> Iterator[str]:
    shown = [key for key in stake.core if session.graph.has(key[0])][:TARGETS_SHOWN]
    for key in shown:
        budget = CODE_TOKENS // len(shown)
        # An earlier task may have removed it.
        with suppress(WakelineError):
            found = outline(session, key[0]) if key[1] == keys.WHOLE else context(session, keys.spelled(key), budget)
            yield as_text(found, 0, budget).strip()


def _listed(listed: tuple[keys.Key, ...]) -> str:
    more = f" and {len(listed) - NAMES_SHOWN} more" if len(listed) > NAMES_SHOWN else ""
    return ", ".join(map(keys.spelled, listed[:NAMES_SHOWN])) + more


def _quoted(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.splitlines())
