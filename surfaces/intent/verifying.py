"""What intent adds to `verify`: the checks of pinned clauses, and advice on what is said of the code that changed."""

from collections.abc import Iterator
from functools import cache, cached_property

from ...events.intent import ClauseKept
from ...events.prose import ERASED
from ...kernels.redaction import redact
from ...projections.contracts.findings import Finding
from ...projections.intent.book import Book
from ...projections.intent.specification import Specification
from ...projections.intent.units import Place, Unit
from ...workspace import diff
from ..answer import Row
from ..contracts.subject import Subject
from .entry import Runner
from .opening import unit_row
from .showing import clause_row, link_row, marks, said

CHECK_SECONDS = 600
OUTPUT_LINES_SHOWN = 5
OUTPUT_CHARACTERS_SHOWN = 500


class Review:
    """The specification before and after a change."""

    def __init__(self, subject: Subject) -> None:
        session, change = subject.session, subject.change
        self.subject = subject
        book = Book.current(session.store, session.log, session.checkout.repository)
        self.old, self.new = (
            Specification(book, session.log.blobs, code.graph, lambda path, code=code: code.file(path).source)
            for code in (change.old, change.new)
        )

    def failed_checks(self, may_run: bool | Runner) -> Iterator[Finding]:
        """Every check runs, whatever the change touches, since no graph knows what a command depends on."""
        checked = [each for each in self.new.book.kept.values() if each.check and each.pinned_by]
        if checked and (obstacle := self._obstacle(may_run)):
            self.subject.notes.append(f"the checks of {len(checked)} pinned clauses were not run: {obstacle}")
            return
        run = cache(may_run if callable(may_run) else self._run)
        for kept in checked:
            unit, command = self._unit_of(kept), self.new.prose(kept.check)
            if unit is None or command == ERASED:
                why = (
                    "it has been erased" if unit else f"{kept.about.symbol or kept.about.path} is not in this checkout"
                )
                self.subject.notes.append(f"the check of the pinned clause {kept.id} was not run: {why}")
                continue
            status, output = run(command)
            if status:
                yield self._finding(kept, unit, f"the check `{command}` exited with {status}", _ending(output))

    def advice(self) -> Iterator[Row]:
        yield from self._linked()
        for at, group in self.old.kept.items():
            unit = self.old.units.at(*at)
            for kept in group if unit and self._touches(unit) else ():
                now = self.successor(unit) if unit else None
                # A check speaks for its clause, unless the code is gone.
                if unit and kept.pinned_by and not (kept.check and now):
                    row = clause_row(self.old.kept_clause(kept, unit))
                    fate = "has changed" if now else "is gone"
                    text = f"{unit.name} {fate}; {row['kind']} ({marks(row)}): {row['text']}"
                    yield unit_row(now or unit, kind="pinned-clause", id=kept.id, text=text)

    def successor(self, unit: Unit) -> Unit | None:
        return self.new.units.at(*self._successors.get(unit.place, unit.place))

    @cached_property
    def _successors(self) -> dict[Place, Place]:
        pairs = ((each.old, each.new) for each in self.subject.change.comparison.changes)
        return {(old.path, old.symbol.qualified): (new.path, new.symbol.qualified) for old, new in pairs if old and new}

    @cached_property
    def _changed(self) -> set[Place]:
        changes = self.subject.change.comparison.changes
        return {(node.path, node.symbol.qualified) for each in changes for node in (each.old, each.new) if node}

    def _touches(self, unit: Unit) -> bool:
        """Its layout and its place do not count."""
        if not any(map(unit.holds, self._changed)):
            return False
        now = self.successor(unit)
        return now is None or not unit.symbol or self.old.key_of(unit) != self.new.key_of(now)

    def _linked(self) -> Iterator[Row]:
        edited = {each.path for each in self.subject.edits}
        for link in self.new.book.links.values():
            was = self.old.units.at(*self.old.place_of(link.about))
            now = (was and self.successor(was)) or self.new.units.at(*self.new.place_of(link.about))
            if not (unit := now or was):
                continue
            path, section = self.old.place_of(link.section)
            is_reworded = (path, section) in self._changed if section else path in edited
            is_touched = self._touches(was) if was else True
            row = link_row(self.new, link)
            name = row["path"] + row["section"]
            if is_touched:
                text = f"{name} specifies {unit.name}, which {'has changed' if now else 'is gone'}"
                text += ", and that text is gone" if row["gone"] else ", as has that text" * is_reworded
                yield {
                    "kind": "specification",
                    "path": row["path"],
                    "line": row["line"],
                    "symbol": unit.name,
                    "text": text,
                }
            elif is_reworded:
                fate = "is gone" if row["gone"] else "has changed"
                text = f"{name} {fate}, and {unit.name}, which it specifies, has not"
                yield unit_row(unit, kind="specification", text=text)

    def _unit_of(self, kept: ClauseKept) -> Unit | None:
        """As the change leaves it; if the change removes it, as it was."""
        was = self.old.units.at(*self.old.place_of(kept.about))
        return self.new.units.at(*self.new.place_of(kept.about)) or (was and (self.successor(was) or was))

    def _obstacle(self, may_run: bool | Runner) -> str:
        """A check sees the files on disk, which must be those that are being verified."""
        if may_run is not True:
            return "" if may_run else "`wakeline verify` in a shell runs them"
        subject, tree = self.subject, self.subject.session.tree
        if subject.head:
            is_there = subject.head == tree.commit() and not diff.paths_since(tree.root, subject.head, False)
            return "" if is_there else f"the working tree is not {subject.head[:12]}"
        return "" if subject.change.new.graph is subject.session.graph else "the patch is not applied"

    def _run(self, command: str) -> tuple[int, str]:
        from ...workspace.commands import run_shell

        return run_shell(command, self.subject.session.tree.root, CHECK_SECONDS)

    def _finding(self, kept: ClauseKept, unit: Unit, outcome: str, output: str) -> Finding:
        clause = said(clause_row(self.new.kept_clause(kept, unit)))
        message = f"{outcome}, against the {kept.kind} {kept.id} {clause}"
        path, line, symbol = unit_row(unit).values()
        # A command fails alike for any reason, so accepting one change's failure must not accept the next change's.
        files, paths = self.subject.change.new.graph.files, self.subject.change.paths
        sources = [files[each].source for each in paths if each in files]
        change = f"{kept.id} {outcome} {self.new.key_of(unit)} {sources}"
        return Finding("clause", path, line, symbol, message, (path, line, symbol), change, evidence=output)


def _ending(output: str) -> str:
    lines = [line.strip() for line in redact(output).splitlines() if line.strip()]
    return " | ".join(lines[-OUTPUT_LINES_SHOWN:])[-OUTPUT_CHARACTERS_SHOWN:]
