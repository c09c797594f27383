"""A tool is a few actions behind one schema. An action's parameters say which arguments it takes."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import msgspec

from ...errors import WakelineError
from ...kernels.gate.globs import matches
from ..answer import Answer
from ..session import Session

Action = Callable[..., Answer]

SHAPING = ("limit", "budget")
"""They bound the text of any answer, so every action accepts them."""
AT = "at"
"""In a tool that lists it, every action answers for that point of the past."""
_COUNT_MAX = 10**9
_GEMINIS_OWN = "wait_for_previous"
"""Gemini CLI adds this to every tool's schema for its scheduler, and passes it on."""


class Kind(msgspec.Struct, frozen=True):
    type: Any
    schema: dict[str, Any]
    spoken: str


TEXT = Kind(str, {"type": "string"}, "text")
TEXTS = Kind(list[str], {"type": "array", "items": {"type": "string"}}, "a list of texts")
COUNT = Kind(Annotated[int, msgspec.Meta(ge=0, le=_COUNT_MAX)], {"type": "integer"}, "a whole number, 0 or more")
FLAG = Kind(bool, {"type": "boolean"}, "true or false")


def one_of(*choices: str) -> Kind:
    return Kind(str, {"type": "string", "enum": list(choices)}, f"one of {', '.join(choices)}")


class Call(msgspec.Struct, frozen=True):
    """A call whose arguments have been checked."""

    tool: "Tool"
    action: str
    arguments: dict[str, Any]

    def run(self, session: Session) -> Answer:
        if not (point := self.arguments.get(AT)):
            return self._answer(session)
        with session.as_of(point) as past:
            return past.noted(past.ask(self._answer))

    def _answer(self, session: Session) -> Answer:
        action = self.tool.actions[self.action]
        taken = parameters_of(action)
        found = action(session, **{name: value for name, value in self.arguments.items() if name in taken})
        return _within(found, glob) if self.tool.narrows and (glob := self.arguments.get("path")) else found


class Tool(msgspec.Struct, frozen=True):
    name: str
    description: str
    arguments: dict[str, Kind]
    actions: dict[str, Action]
    """With just one, the tool has no argument `action`."""
    default: str = ""
    narrows: bool = False
    """Its argument `path` keeps only the rows in some files, whichever the action."""
    writes: bool = False
    destroys: bool = False

    def listing(self) -> dict[str, Any]:
        """Its entry in `tools/list`. Every byte of that is in every prompt, so it says nothing that is the default."""
        needed = [set(required_of(action)) for action in self.actions.values()]
        required = ["action"] * (not self._default) + sorted(set.intersection(*needed))
        schema = {"type": "object", "properties": {name: kind.schema for name, kind in self._kinds.items()}}
        hints = {"readOnlyHint": True} if not self.writes else {"readOnlyHint": False, "destructiveHint": self.destroys}
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": schema | ({"required": required} if required else {}),
            "annotations": hints | {"openWorldHint": False},
        }

    def checked(self, given: Mapping[str, Any]) -> Call:
        """Some models fill in every argument, so one that is null is left out, and so is an empty one of no use."""
        meant = {name: value for name, value in given.items() if value is not None and name != _GEMINIS_OWN}
        arguments = {name: self._converted(name, value) for name, value in meant.items()}
        action = arguments.pop("action", self._default)
        if not action:
            raise WakelineError(f"{self.name} needs `action`: {self._kinds['action'].spoken}")
        taken, required = parameters_of(self.actions[action]), required_of(self.actions[action])
        spoken = f"{self.name} with action {action}" if len(self.actions) > 1 else self.name
        usage = f"it takes {', '.join(taken) or 'no other argument'}"
        for name, value in arguments.items():
            if value and name not in (*taken, *SHAPING, AT) and not (self.narrows and name == "path"):
                others = [other for other, each in self.actions.items() if name in parameters_of(each)]
                raise WakelineError(f"{spoken} has no `{name}`, which goes with action {' or '.join(others)}; {usage}")
        if missing := [name for name in required if arguments.get(name, []) == []]:
            raise WakelineError(f"{spoken} needs `{missing[0]}`: {self._kinds[missing[0]].spoken}; {usage}")
        return Call(self, action, arguments)

    @property
    def _default(self) -> str:
        return self.default if len(self.actions) > 1 else next(iter(self.actions))

    @property
    def _kinds(self) -> dict[str, Kind]:
        return ({"action": one_of(*self.actions)} if len(self.actions) > 1 else {}) | self.arguments

    def _converted(self, name: str, value: Any) -> Any:
        kind = self._kinds.get(name) or (COUNT if name in SHAPING else None)
        if kind is None:
            raise WakelineError(f"{self.name} has no argument {name[:60]!r}; it has {', '.join(self._kinds)}")
        wrong = WakelineError(f"`{name}` of {self.name} must be {kind.spoken}, and not {repr(value)[:60]}")
        try:
            value = [value] if kind is TEXTS and isinstance(value, str) else value
            converted = msgspec.convert(value, kind.type, strict=False)
        except msgspec.ValidationError:
            raise wrong from None
        if converted not in kind.schema.get("enum", [converted]):
            raise wrong
        return converted


def _within(found: Answer, glob: str) -> Answer:
    # A lone exclusion, such as `!tests/`, means everything else.
    patterns, before = ["*", glob] if glob.startswith("!") else [glob], sum(len(each.rows) for each in found.sections)
    for section in found.sections:
        section.rows = [row for row in section.rows if not row.get("path") or matches(patterns, row["path"])]
    if left_out := before - sum(len(each.rows) for each in found.sections):
        found.notes = [*found.notes, f"`path` leaves out {left_out} rows"]
    return found


def parameters_of(action: Action) -> dict[str, inspect.Parameter]:
    """Those after the session."""
    return dict(list(inspect.signature(action).parameters.items())[1:])


def required_of(action: Action) -> list[str]:
    return [name for name, parameter in parameters_of(action).items() if parameter.default is parameter.empty]
