"""A symbol's page. Its source and its calls come at once, and each slower part by itself."""

from pygments.lexers import TextLexer, find_lexer_class_for_filename
from pygments.token import Token

from ...answer import Answer, Row, as_json
from ...audit.why import why
from ...contracts.contract import contract as contract_of
from ...history.lifetimes import history
from ...queries import calls, impact, symbols
from ...session import Session
from ..visit import Visit

SOURCE_LINES, LINE_CHARACTERS, NEIGHBOURS, ROWS, CHANGES, COMMITS = 400, 500, 10, 25, 6, 200
_STYLES = {
    Token.Comment: "comment",
    Token.String.Doc: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Literal: "literal",
    Token.Name.Function: "defined",
    Token.Name.Class: "defined",
}


async def symbol(visit: Visit) -> Row:
    typed = visit.text("symbol")

    def question(session: Session) -> Answer:
        definitions = symbols.show(session, typed).fields["results"]
        callers, callees = (as_json(each(session, typed), 0) for each in (calls.callers, calls.callees))
        fields = {"definitions": list(map(_coloured, definitions)), "external": callees["external"]}
        return Answer(fields | {"callers": _neighbours(callers), "callees": _neighbours(callees)})

    found = as_json(await visit.ask(question), 0)
    return found | {"typed": typed, "subject": found["definitions"][0]["symbol"]}


async def zone(visit: Visit) -> Row:
    typed = visit.text("symbol")
    dependents = await visit.ask(lambda session: impact.impact(session, typed))
    tests = await visit.ask(lambda session: impact.tests(session, typed))
    return {
        "zone": as_json(dependents, ROWS),
        "summary": dependents.footer[0].partition(";")[0],
        "tests": as_json(tests, ROWS),
    }


async def contract(visit: Visit) -> Row:
    found = await visit.ask(lambda session: contract_of(session, visit.text("symbol")))
    intent = [each.line(row) for each in found.sections if each.key.startswith("intent") for row in each.rows]
    return {"contract": as_json(found, ROWS), "intent": intent}


async def changes(visit: Visit) -> Row:
    return {"why": as_json(await visit.ask(lambda session: why(session, visit.text("symbol"), CHANGES)), 0)}


async def commits(visit: Visit) -> Row:
    found = await visit.ask_slowly(lambda session: history(session, visit.text("symbol"), COMMITS))
    return {"history": as_json(found, ROWS)}


def _neighbours(found: Row) -> Row:
    """One box for each symbol, however many calls it has; the certain ones first."""
    boxes: dict[tuple[str, str, str], Row] = {}
    for key in ("results", "possible"):
        for row in found[key]:
            box = row | {"is_possible": key == "possible", "sites": 0}
            boxes.setdefault((row.get("repo", ""), row["path"], row["symbol"]), box)["sites"] += 1
    return {"boxes": list(boxes.values())[:NEIGHBOURS], "total": len(boxes)}


def _coloured(definition: Row) -> Row:
    """Adds `lines`, each a list of (style, text)."""
    every = definition["source"].split("\n")
    cut = (line if len(line) <= LINE_CHARACTERS else f"{line[:LINE_CHARACTERS]}…" for line in every[:SOURCE_LINES])
    lexer = (find_lexer_class_for_filename(definition["path"]) or TextLexer)()
    lines: list[list[tuple[str, str]]] = [[]]
    for _, token, text in lexer.get_tokens_unprocessed("".join(f"{line}\n" for line in cut)):
        style = next((style for kind, style in _STYLES.items() if token in kind), "")
        first, *others = text.split("\n")
        lines[-1].append((style, first))
        lines += ([(style, each)] for each in others)
    return definition | {"lines": lines[:-1], "hidden": max(len(every) - SOURCE_LINES, 0)}
