"""What has been imported from other logs, and each log's events about one repository as an origin."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import Self

import msgspec

from ...events.blobs import Blobs
from ...events.event import Recorded
from ...events.imports import IMPORTS, PAGE_POSITIONS, BundleImported, Page, Project
from ...events.log import Log
from ...events.prose import ERASED, SALT_BYTES
from ...kernels.proofs.notes import VerifierKey
from ...workspace.store import Store
from ..folding import Fold
from .origin import WITHHELD, Origin

PAGES_KEPT = 64

_decode = msgspec.msgpack.Decoder(Recorded).decode
_decode_page = msgspec.msgpack.Decoder(dict[int, bytes]).decode


class Holding(msgspec.Struct):
    """All that was imported of one repository from one log."""

    origin: str
    project: Project
    signers: list[str] = []
    """Verifier keys, the latest last."""
    pages: list[Page] = []
    masked: dict[str, str] = {}


class Imports(Fold):
    holdings: dict[str, Holding] = msgspec.field(default_factory=dict)
    roots: dict[str, dict[int, str]] = msgspec.field(default_factory=dict)
    """By origin and size. All of an origin's are of one history."""

    @classmethod
    def current(cls, store: Store, log: Log) -> Self:
        return cls.load(store, log, IMPORTS)

    def apply(self, recorded: Recorded) -> None:
        if isinstance(event := recorded.event, BundleImported):
            self.roots.setdefault(event.origin, {}).update(event.roots)
            held = self.holding(event.origin, event.project)
            ancestors = tuple(dict.fromkeys(held.project.ancestors + event.project.ancestors))
            held.project = msgspec.structs.replace(event.project, ancestors=ancestors)
            held.signers = [*(each for each in held.signers if each != event.signer), event.signer]
            held.pages += event.pages
            held.masked |= event.masked
            self.holdings[_view_name(held)] = held

    def holding(self, origin: str, project: Project) -> Holding:
        """An empty one, if nothing of it has been imported."""
        empty = Holding(origin, project)
        return self.holdings.get(_view_name(empty), empty)


class ImportedEvents:
    def __init__(self, blobs: Blobs, holding: Holding) -> None:
        self._blobs = blobs
        self._holding = holding
        self._leaves = lru_cache(PAGES_KEPT)(self._read_pages)

    @property
    def origin(self) -> Origin:
        held = self._holding
        readers = (self.read, self.event, self._blobs.get, self.source, self.prose, self.mark, self.head)
        signer = VerifierKey.parse(held.signers[-1]).label
        return Origin(_view_name(held), *readers, held.origin, signer, held.project.id)

    def has(self, position: int) -> bool:
        return position in self._leaves(position // PAGE_POSITIONS)

    def event(self, position: int) -> Recorded | None:
        leaf = self._leaves(position // PAGE_POSITIONS).get(position)
        return _decode(leaf) if leaf else None

    def read(self, after: int) -> Iterator[Recorded]:
        for number in sorted(number for number in self._pages if number >= after // PAGE_POSITIONS):
            yield from (_decode(leaf) for position, leaf in sorted(self._leaves(number).items()) if position > after)

    def head(self) -> int:
        return max(self._leaves(max(self._pages, default=0)), default=0)

    def mark(self, position: int) -> bytes | None:
        """A bundle that fills a gap changes it, so the view is folded again. One that only goes on does not."""
        hashes = b"".join(page.hash for page in self._holding.pages if page.first <= position)
        return sha256(hashes).digest() if position else None

    def source(self, hash: bytes) -> bytes | None:
        copy = self._holding.masked.get(hash.hex())
        return self._blobs.get(bytes.fromhex(copy) if copy else hash)

    def prose(self, hash: bytes | None) -> str:
        if hash is None:
            return ""
        if (data := self._blobs.get(hash)) is None:
            return ERASED if self._blobs.tombstone(hash) else WITHHELD
        return data[SALT_BYTES:].decode(errors="replace")

    @cached_property
    def _pages(self) -> dict[int, list[bytes]]:
        pages: dict[int, list[bytes]] = {}
        for page in self._holding.pages:
            pages.setdefault(page.first // PAGE_POSITIONS, []).append(page.hash)
        return pages

    def _read_pages(self, number: int) -> dict[int, bytes]:
        stored = filter(None, map(self._blobs.get, self._pages.get(number, ())))
        return {position: leaf for data in stored for position, leaf in _decode_page(data).items()}


def _view_name(holding: Holding) -> str:
    """Both parts are a stranger's text, so neither goes into the name of a file."""
    return "imported-" + sha256(f"{holding.origin}\n{holding.project.id}".encode()).hexdigest()[:24]
