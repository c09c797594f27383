"""Whether a requirement admits a version, by each ecosystem's rules. A path or an address admits all."""

import operator
import re

from .packages import CARGO, GO, MAVEN, PYTHON

_Release = tuple[int, ...]

_COMPARATOR = re.compile(r"(\^|~|[<>]=?|=)?\s*v?(\d+(?:\.\d+){0,2})(\.[xX*])?(?:\.[xX*])?(?:[-+][\w.+-]*)?")
_MAVEN_RANGE = re.compile(r"([\[(])([^,\])]*)(,?)([^\])]*)([\])])")


def admits(ecosystem: str, requirement: str, version: str) -> bool:
    """A version on its way to a release, such as `2.0.dev` or `2.0-SNAPSHOT`, counts as that release."""
    if not (release := _release(version)) or not requirement or re.search(r"[:/@$]", requirement):
        return True
    if ecosystem == GO or (ecosystem == MAVEN and requirement[0] not in "[("):
        return _release(requirement) in ((), release)
    if ecosystem == MAVEN:
        return any(_in_maven_range(release, *found) for found in _MAVEN_RANGE.findall(requirement))
    # Poetry writes npm's ranges.
    if ecosystem == PYTHON and re.match(r"[<>]|[=!~]=", requirement) and "||" not in requirement:
        return _by_pep_440(requirement, release)
    return any(_in_range(release, each, "^" if ecosystem == CARGO else "=") for each in requirement.split("||"))


def _release(version: str) -> _Release:
    found = re.match(r"\s*v?(\d+(?:\.\d+)*)", version)
    numbers = tuple(map(int, found[1].split("."))) if found else ()
    return numbers and numbers + (0,) * (3 - len(numbers))


def _by_pep_440(requirement: str, release: _Release) -> bool:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        return SpecifierSet(requirement).contains(".".join(map(str, release)))
    except InvalidSpecifier:
        return True


def _in_range(release: _Release, comparators: str, bare: str) -> bool:
    spelled = re.sub(r"(\S+)\s+-\s+(\S+)", r">=\1 <=\2", comparators)
    for sign, digits, wildcard in _COMPARATOR.findall(spelled):
        given = tuple(map(int, digits.split(".")))
        sign = sign or ("=" if wildcard else bare)
        if sign in "^~":
            # A caret holds every number up to the first that is not zero; a tilde, the first two.
            held = next((at + 1 for at, each in enumerate(given) if each), len(given)) if sign == "^" else 2
            holds = release >= given and release[: min(held, len(given))] == given[:held]
        else:
            compare = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}[sign]
            holds = compare(release[: len(given)], given)
        if not holds:
            return False
    return True


def _in_maven_range(release: _Release, opening: str, low: str, comma: str, high: str, closing: str) -> bool:
    least, most = _release(low), _release(high if comma else low)
    is_above = release >= least if opening == "[" else release > least
    return is_above and (not most or (release <= most if closing == "]" else release < most))
