"""An immutable folder that makes some versions of some files searchable."""

from bisect import bisect_right
from pathlib import Path

import msgspec
import numpy as np
import zstandard

from ...kernels.search.bags import Bags
from ...kernels.search.matching import Lexicon, Spellings
from ...kernels.search.vectors import Vectors
from .labels import Labels
from .manifest import DamagedShard, Manifest
from .wordindex import WordIndex

_Texts = tuple[Spellings, list[bytes], dict[str, list[int]]]
"""The words, the packed labels, and by name the files that re-export it."""


class Shard:
    def __init__(self, folder: Path, manifest: Manifest, is_writable: bool) -> None:
        """Call `manifest.check` first, since faiss and tantivy trust their files. All is mapped, so they may go."""
        self.name = folder.name
        self.manifest = manifest
        try:
            self.documents = _mapped(folder, "documents")
            self.bags = Bags(*(_mapped(folder, name) for name in Bags._fields))
            texts = zstandard.decompress((folder / "texts.zst").read_bytes())
            spellings, labels, self.re_exports = msgspec.msgpack.decode(texts, type=_Texts)
            self.labels = Labels(labels)
            self.lexicon = Lexicon(spellings, _mapped(folder, "meanings"))
            self.vectors = Vectors(folder)
            self.words = WordIndex(folder, is_writable)
        # The last two are how tantivy and faiss report a folder that was removed just now.
        except (FileNotFoundError, ValueError, RuntimeError) as error:
            raise DamagedShard(str(error)) from error
        self._paths = list(manifest.files)
        self._firsts = [held.first for held in manifest.files.values()]

    def path_of(self, document: int) -> str:
        return self._paths[bisect_right(self._firsts, document) - 1]

    def of_files(self, paths: list[str]) -> np.ndarray:
        """For each document, whether it is in one of these."""
        is_chosen = np.zeros(len(self.documents), bool)
        is_chosen[[self.manifest.files[path].first for path in paths]] = True
        return is_chosen[self.documents["file"]]


def _mapped(folder: Path, name: str) -> np.ndarray:
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
