"""Where outside input enters and where it is dangerous. A language's `exposure.py` says so in its `CATALOGUE`.

A pattern is a regular expression for the whole of a name. A call has two names: the dotted one that resolution gives
to what is outside the repository, and the callee as it is written.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ..languages import Language

SHELL, CODE, DESERIALISATION, SQL, PATH = "shell", "code", "deserialisation", "sql", "path"
KINDS = frozenset({SHELL, CODE, DESERIALISATION, SQL, PATH})
REQUEST, COMMAND_LINE = "request", "command line"
"""The kinds of input. Standard input counts with the command line."""

RECEIVER, EVERY = "<receiver>", "<every>"
NO_SHELL = "no shell is asked for, so the input may only be an argument"


class Sink(NamedTuple):
    kind: str
    callee: str
    arguments: tuple[int | str, ...] = (0,)
    """Positions and keywords, RECEIVER, or EVERY."""
    only_with: str = ""
    never_with: str = ""
    """Both are sought in the text of the call."""
    doubt: str = ""


class Catalogue(NamedTuple):
    inputs: dict[str, str]
    """For each kind of input, the variables and the calls that hold it."""
    sinks: list[Sink]
    """The first that fits counts."""
    cleaners: dict[str, frozenset[str]]
    """Calls, each with the kinds of sink for which its result is safe."""
    lookups: str = ""
    """Calls whose first argument only chooses among what the receiver holds."""
    harmless_parameters: str = ""
    """Sought in the text of a handler's parameter: a number, or what the framework itself supplies."""
    harmless_members: str = ""
    """The variables within a request that its sender does not write."""

    def input_of(self, names: Iterable[str]) -> str | None:
        return next((kind for kind, pattern in self.inputs.items() if fits(pattern, names)), None)

    def sink_of(self, names: Iterable[str], text: str) -> Sink | None:
        for sink in self.sinks:
            if fits(sink.callee, names) and re.search(sink.only_with, text) and not occurs(sink.never_with, text):
                return sink
        return None

    def cleaned_by(self, names: Iterable[str]) -> frozenset[str]:
        return next((kinds for pattern, kinds in self.cleaners.items() if fits(pattern, names)), frozenset())


def catalogue_of(language: Language | None) -> Catalogue | None:
    is_known = language and language.is_code and language.has_part("exposure")
    return language.part("exposure").CATALOGUE if language and is_known else None


def fits(pattern: str, names: Iterable[str]) -> bool:
    return bool(pattern) and any(map(_compiled(pattern).fullmatch, names))


def occurs(pattern: str, text: str) -> bool:
    return bool(pattern and _compiled(pattern).search(text))


_compiled = cache(re.compile)
