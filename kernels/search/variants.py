"""Files that an asker means only by saying so: those of an older version, or for a system that this is not."""

import re
from collections.abc import Sequence

_VERSION_FOLDER = re.compile(r"v(?<![^/]v)(\d{1,3})/")  # A letter first lets the engine skip to it.
# Wakeline runs on Unix alone, so this code does not run where its user is working.
_WINDOWS = re.compile(r"(?:^|[/_-])win(?:dows|32|64)?/|[_-]win(?:dows|32|64)?\.\w+$")
_ASKS_FOR_WINDOWS = frozenset({"win", "windows"})


def variants(paths: Sequence[str]) -> dict[str, frozenset[str]]:
    """For each such file, the words by which a query asks for it."""
    versions = {
        path: (path[: found.start()], int(found[1])) for path in paths if (found := _VERSION_FOLDER.search(path))
    }
    newest = dict(sorted(versions.values()))
    older = {path: frozenset({f"v{number}"}) for path, (parent, number) in versions.items() if number < newest[parent]}
    return older | {path: _ASKS_FOR_WINDOWS for path in paths if "win" in path and _WINDOWS.search(path)}
