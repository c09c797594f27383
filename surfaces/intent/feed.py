"""What intent adds to `search` and `context`. They import this only for a repository that has some."""

from functools import cached_property
from itertools import islice
from weakref import WeakKeyDictionary, proxy

from msgspec.structs import replace

from ...events.intent import intent_stream
from ...kernels.intent.replies import PURPOSE
from ...projections.graph.graph import Node
from ...projections.intent.index import FOLDER, IntentIndex
from ...projections.intent.units import Place
from ...projections.search.corpus import Corpus, Filters, Hit
from ...projections.search.retrieval import SCORE_MARGIN
from ..answer import Row, Section
from ..session import Session
from .opening import specification_of
from .showing import clause_row, link_line, link_row, purpose_of, said

MATCHES_MAX = 20
WEIGHT = 4.0
"""So an intent that answers the question well, with a score above 0.6, outranks code that the question only brushes."""
STALE_SHARE = 0.5
DESCRIBED_MAX = 20
"""Telling whether a purpose is stale takes a parse of its file."""
CHARACTERS_SHOWN = 160


class _Warm:
    """What a session keeps until its code or its intent changes."""

    def __init__(self, session: Session) -> None:
        # A reference to the session would keep its own entry in the table below alive.
        self.spec = specification_of(proxy(session))
        self._file = session.store.views_folder / FOLDER / session.checkout.repository
        self._is_writable = session.log.writable

    @cached_property
    def index(self) -> IntentIndex:
        return IntentIndex(self.spec, self._file, self._is_writable)


_warm: WeakKeyDictionary[Session, _Warm] = WeakKeyDictionary()


def ranked(session: Session, corpus: Corpus, hits: list[Hit], text: str, filters: Filters) -> list[Hit]:
    """Code whose intent bears on the question rises, and comes in if the search had missed it."""
    # A name asks for its definition, and not for all that mention it.
    if hits and hits[0].label.rpartition(".")[2].lower() == text.rpartition(".")[2].lower():
        return hits
    warm = _warm_of(session)
    floor = max((hit.score for hit in hits), default=0.0) - SCORE_MARGIN
    found = {(hit.path, hit.label): hit for hit in hits if hit.part.corpus is corpus}
    passing = {part: part.passing(filters) for part in corpus.parts}
    candidates = ((place, score, _hit_at(corpus, place)) for place, score in warm.index.matching(text))
    allowed = ((place, score, hit) for place, score, hit in candidates if hit and passing[hit.part][hit.document])
    raised, added = set[tuple[str, str]](), []
    for place, score, new in islice(allowed, MATCHES_MAX):
        unit = warm.spec.units.at(*place)
        if (name := (new.path, new.label)) in raised or not (clauses := warm.spec.clauses(unit) if unit else []):
            continue
        raised.add(name)
        hit = found.get(name) or replace(new, score=floor)
        added += [] if name in found else [hit]
        share = STALE_SHARE if all(each.stale for each in clauses) else 1
        hit.score = max(hit.score, floor) + WEIGHT * share * min(score, 1)
    return sorted([*hits, *added], key=lambda hit: -hit.score)


def described(session: Session, corpus: Corpus, hits: list[Hit], section: Section, limit: int) -> Section:
    """The first rows get their purposes."""
    spec = _warm_of(session).spec
    for hit, row in islice(zip(hits, section.rows, strict=True), min(limit or DESCRIBED_MAX, DESCRIBED_MAX)):
        unit = spec.units.at(hit.path, hit.node.symbol.qualified) if hit.part.corpus is corpus else None
        if purpose := unit and purpose_of(spec, unit):
            row["intent"] = purpose

    def line(row: Row) -> str:
        return section.line(row) + (f" {said(row['intent'], CHARACTERS_SHOWN)}" if "intent" in row else "")

    return replace(section, line=line)


def sections(session: Session, seeds: list[Node]) -> list[Section]:
    """What is pinned comes first, and then the purposes, since a budget cuts the end."""
    spec = _warm_of(session).spec
    units = list(dict.fromkeys(filter(None, (spec.units.at(seed.path, seed.symbol.qualified) for seed in seeds))))
    rows = [
        {"path": unit.path, "symbol": unit.name} | clause_row(each) for unit in units for each in spec.clauses(unit)
    ]
    rows.sort(key=lambda row: (not row["pinned_by"], row["kind"] != PURPOSE, row["by_model"]))
    links = [link_row(spec, each) for unit in units for each in spec.links.get(unit.place, ())]
    return [
        Section("intent", rows, _clause_line, "intent"),
        Section("links", links, link_line, "specified in"),
    ]


def _clause_line(row: Row) -> str:
    return f"{row['symbol']} {row['kind']} {said(row, CHARACTERS_SHOWN)}"


def _warm_of(session: Session) -> _Warm:
    warm, version = _warm.get(session), session.log.stream_version(intent_stream(session.checkout.repository))
    if warm is None or warm.spec.book.version != version or warm.spec.units.graph is not session.graph:
        warm = _warm[session] = _Warm(session)
    return warm


def _hit_at(corpus: Corpus, place: Place) -> Hit | None:
    path, name = place
    number = next(number for number, each in enumerate(corpus.graph.symbols(path)) if each.qualified == name)
    for part in corpus.parts:
        if (held := part.shard.manifest.files.get(path)) and part.live[held.first] and number < held.count:
            return Hit(part, held.first + number)
    return None
