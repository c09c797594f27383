import importlib
import pkgutil

import msgspec
from msgspec import inspect

from wakeline import events
from wakeline.events.event import _TYPES, Recorded
from wakeline.events.references import FIELDS, named_by

NOT_BLOBS = {
    *(f"{kind}.about.shape" for kind in ("EntryOffered.entry", "EntryRecorded.entry", "NoteMerged")),
    "CallBound.root",
    "ChatExtended.keys",
    "CheckoutBound.git_folder",
    "CheckoutBound.path",
    "CheckpointWritten.root",
    "FleetDefined.file",
    "FleetRequested.file",
    "ImportRequested.paths",
    "InferenceRequested.public_key",
    "TranscriptRead.path",
}
REMOVED = {"BlobsErased.blobs", "BlobsErased.facts", "BlobsPruned.blobs", "Removal.blobs"}
BASES = {"Edit"}


def byte_fields(kind, path):
    match kind:
        case inspect.BytesType():
            yield path
        case inspect.StructType():
            yield from (each for field in kind.fields for each in byte_fields(field.type, f"{path}.{field.name}"))
        case inspect.UnionType():
            yield from (each for member in kind.types for each in byte_fields(member, path))
        case inspect.TupleType():
            yield from (each for item in kind.item_types for each in byte_fields(item, path))
        case inspect.CollectionType():
            yield from byte_fields(kind.item_type, path)
        case inspect.DictType():
            yield from byte_fields(kind.value_type, f"{path}*")


def test_each_field_of_bytes_in_an_event_is_declared_a_blob_or_not():
    """A new one belongs in events/references.py, or else in NOT_BLOBS."""
    for module in pkgutil.iter_modules(events.__path__):
        importlib.import_module(f"{events.__name__}.{module.name}")
    kinds = {name: kind for name, kind in _TYPES.items() if kind.__module__.startswith("wakeline.")}
    found = {each for name in kinds.keys() - BASES for each in byte_fields(inspect.type_info(kinds[name]), name)}
    assert found - NOT_BLOBS - REMOVED == {f"{kind}.{field}" for kind, fields in FIELDS.items() for field in fields}


def test_hashes_are_found_in_parts_lists_and_maps():
    def named(kind, body):
        raw = msgspec.Raw(msgspec.msgpack.encode(body))
        return sorted(named_by(Recorded(1, 0, "s", 1, kind, 1, "me", None, None, raw)))

    files = [{"path": "a.py", "before": None, "after": b"1"}, {"path": "b.py", "before": b"2", "after": None}]
    assert named("EditMade", {"files": files}) == [("version", b"1", "a.py"), ("version", b"2", "b.py")]
    entry = {"text": b"1", "alternatives": [b"2", b"3"]}
    assert [hash for _, hash, _ in named("EntryRecorded", {"entry": entry})] == [b"1", b"2", b"3"]
    assert named("FleetAdvanced", {"visited": {0: {}, 1: {"error": b"1"}}}) == [("prose", b"1", "")]
    assert named("Unheard", {"text": b"1"}) == []
