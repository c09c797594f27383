"""One packet that answers a question: a few definitions, and what the graph has around them."""

import re

from ...errors import Ambiguous, NotFound
from ...kernels.search.excerpts import GAP, excerpt
from ...kernels.search.words import stems, words
from ...projections.graph.graph import Node
from ...projections.search import retrieval
from ...projections.search.quotations import quoting
from ...projections.search.seeds import seeds_among
from ..answer import Answer, Row, Section
from ..intent.entry import has_intent
from ..session import Session
from .listings import fitted, line_size, room_in
from .rows import definition_row, place, symbol_row
from .search import NO_FILTERS, checked_query, corpus_of
from .surroundings import SURROUNDINGS
from .symbols import source_lines

BUDGET_TOKENS = 1500
TOKENS_A_DEFINITION = 450
DEFINITIONS_MAX = 8
LISTS_SHARE = 0.35
TOKENS_A_LIST_ROW = 200
"""A larger budget allows longer lists, but a packet is no place for all the callers of a hub."""

_SYMBOL = re.compile(r"[\w$]+((\.|::)[\w$~]+)*(\(\))?|\S+\.\w+(:\d+|::\S+)?")


def context(session: Session, text: str, budget_tokens: int = 0) -> Answer:
    text, budget_tokens = checked_query(text), budget_tokens or BUDGET_TOKENS
    notes: list[str] = []
    feed = None
    if has_intent(session):
        from ..intent import feed
    seeds, others = _named(session, text, notes), []
    if not seeds:
        corpus, count = corpus_of(session), min(max(budget_tokens // TOKENS_A_DEFINITION, 1), DEFINITIONS_MAX)
        hits, quoted = retrieval.search([corpus], text, NO_FILTERS), quoting(corpus, text, session.source)
        hits = feed.ranked(session, corpus, hits, text, NO_FILTERS) if feed else hits
        ranked = [node for node in seeds_among(session.graph, hits, count) if node not in quoted]
        # A message needs little beside it, but its words may have been meant as a description after all.
        seeds = [*quoted, *ranked[:1]][:count] if quoted else ranked
        matching = [*quoted, *(hit.node for hit in hits[: retrieval.RESULTS_MIN] if hit.node not in quoted)]
        others = [symbol_row(node) for node in matching if node not in seeds]
    sections = [*(each(session, seeds) for each in SURROUNDINGS), Section("related", others, place, "also matching")]
    sections = [*feed.sections(session, seeds), *sections] if feed else sections
    room, rows_max = room_in(session, budget_tokens, notes), max(budget_tokens // TOKENS_A_LIST_ROW, 3)
    reserved = sum(map(line_size, fitted(sections, int(room * LISTS_SHARE), rows_max)[0]))
    lines, rows = _definitions(session, seeds, set(stems(words(text))), room - reserved)
    list_lines, fields = fitted(sections, room - sum(map(line_size, lines)), rows_max)
    fields |= {"results": rows, "total": len(rows), "truncated": fields["truncated"] or any(r["cut"] for r in rows)}
    return Answer(fields, lines + list_lines or ["no results"], notes=notes)


def _named(session: Session, text: str, notes: list[str]) -> list[Node]:
    """A plain word that names no one symbol is a question. A mistyped symbol is an error, and gets no stand-in."""
    if not _SYMBOL.fullmatch(text):
        return []
    try:
        return session.symbol(text)[:DEFINITIONS_MAX]
    except (NotFound, Ambiguous) as error:
        if not text.isalpha() or text[1:] != text[1:].lower():
            if isinstance(error, NotFound) and not error.candidates:
                raise NotFound(f"{error}; to look for it as a word, ask in a sentence or use `search`") from None
            raise
        if isinstance(error, Ambiguous):
            notes.append(f"{len(error.candidates)} symbols have this name, so it was read as a question")
        return []


def _definitions(session: Session, seeds: list[Node], terms: set[str], room: int) -> tuple[list[str], list[Row]]:
    """The short ones are laid out first, and leave what they do not need to the long. The best gets a double share."""
    shares = {number: 1 if number else 2 for number in range(len(seeds))}
    blocks: dict[int, list[str]] = {}
    for number in sorted(shares, key=lambda n: (seeds[n].symbol.end_byte - seeds[n].symbol.start_byte) / shares[n]):
        share = room * shares[number] // sum(shares.values())
        del shares[number]
        blocks[number] = _block(session, seeds[number], terms, share)
        room -= sum(map(line_size, blocks[number]))
    ordered = [blocks[number] for number in range(len(seeds))]
    rows = [
        definition_row(seed, source="\n".join(block[1:]), cut=GAP in block)
        for seed, block in zip(seeds, ordered, strict=True)
    ]
    return [line for block in ordered for line in block], rows


def _block(session: Session, node: Node, terms: set[str], room: int) -> list[str]:
    symbol, symbols = node.symbol, session.graph.symbols(node.path)
    title = f"{place(symbol_row(node))} ({symbol.kind})"
    lines = dict(
        enumerate(source_lines(session, node.path)[symbol.first_line - 1 : symbol.end_line], symbol.first_line)
    )
    landmarks = {symbol.line, *(each.line for each in symbols if symbols[each.parent].key == symbol.key)}
    return [title, *excerpt(lines, landmarks, terms, room - line_size(title), line_size)]
