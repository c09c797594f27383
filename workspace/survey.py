"""Finds out what a working tree holds now, reading only the files that may have changed."""

import os
import stat
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec

from .checked import read_checked, write_checked
from .settings import Settings
from .source import UNREADABLE, read_source
from .tree import WorkingTree

# Raise it when the cache's layout or the verdicts of `read_source` change, or when fewer files are wanted.
_CACHE_VERSION = 1
_SECOND_NS = 10**9
_FINE_TICK_NS = _SECOND_NS // 10
_COARSE_TICK_NS = 3 * _SECOND_NS
_UNTRUSTED = -1  # Python's hash is never -1.
_stamped = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
"""The change time is in it because tools put back the modification time, and nothing can put back that."""


class _Cache(msgspec.Struct, array_like=True):
    settings: Settings
    entries: dict[str, tuple[int, Any]] = {}
    """By path, the stamp of the file that was read, and the verdict on it."""
    excluded: set[str] = set()


class Surveyor:
    def __init__(self, tree: WorkingTree, cache_file: Path, wanted: Callable[[str], bool]) -> None:
        self.tree = tree
        self.settings = Settings()
        """As the last survey found them."""
        self._cache_file = cache_file
        self._wanted = wanted
        self._cache: _Cache | None = None
        self._unsaved = False
        self._prefix = os.path.join(tree.root, "")

    def survey(self, only: Iterable[str] | None = None) -> dict[str, bytes | str]:
        """For each wanted file that exists, the SHA-256 of its bytes, or the reason why it is skipped.

        `only` names files to look at again. A change to a folder, an ignore file or the settings can affect
        files that it does not name, and so calls for a whole survey.
        """
        self.settings = Settings.of(self.tree.root)
        return self._survey_all() if only is None else self._survey_some(only)

    def _survey_all(self) -> dict[str, bytes | str]:
        listing = self.tree.start_listing()
        # The known files are checked while git is looking for new ones.
        cache = self._current_cache()
        verdicts = self._unchanged(cache)
        listed = set(listing())
        for path in verdicts.keys() - listed:
            del verdicts[path]
        if doubtful := sorted(filter(self._wanted, listed.difference(verdicts, cache.excluded))):
            verdicts |= self._examine(cache, doubtful)
        if len(verdicts) != len(cache.entries):
            cache.entries = {path: entry for path, entry in cache.entries.items() if path in verdicts}
            cache.excluded &= set(map(_storable, listed))
            self._unsaved = True
        self._save(cache)
        return verdicts

    def _survey_some(self, only: Iterable[str]) -> dict[str, bytes | str]:
        cache = self._current_cache()
        paths = {path for path in only if self._wanted(path)} - cache.excluded
        if strangers := paths - cache.entries.keys():
            paths -= strangers.difference(self.tree.files())
        return self._examine(cache, sorted(paths))

    def _unchanged(self, cache: _Cache) -> dict[str, bytes | str]:
        """Every query runs this loop over every file, so it spares the kernel the path to the root."""
        verdicts, root = {}, os.open(self._prefix, os.O_RDONLY)
        for path, (stamp, verdict) in cache.entries.items():
            try:
                if hash(_stamped(os.lstat(path, dir_fd=root))) == stamp:
                    verdicts[path] = verdict
            except OSError:
                continue
        os.close(root)
        return verdicts

    def _examine(self, cache: _Cache, paths: list[str]) -> dict[str, bytes | str]:
        verdicts = {}
        is_excluded = self.settings.excluder()
        for path in paths:
            name = _storable(path)
            if is_excluded(path):
                self._unsaved |= name not in cache.excluded
                cache.excluded.add(name)
            elif name != path:
                verdicts[name] = "name is not UTF-8"
                cache.entries[name] = (_UNTRUSTED, verdicts[name])
            elif entry := self._read(self._prefix + path):
                self._unsaved |= cache.entries.get(path) != entry
                cache.entries[path] = entry
                verdicts[path] = entry[1]
        return verdicts

    def _read(self, path: str) -> tuple[int, bytes | str] | None:
        import hashlib

        now_ns = time.time_ns()
        try:
            status = os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            return _UNTRUSTED, f"{UNREADABLE}: {error.strerror}"
        if stat.S_ISDIR(status.st_mode):
            return None
        source = read_source(path, self.settings.max_file_bytes)
        if isinstance(source, str) and source.startswith(UNREADABLE):
            return _UNTRUSTED, source
        verdict = source if isinstance(source, str) else hashlib.sha256(source).digest()
        # Until the file system's clock has ticked, a second edit could leave the stamp as it is.
        tick_ns = _FINE_TICK_NS if status.st_ctime_ns % _SECOND_NS else _COARSE_TICK_NS
        return hash(_stamped(status)) if status.st_ctime_ns + tick_ns < now_ns else _UNTRUSTED, verdict

    def _current_cache(self) -> _Cache:
        self._cache = self._cache or read_checked(self._cache_file, _Cache, _CACHE_VERSION)
        if not self._cache or self._cache.settings != self.settings:
            self._cache = _Cache(self.settings)
        return self._cache

    def _save(self, cache: _Cache) -> None:
        if self._unsaved:
            # The cache only saves time, so a full disk or a read-only store is no reason to fail.
            with suppress(OSError):
                write_checked(self._cache_file, cache, _CACHE_VERSION)
            self._unsaved = False


def _storable(path: str) -> str:
    """The path, with any bytes that are not UTF-8 spelled as escapes."""
    return path if path.isascii() else path.encode(errors="surrogateescape").decode(errors="backslashreplace")
