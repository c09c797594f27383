"""The OpenAPI document, made from the table of operations."""

from importlib.metadata import version

from ..answer import Row
from ..mcp.actions import COUNT, TEXT, Kind
from .following import POSITIONS_A_BATCH
from .operations import OPERATIONS, Operation

_MEANINGS = {
    "repo": "A repository's name, or a checkout's id from /api/repos. By default, the one that the server started in.",
    "agent": "Who acts. With a person's token this becomes PERSON+AGENT.",
    "target": "A path, or a symbol: name, Class.method, path::Class.method or path:line.",
    "at": "Answer as of a commit, an ISO time or @POSITION.",
    "limit": "Rows in each list; 0 is all.",
    "budget": "A bound in tokens, at 4 bytes each.",
    "path": "Keep only the rows whose files fit this glob.",
    "base": "The commit to compare the working tree with.",
    "patch": "A unified diff or a Codex patch, which is not applied.",
    "wait": "Seconds to wait for mail.",
    "ack": "Acknowledge the mail up to this number.",
    "after": "Start after this position. The header Last-Event-ID overrides it.",
}
_ERRORS = {
    "400": "Bad input",
    "403": "The token does not grant this",
    "404": "Nothing has that name; `candidates` has suggestions",
    "409": "Several things have that name; `candidates` lists them",
}
_ROWS = {"type": "array", "items": {"type": "object"}}
_SCHEMAS = {
    "Answer": {
        "type": "object",
        "description": "What the command of the same name prints with --json. Most have `results`.",
        "properties": {
            "ok": {"type": "boolean", "description": "False for a negative verdict, such as a refused claim."},
            "results": _ROWS,
            "total": COUNT.schema,
            "truncated": {"type": "boolean"},
            "notes": {"type": "array", "items": TEXT.schema},
        },
    },
    "Page": {
        "type": "object",
        "description": f"The rows of up to {POSITIONS_A_BATCH} positions. While `more`, pass `cursor` as `after`.",
        "properties": {"results": _ROWS, "cursor": COUNT.schema, "more": {"type": "boolean"}},
        "required": ["results", "cursor", "more"],
    },
    "Error": {
        "type": "object",
        "properties": {"error": TEXT.schema, "candidates": _ROWS, "total": COUNT.schema},
        "required": ["error"],
    },
}


def document() -> Row:
    paths = {each.path: {each.method.lower(): _described(each)} for each in OPERATIONS}
    paths["/api/repos"] = {"get": _entry("repos", "The checkouts that this token may see", [], "Answer")}
    paths["/api/events"] = _followed("events", "The events of the log", {"after": COUNT, "type": TEXT})
    paths["/api/timeline"] = _followed("timeline", "What happened in a repository", {"after": COUNT, "repo": TEXT})
    return {
        "openapi": "3.1.0",
        "info": {"title": "Wakeline", "version": version("wakeline")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": _SCHEMAS, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _described(operation: Operation) -> Row:
    addressing = _in_query({"repo": TEXT, "agent": TEXT}, [])
    if operation.method == "GET":
        parameters = _in_query(operation.arguments, operation.required) + addressing
        return _entry(operation.name, operation.summary, parameters, "Answer")
    properties = {name: _schema(name, kind) for name, kind in operation.arguments.items()}
    schema = {"type": "object", "properties": properties, "required": operation.required, "additionalProperties": False}
    body = {"required": bool(operation.required), "content": {"application/json": {"schema": schema}}}
    return _entry(operation.name, operation.summary, addressing, "Answer") | {"requestBody": body}


def _followed(name: str, summary: str, arguments: dict[str, Kind]) -> Row:
    entry = _entry(name, summary, _in_query(arguments, []), "Page")
    entry["description"] = "With Accept: text/event-stream, each row is a server-sent event whose id is its position."
    entry["responses"]["200"]["content"]["text/event-stream"] = {"schema": TEXT.schema}
    return {"get": entry}


def _entry(name: str, summary: str, parameters: list[Row], answer: str) -> Row:
    responses = {"200": _response("The answer", answer), "401": {"description": "No token, or a revoked one"}}
    responses |= {status: _response(meaning, "Error") for status, meaning in _ERRORS.items()}
    return {"operationId": name, "summary": summary, "parameters": parameters, "responses": responses}


def _response(description: str, schema: str) -> Row:
    content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{schema}"}}}
    return {"description": description, "content": content}


def _in_query(arguments: dict[str, Kind], required: list[str]) -> list[Row]:
    return [
        {"name": name, "in": "query", "required": name in required, "schema": _schema(name, kind)}
        for name, kind in arguments.items()
    ]


def _schema(name: str, kind: Kind) -> Row:
    bounded = kind.schema | ({"minimum": 0} if kind is COUNT else {})
    return bounded | ({"description": _MEANINGS[name]} if name in _MEANINGS else {})
