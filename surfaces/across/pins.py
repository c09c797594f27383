"""What the manifests in two working trees say of one dependency. They qualify an edge, and never make one."""

import re
from collections.abc import Iterator
from functools import cache

import msgspec

from ...kernels.across import manifests, versions
from ...kernels.across.manifests import Manifest
from ...kernels.across.packages import GO, PYTHON, Package
from ...kernels.resolution.project import folders_above, joined
from ...projections.across.neighbours import Repository
from ...workspace import git
from ...workspace.source import read_source
from ...workspace.text import as_utf8

_FILE_BYTES_MAX = 8 << 20
_VERSION_IN_CODE = re.compile(r"""^__version__\b.*?=\s*["'](\d[^"']*)""", re.MULTILINE)


class Pin(msgspec.Struct):
    declared: str = ""
    """Where and how the consumer asks for it."""
    caveat: str = ""
    excludes: bool = False
    """Whether the consumer could not take this version without changing a manifest."""


class Pins:
    def __init__(self) -> None:
        self.notes: list[str] = []
        self._text = cache(self._read_text)
        self._manifest = cache(self._read_manifest)
        self.published = cache(self._published)
        self.of = cache(self._pin)

    def prefer(self, consumer: Repository, provider: Repository, package: Package) -> bool:
        return bool(self.of(consumer, "", provider, package).declared)

    def _published(self, provider: Repository, package: Package) -> Manifest:
        found = [manifest for _, manifest in self._around(provider, package.place, package.ecosystem)]
        name = next((each.name for each in found if each.name), "")
        version = next((each.version for each in found if each.version), "")
        if not version and package.ecosystem == PYTHON:
            code = self._text(
                provider, package.place if package.is_lone_module else joined(package.place, "__init__.py")
            )
            version = match[1] if (match := _VERSION_IN_CODE.search(code)) else ""
        return Manifest(name, version or _tagged(provider, package))

    def _pin(self, consumer: Repository, folder: str, provider: Repository, package: Package) -> Pin:
        published, ecosystem = self.published(provider, package), package.ecosystem
        name, version = published.name or provider.name, published.version
        key = manifests.comparable(ecosystem, name)
        asked = [
            (path, each.requires[key])
            for path, each in self._around(consumer, folder, ecosystem)
            if key in each.requires
        ]
        if not asked:
            return Pin()
        for path, wanted in asked:
            if not versions.admits(ecosystem, wanted, version):
                return Pin(
                    f"{path} requires {name} {wanted}", f"pins another version: {wanted}, and this is {version}", True
                )
        path, wanted = asked[0]
        pin = Pin(f"{path} requires {name} {wanted}".strip())
        if not version and re.match(r"=*v?\d", wanted):
            pin.caveat = f"pins version {wanted}, and this checkout names no version"
        for lock in manifests.LOCKS.get(ecosystem, ()) if version else ():
            held = manifests.locked(self._text(consumer, joined(path.rpartition("/")[0], lock)), name)
            if held and not any(versions.admits(GO, each, version) for each in held):
                pin.caveat = f"{lock} holds version {held[0]}, and this is {version}"
        return pin

    def _around(self, repository: Repository, folder: str, ecosystem: str) -> Iterator[tuple[str, Manifest]]:
        """Nearest first."""
        for above in (folder, *folders_above(folder)):
            for name in manifests.FILES[ecosystem]:
                if manifest := self._manifest(repository, path := joined(above, name)):
                    yield path, manifest

    def _read_manifest(self, repository: Repository, path: str) -> Manifest | None:
        try:
            return manifests.read(path, text) if (text := self._text(repository, path)) else None
        except manifests.Unparsed as error:
            self.notes.append(f"{path} of {repository.name} cannot be read, so its versions are not compared: {error}")
            return None

    def _read_text(self, repository: Repository, path: str) -> str:
        data = read_source(repository.root / path, _FILE_BYTES_MAX)
        return as_utf8(data).decode("utf-8-sig", "replace").replace("\r\n", "\n") if isinstance(data, bytes) else ""


def _tagged(provider: Repository, package: Package) -> str:
    """The last release in its history. Go keeps versions nowhere else, and tags a nested module by its folder."""
    prefix = joined(package.place, "v") if package.ecosystem == GO else "v"
    patterns = ("--match", f"{prefix}[0-9]*", "--match", "[0-9]*")
    return git.ask(provider.root, "describe", "--tags", "--abbrev=0", *patterns).rpartition("/")[2]
