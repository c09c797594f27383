"""What a repository offers for others to import, by its paths and facts alone."""

import posixpath
import re
import sys
from collections.abc import Callable, Iterator, Sequence

import msgspec

from ..facts import Facts
from ..languages import is_test_path
from ..links import short_hash

PYTHON, NPM, GO, CARGO, MAVEN = "python", "npm", "go", "cargo", "maven"
FAMILIES = {PYTHON: "python", NPM: "typescript", GO: "go", CARGO: "rust", MAVEN: "java"}
MANIFESTS = {NPM: "package.json", GO: "go.mod", CARGO: "Cargo.toml"}
"""Those that are indexed. The others are read from the working tree, and only to judge versions."""

_NOT_SHIPPED = re.compile(
    r"(^|/)([._][^/]*|examples?|samples?|docs?|fixtures?|testdata|bench\w*|vendor|third_party|node_modules|scripts)/"
)
_JAVA_SOURCE_SET = re.compile(r"(.*?)(?:^|/)src/(\w+)/java/")
_PYTHON_TOOLING = frozenset({"setup", "conftest", "noxfile", "manage", "main", "tasks", "fabfile", "versioneer"})
_NAMESPACE_DEPTH_MAX = 3

FactsOf = Callable[[str], Facts]


class Package(msgspec.Struct, array_like=True, frozen=True):
    ecosystem: str
    name: str
    """As an import spells it."""
    place: str
    """Its folder, or for a Python module that stands alone, its file."""
    keys: tuple[int, ...] = ()
    """What the resolver looks for in vain in a file that imports it. Go and Cargo go by their manifests instead."""

    @property
    def id(self) -> str:
        return f"{self.ecosystem} {self.name}"

    @property
    def is_lone_module(self) -> bool:
        return self.ecosystem == PYTHON and self.place.endswith(".py")


def offered(paths: Sequence[str], facts_of: FactsOf, repository_name: str) -> list[Package]:
    python = _python([path for path in paths if path.endswith((".py", ".pyi"))], import_name(repository_name))
    java = _java([path for path in paths if path.endswith(".java")], facts_of)
    return [*python, *java, *_by_manifest(paths, facts_of)]


def required(paths: Sequence[str], facts_of: FactsOf) -> list[str]:
    """The ids of the Go modules and the crates that the manifests name."""
    found: set[str] = set()
    for path in paths:
        if is_manifest(path, GO):
            found.update(f"{GO} {module}" for module in facts_of(path).data["require"])
        elif is_manifest(path, CARGO):
            data = facts_of(path).data
            entries = (*data["dependencies"].items(), *data["shared"].items())
            found.update(f"{CARGO} {entry['renames'] or name}" for name, entry in entries)
    return sorted(found)


def shadowed(paths: Sequence[str]) -> list[str]:
    """The ids of the Python modules that it has in some folder which its `sys.path` may well hold."""
    parts = [path.rpartition("/") for path in paths if path.endswith(".py")]
    packages = {folder for folder, _, name in parts if name == "__init__.py"}
    plain = {folder for folder, _, _ in parts if not _is_inside(f"{folder}/", packages) and is_shipped(folder)}
    return sorted({f"{PYTHON} {name.removesuffix('.py')}" for folder, _, name in parts if folder in plain})


def _is_inside(path: str, folders: set[str]) -> bool:
    return any(path[:at] in folders for at, letter in enumerate(path) if letter == "/")


def is_manifest(path: str, ecosystem: str) -> bool:
    return path.rpartition("/")[2] == MANIFESTS[ecosystem]


def import_name(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def search_key(shared_key: str) -> int:
    """What `Project.providers` records."""
    return short_hash("providers", shared_key)


def is_shipped(folder: str) -> bool:
    return not _NOT_SHIPPED.search(f"{folder}/") and not is_test_path(f"{folder}/")


def _by_manifest(paths: Sequence[str], facts_of: FactsOf) -> Iterator[Package]:
    ecosystems = {name: ecosystem for ecosystem, name in MANIFESTS.items()}
    for path in paths:
        folder, _, file_name = path.rpartition("/")
        if (ecosystem := ecosystems.get(file_name)) is None or not is_shipped(folder):
            continue
        found = facts_of(path)
        if ecosystem == NPM:
            yield from (Package(NPM, key.split(":", 2)[2], folder, (search_key(key),)) for key in found.provides)
        elif ecosystem == GO:
            yield Package(GO, found.data["module"], folder)
        elif found.data["package"] and posixpath.normpath(posixpath.join(folder, found.data["root"])) in paths:
            yield Package(CARGO, found.data["package"].replace("-", "_"), folder)


def _java(paths: list[str], facts_of: FactsOf) -> Iterator[Package]:
    by_folder: dict[str, list[str]] = {}
    for path in paths:
        if not path.endswith("-info.java"):
            by_folder.setdefault(path.rpartition("/")[0], []).append(path)
    for folder, files in by_folder.items():
        # The folders of a package, such as `com/example`, say nothing of whether it is shipped.
        if source_set := _JAVA_SOURCE_SET.match(f"{folder}/"):
            is_released = source_set[2] == "main" and is_shipped(source_set[1])
        else:
            is_released = not is_test_path(f"{folder}/")
        if is_released and (name := facts_of(files[0]).data):
            classes = (f"java:{name}.{path.rpartition('/')[2].removesuffix('.java')}" for path in files)
            yield Package(MAVEN, name, folder, tuple(map(search_key, (f"java {name}", *classes))))


def _python(paths: list[str], own_name: str) -> Iterator[Package]:
    for name, place in dict.fromkeys(_python_places(paths, own_name)):
        first = name.partition(".")[0]
        if all(part.isidentifier() for part in name.split(".")) and first not in sys.stdlib_module_names:
            yield Package(PYTHON, name, place, (search_key(f"python:{first}"),))


def _python_places(paths: list[str], own_name: str) -> Iterator[tuple[str, str]]:
    packages = {path.rpartition("/")[0] for path in paths if path.rpartition("/")[2].startswith("__init__.")}
    if "" in packages:
        yield own_name, ""
        return
    outermost = sorted(
        folder
        for folder in packages
        if not _is_inside(folder, packages) and is_shipped(re.sub(r"(^|/)_(?=[^/]*$)", r"\1", folder))
    )
    for folder in outermost:
        _, is_under_src, below = f"/{folder}".rpartition("/src/")
        names = (below if is_under_src else folder).split("/")
        # Without a manifest, `acme/billing` may be `billing` in a monorepo, or part of the namespace `acme`.
        if len(names) <= _NAMESPACE_DEPTH_MAX:
            yield ".".join(names), folder
        if not is_under_src:
            yield names[-1], folder
    for path in paths:
        is_in_src = path.startswith("src/") and "src" not in packages
        top = path.removeprefix("src/").partition("/")[0] if is_in_src else path.partition("/")[0]
        place, name = f"src/{top}" if is_in_src else top, top.removesuffix(".py")
        if name in _PYTHON_TOOLING or is_test_path(path) or not (is_in_src or not outermost or name == own_name):
            continue
        if top.endswith(".py") or (
            is_shipped(place) and not any(f"{each}/".startswith(f"{place}/") for each in outermost)
        ):
            yield name, place
