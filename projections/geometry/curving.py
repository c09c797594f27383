"""The curvature of a network's edges, carried over from an earlier version wherever no change can have reached."""

from functools import cached_property
from hashlib import blake2b

import msgspec
import numpy as np

from ...events.geometry import Recipe
from ...kernels.geometry import curvature
from ...kernels.graphs.digraph import Digraph, Floats, Ints, Mask
from ...kernels.links import Address
from ...kernels.progress import Progress
from ..network.network import Level, Network, module_of

RECORD = np.dtype([("one", "i8"), ("other", "i8"), ("value", "f8"), ("is_capped", "?")])


class Curving(msgspec.Struct, dict=True):
    """A record for each edge of `network.edges.undirected`, in its order, with the lasting names of its ends."""

    record_bytes: bytes
    recomputed: int

    @cached_property
    def records(self) -> np.ndarray:
        return np.frombuffer(self.record_bytes, RECORD)

    @property
    def values(self) -> Floats:
        return self.records["value"]

    @property
    def is_capped(self) -> Mask:
        return self.records["is_capped"]


def name_of(address: Address, level: Level, folder_depth: int) -> int:
    """Of the node that is or holds this symbol. Unlike a node's number, it is the same in the next version."""
    path, key = address
    text = f"{path}\0{key}" if level == "calls" else path if level == "files" else module_of(path, folder_depth)
    return int.from_bytes(blake2b(text.encode(errors="surrogateescape"), digest_size=8).digest(), signed=True)


def names_of(network: Network, folder_depth: int = 0) -> Ints:
    addresses = map(network.address, range(len(network)))
    return np.array([name_of(address, network.level, folder_depth) for address in addresses], np.int64)


def curve(
    network: Network, recipe: Recipe, earlier: Curving | None = None, progress: Progress | None = None
) -> Curving:
    """`earlier` is of any network under the same recipe. It saves work, and changes no value."""
    edges, names = network.edges.undirected, names_of(network, recipe.scope.folder_depth)
    records = np.zeros(len(edges.sources), RECORD)
    records["one"], records["other"] = np.sort([names[edges.sources], names[edges.targets]], axis=0)
    if recipe.measure == "forman":
        records["value"] = curvature.forman(edges)
        return Curving(records.tobytes(), len(records))
    old = earlier.records if earlier else records[:0]
    # Numbered by name, a hub has the same sample of neighbours in every version.
    known = np.unique(np.hstack([names, old["one"], old["other"]]))
    size = len(known)
    codes, old_codes = (
        known.searchsorted(each["one"]) * size + known.searchsorted(each["other"]) for each in (records, old)
    )
    _, kept, old_kept = np.intersect1d(codes, old_codes, assume_unique=True, return_indices=True)
    records[kept] = old[old_kept]
    graph, changed = (Digraph.of(size, *divmod(each, size or 1)) for each in (codes, np.setxor1d(codes, old_codes)))
    wanted = curvature.disturbed(graph, changed)
    places = np.argsort(codes)[wanted]
    found = curvature.ollivier(graph, recipe.stay, recipe.cap, wanted, progress)
    records["value"][places], records["is_capped"][places] = found
    return Curving(records.tobytes(), len(places))
