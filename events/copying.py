"""Copies of the log's file, and putting one in its place."""

import fcntl
import os
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import lmdb

from .database import (
    DATA_FILE,
    LOCK_FILE,
    Database,
    StorageError,
    environment,
    explained,
    require_content,
    sync_folders,
)

BATCH_BYTES = 16 << 20
PATIENCE_SECONDS = 2.0
"""A hook or a command is over by then. A server is not, and waiting longer would not help."""


class InUse(StorageError):
    exit_code = 1


def copy_rows(source: Path, target: Path) -> None:
    """The rows of one moment, into a new file. Writers are not held up. It needs `in_use` or `sole_use`.

    LMDB's own copy takes pages, and a page's unused bytes may still hold what was erased.
    """
    require_content(source)
    old = Database(source, is_guarded=True)
    target.mkdir(0o700)
    with old.reading() as reading:
        with explained(target), environment(target)[0] as new:
            for batch in _batches(reading, source):
                with new.begin(write=True) as writing:
                    writing.cursor().putmulti(batch, append=True)
            copied = new.stat()["entries"]
        if copied != (rows := old.row_count(reading)):
            raise old.damaged(f"{copied} of its {rows} rows can be read in order")
    sync_folders(target)


@contextmanager
def in_use(folder: Path) -> Generator[None]:
    """The log's file is not replaced during the block."""
    with _descriptor_of(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield


@contextmanager
def sole_use(folder: Path) -> Generator[None]:
    """No process has the log open during the block, and one that opens it waits. Raises `InUse` if one has."""
    with _descriptor_of(folder) as descriptor:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise InUse(f"the log in {folder} is open in another process")
            time.sleep(0.01)
        yield


def install(copy: Path, folder: Path) -> None:
    """Make the file in `copy` that of the log in `folder`, at one stroke. It needs `sole_use`."""
    # The lock file counts the transactions of the old file.
    (folder / LOCK_FILE).unlink(missing_ok=True)
    os.replace(copy / DATA_FILE, folder / DATA_FILE)
    sync_folders(folder)


@contextmanager
def _descriptor_of(folder: Path) -> Generator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _batches(txn: "lmdb.Transaction[bytes]", folder: Path) -> Iterator[list[tuple[bytes, bytes]]]:
    batch, size = [], 0
    with explained(folder):
        for row in txn.cursor():
            batch.append(row)
            size += len(row[0]) + len(row[1])
            if size >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
    yield batch
