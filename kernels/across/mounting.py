"""Where other repositories' files go among a consumer's, so that the resolver finds them as it would in a monorepo."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from ..languages import language_of
from ..resolution.project import folder_of, folders_above, joined
from .packages import CARGO, FAMILIES, GO, MANIFESTS, MAVEN, NPM, PYTHON, Package, is_manifest

_SITE = "~site"


def root_of(repository: str) -> str:
    return f"~{repository}"


class Mounting:
    def __init__(self, own_paths: Collection[str]) -> None:
        self.origins: dict[str, tuple[str, str]] = {}
        """For each mounted path, the repository and the path there."""
        self.namespaces: set[str] = set()
        """The `__init__.py` of Python packages that have none. They exist here alone."""
        self.python_packages: dict[str, list[str]] = {}
        """By shared key."""
        self._own_paths = own_paths
        self._folders: dict[str, tuple[str, str]] = {}

    def add(self, repository: str, packages: Sequence[Package], paths: Sequence[str]) -> None:
        placed: set[str] = set()
        for package in packages:
            if package.ecosystem == PYTHON and package.place not in placed:
                placed.add(package.place)
                self._add_python(repository, package, paths)
        root = root_of(repository)
        for ecosystem in {package.ecosystem for package in packages} - {PYTHON}:
            chosen = [package for package in packages if package.ecosystem == ecosystem]
            self._folders |= {package.id: (repository, joined(root, package.place)) for package in chosen}
            files = _files(ecosystem, {package.place for package in chosen}, paths)
            self.origins |= {f"{root}/{path}": (repository, path) for path in files}

    def redirected(self, path: str, data: Any) -> Any:
        """A manifest's data, with its dependencies on other repositories leading to where they are mounted."""
        owner = self.origins.get(path, ("",))[0]

        def folder(package_id: str) -> str | None:
            repository, found = self._folders.get(package_id, (owner, None))
            return found if repository != owner else None

        if is_manifest(path, GO):
            # A module that is replaced by a fork is other code, and stays unresolved.
            replaced = data["replace"].items()
            kept = {old: new for old, new in replaced if not (new.startswith((".", "/")) and folder(f"{GO} {old}"))}
            return data | {"replace": kept}
        up = "../" * path.count("/")

        def entries(table: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
            for name, entry in table.items():
                found = folder(f"{CARGO} {entry['renames'] or name}")
                yield name, entry | {"path": up + found} if found else entry

        return data | {table: dict(entries(data[table])) for table in ("dependencies", "shared")}

    def _add_python(self, repository: str, package: Package, paths: Sequence[str]) -> None:
        first = package.name.partition(".")[0]
        # A namespace that the consumer has a part of must stay one folder.
        shared = (root for root in ("", "src") if "." in package.name and self._has_folder(joined(root, first)))
        root = next(shared, _SITE)
        folder = joined(root, package.name.replace(".", "/"))
        if package.is_lone_module:
            self.origins[f"{folder}/__init__.py"] = repository, package.place
        else:
            start = f"{package.place}/" if package.place else ""
            inside = (path for path in paths if path.startswith(start) and path.endswith((".py", ".pyi")))
            self.origins |= {f"{folder}/{path.removeprefix(start)}": (repository, path) for path in inside}
        if root == _SITE:
            self.python_packages[f"python:{first}"] = [f"{root}/{first}/__init__.py"]
            for each in (folder, *folders_above(folder)[:-2]):
                if not any(f"{each}/__init__{suffix}" in self.origins for suffix in (".py", ".pyi")):
                    self.namespaces.add(f"{each}/__init__.py")

    def _has_folder(self, folder: str) -> bool:
        return any(path.startswith(f"{folder}/") for path in self._own_paths)


def _files(ecosystem: str, places: set[str], paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        language = language_of(path)
        if language is None or language.family != FAMILIES[ecosystem]:
            continue
        # A fixture's manifest may claim any name. Cargo finds nothing by name, and needs the workspace's.
        is_claim = ecosystem == MAVEN or (ecosystem in (NPM, GO) and path.rpartition("/")[2] == MANIFESTS[ecosystem])
        if not is_claim or folder_of(path) in places:
            yield path
