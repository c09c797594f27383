"""What the user asks of a run, and the private folder in which a run keeps it."""

import importlib.util
import os
import re
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta

from ...errors import WakelineError
from ...events.improving import Mode
from ...kernels.improve.timing import PAIRS_MAX, PAIRS_MIN
from ...workspace.store import Store
from ..swarm.planning import copy_problem
from ..swarm.plans import is_inside
from ..swarm.sessions import RunFolder

CANDIDATES_MAX = 100
# These say where programs are and how they talk. None is a credential.
_INHERITED = re.compile(
    r"PATH|LANG|LC_\w+|TZ|VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|JAVA_HOME|GOROOT|RUSTUP_HOME|LD_LIBRARY_PATH"
)
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

Command = Annotated[str, Meta(max_length=4000)]


class Order(msgspec.Struct, frozen=True):
    """A field has the name of its flag."""

    mode: Mode = "speed"
    targets: Annotated[tuple[str, ...], Meta(max_length=CANDIDATES_MAX)] = ()
    top: Annotated[int, Meta(ge=1, le=CANDIDATES_MAX)] = 5
    test: Command = ""
    benchmark: Command = ""
    metric: str = ""
    setup: tuple[Command, ...] = ()
    copy: tuple[str, ...] = ()
    env: dict[str, str] = {}
    network: bool = False
    minutes: Annotated[float, Meta(gt=0, le=7 * 24 * 60)] = 240
    tokens: Annotated[int, Meta(ge=1, le=10**12)] = 1_000_000
    rewrites: Annotated[int, Meta(ge=1, le=1000)] = 20
    pairs: Annotated[int, Meta(ge=PAIRS_MIN, le=PAIRS_MAX)] = 20
    timeout: Annotated[float, Meta(ge=0, le=24 * 3600)] = 0
    memory: Annotated[int, Meta(ge=16, le=1 << 24)] = 4096

    @classmethod
    def checked(cls, root: Path, flags: dict[str, Any], variables: list[str]) -> Self:
        """`variables` are NAME=VALUE, or a NAME of this process's."""
        try:
            order = msgspec.convert(flags | {"env": _environment(root, variables)}, cls)
        except msgspec.ValidationError as error:
            problem, _, flag = str(error).replace("`", "").partition(" - at $.")
            raise WakelineError(f"--{flag}: {problem[0].lower()}{problem[1:]}") from error
        if problem := order._problem(root):
            raise WakelineError(problem)
        return order

    def _problem(self, root: Path) -> str | None:
        if not self.test.strip():
            return "--test must give the command that runs your tests"
        if self.mode == "defensive" and (self.benchmark or self.metric):
            return "--defensive is proven by a regression test, and takes no benchmark"
        if self.mode == "speed" and not self.benchmark.strip():
            return "there is no benchmark, so nothing could be proven faster; --benchmark gives its command"
        if self.mode == "speed" and not importlib.util.find_spec("openevolve"):
            return "openevolve is not installed; it comes with the extra `improve`"
        try:
            if self.metric and re.compile(self.metric).groups != 1:
                return "--metric must have one group in parentheses, around the number"
        except re.error as error:
            return f"--metric is no regular expression: {error}"
        if outside := [path for path in self.copy if not is_inside(path)]:
            return f"--copy takes a path from the repository's root, and not {outside[0]}"
        return next((f"--copy: {problem}" for path in self.copy if (problem := copy_problem(root, path))), None)


class ImprovementFolder(RunFolder):
    def __init__(self, store: Store, run: str) -> None:
        super().__init__(store, run)
        self.order = self.root / "order.json"
        self.variables = self.root / "variables.json"
        self.restless = self.root / "restless.json"

    def restless_files(self) -> frozenset[str]:
        """See `Ground`. None are known until the original code has been run."""
        return (
            msgspec.json.decode(self.restless.read_bytes(), type=frozenset[str])
            if self.restless.exists()
            else frozenset()
        )

    def job(self, candidate: int) -> Path:
        return self.root / f"job-{candidate}.json"

    def best(self, candidate: int) -> Path:
        return self.root / f"best-{candidate}.json"


def _environment(root: Path, variables: list[str]) -> dict[str, str]:
    env = {name: value for name, value in sorted(os.environ.items()) if _INHERITED.fullmatch(name)}
    if "PYTHONPATH" in env:
        entries = map(Path, env["PYTHONPATH"].split(os.pathsep))
        moved = (
            "$WAKELINE_WORKTREE" / each.relative_to(root) if each.is_relative_to(root) else each for each in entries
        )
        env["PYTHONPATH"] = os.pathsep.join(map(str, moved))
    for name, has_value, value in (each.partition("=") for each in variables):
        if not _VARIABLE.fullmatch(name):
            raise WakelineError(f"--env takes NAME or NAME=VALUE, and {name!r} is no name")
        if not has_value and name not in os.environ:
            raise WakelineError(f"--env {name}: it is not set here")
        env[name] = value if has_value else os.environ[name]
    return env
