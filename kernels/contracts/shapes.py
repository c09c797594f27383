"""A declaration as its users see it, and how the arguments of a call meet its parameters."""

from collections.abc import Sequence

import msgspec

POSITIONAL, EITHER, KEYWORD, REST, KEYWORD_REST = "positional", "either", "keyword", "rest", "keyword rest"
SPREAD = "*"
VISIBILITIES = PRIVATE, FILE, PACKAGE, PROTECTED, PUBLIC = "private", "file", "package", "protected", "public"


class Parameter(msgspec.Struct, frozen=True):
    name: str
    type: str = ""
    is_optional: bool = False
    passing: str = POSITIONAL

    @property
    def is_required(self) -> bool:
        return not self.is_optional and self.passing not in (REST, KEYWORD_REST)


class Shape(msgspec.Struct, frozen=True):
    """Types are as they were written. It holds no position, so equal shapes mean an unchanged interface."""

    parameters: tuple[Parameter, ...] | None = None
    """Without the receiver. None for what is not called."""
    results: tuple[str, ...] = ()
    """What a function returns, a variable holds or an alias stands for."""
    visibility: str = PUBLIC
    is_async: bool = False
    is_static: bool = False
    takes_receiver: bool = False
    needs_pointer: bool = False
    is_abstract: bool = False
    """Of a member, that each concrete subtype must supply it. Of a type, that it need not supply any."""
    is_optional: bool = False
    is_record: bool = False
    """A type whose fields are its constructor's parameters."""
    wrappers: tuple[str, ...] = ()
    """Decorators that may give it another signature."""


class Binding(msgspec.Struct):
    places: list[Parameter | None]
    """The parameter of each argument."""
    problems: dict[str, str]
    """By their sort, which stays the same when the names in the message change."""


def bind(parameters: Sequence[Parameter], keywords: Sequence[str]) -> Binding:
    """For each argument `keywords` has its name, SPREAD, or nothing."""
    ordered = [each for each in parameters if each.passing in (POSITIONAL, EITHER)]
    named = {each.name: each for each in parameters if each.passing in (EITHER, KEYWORD)}
    rest, keyword_rest = (next((p for p in parameters if p.passing == way), None) for way in (REST, KEYWORD_REST))
    binding, free, has_spread = Binding([], {}), iter(ordered), False
    for keyword in keywords:
        has_spread |= keyword == SPREAD
        if keyword == SPREAD or (has_spread and not keyword):
            place = None
        elif not keyword:
            if (place := next(free, rest)) is None:
                given = list(keywords).count("")
                binding.problems["surplus"] = f"takes {len(ordered)} positional arguments, and is given {given}"
        elif (place := named.get(keyword, keyword_rest)) is None:
            binding.problems[f"keyword {keyword}"] = f"takes no keyword {keyword}"
        elif place is not keyword_rest and place in binding.places:
            binding.problems[f"twice {keyword}"] = f"is given {keyword} twice"
        binding.places.append(place)
    missing = [each for each in parameters if each.is_required and not any(each is p for p in binding.places)]
    if missing and not has_spread:
        names = ", ".join(each.name or each.type for each in missing)
        binding.problems[f"missing {len(missing)}"] = f"needs {names}, which the call does not give"
    return binding


def arity_mismatch(theirs: Shape, own: Shape, may_take_fewer: bool, is_exact: bool) -> str:
    """Why a call that `theirs` allows is not allowed by `own`, if there is one."""
    listed = [each for each in theirs.parameters or () if each.passing not in (REST, KEYWORD_REST)]
    if is_exact:
        return "they take different parameters" * (len(theirs.parameters or ()) != len(own.parameters or ()))
    for passed in (listed,) if may_take_fewer else (listed, [each for each in listed if each.is_required]):
        problems = bind(own.parameters or (), [each.name * (each.passing == KEYWORD) for each in passed]).problems
        for sort, said in problems.items():
            if not (may_take_fewer and sort == "surplus") and len(listed) == len(theirs.parameters or ()):
                return f"it {said}"
    return ""
