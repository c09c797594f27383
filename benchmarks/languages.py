"""Lines a CPU second, for extracting and resolving each folder in one process. The best of three runs counts.

python benchmarks/languages.py FOLDER...
"""

import argparse
import gc
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from wakeline.kernels.extraction import extract
from wakeline.kernels.facts import Site, Unreadable
from wakeline.kernels.languages import language_of
from wakeline.kernels.resolution.linker import RECURSION_LIMIT, Linker
from wakeline.kernels.resolution.project import shared_keys
from wakeline.kernels.resolution.units import Unit
from wakeline.workspace.source import read_source
from wakeline.workspace.text import as_utf8


class Extracted:
    def __init__(self, sources: dict[str, bytes]) -> None:
        self.paths: dict[str, Unit] = {}
        self._providers: dict[str, list[str]] = {}
        for path, source in sources.items():
            if language := language_of(path):
                with suppress(Unreadable):
                    self.paths[path] = unit = Unit(path, extract(source, language))
                    for key in shared_keys(path, unit.facts.provides, language):
                        self._providers.setdefault(key, []).append(path)

    def unit(self, path: str) -> Unit:
        return self.paths[path]

    def sites(self, path: str) -> list[Site]:
        return self.paths[path].facts.sites

    def data(self, path: str) -> object:
        return self.paths[path].facts.data

    def providers(self, key: str) -> list[str]:
        return self._providers.get(key, [])


def cpu_seconds(sources: dict[str, bytes]) -> float:
    gc.collect()
    start = time.process_time()
    extracted = Extracted(sources)
    linker = Linker(extracted)
    for path in extracted.paths:
        linker.link(path)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=Path)
    sys.setrecursionlimit(RECURSION_LIMIT)
    gc.disable()
    for folder in parser.parse_args().folders:
        sources, lines = dict[str, bytes](), Counter[str]()
        for file in sorted(folder.rglob("*")):
            language = language_of(path := file.relative_to(folder).as_posix())
            if language and language.family != "markdown" and isinstance(data := read_source(file, 2_000_000), bytes):
                sources[path] = as_utf8(data)
                lines[language.name] += data.count(b"\n")
        rate = lines.total() / min(cpu_seconds(sources) for _ in range(3))
        print(f"{folder}: {lines.most_common(1)[0][0]}, {lines.total()} lines, {rate:.0f} a CPU second", flush=True)


if __name__ == "__main__":
    main()
