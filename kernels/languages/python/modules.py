"""Python's module system: from the spelling of an import to a file."""

import sys

from ...resolution.memo import memoised
from ...resolution.project import Project, folder_of, folders_above, joined
from ...resolution.units import Entity
from ...resolution.values import External, Module, Value
from .. import is_test_path

_SUFFIXES = (".py", ".pyi")
_NOT_INSTALLED = frozenset({"example", "examples", "doc", "docs", "fixtures", "benchmarks", "vendor", "_vendor"})


class Modules:
    """A package's `Module.name` is its folder, with a slash after it. That of a plain module is its path."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.memo = project.memo

    def find(self, importer: str, spelling: str) -> Value | None:
        return self._find_from(folder_of(importer), spelling)

    @memoised
    def _find_from(self, folder: str, spelling: str) -> Value | None:
        dots = len(spelling) - len(spelling.lstrip("."))
        names = spelling[dots:].split(".") if spelling[dots:] else []
        if dots:
            above = [folder, *folders_above(folder)]
            found = self._package(above[dots - 1]) if dots <= len(above) else None
        else:
            found = self._top_level(folder, names.pop(0))
            if found is None:
                return External(spelling)
        for name in names:
            found = self.submodule(found, name) if found else None
        # A namespace package can go on outside the repository.
        return found or (None if dots else External(spelling))

    def submodule(self, package: Module, name: str) -> Module | None:
        if not package.name.endswith("/"):
            return None
        stem = joined(package.name[:-1], name)
        return self._regular(stem) or (Module(f"{stem}/") if self.project.has_folder(stem) else None)

    def _package(self, folder: str) -> Module:
        return Module(f"{folder}/", self._file(joined(folder, "__init__")))

    def _file(self, stem: str) -> Entity | None:
        units = (self.project.unit(stem + suffix) for suffix in _SUFFIXES)
        return next((unit.module for unit in units if unit), None)

    @memoised
    def _regular(self, stem: str) -> Module | None:
        if (package := self._package(stem)).entity:
            return package
        file = self._file(stem)
        return Module(file.unit.path, file) if file else None

    @memoised
    def _top_level(self, folder: str, name: str) -> Module | None:
        """No `sys.path` is known. The roots are the folders above the importer that are no package, and their `src`."""
        above = [each for each in (folder, *folders_above(folder)) if not self._package(each).entity]
        roots = [root for each in above for root in (each, joined(each, "src"))]
        is_standard = name in sys.stdlib_module_names
        for root in roots:
            found = self._regular(joined(root, name))
            # A lone file named like a standard module is nearly always part of a namespace package.
            if found and (found.name.endswith("/") or not is_standard):
                return found
        if is_standard:
            return None
        spans = (joined(root, name) for root in roots)
        namespace = (Module(f"{stem}/") for stem in spans if self.project.has_folder(stem))
        return self._installed(folder, name) or next(namespace, None)

    def _installed(self, folder: str, name: str) -> Module | None:
        """A package elsewhere in the repository, as in a monorepo. Of several, only a nearest one counts."""
        here, nearness = {folder, *folders_above(folder)}, {}
        for package in self._distributed(name) or ():
            if not is_test_path(package) or is_test_path(f"{folder}/"):
                nearness[package] = len(here.intersection(folders_above(package)))
        most = max(nearness.values(), default=0)
        best = [package for package, shared in nearness.items() if shared == most]
        return self._package(best[0][:-1]) if len(best) == 1 else None

    @memoised
    def _distributed(self, name: str) -> list[str]:
        folders = dict.fromkeys(map(folder_of, self.project.providers(f"python:{name}")))
        top_level = (each for each in folders if not self._package(folder_of(each)).entity)
        return [f"{each}/" for each in top_level if _NOT_INSTALLED.isdisjoint(each.split("/")[:-1])]
