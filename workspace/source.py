"""Reads one source file, or says why it is not worth parsing."""

import errno
import os
import stat

from .text import as_utf8

UNREADABLE = "unreadable"
_SNIFFED_BYTES = 8000
# Generous, so that a short file with one long literal still counts as source.
_MINIFIED_FILE_BYTES = 20_000
_MINIFIED_LINE_BYTES = 1000


def read_source(path: str | os.PathLike[str], max_bytes: int) -> bytes | str:
    """The file's bytes as they are, or the reason to skip it."""
    try:
        with open(path, "rb", buffering=0, opener=_open_plainly) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                return "not a regular file"
            if status.st_size > max_bytes:
                return f"oversized: {status.st_size} bytes, and max_file_bytes is {max_bytes}"
            data = file.readall()
    except OSError as error:
        return "symlink" if error.errno == errno.ELOOP else f"{UNREADABLE}: {error.strerror}"
    start = as_utf8(data[:_SNIFFED_BYTES])
    if b"\0" in start:
        return "binary"
    # The parsers would take it for one line, which its first comment would end.
    if b"\n" not in start and b"\r" in start.rstrip():
        return "lines end in CR alone"
    if len(data) > _MINIFIED_FILE_BYTES and len(data) > _MINIFIED_LINE_BYTES * data.count(b"\n"):
        return "minified"
    return data


def _open_plainly(path: str, flags: int) -> int:
    """A link may lead out of the repository, and a named pipe would wait for a writer."""
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
