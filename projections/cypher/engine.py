"""The child process that runs ladybug: it either fills a database, or confines itself and answers one query."""

# ladybug imports these only when a value needs them, and by then no file can be opened.
import datetime
import decimal
import json
import math
import os
import sys
import uuid
from typing import Any

import ladybug

from ...workspace.confinement import allow_only_reading, end_within, open_nothing_more

DATABASE_BYTES_MAX = 1 << 35


def load(file: str, statements: list[str], megabytes: int, **_: int) -> dict[str, Any]:
    os.chdir(os.path.dirname(file))
    with _opened(file, megabytes, read_only=False) as database, ladybug.Connection(database) as connection:
        for statement in statements:
            connection.execute(statement)
    return {}


def ask(file: str, text: str, parameters: dict[str, Any], megabytes: int, rows: int) -> dict[str, Any]:
    # This loads the native library, which could not be read later.
    ladybug.Database.get_version()
    # Opening starts the threads that do the work, so it comes after Landlock and before the last door is shut.
    allow_only_reading(file)
    connection = ladybug.Connection(_opened(file, megabytes, read_only=True))
    open_nothing_more()
    try:
        result = connection.execute(text, parameters)
        result = result[-1] if isinstance(result, list) else result
        found = _plain(result.get_n(rows))
    except (RuntimeError, ValueError, OverflowError, TypeError) as error:
        return {"error": str(error)}
    return {"columns": result.get_column_names(), "rows": found, "total": result.get_num_tuples()}


def _opened(file: str, megabytes: int, read_only: bool) -> ladybug.Database:
    # One thread gives rows in the same order each time.
    return ladybug.Database(
        file, buffer_pool_size=megabytes << 19, max_num_threads=1, read_only=read_only, max_db_size=DATABASE_BYTES_MAX
    )


def _plain(value: Any) -> Any:
    """As JSON. A node or an edge loses the engine's own ids, and the properties that only other labels have."""
    match value:
        case str() | int() | None:
            return value
        case list() | tuple():
            return list(map(_plain, value))
        case {"_NODES": nodes, "_RELS": edges}:
            return {"nodes": _plain(nodes), "edges": _plain(edges)}
        case {"_LABEL": label}:
            return {"label": label} | {
                key: _plain(each) for key, each in value.items() if key[0] != "_" and each is not None
            }
        case dict():
            return {str(key): _plain(each) for key, each in value.items()}
        case float():
            return value if math.isfinite(value) else str(value)
        case decimal.Decimal():
            return int(value) if value == int(value) else float(value)
        case datetime.datetime():
            return value.replace(tzinfo=value.tzinfo or datetime.UTC).isoformat()
        case uuid.UUID():
            return str(value)
    return value.hex() if isinstance(value, bytes) else str(value)


def main() -> None:
    request = json.load(sys.stdin)
    end_within(request.pop("seconds"))
    reply = (load if "statements" in request else ask)(**request)
    print(json.dumps(reply), flush=True)
    # Closing a database that was only read would keep the parent waiting for nothing.
    os._exit(0)


if __name__ == "__main__":
    main()
