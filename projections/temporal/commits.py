"""The commits that have been swept, and the files that each holds."""

from collections.abc import Iterator, Sequence
from typing import Self

import msgspec

from ...events.event import Recorded
from ...events.history import CommitSwept, history_stream
from ...events.indexing import Changes, IndexedFile
from ...events.log import Log
from ...workspace.store import Store
from ..folding import Fold

Files = dict[str, IndexedFile]

_decode_changes = msgspec.msgpack.Decoder(Changes).decode


class SweptCommits(Fold):
    versions: dict[str, dict[str, int]] = msgspec.field(default_factory=dict)
    """By recipe and then by commit, the version of its event in the stream."""

    @classmethod
    def current(cls, store: Store, log: Log, repository: str) -> Self:
        return cls.load(store, log, history_stream(repository))

    def apply(self, recorded: Recorded) -> None:
        if isinstance(swept := recorded.event, CommitSwept):
            self.versions.setdefault(swept.recipe, {})[swept.commit] = recorded.version

    def version_of(self, commit: str, recipe: str) -> int:
        """0 if it has not been swept."""
        return self.versions.get(recipe, {}).get(commit, 0)

    def event(self, log: Log, version: int) -> CommitSwept:
        swept = next(log.read_stream(self.stream, version - 1, version)).event
        if not isinstance(swept, CommitSwept):
            raise TypeError(f"{self.stream} holds a {type(swept).__name__}")
        return swept

    def lineage(self, log: Log, version: int) -> list[CommitSwept]:
        """The events whose changes add up to this one's tree, the earliest first."""
        events = []
        while version:
            events.append(self.event(log, version))
            version = events[-1].base
        return events[::-1]

    def files(self, log: Log, version: int) -> Files | None:
        """None if one of the lists that it rests on has left the log."""
        files: Files = {}
        for swept in self.lineage(log, version):
            if (changes := _changes(log, swept)) is None:
                return None
            apply(files, changes)
        return files

    def successive(self, log: Log, commits: Sequence[str], recipe: str) -> Iterator[tuple[str, Changes | None]]:
        """Each commit, with how it differs from the last one that was known. None is one that has to be swept."""
        files: Files = {}
        last = 0
        for commit in commits:
            if not (version := self.version_of(commit, recipe)):
                changes = None
            elif (swept := self.event(log, version)).base == last:
                changes = _changes(log, swept)
            else:
                whole = self.files(log, version)
                changes = None if whole is None else difference(files, whole)
            if changes is not None:
                apply(files, changes)
                last = version
            yield commit, changes


def apply(files: Files, changes: Changes) -> None:
    for path, file in changes.items():
        if file:
            files[path] = file
        else:
            files.pop(path, None)


def difference(old: Files, new: Files) -> Changes:
    changes: Changes = {path: file for path, file in new.items() if old.get(path) != file}
    return changes | dict.fromkeys(old.keys() - new.keys())


def _changes(log: Log, swept: CommitSwept) -> Changes | None:
    data = log.blobs.get(swept.changes)
    return None if data is None else _decode_changes(data)
