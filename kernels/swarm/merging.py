"""Two tasks that each add lines at one place, such as an import or a test at the end of a file, do not disagree."""

import re

MARKER_SIZE = 41
"""Longer than any conflict marker that a file may hold as text."""

_CONFLICT = re.compile(
    rb"(?ms)^<{%d} [^\n]*\n(?P<ours>.*?)^\|{%d} [^\n]*\n(?P<base>.*?)^={%d}\r?\n(?P<theirs>.*?)^>{%d} [^\n]*\n"
    % ((MARKER_SIZE,) * 4)
)


def with_both_additions(conflicted: bytes) -> bytes | None:
    """From a merge in git's diff3 style. None if either side of a conflict changed a line that was there."""
    conflicts = list(_CONFLICT.finditer(conflicted))
    if not conflicts or any(conflict["base"] for conflict in conflicts):
        return None
    return _CONFLICT.sub(rb"\g<ours>\g<theirs>", conflicted)
