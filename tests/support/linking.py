"""Resolves files held in memory, and checks the expectations written in their comments.

    ledger.flush()  # calls: books.py::Ledger.flush

After `calls:` come all the resolved calls on that line into the repository, or `-` for none. A target in
the same file needs no path, and `#2` picks the second of a name. Likewise `possible:` (an unresolved call
is `?name`), `refers:`, `imports:`, `inherits:`, `overrides:` and `outside:`. A `;` joins two of them.
"""

import re
from textwrap import dedent

from wakeline.kernels import facts, links
from wakeline.kernels.extraction import extract
from wakeline.kernels.languages import language_of
from wakeline.kernels.redaction import mask
from wakeline.kernels.resolution.linker import Linker
from wakeline.kernels.resolution.project import shared_keys
from wakeline.kernels.resolution.units import Unit

KINDS = {
    "calls": (facts.CALLS,),
    "possible": (links.MAY_CALL, links.UNRESOLVED_CALL),
    "refers": (facts.REFERS,),
    "imports": (facts.IMPORTS,),
    "inherits": (facts.INHERITS,),
    "overrides": (links.OVERRIDES,),
    "outside": (facts.CALLS,),
}
EXPECTATION = re.compile(rf"(?:#|//|/\*|;) ({'|'.join(KINDS)}): ([^;\n]*?)(?=;|\*/|$)")


def tidy(files):
    return {path: dedent(text).lstrip("\n") for path, text in files.items()}


class InMemory:
    def __init__(self, files):
        self.paths, self._providers = {}, {}
        for path, text in sorted(files.items()):
            language = language_of(path)
            encoded = facts.encode(extract(mask(text.encode()), language))
            self.paths[path] = Unit(path, facts.decode(encoded))
            for key in shared_keys(path, self.paths[path].facts.provides, language):
                self._providers.setdefault(key, []).append(path)

    def unit(self, path):
        return self.paths[path]

    def sites(self, path):
        return self.paths[path].facts.sites

    def data(self, path):
        return self.paths[path].facts.data

    def providers(self, key):
        return self._providers.get(key, [])


def link(files):
    linker = Linker(InMemory(files))
    return {path: linker.link(path) for path in sorted(files)}


def check(files):
    files = tidy(files)
    linked, wrong, count = link(files), [], 0
    for path, text in files.items():
        for number, line in enumerate(text.split("\n"), 1):
            for word, listed in EXPECTATION.findall(line):
                expected = sorted(each.strip() for each in listed.split(",") if each.strip() != "-")
                found = _found(path, linked[path].links, number, word)
                count += 1
                if found != expected:
                    wrong.append(f"{path}:{number} {word}: found {found}, expected {expected}")
    assert count, "the files hold no expectation"
    assert not wrong, "\n".join(wrong)


def _found(path, file, line, word):
    found = set()
    for edge in file.edges:
        if edge.line != line or edge.kind not in KINDS[word]:
            continue
        target_path, key = file.targets[edge.target] if edge.target >= 0 else (None, "")
        name = key.partition(":")[2]
        if target_path is None:
            found.add(f"?{edge.name}")
        elif word == "outside":
            found.update([] if target_path else [key])
        elif target_path:
            found.add(name if target_path == path else f"{target_path}::{name}" if name else target_path)
    return sorted(found)
