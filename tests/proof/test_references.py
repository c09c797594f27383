import importlib
import os
import pkgutil
import re
from pathlib import Path

import msgspec
from msgspec import inspect

from wakeline import events
from wakeline.events.event import _TYPES, Recorded
from wakeline.events.references import FIELDS, named_by

NOT_BLOBS = {
    *(f"{kind}.about.shape" for kind in ("EntryOffered.entry", "EntryRecorded.entry", "NoteMerged")),
    "CallBound.root",
    "ChatExtended.keys",
    "ChatExtended.tasks[key]",
    "CheckoutBound.git_folder",
    "CheckoutBound.path",
    "CheckpointWritten.root",
    "ClauseKept.about.shape",
    "FleetDefined.file",
    "FleetRequested.file",
    "ImportRequested.paths",
    "InferenceRequested.public_key",
    "SpecLinked.about.shape",
    "SpecLinked.section.shape",
    "TranscriptRead.path",
}
REMOVED = {"BlobsErased.blobs", "BlobsErased.facts", "BlobsPruned.blobs", "Removal.blobs"}
BASES = {"Edit"}


def byte_fields(kind, path):
    match kind:
        case inspect.BytesType() | inspect.ByteArrayType() | inspect.RawType() | inspect.AnyType():
            yield path
        case inspect.StructType() | inspect.NamedTupleType() | inspect.DataclassType() | inspect.TypedDictType():
            yield from (each for field in kind.fields for each in byte_fields(field.type, f"{path}.{field.name}"))
        case inspect.UnionType():
            yield from (each for member in kind.types for each in byte_fields(member, path))
        case inspect.TupleType():
            yield from (each for item in kind.item_types for each in byte_fields(item, path))
        case inspect.CollectionType():
            yield from byte_fields(kind.item_type, path)
        case inspect.DictType():
            yield from byte_fields(kind.key_type, f"{path}[key]")
            yield from byte_fields(kind.value_type, f"{path}*")


def event_types():
    for module in pkgutil.iter_modules(events.__path__):
        importlib.import_module(f"{events.__name__}.{module.name}")
    return {name: kind for name, kind in _TYPES.items() if kind.__module__.startswith("wakeline.")}


def sample(kind):
    """A value with a hash of its own wherever there can be bytes."""
    match kind:
        case inspect.BytesType():
            return os.urandom(32)
        case inspect.StructType() if not kind.array_like:
            return {field.encode_name: sample(field.type) for field in kind.fields}
        case inspect.StructType() | inspect.NamedTupleType():
            return [sample(field.type) for field in kind.fields]
        case inspect.UnionType():
            return sample(next(each for each in kind.types if not isinstance(each, inspect.NoneType)))
        case inspect.TupleType():
            return list(map(sample, kind.item_types))
        case inspect.CollectionType():
            return [sample(kind.item_type)]
        case inspect.DictType():
            return {"key": sample(kind.value_type)}
    return "text"


def recorded(kind, body):
    return Recorded(1, 0, "s", 1, kind, 1, "me", None, None, msgspec.Raw(msgspec.msgpack.encode(body)))


def test_each_field_of_bytes_in_an_event_is_declared_a_blob_or_not():
    """A new one belongs in events/references.py, or else in NOT_BLOBS."""
    kinds = event_types()
    found = {each for name in kinds.keys() - BASES for each in byte_fields(inspect.type_info(kinds[name]), name)}
    assert found - NOT_BLOBS - REMOVED == {f"{kind}.{field}" for kind, fields in FIELDS.items() for field in fields}


def test_each_declared_field_can_be_read_from_its_type():
    """A part that is `array_like` or a tuple has no field names, so it cannot hold a blob's hash."""
    for name, fields in FIELDS.items():
        assert len(named_by(recorded(name, sample(inspect.type_info(event_types()[name]))))) == len(fields), name


def test_event_types_are_defined_in_events_alone():
    """Only there do the tests above, and a process that decodes the whole log, look for them."""
    root, bases = Path(events.__path__[0]).parent, "|".join(["Event", *event_types()])
    files = (file for layer in ("actors", "projections", "surfaces") for file in (root / layer).rglob("*.py"))
    subclass = re.compile(rf"^\s*class \w+\((?:\w+\.)?({bases}), frozen=True", re.MULTILINE)
    assert [file for file in files if subclass.search(file.read_text())] == []


def test_hashes_are_found_in_parts_lists_and_maps():
    def named(kind, body):
        return sorted(named_by(recorded(kind, body)))

    files = [{"path": "a.py", "before": None, "after": b"1"}, {"path": "b.py", "before": b"2", "after": None}]
    assert named("EditMade", {"files": files}) == [("version", b"1", "a.py"), ("version", b"2", "b.py")]
    entry = {"text": b"1", "alternatives": [b"2", b"3"]}
    assert [hash for _, hash, _ in named("EntryRecorded", {"entry": entry})] == [b"1", b"2", b"3"]
    assert named("FleetAdvanced", {"visited": {0: {}, 1: {"error": b"1"}}}) == [("prose", b"1", "")]
    assert named("Unheard", {"text": b"1"}) == []
