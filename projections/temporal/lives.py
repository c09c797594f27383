"""The life of a symbol: the commits that touched it, followed back through moves and new names."""

from collections.abc import Iterable

import msgspec

from ...kernels.links import Address
from ...workspace.commits import Commit
from ..graph.graph import Node
from .symbols import ADDED, REMOVED, Comparison, SymbolChange


class Touch(msgspec.Struct):
    commit: Commit | None
    """None for a change that is not committed."""
    change: SymbolChange


class Life(msgspec.Struct, eq=False):
    node: Node
    """As it last was."""
    touches: list[Touch] = []
    """The latest first."""

    @property
    def birth(self) -> Touch | None:
        """None if that was before the commits that were looked at."""
        return self.touches[-1] if self.touches and self.touches[-1].change.change == ADDED else None

    @property
    def death(self) -> Touch | None:
        return self.touches[0] if self.touches and self.touches[0].change.change == REMOVED else None

    @property
    def edits(self) -> list[Touch]:
        """Its churn: the commits that changed its code, between the first and the last."""
        return [
            each
            for each in self.touches
            if each.commit and each.change.old and each.change.new and each.change.is_edited
        ]


class Lives:
    """Give it the commits latest first. With `followed` it keeps to those symbols, and else to all that it meets."""

    def __init__(self, followed: Iterable[Node] | None = None) -> None:
        self.all = [Life(node) for node in followed or ()]
        self._follows_all = followed is None
        self._places = {life.node.address: life for life in self.all}
        """Where each was just before the commit that was last given."""

    def needs(self, paths: Iterable[str]) -> bool:
        """Whether a commit that changed these files has to be given."""
        return self._follows_all or not {path for path, _ in self._places}.isdisjoint(paths)

    def step_back(self, commit: Commit | None, comparison: Comparison) -> None:
        changes = {each.new.address: each for each in comparison.changes if each.new}
        added = ((None, each.new) for each in comparison.changes if each.new and not each.old)
        earlier: dict[Address, Life] = {}
        for old, new in (*comparison.pairs(), *added):
            if life := self._places.pop(new.address, None) or self._met(new):
                life.touches += [Touch(commit, changes[new.address])] if new.address in changes else []
                earlier |= {old.address: life} if old else {}
        for change in comparison.changes:
            if change.change == REMOVED and (life := self._met(change.node)):
                life.touches.append(Touch(commit, change))
                earlier[change.node.address] = life
        self._places |= earlier

    def _met(self, node: Node) -> Life | None:
        if not self._follows_all:
            return None
        self.all.append(Life(node))
        return self.all[-1]
