"""Resolves a rename before it is written, and finds each name that would then mean something else."""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256

from ...actors.indexer.extracting import extract_source
from ...events.indexing import Changes, IndexedFile
from ...kernels import facts, links
from ...kernels.editing.splices import shifted
from ...kernels.languages import all_languages, language_of
from ...kernels.links import Address, Edge, Links, Symbol
from ...kernels.resolution.linker import Linker, symbols_of
from ...kernels.resolution.project import changed_in_file
from ...projections.graph.linking import Linking, Units
from ...projections.graph.offers import Offers
from ...workspace.pool import Failure, Pool
from ..answer import Row
from ..session import Session
from .family import UNCERTAIN_KINDS, Family
from .files import FileEdit
from .refusal import Refusal


class Rehearsal:
    def __init__(self, session: Session, family: Family, new: str, edits: Sequence[FileEdit], pool: Pool) -> None:
        self._graph = session.graph
        self._family = family
        self._new = new
        self._edits = {edit.file.path: edit for edit in edits}
        self._units = Units(session.log)
        self._changes: Changes = {edit.file.path: None for edit in edits}
        self._earlier: dict[Address, Address] = {}
        """For each symbol of an edited file, the address that it has today."""
        self.lost: dict[str, set[int]] = {}
        """By path, the renamed sites that `faults` found to mean nothing any more, where they are today."""
        offers = self._extract(pool)
        self._linking = Linking(self._units, self._graph, self._changes, offers)
        self._linker = Linker(self._linking)

    def faults(self, name_offsets: Mapping[str, Mapping[int, int]]) -> list[Row]:
        """`name_offsets` gives, by path, where each renamed site will be."""
        rows = [row for edit in self._edits.values() for row in self._pair_symbols(edit)]
        if rows:
            return rows
        for path in sorted(self._edits.keys() | self._readers()):
            rows += self._compare(path, name_offsets.get(path, {}))
        return rows

    def _extract(self, pool: Pool) -> Offers:
        jobs: dict[tuple[bytes, str], list[str]] = {}
        for edit in self._edits.values():
            if language := language_of(edit.new_path):
                jobs.setdefault((edit.source, language.name), []).append(edit.new_path)
        provided: dict[str, list[str]] = {}
        for job, encoded in pool.map(extract_source, list(jobs)):
            if isinstance(encoded, Failure):
                raise Refusal(f"the parser failed on {jobs[job][0]}: {encoded.reason}")
            language, key = all_languages()[job[1]], sha256(b"proposed" + encoded).digest()
            proposed = facts.decode(encoded)
            for path in jobs[job]:
                self._changes[path] = file = IndexedFile(None, key, language.recipe)
                self._units.offer(path, file, proposed)
                provided[path] = proposed.provides
        return Offers.of(provided.items(), len(provided))

    def _pair_symbols(self, edit: FileEdit) -> list[Row]:
        """A rename neither makes nor merges definitions, so they pair off in order."""
        path = edit.file.path
        before, after = self._graph.symbols(path), symbols_of(self._linking.unit(edit.new_path))[0]
        self._earlier |= {(edit.new_path, b.key): (path, a.key) for a, b in zip(before, after, strict=False)}
        if len(before) == len(after):
            return []
        places = [{(each.line, each.kind) for each in symbols} for symbols in (before, after)]
        line = min(places[0] ^ places[1], default=(1, ""))[0]
        reason = "would become a definition of its own" if len(after) > len(before) else "would merge with another"
        return [{"path": path, "line": line, "symbol": self._family.name, "reason": reason}]

    def _readers(self) -> set[str]:
        """The other files that looked a changed name up, and have a site with the old name or the new."""
        keys: set[int] = set()
        for path, file in self._changes.items():
            before = self._units.unit(path, self._graph.files[path]) if self._graph.has(path) else None
            keys |= changed_in_file(path, before, file and self._units.unit(path, file))
        paths = {path for key in keys for path in self._graph.paths_with(key)}
        names = (self._family.name, self._new)
        return {path for path in paths if any(edge.name in names for edge in self._graph.links(path).edges)}

    def _compare(self, path: str, renamed: Mapping[int, int]) -> Iterable[Row]:
        edit = self._edits.get(path)
        linked = self._linker.link(edit.new_path if edit else path)
        symbols, links_before = self._graph.symbols(path), self._graph.links(path)
        ours, rewritten = self._family.members.keys(), {new: old for old, new in renamed.items()}
        before: dict[int, tuple[Edge, set[Address]]] = {}
        for byte, (edge, meant) in self._meanings(links_before, {}).items():
            # The two meanings of a shorthand end up in two places.
            for address in meant:
                is_ours = byte in renamed and address in ours
                moved = renamed[byte] if is_ours else shifted(byte, edit.splices if edit else ())
                before.setdefault(moved, (edge, set()))[1].add(address)
        after = self._meanings(linked.links, self._earlier)
        for byte in sorted(before.keys() | after.keys()):
            was, will_be = (sites[byte][1] if byte in sites else set[Address]() for sites in (before, after))
            if was == will_be or (byte in rewritten and will_be and will_be <= ours and was <= ours):
                continue
            if byte in rewritten and not will_be:
                self.lost.setdefault(path, set()).add(rewritten[byte])
            edge = (before.get(byte) or after[byte])[0]
            holder: Symbol = (symbols if byte in before else linked.symbols)[edge.holder]
            reason = f"would {self._described(will_be - was, edge)}"
            yield {"path": path, "line": edge.line, "symbol": holder.qualified or "<module>", "reason": reason}

    def _meanings(self, file: Links, earlier: Mapping[Address, Address]) -> dict[int, tuple[Edge, set[Address]]]:
        """By offset, what each site with one of the two names certainly means."""
        sites: dict[int, tuple[Edge, set[Address]]] = {}
        for edge in file.edges:
            if edge.name in (self._family.name, self._new) and edge.target >= 0 and edge.kind not in UNCERTAIN_KINDS:
                target = file.targets[edge.target]
                sites.setdefault(edge.byte, (edge, set()))[1].add(earlier.get(target, target))
        return sites

    def _described(self, gained: set[Address], edge: Edge) -> str:
        if not gained:
            return f"no longer resolve as `{edge.name}` does now"
        node = self._graph.node(min(gained))
        what = f"{node.path}::{node.label}" if node else min(gained)[1]
        return f"{'override' if edge.kind == links.OVERRIDES else 'mean'} {what}"
