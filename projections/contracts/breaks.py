"""Every way in which a change can break the code that uses it."""

from collections.abc import Iterator

from . import calls, flows, heirs, literals, names
from .change import Change
from .findings import Finding


def breaks(change: Change) -> Iterator[Finding]:
    yield from names.lost_names(change)
    yield from names.hidden_names(change)
    yield from calls.unfit_calls(change)
    yield from flows.unfit_values(change)
    yield from flows.unfit_instances(change)
    yield from heirs.unimplemented(change)
    yield from literals.unfit_literals(change)
    yield from heirs.unraisable(change)
    yield from heirs.unfit_overrides(change)
