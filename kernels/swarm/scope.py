"""Whether a task's change stays within its claim."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .. import facts
from ..gate import keys
from ..gate.change import Version, touch
from ..gate.keys import TOP_LEVEL, WHOLE, Key
from ..languages import is_test_path, language_of
from ..resolution.units import Unit

# Adding one of these can switch existing tests off without touching them.
_TEST_SETTINGS = re.compile(
    r"(^|/)(conftest\.py|(site|user)customize\.py|\.?pytest\.(ini|toml)|tox\.ini|\.mocharc\.\w+"
    r"|(jest|vitest)\.(config|setup)\.\w+)$"
)
_TEST_SWITCHES = frozenset({"pytestmark", "__test__", "load_tests", "TestMain"})
# In a test file, one of these keeps the tests that were there from running.
_SILENCING = re.compile(
    rb"(?m)^(?:[\w.]*\b_?(?:exit|quit)|pytest\.(?:skip|importorskip|xfail)|f(?:it|describe))\s*\("
    rb"|^raise\b|^del\b|\b(?:it|test|describe|suite|context)\.only\b"
)
_WORD = re.compile(rb"[\w$]+")


class Changed(NamedTuple):
    path: str
    before: Version | None
    after: Version | None


def overreach(changes: Sequence[Changed], core: Sequence[Key], zone: Sequence[Key]) -> list[str]:
    """What the changes do beyond the claim, as sentences."""
    words = {change.path: set(_WORD.findall(change.after.source)) for change in changes if change.after}
    return [fault for change in changes for fault in _faults(change, core, zone, words)]


def _faults(change: Changed, core: Sequence[Key], zone: Sequence[Key], words: dict[str, set[bytes]]) -> Iterator[str]:
    path, before, after = change
    if not keys.uncovered([(path, WHOLE)], core):
        return
    has_target = any(owner == path for owner, _ in core)
    if _TEST_SETTINGS.search(path) and not has_target:
        yield f"{path} decides which tests run, and is not a target"
        return
    if before is None:
        return
    names, language = touch(before, after).names, language_of(path)
    is_code, is_test_file = bool(language and language.is_code), is_test_path(path)
    is_at_home = has_target or any(owner == path for owner, _ in zone)
    was_defined = {entity.qualified: entity.flags for entity in Unit("", before.facts).entities} if before.facts else {}
    faults = []
    for _, name in keys.uncovered(((path, name) for name in names), core):
        what = keys.spelled((path, name))
        if is_code and name != WHOLE and name not in was_defined:
            if _short(name).decode() in _TEST_SWITCHES:
                faults.append(f"{what} decides which tests run, and is not a target")
            elif not (is_at_home or is_test_file or _is_used(name, names, path, words)):
                faults.append(f"{what} is new in a file outside the claim, and no other changed file uses it")
        elif is_test_file or was_defined.get(name, 0) & facts.TEST:
            if not (name == TOP_LEVEL and after and after.source.startswith(before.source)):
                faults.append(f"{what} belongs to the existing tests, and is not a target")
        elif keys.uncovered([(path, name)], zone):
            faults.append(f"{what} is outside the claim")
    if is_test_file and after and len(_SILENCING.findall(after.source)) > len(_SILENCING.findall(before.source)):
        faults.append(f"what is added to {path} decides which tests run, and the file is not a target")
    yield from faults
    if faults or has_target or (is_at_home and not is_test_file):
        return
    # Whoever renames or removes a target must also mend the imports of it.
    was_imported, is_imported = _imported(before), _imported(after)
    if was_imported - is_imported - {_short(name) for _, name in core}:
        yield f"{path} has lost an import, and is not a target"
    elif is_test_file and (rebound := _rebound(before, after)):
        yield f"a new import replaces the {rebound[0]} of the existing tests in {path}, which is not a target"
    elif not names and was_imported == is_imported and not is_at_home:
        yield f"{path} is outside the claim"


def _is_used(name: str, changed: Sequence[str], path: str, words: dict[str, set[bytes]]) -> bool:
    """A member of a new class is used if the class is."""
    forms = {_short(each) for each in changed if f"{name}.".startswith(f"{each}.")}
    return any(forms & found for other, found in words.items() if other != path)


def _short(name: str) -> bytes:
    return name.removesuffix(".*").rpartition(".")[2].encode()


def _rebound(before: Version, after: Version | None) -> list[str]:
    """The names at the top level that an added import gives one more meaning."""
    old, new = _meanings(before), _meanings(after)
    return [name for name in old.keys() - {"*", "_", "."} if len(new.get(name, ())) > len(old[name])]


def _meanings(version: Version | None) -> dict[str, set[int | None]]:
    """Imports of the same thing share one expression. None is a definition in the file itself."""
    meanings: dict[str, set[int | None]] = {}
    for each in version.facts.definitions[1:] if version and version.facts else ():
        if each.parent == 0:
            meanings.setdefault(each.name, set()).add(each.type if each.kind == "import" else None)
    return meanings


def _imported(version: Version | None) -> set[bytes]:
    """The words on the lines that import."""
    if version is None or version.facts is None:
        return set()
    lines = version.source.split(b"\n")
    numbers = {line for role, _, _, _, line, _ in version.facts.sites if role == facts.IMPORTS}
    numbers.update(each.line for each in version.facts.definitions if each.kind == "import")
    return {word for number in numbers for word in _WORD.findall(lines[number - 1])}
