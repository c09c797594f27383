"""Where a new regression test goes, so that the project's own test command finds it."""

import re
from collections.abc import Collection
from os.path import commonpath
from pathlib import PurePosixPath

from ..languages import is_test_path, language_of

_NAMED_AS_TEST = re.compile(r"^test|[._]tests?\.|\.spec\.|Tests?\.", re.ASCII)


def example_test(path: str, files: Collection[str]) -> str | None:
    """The existing test file of this language that is most like the one to be written."""
    family, stem = _family(path), PurePosixPath(path).stem.lower()

    def likeness(other: str) -> tuple[bool, bool, int]:
        name = PurePosixPath(other).name
        return bool(_NAMED_AS_TEST.search(name)), stem in name.lower(), len(commonpath([path, other]))

    return max(
        sorted(each for each in files if is_test_path(each) and _family(each) == family), key=likeness, default=None
    )


def new_test_path(path: str, symbol: str, example: str | None, files: Collection[str]) -> str:
    source, family = PurePosixPath(path), _family(path)
    model = PurePosixPath(example or f"tests/test{source.suffix}")
    # Go's tests belong to the package of their code.
    folder = source.parent if family == "go" else model.parent
    words = [*re.findall(r"[a-z0-9]+", symbol.lower()), "input"]
    while (found := str(folder / _file_name(family, words, model))) in files:
        words.append("again")
    return found


def _file_name(family: str, words: list[str], model: PurePosixPath) -> str:
    match family:
        case "java":
            return f"{''.join(map(str.capitalize, words))}Test.java"
        case "typescript":
            return f"{'-'.join(words)}{'.spec' if '.spec.' in model.name else '.test'}{model.suffix}"
    is_suffixed = family == "go" or model.stem.endswith("_test")
    return "_".join([*words, "test"] if is_suffixed else ["test", *words]) + model.suffix


def _family(path: str) -> str:
    language = language_of(path)
    return language.family if language and language.is_code else ""
