"""A plan, as a person writes it or a program makes it."""

import re
from collections.abc import Callable
from graphlib import CycleError
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr, StringConstraints

from ...errors import WakelineError
from ...kernels.gate.keys import KEYS_MAX
from ...kernels.redaction import redact
from ...kernels.swarm.schedule import in_order
from ...workspace.yaml_files import Place, YamlFile

TASKS_MAX = 500
JOBS_MAX = 128
TEXT_CHARACTERS_MAX = 20_000
COMMAND, BUILT_IN = "command", "agent"


def _requiring(is_right: Callable[[str], object], problem: str) -> AfterValidator:
    def checked(text: str) -> str:
        if not is_right(text):
            raise ValueError(problem)
        return text

    return AfterValidator(checked)


def _is_id(text: str) -> bool:
    """It is part of a branch's name, a folder's and an agent's, and is logged for good."""
    is_plain = re.fullmatch(r"\w[\w-]*(\.[\w-]+)*", text, re.ASCII) and not text.endswith(".lock")
    return bool(is_plain) and len(text) <= 64 and redact(text) == text


def is_inside(text: str) -> bool:
    parts = PurePosixPath(text).parts
    return bool(parts) and parts[0] not in ("/", ".git") and ".." not in parts


_passable = _requiring(lambda text: not re.search("[\0\ud800-\udfff]", text), "it holds a NUL, or is not Unicode")
_one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)

Value = Annotated[str, StringConstraints(max_length=TEXT_CHARACTERS_MAX), _passable]
Text = Annotated[Value, AfterValidator(str.strip), _requiring(bool, "it is empty")]
Texts = Annotated[tuple[Text, ...], _one_or_many]
Id = Annotated[str, _requiring(_is_id, "an id is up to 64 letters, digits, `_`, and inner `-` or `.`, and no secret")]
Copied = Annotated[Text, _requiring(is_inside, "it must be a path inside the repository")]
Variable = Annotated[
    str, _requiring(re.compile(r"(?!WAKELINE_)[A-Za-z_][A-Za-z0-9_]*").fullmatch, "this is no name that a plan may set")
]
Worker = Annotated[
    Literal["claude", "codex", "gemini", "agent"], BeforeValidator(lambda name: str(name).strip().lower())
]
Seconds = Annotated[float, Field(ge=0, le=7 * 24 * 3600)]


class _Work(BaseModel):
    """What a task may say for itself, or the plan for all of them."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    run: Text | None = None
    worker: Worker | None = None
    worker_args: Annotated[tuple[Value, ...], Field(max_length=100)] = ()
    verify: Text | None = None
    env: dict[Variable, Value] = {}
    depth: Annotated[int, Field(ge=0, le=10)] = 1
    may_break: bool = False
    retries: Annotated[int, Field(ge=0, le=20)] = 1
    timeout: Seconds = 1800
    steps: Annotated[int, Field(ge=1, le=500)] = 30


class Task(_Work):
    id: Id
    goal: Text
    targets: Annotated[Texts, Field(min_length=1, max_length=KEYS_MAX)]
    depends_on: Texts = ()

    @property
    def kind(self) -> str:
        return COMMAND if self.run else self.worker or BUILT_IN


class Plan(_Work):
    tasks: Annotated[tuple[Task, ...], Field(max_length=TASKS_MAX)]
    setup: Texts = ()
    copied: Annotated[tuple[Copied, ...], _one_or_many] = Field(default=(), alias="copy")
    verify_merge: Text | None = None
    jobs: Annotated[int, Field(ge=1, le=JOBS_MAX)] = 4
    wait: Seconds = 30
    _file: YamlFile | None = PrivateAttr(default=None)

    @classmethod
    def read(cls, path: str | Path) -> Self:
        if not Path(path).is_file():
            raise WakelineError(f"there is no plan file {path}")
        file = YamlFile(Path(path))
        plan = file.read(cls)
        plan._file = file
        return plan

    def dumped(self) -> bytes:
        return self.model_dump_json(by_alias=True, exclude_unset=True).encode()

    def fault(self, place: Place, problem: str) -> WakelineError:
        if self._file:
            return self._file.fault(place, problem)
        return WakelineError(f"the plan's {'.'.join(map(str, place))}: {problem}")

    def filled(self, task: Task) -> Task:
        """With the plan's value for whatever it does not say."""
        own = task.model_fields_set
        if own & {"run", "worker"} and (task.run, task.worker) != (self.run, self.worker):
            own = own | {"run", "worker", "worker_args"}
        inherited = {name: getattr(self, name) for name in _Work.model_fields.keys() - own}
        return task.model_copy(update=inherited | {"env": self.env | task.env})

    def check(self) -> None:
        """Raise the first fault that needs no repository to be seen."""
        if not self.tasks:
            raise self.fault(("tasks",), "there are none")
        if self.run and self.worker:
            raise self.fault(("worker",), "give `run` or `worker`, and not both")
        ids, seen = [task.id for task in self.tasks], set()
        for number, task in enumerate(map(self.filled, self.tasks)):
            # Some file systems cannot tell two such branches apart.
            if task.id.lower() in seen:
                raise self.fault(("tasks", number, "id"), f"an earlier task is also called {task.id}")
            seen.add(task.id.lower())
            if task.run and task.worker:
                raise self.fault(("tasks", number, "worker"), "give `run` or `worker`, and not both")
            if task.worker_args and task.kind in (COMMAND, BUILT_IN):
                raise self.fault(("tasks", number, "worker_args"), "only claude, codex and gemini take these")
            if not task.verify:
                raise self.fault(("tasks", number), f"{task.id} needs a `verify` command, its own or the plan's")
            if unknown := next((each for each in task.depends_on if each not in ids), None):
                raise self.fault(("tasks", number, "depends_on"), f"no task is called {unknown}")
        try:
            in_order({task.id: task.depends_on for task in self.tasks})
        except CycleError as error:
            cycle = error.args[1][::-1]
            raise self.fault(("tasks", ids.index(cycle[0]), "depends_on"), f"a cycle: {' > '.join(cycle)}") from None
