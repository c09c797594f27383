"""The forms that the model's replies must have."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

PURPOSE = "purpose"
KINDS = (PURPOSE, "precondition", "postcondition", "invariant")
CLAUSES_OF_A_KIND_MAX = 4
SENTENCE_CHARACTERS_MAX = 240

Sentence = Annotated[str, Meta(min_length=1, max_length=SENTENCE_CHARACTERS_MAX)]
Sentences = Annotated[list[Sentence], Meta(max_length=CLAUSES_OF_A_KIND_MAX)]


class Intent(msgspec.Struct, forbid_unknown_fields=True):
    purpose: Sentence
    preconditions: Sentences
    postconditions: Sentences
    invariants: Sentences

    def __post_init__(self) -> None:
        if not self.purpose.strip():
            raise ValueError("the purpose is blank")

    def clauses(self) -> list[tuple[str, str]]:
        """Each kind and text once, and on one line."""
        groups = ([self.purpose], self.preconditions, self.postconditions, self.invariants)
        found = ((kind, " ".join(text.split())) for kind, texts in zip(KINDS, groups, strict=True) for text in texts)
        return [each for each in dict.fromkeys(found) if each[1]]


class Breach(msgspec.Struct, forbid_unknown_fields=True):
    clause: int
    why: Sentence


class Drift(msgspec.Struct, forbid_unknown_fields=True):
    broken: Annotated[list[Breach], Meta(max_length=CLAUSES_OF_A_KIND_MAX)]


def intent_schema() -> dict[str, Any]:
    return _schema(Intent)


def drift_schema(clauses: int) -> dict[str, Any]:
    schema, breach = _schema(Drift), _schema(Breach)
    breach["properties"]["clause"]["enum"] = list(range(1, clauses + 1))
    schema["properties"]["broken"]["items"] = breach
    return schema


def read_intent(text: str) -> Intent:
    """Raises `ValueError` unless it fits the schema."""
    return msgspec.json.decode(text, type=Intent)


def read_drift(text: str, clauses: int) -> Drift:
    """Raises `ValueError` unless it fits the schema."""
    drift = msgspec.json.decode(text, type=Drift)
    if any(not 1 <= each.clause <= clauses for each in drift.broken):
        raise ValueError(f"the clauses are numbered from 1 to {clauses}")
    return drift


def _schema(kind: type) -> dict[str, Any]:
    """Without references, which not every server follows."""
    return msgspec.json.schema(kind)["$defs"][kind.__name__]
