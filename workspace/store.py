"""Where the store is, and how the files in it are locked and replaced."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from ..errors import WakelineError

PRIVATE_FOLDER = 0o700
VIEWS = "views"
GENERATION_FILE = "generation"


class Store:
    """One user's folder for any number of repositories. The log is precious; the views are disposable."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.log_folder = root / "log"
        self.generation = self._latest_generation()
        """It changes whenever blobs are removed. What was folded in an earlier one must not be used."""
        self.views_folder = root / VIEWS / self.generation

    @classmethod
    def at(cls, flag: str | None) -> Self:
        """The store that `--store` names, else `WAKELINE_STORE`, else the user's."""
        return cls(Path(os.path.expanduser(flag or os.environ.get("WAKELINE_STORE") or _default_root())).resolve())

    @classmethod
    def locate(cls, flag: str | None) -> Self:
        """Like `at`, but the store is made if it is missing."""
        store = cls.at(flag)
        try:
            # A root that exists keeps its mode, for it may hold more than the store. So each part is private too.
            for folder in (store.root, store.log_folder, store.root / VIEWS, store.views_folder):
                folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        except OSError as error:
            if not os.path.isdir(store.log_folder):
                raise WakelineError(
                    f"cannot make a store at {store.root}: {error.strerror}; --store or WAKELINE_STORE names another"
                ) from error
        return store

    @property
    def is_outdated(self) -> bool:
        """Whether the views have been discarded since this object was made. A long-lived process then starts anew."""
        return self._latest_generation() != self.generation

    def discard_views(self) -> None:
        """Every view, of whatever kind. Later ones get a new folder, where no process of today will write."""
        with self.lock("generation"):
            write_atomically(self.root / GENERATION_FILE, os.urandom(6).hex().encode())
        self.discard_earlier_views()

    def discard_earlier_views(self) -> None:
        """A process that was at work while they were discarded may have written some again."""
        import shutil

        with self.lock("generation"):
            generation = self._latest_generation()
            for path in (self.root / VIEWS).glob("*") if generation else ():
                if path.is_symlink() or not path.is_dir():
                    path.unlink(missing_ok=True)
                elif path.name != generation:
                    shutil.rmtree(path, ignore_errors=True)

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Wait for the lock `name`, and hold it. It ends with its process, so it cannot go stale. Not reentrant."""
        folder = self.root / "locks"
        folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
        with open(folder / name, "ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def is_locked(self, name: str) -> bool:
        """Whether a process holds the lock at this moment."""
        try:
            with open(self.root / "locks" / name, "rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, FileNotFoundError) as error:
            return isinstance(error, BlockingIOError)
        return False

    def _latest_generation(self) -> str:
        try:
            name = (self.root / GENERATION_FILE).read_bytes()
        except OSError:
            return ""
        return name.decode() if name.isalnum() else ""


def write_atomically(
    path: Path, data: bytes | bytearray | memoryview, *, durable: bool = True, mode: int = 0o666
) -> None:
    """Replace `path`, so a reader finds all of the old bytes or of the new: if `durable`, after a power cut too."""
    path.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.draft")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _default_root() -> str:
    from platformdirs import user_data_dir

    return user_data_dir("wakeline", appauthor=False)
