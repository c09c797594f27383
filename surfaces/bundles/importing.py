"""Takes checked bundles into a store: all of them, or none."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

import msgspec

from ...events.blobs import digest, pack
from ...events.event import Event
from ...events.imports import IMPORTED_BLOBS, IMPORTS, PAGE_POSITIONS, BlobsImported, BundleImported, Page
from ...events.log import Log
from ...kernels.progress import Progress
from ...kernels.proofs.notes import VerifierKey, encoded
from ...kernels.proofs.tree import NotVerified
from ...projections.audit.imported import ImportedEvents, Imports
from ...workspace.keyring import Keyring
from ...workspace.store import Store
from ..answer import Answer, Row, Section
from . import container
from .checking import Bundle, check, require_one_history
from .contents import described

BLOBS_AN_EVENT = 1000
COMPLETENESS_NOTE = "each event is proven to be in the signer's log; that none was left out rests on the signer's word"
TRUST_ADVICE = "get its verifier key from its signer, and give it to --key or to `wakeline audit key --trust`"
VERIFIED, REFUSED, IMPORTED, KNOWN, OWN = "verified", "refused", "imported", "known", "own"

Checked = dict[Path, Bundle | NotVerified]


def check_files(files: Sequence[Path], trusted: Collection[VerifierKey], progress: Progress) -> Checked:
    checked: Checked = {}
    for done, file in enumerate(files):
        progress("checking", done, len(files))
        try:
            checked[file] = check(container.read(file), trusted)
        except NotVerified as error:
            checked[file] = error
    return checked


def verdict(checked: Checked, known: Mapping[str, Mapping[int, str]]) -> Answer:
    """Of the bundles together, and with the roots that are known of their logs. It needs no store."""
    histories, rows = {origin: dict(roots) for origin, roots in known.items()}, []
    for file, bundle in checked.items():
        try:
            if isinstance(bundle, NotVerified):
                raise bundle
            roots = histories.setdefault(bundle.sealed.checkpoint.origin, {})
            require_one_history(roots, bundle)
            roots |= bundle.roots
            rows.append(_row(file, bundle))
        except NotVerified as error:
            advice = f"; {TRUST_ADVICE}" if "unknown key" in str(error) else ""
            rows.append({"file": str(file), "status": REFUSED, "problem": f"{error}{advice}"})
    is_sound = all(row["status"] == VERIFIED for row in rows)
    return Answer(
        {"verified": is_sound},
        sections=[Section("results", rows, _line, whole=True)],
        notes=[COMPLETENESS_NOTE] * is_sound,
        exit_code=0 if is_sound else NotVerified.exit_code,
    )


def import_bundles(store: Store, actor: str, checked: Checked) -> Answer:
    if (answer := verdict(checked, {})).exit_code == 0:
        store = Store.locate(str(store.root))
        log = Log.open(store.log_folder)
        # Else two forks of one log could each pass, and both be taken.
        with store.lock("import"):
            imports = Imports.current(store, log)
            if (answer := verdict(checked, imports.roots)).exit_code == 0:
                bundles = [each for each in checked.values() if isinstance(each, Bundle)]
                importer = _Importer(store, log, actor, imports)
                for row, bundle in zip(answer.sections[0].rows, bundles, strict=True):
                    row |= importer.take(bundle)
                answer.notes += dict.fromkeys(_erased_there(log, bundles))
                return answer
    answer.footer.append("nothing was imported")
    return answer


class _Importer:
    def __init__(self, store: Store, log: Log, actor: str, imports: Imports) -> None:
        self._log = log
        self._actor = actor
        self._imports = imports
        own = Keyring(store).origin_file
        self._own_origin = own.read_text("utf-8").strip() if own.exists() else None
        events = (each.event for each in log.read_stream(IMPORTED_BLOBS))
        self._held = {hash for e in events if isinstance(e, BlobsImported) for hash in (*e.blobs, *e.listings)}

    def take(self, bundle: Bundle) -> Row:
        log, sealed, manifest = self._log, bundle.sealed, bundle.manifest
        if (origin := sealed.checkpoint.origin) == self._own_origin:
            return {"status": OWN, "new_events": 0}
        holding = self._imports.holding(origin, manifest.project)
        held = ImportedEvents(log.blobs, holding)
        leaves = [pair for pair in zip(bundle.positions, manifest.events, strict=True) if not held.has(pair[0])]
        roots = {size: root for size, root in bundle.roots.items() if size not in self._imports.roots.get(origin, ())}
        blobs, listings = sorted(bundle.blobs - self._held), sorted(bundle.listings - self._held)
        masked = {file.hex(): copy.hex() for file, copy in manifest.masked.items() if file.hex() not in holding.masked}
        if not (leaves or roots or blobs or listings or masked):
            return {"status": KNOWN, "new_events": 0}
        log.blobs.put(pack(data) for data in bundle.contents() if digest(data) not in self._held)
        pages = self._store_pages(leaves)
        names = [
            *(BlobsImported(each) for each in _batches(blobs)),
            *(BlobsImported((), e) for e in _batches(listings)),
        ]
        described = (origin, str(sealed.signer), sealed.note, manifest.project, manifest.covers)
        entries: list[tuple[str, Event]] = [(IMPORTED_BLOBS, each) for each in names]
        entries.append((IMPORTS, BundleImported(*described, roots, pages, len(leaves), masked)))
        position = log.append(entries, actor=self._actor)[-1].position
        self._imports.catch_up(log)
        self._held |= {*blobs, *listings}
        return {"status": IMPORTED, "new_events": len(leaves), "position": position}

    def _store_pages(self, leaves: list[tuple[int, bytes]]) -> tuple[Page, ...]:
        groups = (dict(group) for _, group in groupby(leaves, lambda pair: pair[0] // PAGE_POSITIONS))
        packed = {min(group): pack(msgspec.msgpack.encode(group)) for group in groups}
        self._log.blobs.put(packed.values())
        return tuple(Page(first, blob.hash) for first, blob in packed.items())


def _batches(hashes: list[bytes]) -> Iterator[tuple[bytes, ...]]:
    return (tuple(hashes[start : start + BLOBS_AN_EVENT]) for start in range(0, len(hashes), BLOBS_AN_EVENT))


def _erased_there(log: Log, bundles: Sequence[Bundle]) -> Iterator[str]:
    """An erasure is never carried over by itself, or a signer could empty the record that is kept of them."""
    for bundle in bundles:
        for hash in filter(log.blobs.has, bundle.manifest.erased):
            command = f"wakeline audit erase --blob {hash.hex()}"
            yield f"{bundle.sealed.checkpoint.origin} has erased a blob that this store has; `{command}` does so here"


def _row(file: Path, bundle: Bundle) -> Row:
    checkpoint, manifest = bundle.sealed.checkpoint, bundle.manifest
    row = {"file": str(file), "status": VERIFIED, "covers": described(manifest.project, manifest.covers)}
    row |= {"origin": checkpoint.origin, "signer": bundle.sealed.signer.label}
    row |= {"size": checkpoint.size, "root": encoded(checkpoint.root), "events": len(bundle.positions)}
    blobs = len(bundle.blobs) + len(bundle.listings)
    return row | {"blobs": blobs, "erased": len(manifest.erased), "omitted": bundle.omitted}


def _line(row: Row) -> str:
    if row["status"] == REFUSED:
        return f"{row['file']}: NOT VERIFIED: {row['problem']}"
    status = {
        IMPORTED: f"imported, {row.get('new_events')} events new",
        KNOWN: "already imported",
        OWN: "not imported, as it is of this very store",
    }.get(row["status"], row["status"])
    held = f"{row['events']} of the log's {row['size']} events and {row['blobs']} blobs"
    erased = f", less {row['erased']} erased" if row["erased"] else ""
    omitted = f"; {row['omitted']} events are MISSING from among its edits and runs" if row["omitted"] else ""
    return f"{row['file']}: {status}: {row['covers']}, {held}{erased}, signed by {row['signer']}{omitted}"
