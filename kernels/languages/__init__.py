"""The languages. Each is one folder here, whose `__init__` lists its dialects in `LANGUAGES`.

Beside it are `extract.py`, with `extract(source, language) -> Facts`; `resolve.py`, with the class
`Rules`; and, optionally, `runner.py`, with `command(tests, read)`. These load only when they are used.
"""

import importlib
import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from types import ModuleType

import msgspec

from ..facts import FORMAT

CALL_GRAPH = "resolved calls"
OUTLINE = "definitions, with calls as possible"
PROSE = "sections"
MANIFEST = "manifest"

_VENDORED_PATH = re.compile(r"(?:^|/)(?:_?vendor(?:ed)?|third[_-]?party|node_modules)/|\.min\.js$")
_TEST_PATH = re.compile(
    r"(^|/)(tests?|__tests__|specs?|testing|\w+[_-]tests?)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+|conftest\.py|[^/]*([._-](tests?|spec)|Tests?|Spec)\.\w+)$"
)


class Language(msgspec.Struct, frozen=True):
    name: str
    family: str
    """Its folder. The languages of one family resolve into each other."""
    version: int
    """Raise it when the same source gives other facts, or the same facts give other edges."""
    grammar: str = ""
    suffixes: tuple[str, ...] = ()
    """In lower case, with the dot."""
    file_names: str = ""
    """A regular expression for whole file names, such as those of manifests. It outranks suffixes."""
    depth: str = CALL_GRAPH
    shared_keys: Callable[[str, list[str]], Iterable[str]] | None = None
    """From a path and its facts' `provides`, the keys that find that file. The default is `provides`."""
    has_provides: bool = True
    """If not, its keys come from the path alone, and no facts need be read for them."""

    @property
    def recipe(self) -> str:
        """Facts are stored under their source's hash and this."""
        return f"{self.name}:{FORMAT}.{self.version}"

    @property
    def is_code(self) -> bool:
        """The graph also holds documents and manifests."""
        return self.depth in (CALL_GRAPH, OUTLINE)

    def has_part(self, name: str) -> bool:
        return os.path.exists(os.path.join(__path__[0], self.family, f"{name}.py"))

    def part(self, name: str) -> ModuleType:
        return importlib.import_module(f".{self.family}.{name}", __package__)


@cache
def all_languages() -> dict[str, Language]:
    folders = sorted(entry.name for entry in os.scandir(__path__[0]) if entry.is_dir() and entry.name[0].isalpha())
    modules = (importlib.import_module(f".{folder}", __package__) for folder in folders)
    return {language.name: language for module in modules for language in getattr(module, "LANGUAGES", ())}


def language_of(path: str) -> Language | None:
    return _language_named(path[path.rfind("/") + 1 :])


def is_test_path(path: str) -> bool:
    return _TEST_PATH.search(path) is not None


def is_vendored_path(path: str) -> bool:
    return _VENDORED_PATH.search(path) is not None


@cache
def _language_named(file_name: str) -> Language | None:
    by_suffix, by_name, names = _tables()
    if match := names.fullmatch(file_name):
        return by_name[match.lastgroup]
    return by_suffix.get(file_name[file_name.rfind(".") :].lower())


@cache
def _tables() -> tuple[dict[str, Language], dict[str | None, Language], re.Pattern[str]]:
    languages = all_languages().values()
    by_name: dict[str | None, Language] = {f"n{n}": each for n, each in enumerate(languages) if each.file_names}
    names = "|".join(f"(?P<{group}>{language.file_names})" for group, language in by_name.items())
    return {suffix: language for language in languages for suffix in language.suffixes}, by_name, re.compile(names)
