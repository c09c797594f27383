"""The holds in force. The stream is short, so this view is folded afresh whenever it is needed."""

from collections.abc import Callable, Sequence

from ..errors import WakelineError
from ..events.log import Log
from ..events.removals import HOLDS, HoldPlaced, HoldReleased
from .blob_uses import Use


class Holds:
    def __init__(self, log: Log) -> None:
        self.version = 0
        self.active: dict[str, HoldPlaced] = {}
        for recorded in log.read_stream(HOLDS):
            self.version = recorded.version
            match event := recorded.event:
                case HoldPlaced():
                    self.active[f"h{recorded.position}"] = event
                case HoldReleased():
                    self.active.pop(event.id, None)
        self._matchers = {id: self.matcher(hold.paths) for id, hold in self.active.items()}

    @staticmethod
    def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
        if not patterns:
            return lambda path: True
        from pathspec import GitIgnoreSpec

        try:
            return GitIgnoreSpec.from_lines(patterns).match_file
        except ValueError as error:
            raise WakelineError(f"--path takes a pattern as in .gitignore: {error}") from error

    def over(self, use: Use) -> list[str]:
        """The ids of those that cover this use of a file's source or facts."""
        return [
            id
            for id, hold in self.active.items()
            if use.path
            and hold.repository in (None, use.repository)
            and (hold.since is None or use.until is None or use.until >= hold.since)
            and (hold.until is None or use.since <= hold.until)
            and self._matchers[id](use.path)
        ]
