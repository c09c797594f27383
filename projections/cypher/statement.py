"""Reads a query before the engine does: to refuse all but one reading statement, and to point at a place in it."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

from ...errors import WakelineError
from .schema import MEMORY, TABLES

CHARACTERS_MAX = 100_000
EXCERPT_CHARACTERS = 30

_TOKEN = re.compile(
    r"""(?P<blank>\s+|//[^\n]*|/\*.*?\*/)
    |(?P<text>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    |(?P<name>(?:`[^`]*`)+|\w+)
    |(?P<unclosed>['"`]|/\*)
    |(?P<sign>[!-~])
    |(?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_OPENINGS = ("MATCH", "OPTIONAL", "UNWIND", "WITH", "RETURN")
_WRITES = ("CREATE", "MERGE", "SET", "REMOVE", "DELETE", "DETACH")
_READS_ONLY = "a query can only read the graph"
_PARSER_PLACE = re.compile(r" ?\(line: (\d+), offset: (\d+)\)\n")
_CULPRITS = re.compile(
    r"Table (?P<table>.+) does not exist|Cannot find property (?P<property>.+) for |Variable (.+) is not in scope"
    r"|[Ff]unction (\w+) (?:does not exist|is not defined|did not receive)|^(\w+) has data type"
)
_UNCONVERTED = re.compile(r'Could not convert "(.*)" to')
_MEASURED_PATTERN = re.compile(r"S\(\([^()]*\)(?:-\[|--|<-[\[-])")
_SHORTEST = "write `-[:CALLS* SHORTEST 1..9]->`"
_FROM_NEO4J = {
    "TYPE": "write `label(r)`",
    "TOINTEGER": "write `to_int64(x)`",
    "TOSTRING": "write `to_string(x)`",
    "SHORTESTPATH": _SHORTEST,
    "ALLSHORTESTPATHS": _SHORTEST.replace("SHORTEST", "ALL SHORTEST"),
}


class Token(NamedTuple):
    kind: str
    text: str
    start: int

    @property
    def word(self) -> str:
        return self.text.strip("`").upper() if self.kind != "text" else "'"


class Statement:
    def __init__(self, typed: str) -> None:
        if len(typed) > CHARACTERS_MAX:
            raise WakelineError(f"the query has {len(typed):,} characters, and the limit is {CHARACTERS_MAX:,}")
        self._typed = typed = re.sub("\r\n?", "\n", typed.removeprefix("\ufeff")).encode(errors="replace").decode()
        found = [Token(each.lastgroup or "", each[0], each.start()) for each in _TOKEN.finditer(typed)]
        self._tokens = [token for token in found if token.kind != "blank"]
        while self._tokens and self._tokens[-1].text == ";":
            self._tokens.pop()
        self._words = [token.word for token in self._tokens]
        self._check()
        last = self._tokens[-1].start
        self.text = "".join(
            re.sub(".", " ", each.text) if each.kind == "blank" else each.text for each in found if each.start <= last
        )
        """For the engine: with comments blanked, so that it cannot read them otherwise, and every place kept."""

    @property
    def parameters(self) -> dict[str, int]:
        """Where each is first used."""
        pairs = zip(self._tokens, self._tokens[1:], strict=False)
        return {name.text.strip("`"): sign.start for sign, name in reversed(list(pairs)) if sign.text == "$"}

    @property
    def may_see_memory(self) -> bool:
        """False only if it names nothing of the memory, gives each edge a type, and labels each node that has none."""
        if not {table.name.upper() for table in MEMORY}.isdisjoint(self._words):
            return True
        shape = self._shape("M", "MATCH")
        has_open_edge = re.search(r"--|-\[(?!n?:)", shape)
        has_open_node = re.search(r"[M,=]\(n?(?:\{|\)(?!<?-\[))", shape)
        return bool(has_open_edge or has_open_node or "M((" in shape or ",((" in shape)

    def error_at(self, start: int, message: str) -> WakelineError:
        line_start = self._typed.rfind("\n", 0, start) + 1
        line, column = self._typed.count("\n", 0, start) + 1, start - line_start + 1
        rest = self._typed[start : start + EXCERPT_CHARACTERS].partition("\n")[0].rstrip()
        if (call := re.match(r"(\w+)\s*\(", rest)) and (advice := _FROM_NEO4J.get(call[1].upper())):
            message += f"; {advice}"
        return WakelineError(f"line {line}, column {column}, at {f'`{rest}`' if rest else 'the end'}: {message}")

    def explained(self, complaint: str) -> WakelineError:
        """The engine gives a place only for bad syntax. For the rest it gives a name, and that has a place."""
        complaint = re.sub(r"^\w+(?: manager)? exception: ", "", complaint)
        if place := _PARSER_PLACE.search(complaint):
            start = sum(len(line) + 1 for line in self.text.split("\n")[: int(place[1]) - 1]) + int(place[2])
            detail = complaint[: place.start()]
            is_plain = not detail.startswith("Invalid input") and len(detail) < 4 * EXCERPT_CHARACTERS
            return self.error_at(start, f"syntax error ({detail})" if is_plain else "syntax error")
        if "read-only database" in complaint:
            return self.error_at(self._first(_WRITES) or 0, _READS_ONLY)
        complaint = " ".join(complaint.split()).partition(". You can install")[0].removesuffix(".")
        if complaint.startswith("Cast failed") and self.parameters:
            complaint += """; a parameter is read as JSON, so text that looks like a number is written '"12"'"""
        if value := _UNCONVERTED.search(complaint):
            literals = (each for each in self._tokens if each.kind == "text" and each.text[1:-1] == value[1])
            if literal := next(literals, None):
                return self.error_at(literal.start, complaint)
        culprit = _CULPRITS.search(complaint)
        name = next(filter(None, culprit.groups())) if culprit else ""
        after = ":|" if culprit and culprit["table"] else ".{," if culprit and culprit["property"] else ""
        if culprit and after:
            known = TABLES if culprit["table"] else {each for table in TABLES.values() for each in table.types}
            cases = {each.lower(): each for each in known if each.lower() != name.lower()}
            near = get_close_matches(name.lower(), cases, 1)
            complaint += f"; did you mean {cases[near[0]]}?" if near else "; `wakeline query --schema` lists them"
        start = self._first([name.upper()], after) if name else None
        return WakelineError(complaint) if start is None else self.error_at(start, complaint)

    def _shape(self, mark: str, *words: str) -> str:
        """A character for each token: `mark` for these words, `n` for any other name or text, and a sign as it is."""
        return "".join(
            mark if token.word in words else "n" if token.kind in ("name", "text") else token.text
            for token in self._tokens
        )

    def _first(self, words: Iterable[str], after: str = "") -> int | None:
        """Where one of these words comes after one of those signs; with no signs, where it is no property or label."""
        for before, token in zip([" ", *self._words], self._tokens, strict=False):
            if token.word in words and (before in tuple(after) if after else before not in (".", ":", "$")):
                return token.start
        return None

    def _check(self) -> None:
        if not self._tokens:
            raise WakelineError("the query is empty; `wakeline query --schema` shows what can be asked")
        ahead = [*self._words[1:], "", ""]
        for number, token in enumerate(self._tokens):
            if token.kind in ("unclosed", "stray"):
                problem = "this is never closed" if token.kind == "unclosed" else f"{token.text!a} has no meaning here"
                raise self.error_at(token.start, problem)
            if token.text == ";":
                raise self.error_at(token.start, "give one statement at a time")
            is_load = token.word == "LOAD" and ahead[number] in ("FROM", "WITH", "CSV")
            is_call = token.word == "CALL" and ahead[number][:1].isalpha() and ahead[number + 1] in ("(", ".")
            if is_load or (is_call and ahead[number] not in ("WHERE", "AND", "OR", "RETURN", "MATCH")):
                raise self.error_at(token.start, f"{_READS_ONLY}, so {token.word} is not allowed")
        if self._tokens[0].text.upper() not in _OPENINGS:
            raise self.error_at(self._tokens[0].start, f"{_READS_ONLY}, and starts with one of {', '.join(_OPENINGS)}")
        # The engine would take the pattern for a test, and give the length of the word `True` or `False`.
        if measured := _MEASURED_PATTERN.search(self._shape("S", "SIZE", "LENGTH")):
            advice = "a pattern has no size here; write `COUNT { MATCH (s)-[:CALLS]->() }`"
            raise self.error_at(self._tokens[measured.start()].start, advice)
