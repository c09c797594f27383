"""Architecture rules, as a repository writes them."""

import re
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Literal

import msgspec

from ...errors import WakelineError
from ..toml_files import mismatch, tables_of
from .globs import matches

RULES_FILES = (".wakeline/rules.toml", ".trace/rules.toml")
RULES_BYTES_MAX = 200_000
FAILS = "fail-closed"
NAMED_WITHOUT_IMPORT = ("java", "rust")
"""The families in which a full name reaches any module, so that a use counts as an import."""

Patterns = tuple[str, ...]

# A pattern with one of these would match nothing, and its rule would seem to hold.
_SLIPS = (
    (r"[\0-\x1f]", "a backslash in double quotes starts an escape, so write a path with forward slashes"),
    (r"^[^{]*, ", 'give each its own quotes, as in ["a", "b"]'),
    (r"(?<!operator)\(\)$", "name a function without its parentheses"),
)


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    description: str = ""
    severity: Literal["fail-closed", "warn"] = FAILS
    applies_to: Patterns = ("**",)
    exempt_agents: Patterns = ()
    forbidden_imports: Patterns = ()
    required_imports: Patterns = ()
    forbidden_symbols: Patterns = ()
    frozen_paths: Patterns = ()
    layers: Patterns = ()
    """From the top down. None may import one above it."""
    no_new_cycles: bool = False
    routes: Patterns = ("*",)
    must_pass_through: Patterns = ()

    def __post_init__(self) -> None:
        if not (self.judges_imports or self.judges_uses or self.frozen_paths):
            raise ValueError(f"the rule {self.name!r} forbids and requires nothing")
        if self.routes != ("*",) and not self.must_pass_through:
            raise ValueError(f"the rule {self.name!r} has routes, but no must_pass_through")
        if len(self.layers) == 1:
            raise ValueError(f"the rule {self.name!r} needs two layers or more")
        paths = (*self.applies_to, *self.forbidden_imports, *self.required_imports, *self.frozen_paths, *self.layers)
        named = (*paths, *self.forbidden_symbols, *self.must_pass_through)
        if not self.applies_to or not all(pattern.strip("!/ ") for pattern in named):
            raise ValueError(f"the rule {self.name!r} has an empty pattern")
        for pattern in (*named, *self.routes, *self.exempt_agents):
            if advice := next((advice for sign, advice in _SLIPS if re.search(sign, pattern)), None):
                raise ValueError(f"the rule {self.name!r} has the pattern {pattern[:80]!r}: {advice}")

    @property
    def judges_imports(self) -> bool:
        return bool(self.forbidden_imports or self.required_imports or self.layers or self.no_new_cycles)

    @property
    def judges_uses(self) -> bool:
        return bool(self.forbidden_symbols or self.must_pass_through)

    def covers(self, path: str) -> bool:
        return matches(self.applies_to, path)

    def binds(self, agent: str) -> bool:
        """An exemption holds for an agent's subagents too."""
        return not any(fnmatchcase(agent, each) or fnmatchcase(agent, f"{each}/*") for each in self.exempt_agents)


class Violation(msgspec.Struct, frozen=True):
    rule: str
    severity: str
    path: str
    line: int
    message: str
    """It holds no line, so that a violation is the same one after the code around it has moved."""
    description: str = ""

    @classmethod
    def of(cls, rule: Rule, path: str, line: int, message: str) -> "Violation":
        return cls(rule.name, rule.severity, path, line, message, rule.description)

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {self.message} (rule {self.rule}{self.description and ': '}{self.description})"


class _File(msgspec.Struct, forbid_unknown_fields=True):
    rules: list[Rule] = []


class InvalidRules(WakelineError):
    pass


def parse(path: str, text: bytes) -> list[Rule]:
    try:
        return list(map(_tidied, msgspec.convert(tables_of(text), _File).rules))
    except msgspec.ValidationError as error:
        problem = mismatch(error)
        known = f"; a rule takes {', '.join(Rule.__struct_fields__)}" if "unknown field" in problem else ""
        choices = "; it is fail-closed or warn" if "severity" in problem else ""
        raise InvalidRules(f"{path} is invalid: {problem}{known or choices}") from error
    except ValueError as error:
        raise InvalidRules(f"{path} is invalid: {error}") from error


def _tidied(rule: Rule) -> Rule:
    """Spaces around a pattern mean nothing, and nor does the letter case of a route's method."""
    fields = msgspec.structs.asdict(rule)
    lists = {key: tuple(map(str.strip, value)) for key, value in fields.items() if isinstance(value, tuple)}
    routes = (re.sub(r"^([A-Za-z]+) +", lambda method: f"{method[1].upper()} ", each) for each in lists["routes"])
    return msgspec.structs.replace(rule, **lists | {"routes": tuple(routes)})


def frozen(rules: Iterable[Rule], paths: Iterable[str]) -> list[Violation]:
    paths = list(paths)
    return [
        Violation.of(rule, path, 1, "is frozen")
        for rule in rules
        for path in paths
        if matches(rule.frozen_paths, path) and rule.covers(path)
    ]


def added(before: Iterable[Violation], after: Iterable[Violation]) -> list[Violation]:
    """An old violation blocks no edit, but a second one like it is new."""
    old = Counter((each.rule, each.path, each.message) for each in before)
    new = []
    for each in after:
        old[each.rule, each.path, each.message] -= 1
        if old[each.rule, each.path, each.message] < 0:
            new.append(each)
    return new
