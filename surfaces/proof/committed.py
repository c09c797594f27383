"""The versions of a leaked file that git has, whether or not a sweep has stored them yet."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...errors import WakelineError
from ...events.blobs import digest
from ...events.sources import pack_source
from ...kernels.leaks import Leak
from ...projections.checkouts import Checkouts
from ...workspace import commits, git
from ...workspace.text import as_utf8

FILE_BYTES_MAX = 16 << 20
_RAW = ("--raw", "-z", "--no-abbrev", "--format=", "--no-show-signature", "--root")


class Committed(NamedTuple):
    blob: bytes
    """The hash under which it is, or would be, stored."""
    root: Path
    path: str


def committed_versions(known: Checkouts, files: Mapping[tuple[str, str], Leak | None]) -> Iterator[Committed]:
    """By repository and path, `files` gives what a version must hold. With None, any that is not empty will do."""
    clones = {bound.git_folder: known.by_id(id) for id, bound in known.bindings.items() if not known.is_gone(id)}
    clones.pop(None, None)
    with commits.Objects() as objects:
        for (repository, path), leak in files.items():
            for root in (clone.root for clone in clones.values() if clone.repository == repository):
                for name in sorted(_object_names(root, path, is_followed=leak is not None)):
                    # A partial clone lacks some, and a sweep cannot store those either.
                    with suppress(WakelineError):
                        data = objects.blob(commits.Entry("", name, root), FILE_BYTES_MAX)
                        if isinstance(data, bytes) and (blob := _blob_of(data, leak)):
                            yield Committed(blob, root, path)


def _object_names(root: Path, path: str, is_followed: bool) -> set[str]:
    """On every branch. `--follow` finds earlier names, but only along one line of history."""
    walks = [("--all", "--reflog", "--full-history", "-m", "--no-renames"), *[("--follow", "HEAD")] * is_followed]
    outputs = [git.start(root, "log", *_RAW, *walk, "--", f":(literal){path}", optional=True) for walk in walks]
    lines = (item.split() for output in outputs for item in git.split(output()) if item.lstrip().startswith(":"))
    return {name for line in lines for name in line[2:4] if name.isalnum() and name.strip("0")}


def _blob_of(data: bytes, leak: Leak | None) -> bytes | None:
    if leak and not leak.is_in(data):
        return None
    packed, masked = pack_source(data, as_utf8(data))
    is_masked = packed.blob.hash != digest(data)
    # Where masking hides the secret, the copy that would be stored is harmless.
    is_harmless = not masked.strip() or (leak and is_masked and not leak.is_in(masked))
    return None if is_harmless else packed.blob.hash
