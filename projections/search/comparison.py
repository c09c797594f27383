"""Whether two search views hold the same documents, however their shards divide them."""

from zlib import crc32

import numpy as np

from .shard import Shard

_COMPARED = ["line", "end_line", "words", "name", "folded_name", "owned_name", "target", "complexity", "traits"]


def differing_files(one: list[tuple[Shard, list[str]]], other: list[tuple[Shard, list[str]]]) -> list[str]:
    left, right = _contents(one), _contents(other)
    return [path for path in sorted(left | right) if left.get(path) != right.get(path)]


def _contents(shards: list[tuple[Shard, list[str]]]) -> dict[str, object]:
    contents: dict[str, object] = {}
    for shard, paths in shards:
        # Each shard numbers its words in its own way, so a bag is compared by a sum of their hashes.
        hashes = np.array([crc32(word.encode()) for word in shard.lexicon.words.all()], np.uint64)
        sums = np.concatenate([np.zeros(1, np.uint64), hashes[shard.bags.words] * shard.bags.marks]).cumsum()
        bags = np.diff(sums[shard.bags.starts])
        for path in paths:
            held = shard.manifest.files[path]
            own = slice(held.first, held.first + held.count)
            contents[path] = shard.labels.all[own], shard.documents[own][_COMPARED].tolist(), bags[own].tolist()
    return contents
