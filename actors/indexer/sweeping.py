"""The indexer's work on the past: it records what commits hold, and parses only what it has not seen before."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...errors import WakelineError
from ...events.blobs import Packed, digest, pack
from ...events.event import Event, Recorded
from ...events.history import LOST, CommitSwept, SweepRequested, Wanted
from ...events.indexing import Changes, IndexedFile, facts_name
from ...events.past import is_erased
from ...events.prose import pack_prose
from ...events.sources import has_source, stored_hash
from ...kernels.languages import all_languages, language_of
from ...projections.checkouts import Checkout, Checkouts
from ...projections.temporal.commits import Files, SweptCommits, apply, difference
from ...workspace import commits
from ...workspace.commits import Commit, Entry, Objects
from ...workspace.pool import Pool
from ...workspace.settings import SETTINGS_FILE, Settings
from ..actor import Actor, Outcome, Progress
from .difference import SECONDS_PER_FILE, UNSAVED_FILES_MAX, Harvest
from .extracting import Extracted, Job, extract_file

LINEAGE_MAX = 1000
"""After this many commits recorded as differences, one lists its whole tree, which bounds the cost of reading any."""
MESSAGE_CHARACTERS_MAX = 10_000


class _Blob(NamedTuple):
    """All that decides what a file of a commit is indexed as."""

    entry: Entry
    language: str
    max_bytes: int


class _Tree(NamedTuple):
    commit: Commit
    files: dict[str, _Blob | IndexedFile | None]
    is_whole: bool
    """Else `files` has only what differs from the tree before."""
    has_invalid_settings: bool
    absent_submodules: dict[str, str]


class Sweeper(Actor):
    name = "indexer"

    def guard(self, request: Recorded) -> AbstractContextManager[object]:
        return self.store.lock(f"sweep-{self._checkout(request).repository}")

    def handle(self, request: Recorded, progress: Progress) -> Outcome:
        checkout, data = self._checkout(request), self.log.blobs.get(_asked(request).wanted)
        if data is None:
            raise WakelineError("the list of what to sweep has left the log; ask again")
        wanted = msgspec.msgpack.decode(data, type=Wanted)
        if not wanted.commits:
            stored = ((self.log.blobs.get(source), language) for source, language in wanted.sources)
            self._parse(
                ((data, language) for data, language in stored if data is not None), progress, len(wanted.sources)
            )
            return Outcome()
        with Objects() as objects:
            trees = list(_trees(checkout.root, wanted, objects))
            blobs = {each: None for tree in trees for each in tree.files.values() if isinstance(each, _Blob)}
            indexed, parsed = self._indexed(list(blobs), objects, progress)
        return self._outcome(checkout, wanted.recipe, trees, indexed, parsed)

    def _checkout(self, request: Recorded) -> Checkout:
        return Checkouts.fold(self.log).by_id(_asked(request).checkout)

    def _indexed(
        self, blobs: list[_Blob], objects: Objects, progress: Progress
    ) -> tuple[dict[_Blob, IndexedFile], set[_Blob]]:
        """What each is indexed as, and which of them had to be parsed."""
        indexed: dict[_Blob, IndexedFile] = {}
        unseen: dict[tuple[bytes, str], list[_Blob]] = {}
        for blob in blobs:
            recipe = all_languages()[blob.language].recipe
            if blob.entry.mode == commits.SYMLINK:
                indexed[blob] = IndexedFile(None, None, recipe, "symlink")
            elif isinstance(data := objects.blob(blob.entry, blob.max_bytes), int):
                reason = f"oversized: {data} bytes, and max_file_bytes is {blob.max_bytes}"
                indexed[blob] = IndexedFile(None, None, recipe, reason)
            elif facts := self._known_facts(source := digest(data), recipe):
                indexed[blob] = IndexedFile(source, facts, recipe)
            elif is_erased(self.log.blobs, stored_hash(self.log.blobs, source)):
                indexed[blob] = IndexedFile(source, None, recipe, LOST)
            else:
                unseen.setdefault((source, blob.language), []).append(blob)
        # They are read again, one by one, so that a long history need not fit in memory.
        reread = ((objects.blob(blob.entry, blob.max_bytes), blob.language) for blob, *_ in unseen.values())
        jobs = ((data, language) for data, language in reread if isinstance(data, bytes))
        for key, file in self._parse(jobs, progress, len(unseen)).items():
            indexed |= dict.fromkeys(unseen[key], file)
        return indexed, {first for first, *_ in unseen.values() if indexed[first].source}

    def _known_facts(self, source: bytes, recipe: str) -> bytes | None:
        blobs = self.log.blobs
        facts = blobs.named(facts_name(source, recipe))
        return facts if facts and blobs.has(facts) and has_source(blobs, source) else None

    def _parse(
        self, sources: Iterable[tuple[bytes, str]], progress: Progress, total: int
    ) -> dict[tuple[bytes, str], IndexedFile]:
        """By the source's hash and its language. Facts are saved as they come, so an interrupted sweep goes on."""
        files: dict[tuple[bytes, str], IndexedFile] = {}
        harvest = Harvest(self.log.blobs)
        # The folder is this process's, since a worker that is stopped cannot remove its file.
        with tempfile.TemporaryDirectory(prefix="wakeline-sweep-") as folder, Pool() as pool:
            jobs = ((data, language, folder) for data, language in sources)
            for (data, language, _), result in pool.map(extract_blob, jobs, seconds=SECONDS_PER_FILE):
                source = digest(data)
                files[source, language] = harvest.add(result, language, source)
                if len(files) % UNSAVED_FILES_MAX == 0:
                    harvest.save()
                progress("parsing", len(files), total)
        harvest.save()
        return files

    def _outcome(
        self, checkout: Checkout, recipe: str, trees: list[_Tree], indexed: dict[_Blob, IndexedFile], parsed: set[_Blob]
    ) -> Outcome:
        view = SweptCommits.current(self.store, self.log, checkout.repository)
        base, files = self._base(view, trees[0].commit, recipe)
        events: list[tuple[str, Event]] = []
        blobs: list[Packed] = []
        for version, (commit, listed, is_whole, is_invalid, absent) in enumerate(trees, view.version + 1):
            changes: Changes = {
                path: indexed[each] if isinstance(each, _Blob) else each for path, each in listed.items()
            }
            if is_whole:
                changes = difference(files, {path: file for path, file in changes.items() if file})
            apply(files, changes)
            words = pack_prose(f"{commit.author}\n{commit.message}", MESSAGE_CHARACTERS_MAX)
            blobs += [words, listing := pack(msgspec.msgpack.encode(dict(sorted(changes.items()))))]
            first_seen = parsed.intersection(listed.values())
            parsed = parsed - first_seen
            about = (commit.id, commit.parents, commit.time, words.hash, recipe)
            events.append((view.stream, CommitSwept(*about, base, listing.hash, len(first_seen), is_invalid, absent)))
            base = version
        self.log.blobs.put(blobs)
        return Outcome(events, {view.stream: view.version})

    def _base(self, view: SweptCommits, commit: Commit, recipe: str) -> tuple[int, Files]:
        """Any swept commit will do, and the nearer it is the less there is to record."""
        parent = view.version_of(commit.parents[0], recipe) if commit.parents else 0
        base = parent or max(view.versions.get(recipe, {}).values(), default=0)
        files = view.files(self.log, base) if len(view.lineage(self.log, base)) < LINEAGE_MAX else None
        return (0, {}) if files is None else (base, files)


def extract_blob(job: tuple[bytes, str, str]) -> Extracted:
    data, language, folder = job
    with commits.as_file(data, folder) as file:
        return extract_file(Job(os.path.basename(file), folder, language, len(data)))


def _trees(root: Path, wanted: Wanted, objects: Objects) -> Iterator[_Tree]:
    differences = commits.differences(root, wanted.commits)
    earlier_settings, absent = None, {}
    for commit in wanted.commits:
        own = objects.settings(root, commit)
        settings, is_excluded, is_invalid = _settings(wanted.settings if own is None else own)
        entries = differences.get(commit) if settings == earlier_settings else None
        earlier_settings, is_whole = settings, entries is None
        if entries is None:
            entries, absent = commits.listing(root, commit)
        if own is None and (unread := entries.get(SETTINGS_FILE)):
            # git says "missing" alike for a file that the commit lacks and one that a partial clone does.
            objects.blob(unread, 0)
        files: dict[str, _Blob | IndexedFile | None] = {}
        for path, entry in entries.items():
            if not (language := language_of(path)) or is_excluded(path):
                continue
            name = os.fsencode(path).decode(errors="backslashreplace")
            if entry and name != path:
                files[name] = IndexedFile(None, None, language.recipe, "name is not UTF-8")
            else:
                files[name] = entry and _Blob(entry, language.name, settings.max_file_bytes)
        yield _Tree(objects.commit(root, commit), files, is_whole, is_invalid, absent)


@lru_cache(8)
def _settings(text: bytes) -> tuple[Settings, Callable[[str], bool], bool]:
    """Nobody can mend an old commit, so invalid settings give the defaults, and answers say so."""
    try:
        settings = Settings.parse(text)
        return settings, settings.excluder(), False
    except WakelineError:
        return Settings(), Settings().excluder(), True


def _asked(request: Recorded) -> SweepRequested:
    if not isinstance(request.event, SweepRequested):
        raise WakelineError(f"the sweeper cannot handle {request.type}")
    return request.event
