"""Whether a commit is a fix, going by its message."""

import re
from collections.abc import Sequence

_REPAIR = re.compile(
    r"(?i)(?<![a-z])(?:(?:bug|hot)?fix(?:e[sd]|ing)?|bugs?|regressions?|crash(?:e[sd])?|deadlocks?|segfaults?)(?![a-z])"
)
_COSMETIC = re.compile(
    r"(?i)\b(?:typos?|spelling|grammar|docs?|docstrings?|javadocs?|documentation|readme|changelog|lint\w*|flake8|mypy"
    r"|clippy|pep-?8|typing|type hints?|linkcheck|in (?:\w+ ){0,3}comments?"
    r"|fix(?:e[sd])? (?:the |a |some )?(?:comments?|tests?|style|formatting|whitespace|warnings?))\b"
)
_DECLARED_TYPE = re.compile(r"(?i)(fix|feat|docs|chore|style|tests?|refactor|perf|build|ci)(?:\([^)]*\))?!?:")
_FIXES_AN_ISSUE = re.compile(r"(?im)^\W*fix(?:e[sd])?:? +(?:#\d|https?://|gh-\d)")


def is_fix(message: str) -> bool:
    """A type in the manner of Conventional Commits settles it."""
    subject, _, body = message.lstrip("\ufeff \t\r\n").partition("\n")
    if declared := _DECLARED_TYPE.match(subject):
        return declared[1].lower() == "fix"
    return not _COSMETIC.search(subject) and bool(_REPAIR.search(subject) or _FIXES_AN_ISSUE.search(body))


def merges_a_fix(message: str, merged: Sequence[str]) -> bool:
    """`merged` are the messages of the commits that it brings in."""
    # A forge puts the title of the pull request below a subject that only names the branch.
    title = message.partition("\n")[2].strip() if message.startswith("Merge pull request") else ""
    return is_fix(title or message) or 2 * sum(map(is_fix, merged)) >= max(len(merged), 1)
