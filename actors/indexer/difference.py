"""How a working tree differs from the log's record of it, and the event that closes the gap."""

from collections.abc import Iterable, Mapping

import msgspec

from ...events.blobs import Blobs, Packed, pack
from ...events.history import LOST
from ...events.indexing import Changes, CheckoutIndexed, IndexedFile, checkout_stream, facts_name
from ...events.log import Log
from ...events.past import is_erased
from ...kernels.languages import all_languages, language_of
from ...workspace.pool import Failure, Pool
from ...workspace.survey import Surveyor
from ..actor import Outcome, Progress
from .extracting import Extracted, Job, extract_file
from .staleness import stale_paths

SECONDS_PER_FILE = 30
UNSAVED_FILES_MAX = 200
"""Facts are saved as they come, so an interrupted index goes on from where it was."""


def index_lock(checkout: str) -> str:
    return f"index-{checkout}"


class Difference:
    def __init__(
        self, log: Log, surveyor: Surveyor, files: Mapping[str, IndexedFile], only: Iterable[str] | None = None
    ) -> None:
        """Surveys the tree, or the paths `only`. `files` are those that the log lists."""
        self._log = log
        self._tree = surveyor.tree
        self._verdicts = surveyor.survey(only)
        self._changes: Changes = {}
        self.unparsed: list[Job] = []
        """The changed files whose facts the store lacks."""
        self.parsed = 0
        for path in stale_paths(self._verdicts, files, only):
            verdict, language = self._verdicts.get(path), language_of(path)
            if verdict is None or language is None:
                self._changes[path] = None
            elif isinstance(verdict, str):
                self._changes[path] = IndexedFile(None, None, language.recipe, verdict)
            elif facts := log.blobs.named(facts_name(verdict, language.recipe)):
                self._changes[path] = IndexedFile(verdict, facts, language.recipe)
            else:
                self.unparsed.append(Job(path, str(self._tree.root), language.name, surveyor.settings.max_file_bytes))

    def take(self, parsed: Mapping[str, IndexedFile]) -> None:
        """Accept what was parsed elsewhere, but not for a file that has changed since."""
        current = {path: file for path, file in parsed.items() if file.source == self._verdicts.get(path, "")}
        self._changes |= {job.path: current[job.path] for job in self.unparsed if job.path in current}
        self.unparsed = [job for job in self.unparsed if job.path not in current]
        self.parsed += len(current)

    def parse(self, pool: Pool, progress: Progress) -> None:
        jobs, self.unparsed = self.unparsed, []
        harvest = Harvest(self._log.blobs)
        for done, (job, result) in enumerate(pool.map(extract_file, jobs, seconds=SECONDS_PER_FILE), 1):
            self._changes[job.path] = harvest.add(result, job.language, self._verdicts[job.path])
            if done % UNSAVED_FILES_MAX == 0 or done == len(jobs):
                harvest.save()
            progress("parsing", done, len(jobs))
        self.parsed += len(jobs)

    def outcome(self, checkout: str, version: int) -> Outcome:
        """`version` is that of the checkout's stream when its files were listed."""
        if version and not self._changes:
            return Outcome()
        blob = pack(msgspec.msgpack.encode(dict(sorted(self._changes.items()))))
        self._log.blobs.put([blob])
        stream = checkout_stream(checkout)
        indexed = CheckoutIndexed(checkout, self._tree.commit(), blob.hash, self.parsed)
        return Outcome([(stream, indexed)], {stream: version})


class Harvest:
    """Sources and facts that are not yet in the store."""

    def __init__(self, stored: Blobs) -> None:
        self._stored = stored
        self._blobs: list[Packed] = []
        self._names: dict[bytes, bytes] = {}

    def add(self, result: Extracted | Failure, language: str, surveyed: bytes | str) -> IndexedFile:
        recipe = all_languages()[language].recipe
        if isinstance(result, Failure):
            # With its hash on record, the file is not tried again until it changes.
            source = surveyed if isinstance(surveyed, bytes) else None
            return IndexedFile(source, None, recipe, f"parser: {result.reason}")
        if result.source and is_erased(self._stored, result.source.blob.hash):
            # Its facts may hold the secret too, and those of another extractor or language have no tombstone.
            self._names |= result.source.names
            return IndexedFile(result.source.hash, None, recipe, LOST)
        if result.source:
            self._blobs += filter(None, (result.source.blob, result.facts))
            self._names |= result.source.names
            if result.facts:
                self._names[facts_name(result.source.hash, recipe)] = result.facts.hash
        source, facts = result.source and result.source.hash, result.facts and result.facts.hash
        return IndexedFile(source, facts, recipe, result.skipped)

    def save(self) -> None:
        self._stored.put(self._blobs, self._names)
        self._blobs, self._names = [], {}
