"""The commits that a ranking learns from. Each is diffed once, and kept as line numbers."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from ...kernels.progress import Progress
from ...kernels.ranking.changes import Change, Patch
from ...kernels.ranking.fixes import is_fix, merges_a_fix
from ...workspace import commits, patches
from ...workspace.checked import read_checked, write_checked
from ...workspace.store import Store
from ..checkouts import Checkout

FOLDER = "ranking"
LAYOUT = 1
COMMITS_MAX = 2000
PATCHES_KEPT = 3 * COMMITS_MAX
COMMITS_A_DIFF = 250
"""git's output for so many is in memory at once."""


def recent_commits(root: Path, tip: str | None, count: int = COMMITS_MAX) -> list[str]:
    """Oldest first, and after the one that the first of them is compared with."""
    return commits.first_parents(root, tip, f"--max-count={count + 1}") if tip else []


def changes_of(
    store: Store, checkout: Checkout, ids: Sequence[str], suffixes: Sequence[str], progress: Progress
) -> list[Change]:
    """Of each commit after the first. Other suffixes make the cache miss, as another layout does."""
    file, version = (
        store.views_folder / FOLDER / f"{checkout.repository}.patches",
        crc32(repr((LAYOUT, *suffixes)).encode()),
    )
    known = read_checked(file, dict[str, Patch], version) or {}
    mainline = patches.mainline(checkout.root, ids)
    if lacking := [commit for commit in mainline if commit.id not in known]:
        for start in range(0, len(lacking), COMMITS_A_DIFF):
            progress("commits", start, len(lacking))
            known |= patches.committed(checkout.root, lacking[start : start + COMMITS_A_DIFF], suffixes)
        # The store may be read-only.
        with suppress(OSError):
            write_checked(file, dict(list(known.items())[-PATCHES_KEPT:]), version)
    return [
        Change(known[id], is_fix(message) if merged is None else merges_a_fix(message, merged), author)
        for id, _, author, message, merged in mainline
    ]
