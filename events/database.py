"""The LMDB file under the log and the blobs: its tables, its format version and its failures."""

import errno
import fcntl
import os
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakValueDictionary, finalize

import lmdb

from ..errors import WakelineError

FORMAT = 1
MAP_BYTES = 64 << 30
READERS_MAX = 1024
DATA_FILE = "data.mdb"
LOCK_FILE = "lock.mdb"

# A table is a key prefix. To open a named LMDB database, a process waits for the current writer.
BLOB_NUMBERS = b"b"  # hash -> number
EVENTS = b"e"  # position -> event
FORMAT_KEY = b"format"
KEYS = b"k"  # idempotency key -> first position, count
BLOB_NAMES = b"n"  # name -> hash
STREAMS = b"s"  # stream, NUL, version -> position
TREE = b"t"  # position -> Merkle row
TOMBSTONES = b"x"  # hash -> the removal's position, the blob's number, whether it is final
BLOB_DATA = (
    b"z"  # number -> zstd frame, or nothing once removed. It sorts last, so that LMDB fills its pages completely.
)

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_PERMISSION = (errno.EACCES, errno.EPERM, errno.EROFS)

_opened: "WeakValueDictionary[tuple[int, int], Database]" = WeakValueDictionary()
_closers: dict[tuple[int, int], Callable[[], None]] = {}
_opening = threading.RLock()  # The garbage collector may close one log while this thread opens another.


class StorageError(WakelineError):
    """The log cannot be read or written."""


class NoRoom(StorageError):
    """The same write may succeed later."""


class Damaged(StorageError):
    def __init__(self, folder: Path, reason: str) -> None:
        super().__init__(
            f"the log in {folder} is damaged ({reason}); `wakeline audit verify` says where. Put a backup in its place "
            "with `wakeline restore`, or move the store away to start a new one"
        )
        self.reason = reason


def number(value: int) -> bytes:
    """Big-endian, so that keys sort as their numbers do."""
    return value.to_bytes(8)


def last_number(txn: "lmdb.Transaction[bytes]", prefix: bytes) -> int:
    """The highest number among the keys that are `prefix` and a number, or 0."""
    cursor = txn.cursor()
    found = cursor.prev() if cursor.set_range(prefix + b"\xff" * 8) else cursor.last()
    return int.from_bytes(cursor.key()[-8:]) if found and cursor.key()[:-8] == prefix else 0


def rows_of(txn: "lmdb.Transaction[bytes]", prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The rows whose keys start with `prefix`, in order."""
    cursor = txn.cursor()
    for row in cursor if cursor.set_range(prefix) else ():
        if not row[0].startswith(prefix):
            return
        yield row


class Database:
    """One per process and folder, as LMDB's locks require. It closes with its last user."""

    def __init__(self, folder: Path, is_guarded: bool = False) -> None:
        """It locks the folder against `copying.sole_use` while it is open, unless the caller has a lock on it."""
        self.folder = folder
        if not is_guarded:
            descriptor = os.open(folder, os.O_RDONLY)
            finalize(self, os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        with explained(self.folder):
            self._env, self.writable = environment(folder)
            # Otherwise any ended transaction that is still referred to, as by a traceback, would keep it open.
            finalize(self, _close, self._env).atexit = False
            self._check_length()
            # The slot of a killed reader pins old pages, and the file would grow for ever.
            self._env.reader_check()
        with self.reading() as txn:
            self._check_format(txn)

    @staticmethod
    def open(folder: Path, create: bool) -> "Database":
        new = not (folder / DATA_FILE).exists()
        if new and not create:
            raise StorageError(f"there is no log in {folder} yet; `wakeline index` starts one")
        if not create:
            require_content(folder)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(f"cannot make the log in {folder}: {error.strerror}") from error
        status = folder.stat()
        key = status.st_dev, status.st_ino
        with _opening:
            database = _opened.get(key)
            if database is None:
                # Its last user may have let go in another thread, which has yet to close it.
                if close := _closers.pop(key, None):
                    close()
                database = _opened[key] = Database(folder.absolute())
                _closers[key] = database._env.close
        if new:
            sync_folders(folder, folder.parent)
        return database

    @contextmanager
    def reading(self) -> Generator["lmdb.Transaction[bytes]"]:
        with explained(self.folder), self._begin(write=False) as txn:
            yield txn

    @contextmanager
    def writing(self) -> Generator["lmdb.Transaction[bytes]"]:
        """All of it is on disk when the block ends, or none of it."""
        with explained(self.folder), self._begin(write=True) as txn:
            # A newer Wakeline may have converted the store since this process opened it.
            self._check_format(txn)
            txn.put(FORMAT_KEY, number(FORMAT), overwrite=False)
            yield txn

    def damaged(self, reason: str) -> StorageError:
        return Damaged(self.folder, reason)

    def row_count(self, txn: "lmdb.Transaction[bytes]") -> int:
        """As LMDB has it on record."""
        return txn.stat(self._env.open_db(txn=txn))["entries"]

    def unwritable(self) -> StorageError:
        return StorageError(f"the log in {self.folder} is read-only here")

    def _begin(self, write: bool) -> "lmdb.Transaction[bytes]":
        try:
            return self._env.begin(write=write)
        except lmdb.MapResizedError:
            self._env.set_mapsize(0)  # Adopts the size that another process chose.
            return self._env.begin(write=write)

    def _check_format(self, txn: "lmdb.Transaction[bytes]") -> None:
        stored = txn.get(FORMAT_KEY)
        if stored is None:
            if txn.cursor().first():
                raise self.damaged("it has no format version")
        elif int.from_bytes(stored) > FORMAT:
            raise StorageError(
                f"the store in {self.folder.parent} has format {int.from_bytes(stored)}, written by a newer "
                f"Wakeline; this one reads up to format {FORMAT}, so upgrade it"
            )

    def _check_length(self) -> None:
        """Touching a mapped page past the end of the file would kill the process with SIGBUS."""
        pages = self._env.info()["last_pgno"] + 1
        missing = pages * self._env.stat()["psize"] - (self.folder / DATA_FILE).stat().st_size
        if missing <= 0:
            return
        from lmdb.verify import VerifyError, verify

        # Rarely, a sound file is short too: LMDB does not write a last page that is already free.
        with suppress(VerifyError):
            if not verify(self.folder):
                return
        raise self.damaged(f"its file is {missing} bytes too short")


def _close(env: lmdb.Environment) -> None:
    with _opening:
        env.close()


def require_content(folder: Path) -> None:
    """LMDB would take an empty file for a new log, and write to it."""
    if not (folder / DATA_FILE).stat().st_size:
        raise Damaged(folder, "its file is empty")


@contextmanager
def explained(folder: Path) -> Generator[None]:
    try:
        yield
    except (lmdb.CorruptedError, lmdb.InvalidError, lmdb.PageNotFoundError, lmdb.VersionMismatchError) as error:
        raise Damaged(folder, error.reason) from error
    except lmdb.MapFullError as error:
        raise StorageError(f"the log in {folder} has reached its limit of {MAP_BYTES >> 30} GB") from error
    except lmdb.Error as error:
        # LMDB reports a write that only partly fitted as EIO.
        if error.code in (*_NO_ROOM, errno.EIO):
            raise NoRoom(
                f"cannot write the log in {folder}: the disk is full or failing ({error.reason}); "
                "what was recorded before is kept"
            ) from error
        # The binding's own errors have code 0, whose reason reads "Successful return".
        raise StorageError(f"cannot use the log in {folder}: {error.reason if error.code else error}") from error


def environment(folder: Path) -> tuple[lmdb.Environment, bool]:
    """Also whether it can be written."""

    def attempt(writable: bool) -> tuple[lmdb.Environment, bool]:
        # Who cannot write the data cannot write the lock file either.
        return lmdb.open(
            os.fsencode(folder),
            map_size=MAP_BYTES,
            max_readers=READERS_MAX,
            mode=0o600,
            create=False,
            readonly=not writable,
            lock=writable,
            lib_version=0,
        ), writable

    try:
        return attempt(writable=True)
    except lmdb.Error as error:
        if error.code not in _NO_PERMISSION or not (folder / DATA_FILE).exists():
            raise
        return attempt(writable=False)


def sync_folders(*folders: Path) -> None:
    """LMDB syncs its file, but not the entries that lead to it."""
    for folder in folders:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
