"""Writes several files as one, and keeps their exact bytes for a while so that the write can be taken back.

An entry is durable before any file is touched, and its process holds a lock on it. While its name ends in
`.pending`, the rule is that its files must return to their earlier bytes unless that process says otherwise.
So one rename commits an edit (to `.done`), and one rename commits its undoing (back to `.pending`).
"""

import fcntl
import os
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Protocol

import msgspec

from ..errors import WakelineError
from .store import PRIVATE_FOLDER, Store

FOLDER = "journal"
KEPT_HOURS = 24
PENDING_KEPT_HOURS = 30 * 24
"""Only a checkout that no command visits keeps an unfinished edit this long."""
ENTRIES_MAX = 200

_PENDING, _DONE, _SAVED = ".pending", ".done", ".saved"
_HOUR_NS = 3600 * 10**9


class Conflict(WakelineError):
    """A file is not as the edit needs it to be, so nothing was written."""

    exit_code = 1


class CheckoutLike(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def root(self) -> Path: ...


class Write(msgspec.Struct, frozen=True):
    """None stands for no file."""

    path: str
    before: bytes | None
    after: bytes | None
    mode: int = 0o644
    """For a file that has to be created. One that exists keeps its own."""

    def reversed(self) -> "Write":
        return Write(self.path, self.after, self.before, self.mode)


class Entry(msgspec.Struct, frozen=True):
    name: str
    actor: str
    summary: str
    writes: list[Write]


def recover(store: Store, checkout: CheckoutLike) -> list[str]:
    """Roll back each edit whose process has died, and return what to tell the user. Expired entries go too."""
    journal = Journal(store, checkout)
    try:
        names = os.listdir(journal.folder)
    except FileNotFoundError:
        return []
    expired = _name_at(KEPT_HOURS)
    if not any(name.endswith(_PENDING) or name < expired for name in names):
        return []
    try:
        with journal.exclusive():
            journal.settle()
    except (OSError, Conflict) as error:
        if any(name.endswith(_PENDING) for name in names):
            journal.notes.append(f"an edit is unfinished, and cannot be rolled back from here: {error}")
    return journal.notes


def purge(store: Store, is_secret: Callable[[bytes], bool], dry_run: bool) -> tuple[int, list[Path]]:
    """Delete each entry, of any checkout, that holds such a file or summary.

    Returns their number, and the unfinished entries, which stay because a rollback needs them.
    """
    count, unfinished = 0, []
    for folder in (store.root / FOLDER).glob("*/"):
        with store.lock(_lock_name(folder)):
            for path in folder.iterdir():
                with suppress(FileNotFoundError):
                    if not any(map(is_secret, _contents(path))):
                        continue
                    if path.suffix == _PENDING:
                        unfinished.append(path)
                        continue
                    count += 1
                    if not dry_run:
                        path.unlink()
    return count, unfinished


class Journal:
    def __init__(self, store: Store, checkout: CheckoutLike) -> None:
        self.folder = store.root / FOLDER / checkout.id
        self.notes: list[str] = []
        """What was rolled back, and what could not be."""
        self._store = store
        self._root = checkout.root

    def exclusive(self) -> AbstractContextManager[None]:
        """Held while files are compared and written, and never while a check runs."""
        return self._store.lock(_lock_name(self.folder))

    @contextmanager
    def writing(self, actor: str, summary: str, writes: Sequence[Write]) -> Iterator[None]:
        """The files are written on entry. They stay only if the block ends well and this process lives till then."""
        entry = Entry(_name_at(0), actor, summary, list(writes))
        pending = self.folder / (entry.name + _PENDING)
        with self.exclusive():
            self._admit(writes)
            for folder in (self.folder.parent, self.folder):
                folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
            file = open(pending, "xb", buffering=0, opener=_open_privately)  # noqa: SIM115 - it outlives the lock
            fcntl.flock(file, fcntl.LOCK_EX)
            try:
                _write_durably(file.fileno(), msgspec.msgpack.encode(entry))
                _sync(self.folder)
                self._perform(writes)
            except BaseException:
                with file:
                    self._roll_back(entry)
                raise
        with file:
            try:
                yield
            except BaseException:
                with self.exclusive():
                    self._roll_back(entry)
                raise
            with self.exclusive():
                self._move(entry, _PENDING, _DONE)

    def last(self, actor: str) -> Entry | None:
        """The newest edit of `actor` that has been neither undone nor forgotten."""
        expired = _name_at(KEPT_HOURS)
        entries = (_load(path) for path in sorted(self.folder.glob(f"*{_DONE}"), reverse=True) if path.name > expired)
        return next((entry for entry in entries if entry and entry.actor == actor), None)

    def undo(self, entry: Entry) -> None:
        """If this process dies on the way, the next command completes it."""
        writes = [write.reversed() for write in entry.writes]
        with self.exclusive():
            self._admit(writes)
            self._move(entry, _DONE, _PENDING)
            try:
                self._perform(writes)
            except BaseException:
                self._perform([write for write in entry.writes if self._read(write.path) == write.before])
                self._move(entry, _PENDING, _DONE)
                raise
            (self.folder / (entry.name + _PENDING)).unlink()

    def require_unchanged(self, writes: Sequence[Write]) -> None:
        for write in writes:
            if self._read(write.path) != write.before:
                raise Conflict(f"{write.path} {'already exists' if write.before is None else 'has changed'}")

    def settle(self) -> list[Entry]:
        """Roll back the pending edits of dead processes, and return those of the living. It needs `exclusive`."""
        living: list[Entry] = []
        for path in sorted(self.folder.glob(f"*{_PENDING}"), reverse=True):
            entry = _load(path)
            if entry is None:
                # It was cut short, so no file had been touched.
                path.unlink()
            elif _is_locked(path):
                living.append(entry)
            else:
                self.notes.append(f"an interrupted edit by {entry.actor} was rolled back: {entry.summary}")
                self._roll_back(entry)
        self._forget_old()
        return living

    def _admit(self, writes: Sequence[Write]) -> None:
        paths = {write.path for write in writes}
        for entry in self.settle():
            if shared := paths.intersection(write.path for write in entry.writes):
                raise Conflict(f"{min(shared)} is in an edit by {entry.actor} whose check is still running")
        self.require_unchanged(writes)

    def _roll_back(self, entry: Entry) -> None:
        """A file that someone has changed since is theirs. Its earlier bytes are set aside instead."""
        written = []
        for number, write in enumerate(entry.writes):
            try:
                current = self._read(write.path)
                _draft_of(self._root / write.path).unlink(missing_ok=True)
            except Conflict as conflict:
                current = conflict
            if current == write.after:
                written.append(write.reversed())
            elif current != write.before:
                saved = self.folder / f"{_name_at(0)}-{number}{_SAVED}"
                with open(saved, "wb", opener=_open_privately) as file:
                    _write_durably(file.fileno(), write.before or b"")
                self.notes.append(
                    f"{write.path} was changed again meanwhile, so it is left as it is; {saved} has its earlier bytes"
                )
        self._perform(written)
        (self.folder / (entry.name + _PENDING)).unlink()

    def _perform(self, writes: Sequence[Write]) -> None:
        for write in writes:
            self.require_unchanged([write])
            if write.after is None:
                (self._root / write.path).unlink()
            else:
                _replace(self._root / write.path, write.after, write.mode)
        for folder in {(self._root / write.path).parent for write in writes}:
            _sync(folder)

    def _read(self, path: str) -> bytes | None:
        place = self._root / path
        if os.path.realpath(place) != str(place) or (place.exists() and not place.is_file()):
            raise Conflict(f"{path} is no longer a plain file of this repository")
        return place.read_bytes() if place.exists() else None

    def _move(self, entry: Entry, old_suffix: str, new_suffix: str) -> None:
        os.rename(self.folder / (entry.name + old_suffix), self.folder / (entry.name + new_suffix))
        _sync(self.folder)

    def _forget_old(self) -> None:
        """In every checkout, since one that was deleted never comes back to clean up."""
        expired, abandoned = _name_at(KEPT_HOURS), _name_at(PENDING_KEPT_HOURS)
        surplus = sorted(self.folder.glob(f"*{_DONE}"), reverse=True)[ENTRIES_MAX:]
        for path in self.folder.parent.glob("*/*"):
            if path.name < (abandoned if path.suffix == _PENDING else expired) or path in surplus:
                path.unlink(missing_ok=True)


def _name_at(hours_ago: int) -> str:
    """Names sort by time, so expiry needs no more than a listing."""
    return f"{time.time_ns() - hours_ago * _HOUR_NS:020}"


def _load(path: Path) -> Entry | None:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.msgpack.decode(path.read_bytes(), type=Entry)
    return None


def _contents(path: Path) -> list[bytes]:
    entry = None if path.suffix == _SAVED else _load(path)
    if entry is None:
        return [path.read_bytes()]
    return [entry.summary.encode(), *(data for write in entry.writes for data in (write.before, write.after) if data)]


def _lock_name(folder: Path) -> str:
    return f"journal-{folder.name}"


def _is_locked(path: Path) -> bool:
    with open(path, "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _draft_of(place: Path) -> Path:
    """One name a folder is enough under the lock, and lets a recovery find what a dead process left."""
    return place.with_name(".wakeline-draft")


def _replace(place: Path, data: bytes, mode: int) -> None:
    old = place.stat() if place.exists() else None
    draft = _draft_of(place)
    draft.unlink(missing_ok=True)
    with open(draft, "xb", opener=_open_privately) as file:
        if old:
            with suppress(PermissionError):
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
        os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode if old else mode))
        _write_durably(file.fileno(), data)
    # Caches such as Python's bytecode know a file by its size and its time in whole seconds.
    if old and old.st_size == len(data) and int(old.st_mtime) >= int(draft.stat().st_mtime):
        os.utime(draft, (old.st_atime, int(old.st_mtime) + 1))
    os.replace(draft, place)


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _write_durably(descriptor: int, data: bytes) -> None:
    with open(descriptor, "wb", closefd=False) as file:
        file.write(data)
    os.fsync(descriptor)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
