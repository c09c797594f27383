"""A consumer's graph, resolved again with the files of its providers mounted beside its own.

Mounting only adds files, so it is an incremental index like any other: the files to resolve again are those that
looked for the package in vain. They are kept as one overlay, with the table of every file that they could see.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from ...events.indexing import IndexedFile
from ...kernels.across.mounting import Mounting, root_of
from ...kernels.across.packages import CARGO, GO, PYTHON, Package, is_manifest, search_key
from ...kernels.facts import UNKNOWN, Definition, Facts
from ...kernels.resolution.project import changed_in_file, changed_in_folders
from ...kernels.resolution.units import Unit, data_key
from ..graph.graph import Graph
from ..graph.linking import Linking, Units
from ..graph.offers import Offers
from ..graph.segment import DamagedView, Record, Segment, build
from .neighbours import Neighbours, Repository

_NAMESPACE = IndexedFile(None, b"namespace", "")
_EMPTY = Facts([], [Definition("", "module", 0, 1, 1, 1, 0, 0, 0)], [(UNKNOWN, "", 0, ())], [])
_SEEN_FROM_OUTSIDE = ("js:package:", "js:augments:", "go ", "rust ", "java")
"""The shared keys by which one repository finds another's files. A script's globals, for one, stay at home."""


class _Stored(msgspec.Struct, array_like=True):
    mounted: list[str]
    files: dict[str, bytes]
    """The hash of each one's facts."""
    overlay: bytes


class Bridge:
    def __init__(self, neighbours: Neighbours, consumer: Repository, mounts: dict[str, list[Package]]) -> None:
        """`mounts` are the packages to mount, by repository."""
        self.consumer = consumer
        self._neighbours, self._mounts = neighbours, mounts
        self._graphs = {key: neighbours.all[key].graph for key in sorted(mounts)}
        self._mounting = Mounting(consumer.graph.paths)
        for key, graph in self._graphs.items():
            self._mounting.add(key, mounts[key], graph.paths)
        self.origins = {path: at for path, at in self._mounting.origins.items() if not consumer.graph.has(path)}
        self.mounted_at = {origin: path for path, origin in self.origins.items()}
        overlay = self._overlay()
        self.relinked = overlay.entries.keys()
        self.graph = Graph([*consumer.graph.segments, overlay])

    def _overlay(self) -> Segment:
        own, name = self.consumer.graph, f"bridge-{self.consumer.id}"
        added = {path: self._graphs[key].files[real] for path, (key, real) in self.origins.items()}
        added |= dict.fromkeys(self._mounting.namespaces, _NAMESPACE)
        files = {path: own.files[path].facts or b"" for path in own.paths}
        files |= {path: file.facts or b"" for path, file in added.items()}
        mounted = sorted(f"{key} {each.id} {each.place}" for key, listed in self._mounts.items() for each in listed)
        stored = self._neighbours.read(name, _Stored)
        if stored and (stored.mounted, stored.files) == (mounted, files):
            return Segment(Path(name), bytearray(stored.overlay))
        linking = _Linking(Units(self._neighbours.log), own, added, self._mounting, self._graphs)
        kept = _unaffected(stored, files, linking) if stored and stored.mounted == mounted else {}
        wanted = self._seekers(linking)
        records = {path: kept[path] for path in wanted if path in kept}
        pending = sorted(wanted - records.keys())
        for number, path in enumerate(pending):
            self._neighbours.progress(f"resolving {self.consumer.name}", number, len(pending))
            records[path] = linking.record(path)
        data = build(records)
        self._neighbours.write(name, _Stored(mounted, files, bytes(data)))
        return Segment(Path(name), data)

    def _seekers(self, linking: "_Linking") -> set[str]:
        """The files whose resolution asked for something that is now there."""
        own, packages = self.consumer.graph, [each for listed in self._mounts.values() for each in listed]
        keys = {key for package in packages for key in package.keys}
        keys.update(search_key(f"go module {package.name}") for package in packages if package.ecosystem == GO)
        manifests = (path for path in own.paths if _is_redirected(path))
        keys.update(data_key(path) for path in manifests if linking.unit(path).facts != linking.plain(path).facts)
        return {path for key in keys for path in own.paths_with(key)}


class _Linking(Linking):
    def __init__(
        self, units: Units, own: Graph, added: dict[str, IndexedFile], mounting: Mounting, graphs: dict[str, Graph]
    ) -> None:
        super().__init__(units, own, dict(added), Offers())
        self._mounting = mounting
        self._roots = {root_of(key): graph for key, graph in graphs.items()}
        self._manifests: dict[str, Unit] = {}
        self._found: dict[str, list[str]] = {}
        for path in mounting.namespaces:
            units.offer(path, _NAMESPACE, _EMPTY)

    def plain(self, path: str) -> Unit:
        return super().unit(path)

    def unit(self, path: str) -> Unit:
        if not _is_redirected(path):
            return super().unit(path)
        if path not in self._manifests:
            self._manifests[path] = self._redirected(super().unit(path))
        return self._manifests[path]

    def data(self, path: str) -> Any:
        return self.unit(path).facts.data

    def earlier(self, path: str, facts: bytes) -> Unit:
        if facts == _NAMESPACE.facts:
            return Unit(path, _EMPTY)
        unit = self._units.unit(path, IndexedFile(None, facts, ""))
        return self._redirected(unit) if _is_redirected(path) else unit

    def providers(self, key: str) -> Sequence[str]:
        if key not in self._found:
            self._found[key] = sorted([*super().providers(key), *self._mounted_providers(key)])
        return self._found[key]

    def _mounted_providers(self, key: str) -> list[str]:
        if key.startswith(PYTHON):
            return self._mounting.python_packages.get(key, [])
        # A key that holds a path is asked of that repository alone, by the path that it has at home.
        asked = {root: key.replace(f"{root}/", "").replace(root, "") for root in self._roots if root in key}
        if not asked and key.startswith(_SEEN_FROM_OUTSIDE):
            asked = dict.fromkeys(self._roots, key)
        paths = (f"{root}/{path}" for root, own_key in asked.items() for path in self._roots[root].providers(own_key))
        return [path for path in paths if path in self.paths]

    def _redirected(self, unit: Unit) -> Unit:
        data = self._mounting.redirected(unit.path, unit.facts.data)
        return Unit(unit.path, msgspec.structs.replace(unit.facts, data=data))


def _is_redirected(path: str) -> bool:
    return path.endswith((".mod", ".toml")) and (is_manifest(path, GO) or is_manifest(path, CARGO))


def _unaffected(stored: _Stored, files: dict[str, bytes], linking: _Linking) -> dict[str, Record]:
    """The stored records that read nothing which has changed since, on either side."""
    changed = {path for path, _ in stored.files.items() ^ files.items()}
    keys = changed_in_folders(stored.files, files)
    try:
        for path in changed:
            before = linking.earlier(path, stored.files[path]) if path in stored.files else None
            keys |= changed_in_file(path, before, linking.unit(path) if path in files else None)
    except DamagedView:
        # The earlier facts were pruned, so nothing can be compared.
        return {}
    overlay = Segment(Path("earlier"), bytearray(stored.overlay))
    changed.update(path for key in keys for path in overlay.paths_with(key))
    return {path: record for path, record in overlay.records() if path not in changed}
