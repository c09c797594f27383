"""A YAML file that a user wrote, such as a plan or a fleet, checked against a model. Each fault names its line."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import pydantic
import yaml

from ..errors import WakelineError
from .inputs import read_file
from .text import as_utf8

FILE_BYTES_MAX = 4 << 20
VALUES_MAX = 50_000
EXPANDED_VALUES_MAX = 250_000
DEPTH_MAX = 32

Model = TypeVar("Model", bound=pydantic.BaseModel)
Place = Sequence[str | int]
"""The keys and list indexes that lead to a value."""

_NO_LIST = "it must be a list, as in [a, b]"
_PROBLEMS = {"extra_forbidden": "no such key", "list_type": _NO_LIST, "tuple_type": _NO_LIST}
_IN_CURLY_QUOTES = re.compile("[\u2018\u201c][^\u2018\u201c]*[\u2019\u201d]")
_NUMBER_AFTER_HASH = re.compile(r" #\d")


class _Composer(yaml.SafeLoader):
    """Stops as soon as a limit is passed, and at valid YAML that cannot mean what its writer meant."""

    def __init__(self, path: Path, text: str) -> None:
        super().__init__(text)
        self._path, self._text = path, text
        self._values = self._depth = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node | None:
        self._values += 1
        self._depth += 1
        event: Any = self.peek_event()
        if problem := self._problem(event):
            raise WakelineError(f"{self._path}:{event.start_mark.line + 1}: {problem}")
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def _problem(self, event: Any) -> str | None:
        if self._values > VALUES_MAX:
            return f"it has over {VALUES_MAX} keys and values"
        if self._depth > DEPTH_MAX:
            return f"it is nested over {DEPTH_MAX} deep"
        if not isinstance(event, yaml.ScalarEvent):
            return None
        if (event.tag or "").startswith("!"):
            return "YAML drops the `!` at the start of a value, so put the value in quotes"
        if not event.style and _IN_CURLY_QUOTES.fullmatch(event.value):
            return "use straight quotes in place of curly ones"
        if not event.style and event.value and event.end_mark:
            is_cut = _NUMBER_AFTER_HASH.match(self._text, event.end_mark.index)
            return "YAML takes the rest for a comment, so put a value that holds ` #` in quotes" if is_cut else None
        return None


class YamlFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        source = as_utf8(read_file(path, FILE_BYTES_MAX))
        try:
            # Every scalar stays text until the model types it, so `id: no` and `branch: 1.10` mean what they say.
            self._root: yaml.Node | None = _Composer(path, source.decode()).get_single_node()
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise WakelineError(f"{path}:{line}: not valid YAML: {error.problem}{_advice(source, error)}") from error
        except yaml.YAMLError as error:
            raise WakelineError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from error
        self._values_left = EXPANDED_VALUES_MAX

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
            problem = _PROBLEMS.get(first["type"]) or first["msg"].removeprefix("Value error, ")
            key = str(first["loc"][-1]) if first["type"] == "extra_forbidden" else ""
            advice = "; keys are in lower case" if key.isidentifier() and not key.islower() else ""
            raise self.fault(first["loc"], problem + advice) from error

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
            # JSON writes an emoji as two escapes, which YAML leaves apart.
            text = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
            self._check_passable(text, node.start_mark.line + 1)
            return None if node.tag.endswith(":null") else text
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

    def _check_passable(self, text: str, line: int) -> None:
        """A value becomes a path, an argument or a variable, and the system takes those in the locale's encoding."""
        encoding = sys.getfilesystemencoding()
        if encoding != "utf-8" and text.encode(encoding, "replace").decode(encoding) != text:
            raise WakelineError(f"{self.path}:{line}: this locale's {encoding} cannot spell it; set PYTHONUTF8=1")


def _advice(source: bytes, error: yaml.MarkedYAMLError) -> str:
    """The parser's own words name none of these causes."""
    if found := re.search(rb"(?m)^[ \t-]*(?:[\w-]+:)?\xc2\xa0", source):
        line = source.count(b"\n", 0, found.end()) + 1
        return f"; line {line} has a no-break space in place of a space"
    causes = {
        "mapping values are not allowed here": "put a value that holds `: ` in quotes",
        "scanning an alias": "put a value that starts with `*` in quotes",
        "unknown escape": "write a path with forward slashes, and other backslashes in single quotes",
        "character '\\t'": "indent with spaces, and not with tabs",
        "character '`'": "take away the Markdown fence, or put the value in quotes",
    }
    return next((f"; {advice}" for sign, advice in causes.items() if sign in f"{error.context} {error.problem}"), "")
