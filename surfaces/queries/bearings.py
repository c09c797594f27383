"""The lists of a context packet that say what bears on its definitions: decisions, ADRs, claims and rules."""

from ...kernels.gate import keys
from ...kernels.gate.globs import matches
from ...kernels.gate.keys import Key
from ...kernels.gate.rules import InvalidRules, Rule
from ...projections.graph.graph import Node
from ...projections.graph.zones import key_of
from ...projections.swarm.claims import Claims, clashes
from ..answer import Section
from ..gate import rulebook
from ..memory.adrs import adr_line, live_adrs
from ..memory.shelf import line
from ..session import Session

TEXT_CHARACTERS_SHOWN = 160
_TERMS = ("forbidden_imports", "required_imports", "forbidden_symbols", "layers", "must_pass_through")


def decisions(session: Session, seeds: list[Node]) -> Section:
    rows = session.shelf.rows(session.shelf.about(_keys(session, seeds)))
    return Section("decisions", rows, lambda row: line(row, TEXT_CHARACTERS_SHOWN), "decisions and notes")


def records(session: Session, seeds: list[Node]) -> Section:
    return Section("adrs", live_adrs(session, paths=[seed.path for seed in seeds]), adr_line, "ADRs")


def claims(session: Session, seeds: list[Node]) -> Section:
    view = Claims.current(session.store, session.log)
    found = clashes(_keys(session, seeds), view.against(session.actor, session.now(), session.checkout.repository))
    rows = [{"claimed": keys.spelled(clash.key), "owner": clash.owner, "claim": clash.claim} for clash in found]
    return Section("claims", rows, "{claimed} by {owner}".format_map, "claimed")


def rules(session: Session, seeds: list[Node]) -> Section:
    """Rules bind edits, and the past takes none."""
    try:
        book = [] if session.at else [rule for rule in rulebook.load(session.tree) if rule.binds(session.actor)]
        rows = [{"rule": rule.name, "says": says} for rule in book if (says := _says(rule, seeds))]
    except InvalidRules as error:
        rows = [{"rule": "invalid", "says": str(error)}]
    return Section("rules", rows, "{rule}: {says}".format_map, "rules")


def _says(rule: Rule, seeds: list[Node]) -> str:
    paths = [seed.path for seed in seeds if rule.covers(seed.path)]
    terms = [f"{term.replace('_', ' ')} {', '.join(getattr(rule, term))}" for term in _TERMS if getattr(rule, term)]
    terms += ["no new cycles"] if rule.no_new_cycles else []
    terms += (f"{path} is frozen" for path in dict.fromkeys(paths) if matches(rule.frozen_paths, path))
    return "; ".join(terms) if paths else ""


def _keys(session: Session, seeds: list[Node]) -> list[Key]:
    return [
        (path, f"{name}.*" if name else keys.WHOLE) for path, name in (key_of(session.graph, seed) for seed in seeds)
    ]
