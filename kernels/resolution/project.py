"""All that resolution can know of a repository. Each look is recorded, whether or not it finds anything."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, Protocol

from ..facts import Site
from ..languages import Language, language_of
from ..links import short_hash
from .memo import Memo
from .units import ALL_NAMES, Entity, Unit, data_key


class Sources(Protocol):
    @property
    def paths(self) -> Collection[str]:
        """The files that have facts."""
        ...

    def unit(self, path: str) -> Unit: ...

    def sites(self, path: str) -> Sequence[Site]: ...

    def data(self, path: str) -> Any: ...

    def providers(self, key: str) -> Sequence[str]:
        """The files that have a shared key, in order of path."""
        ...


class Project:
    def __init__(self, sources: Sources) -> None:
        self.memo = Memo()
        self._sources = sources

    def exists(self, path: str) -> bool:
        self.memo.reads.add(short_hash("file", path))
        return path in self._sources.paths

    def unit(self, path: str) -> Unit | None:
        return self._sources.unit(path) if self.exists(path) else None

    def data(self, path: str) -> Any:
        """The `data` of a file's facts. Call this too before using the fields of another file's `module`."""
        self.memo.reads.add(data_key(path))
        return self._sources.data(path) if path in self._sources.paths else None

    def has_folder(self, folder: str) -> bool:
        """Whether any file with facts lies under it, at any depth. The root is the empty string."""
        self.memo.reads.add(short_hash("folder", folder))
        return folder in self._folders

    def providers(self, key: str) -> Sequence[str]:
        self.memo.reads.add(short_hash("providers", key))
        return self._sources.providers(key)

    def declared(self, scope: Entity, name: str) -> Sequence[Entity]:
        if not scope.unit.external:
            self.memo.reads.add(scope.read_key(name))
        return scope.children.get(name, ())

    def children(self, scope: Entity) -> list[Entity]:
        """All that a scope binds. The reader then depends on every one, so prefer `declared`."""
        self.memo.reads.add(scope.read_key(ALL_NAMES))
        return sorted((each for named in scope.children.values() for each in named), key=lambda each: each.index)

    def entity(self, unit: Unit, index: int) -> Entity:
        entity = unit.entities[index]
        if entity.parent:
            self.memo.reads.add(entity.parent.read_key(entity.definition.lookup or entity.name))
        return entity

    @cached_property
    def _folders(self) -> set[str]:
        return _folders_of(self._sources.paths)


def shared_keys(path: str, provides: list[str], language: Language) -> set[str]:
    return set(language.shared_keys(path, provides) if language.shared_keys else provides)


def changed_in_file(path: str, old: Unit | None, new: Unit | None) -> set[int]:
    """The keys whose readers must be resolved again when a file's facts change, come or go."""
    language = language_of(path)
    before, after = (unit.fingerprints() if unit else {} for unit in (old, new))
    keys = {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}
    offered = [shared_keys(path, unit.facts.provides, language) if unit and language else set() for unit in (old, new)]
    keys.update(short_hash("providers", key) for key in offered[0] ^ offered[1])
    if (old is None) != (new is None):
        keys.add(short_hash("file", path))
    return keys


def changed_in_folders(old_paths: Iterable[str], new_paths: Iterable[str]) -> set[int]:
    return {short_hash("folder", folder) for folder in _folders_of(old_paths) ^ _folders_of(new_paths)}


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def folders_above(path: str) -> list[str]:
    """Nearest first, ending with the root."""
    folders = []
    while path:
        folders.append(path := folder_of(path))
    return folders


def joined(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def _folders_of(paths: Iterable[str]) -> set[str]:
    nearest = set(map(folder_of, paths))
    return nearest.union(*map(folders_above, nearest))
