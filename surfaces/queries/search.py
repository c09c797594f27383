"""Find code by what it does, or by its name."""

from typing import Literal
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from ...errors import WakelineError
from ...kernels.search.models import load_model
from ...projections.checkouts import Checkouts
from ...projections.search import retrieval
from ...projections.search.corpus import Corpus, Filters, Hit
from ...projections.search.fleet import FleetIndex
from ...projections.search.view import SearchView
from ...workspace.settings import Settings
from ..answer import Answer, Row, Section
from ..intent.entry import has_intent
from ..session import Session
from .rows import place

QUERY_CHARACTERS_MAX = 20_000
ALL_RESULTS = 1000
"""How many candidates a ranked search weighs when it is asked for all."""
NO_FILTERS = Filters()

Mode = Literal["ranked", "exact", "regex"]


class _Warm:
    """What a session keeps between searches."""

    def __init__(self, session: Session) -> None:
        self.view = SearchView(session.store, session.log, session.checkout)
        self.corpus: Corpus | None = None
        self.fleet = FleetIndex(session.store, session.log.writable)
        self.others: dict[str, Session] = {}


_warm: WeakKeyDictionary[Session, _Warm] = WeakKeyDictionary()


def search(
    session: Session,
    text: str,
    filters: Filters = NO_FILTERS,
    mode: Mode = "ranked",
    everywhere: bool = False,
    limit: int = 10,
) -> Answer:
    """`limit` only says how many results the caller will show, and 0 is all."""
    text = checked_query(text)
    notes: list[str] = []
    corpora = [corpus_of(session), *(_other_corpora(session, notes) if everywhere else ())]
    if mode == "ranked":
        fleet = _warm[session].fleet if everywhere else None
        hits = retrieval.search(corpora, text, filters, limit or ALL_RESULTS, fleet=fleet)
    else:
        from ...projections.search import names

        hits = (names.named_exactly if mode == "exact" else names.named_like)(corpora, text, filters)
    kinds = {kind for corpus in corpora for part in corpus.parts for kind in part.shard.manifest.kinds}
    if unknown := {kind.lower() for kind in filters.kinds} - kinds:
        notes.append(f"nothing here is of the kind {min(unknown)!r}; the kinds are {', '.join(sorted(kinds))}")
    section = Section("results", list(map(_row, hits)), _line_with_repository if everywhere else _line)
    if has_intent(session):
        from ..intent import feed

        hits = feed.ranked(session, corpora[0], hits, text, filters) if mode == "ranked" else hits
        section = feed.described(session, corpora[0], hits, replace(section, rows=list(map(_row, hits))), limit)
    return Answer(header=[] if hits else ["no results"], sections=[section], notes=notes)


def checked_query(text: str) -> str:
    if not text.strip():
        raise WakelineError("the query is empty; say what the code does, or give a name")
    if len(text) > QUERY_CHARACTERS_MAX:
        raise WakelineError(f"the query has {len(text)} characters, and the limit is {QUERY_CHARACTERS_MAX}")
    return text.strip().encode(errors="replace").decode()


def corpus_of(session: Session) -> Corpus:
    """The searchable form of the session's graph."""
    warm = _warm.get(session) or _warm.setdefault(session, _Warm(session))
    model_name = Settings.of(session.tree.root).model_name(session.tree.root)
    model = load_model(model_name)
    if warm.corpus is None or warm.corpus.graph is not session.graph or warm.corpus.model is not model:
        shards = warm.view.current(session.graph, model_name, session.progress)
        session.progress.clear()
        warm.corpus = Corpus(session.repository_name, session.graph, model, shards)
        session.notes += (f"the search view was damaged ({each}), and has been rebuilt" for each in warm.view.damage)
    return warm.corpus


def _other_corpora(session: Session, notes: list[str]) -> list[Corpus]:
    """Of each other repository, the oldest checkout that still exists."""
    checkouts, others = Checkouts.fold(session.log), _warm[session].others
    corpora = []
    for repository in sorted(checkouts.remotes.keys() - {session.checkout.repository}, key=checkouts.name):
        name = checkouts.name(repository)
        checkout = next((each for each in checkouts.of_repository(repository) if not checkouts.is_gone(each.id)), None)
        if checkout is None:
            notes.append(f"{name} was not searched: its folder is gone")
            continue
        try:
            other = others.pop(checkout.id, None) or Session(checkout.root, str(session.store.root), session.actor)
            with other:
                corpora.append(other.ask(corpus_of))
            notes += (f"{name}: {note}" for note in other.notes)
            # One that has hosted an indexer cannot be used again after closing it.
            if "client" not in vars(other):
                others[checkout.id] = other
        except WakelineError as error:
            notes.append(f"{name} was not searched: {error}")
    return corpora


def _row(hit: Hit) -> Row:
    record = hit.record
    return {
        "repo": hit.part.corpus.repository,
        "path": hit.path,
        "line": int(record["line"]),
        "end_line": int(record["end_line"]),
        "symbol": hit.label,
        "kind": hit.part.shard.manifest.kinds[record["kind"]],
        "score": round(hit.score, 3),
    }


def _line(row: Row) -> str:
    return f"{place(row)} ({row['kind']})"


def _line_with_repository(row: Row) -> str:
    return f"{place(row)} ({row['kind']}, in {row['repo']})"
