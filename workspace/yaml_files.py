"""A YAML file that a user wrote, such as a plan or a fleet, checked against a model. Each fault names its line."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import pydantic
import yaml

from ..errors import WakelineError
from .text import as_utf8

FILE_BYTES_MAX = 4 << 20

Model = TypeVar("Model", bound=pydantic.BaseModel)
Place = Sequence[str | int]
"""The keys and list indexes that lead to a value."""


class YamlFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        if path.stat().st_size > FILE_BYTES_MAX:
            raise WakelineError(f"{path} is larger than {FILE_BYTES_MAX >> 20} MB")
        source = as_utf8(path.read_bytes())
        try:
            # Every scalar stays text until the model types it, so `id: no` and `branch: 1.10` mean what they say.
            self._root: yaml.Node | None = yaml.compose(source, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise WakelineError(f"{path}:{line}: not valid YAML: {error.problem}{_advice(source, error)}") from error
        except (yaml.YAMLError, RecursionError) as error:
            raise WakelineError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from error
        self._values_left = FILE_BYTES_MAX // 16

    def read(self, model: type[Model]) -> Model:
        if not isinstance(self._root, yaml.MappingNode):
            raise self.fault((), f"it must be a mapping, with the keys {', '.join(model.model_fields)}")
        try:
            return model.model_validate(self._plain(self._root))
        except RecursionError as error:
            raise self.fault((), "it is nested too deeply, or an alias holds itself") from error
        except pydantic.ValidationError as error:
            # A misspelt key also shows as a missing one, and the misspelling is the cause.
            first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            problem = (
                "no such key" if first["type"] == "extra_forbidden" else first["msg"].removeprefix("Value error, ")
            )
            raise self.fault(first["loc"], problem.removeprefix("Value error, ")) from error

    def fault(self, place: Place, problem: str) -> WakelineError:
        """An error to raise, that names the line of the value at `place`, or of the nearest one around it."""
        node, line = self._root, 0
        for step in place:
            if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                node = node.value[step]
                line = node.start_mark.line
            elif isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if key.value == step:
                        node, line = value, key.start_mark.line
        named = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(".")
        return WakelineError(f"{self.path}:{line + 1}: {named + ': ' if named else ''}{problem}")

    def _plain(self, node: yaml.Node) -> object:
        self._values_left -= 1
        if self._values_left < 0:
            raise self.fault((), "its aliases expand to too many values")
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(each) for each in node.value]
        if not isinstance(node, yaml.MappingNode):
            return None if node.tag.endswith(":null") else node.value
        inherited: dict[str, object] = {}
        own: dict[str, object] = {}
        for key, value in node.value:
            plain = self._plain(value)
            if key.tag.endswith(":merge"):
                for base in plain if isinstance(plain, list) else [plain]:
                    inherited = {**base, **inherited} if isinstance(base, dict) else inherited
            elif str(key.value) in own:
                raise WakelineError(f"{self.path}:{key.start_mark.line + 1}: the key `{key.value}` stands twice")
            else:
                own[str(key.value)] = plain
        # A key left empty is one that was not given.
        return {key: value for key, value in (inherited | own).items() if value is not None}


def _advice(source: bytes, error: yaml.MarkedYAMLError) -> str:
    """The parser's own words name neither of these causes."""
    if found := re.search(rb"(?m)^[ \t-]*(?:[\w-]+:)?\xc2\xa0", source):
        line = source.count(b"\n", 0, found.end()) + 1
        return f"; line {line} has a no-break space in place of a space"
    return "; put a value that holds `: ` in quotes" if error.problem == "mapping values are not allowed here" else ""
