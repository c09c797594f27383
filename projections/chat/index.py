"""A repository's imported messages, by word. The index holds no text: a hit is a place in the log."""

import re
import shutil
import tempfile
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import msgspec
import tantivy
from tantivy import Filter, Occur, Query

from ...errors import WakelineError
from ...events.chat import ChatRecorded, Message, chats_stream
from ...events.log import Log
from ...kernels.progress import Progress
from ...kernels.search.words import STOP_WORDS
from ...workspace.checked import read_checked, write_checked
from ...workspace.store import PRIVATE_FOLDER, Store

FOLDER = "chat"
LAYOUT = 1
TERMS_MAX = 32
_WRITER_BYTES = 60_000_000
_PLACES_A_BATCH = 1 << 16
_STATE = "state"
# Chinese, Japanese and Thai put no space between words, so each of their characters counts as one.
_ALONE = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = rf"[\p{{L}}\p{{N}}\p{{M}}&&[^{_ALONE}]]+|[{_ALONE}]"


class Hit(NamedTuple):
    agent: str
    number: int
    message: Message


class _State(msgspec.Struct):
    version: int = 0
    position: int = 0
    leaf_hash: bytes | None = None
    checksums: dict[str, int] = {}
    """By file. Tantivy checks none as it reads, and would answer wrongly from a damaged one."""


class ChatIndex:
    """A long-lived process keeps it, so that later searches find it open."""

    def __init__(self, store: Store, log: Log, repository: str) -> None:
        self._store = store
        self._log = log
        self._repository = repository
        self._folder = store.views_folder / FOLDER / repository
        self._state = _State()
        self._searcher: tantivy.Searcher | None = None
        if not log.writable:
            # Even a reader makes a lock file, so where the store is read-only this works on a copy.
            self._scratch = tempfile.TemporaryDirectory(prefix="wakeline-chat-", ignore_cleanup_errors=True)
            stored, self._folder = self._folder, Path(self._scratch.name, FOLDER)
            with suppress(OSError):
                shutil.copytree(stored, self._folder, copy_function=shutil.copyfile)
                self._folder.chmod(PRIVATE_FOLDER)

    def rebuild(self, progress: Progress) -> int:
        """From the log alone. Returns the number of messages."""
        with self._lock():
            shutil.rmtree(self._folder, ignore_errors=True)
        self._searcher = None
        return self._current(progress).num_docs

    def search(
        self, terms: list[str], agent: str | None, roles: Collection[str], skip: int, count: int, progress: Progress
    ) -> tuple[list[Hit], int]:
        """Some of the messages that have all the terms, best first, and how many there are."""
        searcher, schema = self._current(progress), _schema()
        clauses = [(Occur.Must, Query.term_query(schema, "text", term, "freq")) for term in terms]
        for field, wanted in (("agent", [agent] if agent else []), ("role", list(roles))):
            if wanted:
                either = [(Occur.Should, Query.term_query(schema, field, each, "basic")) for each in wanted]
                clauses.append((Occur.Must, Query.const_score_query(Query.boolean_query(either), 0)))
        most = searcher.num_docs
        found = searcher.search(Query.boolean_query(clauses), max(min(count or most, most), 1), offset=min(skip, most))
        places = searcher.fast_field_values("place", [address for _, address in found.hits])
        return self._hits([int(place or 0) for place in places]), getattr(found, "count")  # noqa: B009 (not in the stub)

    def _hits(self, places: list[int]) -> list[Hit]:
        hits: dict[int, Hit] = {}
        position, batch, messages = 0, None, []
        for place in sorted(places):
            if batch is None or position != place // _PLACES_A_BATCH:
                batch = self._batch(position := place // _PLACES_A_BATCH)
                messages = batch.read(self._log.blobs)
            hits[place] = Hit(batch.agent, batch.first + place % _PLACES_A_BATCH, messages[place % _PLACES_A_BATCH])
        return [hits[place] for place in places]

    def _current(self, progress: Progress) -> tantivy.Searcher:
        stream = chats_stream(self._repository)
        if self._searcher is None or self._state.version != self._log.stream_version(stream):
            with self._lock():
                self._searcher = self._caught_up(stream, progress)
        return self._searcher

    def _caught_up(self, stream: str, progress: Progress) -> tantivy.Searcher:
        state = read_checked(self._folder / _STATE, _State, LAYOUT)
        if state is None or not self._is_sound(state):
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder.mkdir(PRIVATE_FOLDER, parents=True)
            state = _State()
        try:
            index = tantivy.Index(_schema(), str(self._folder))
            index.register_tokenizer("words", _analyzer())
            index.config_reader("manual")
            if not state.checksums or state.version != self._log.stream_version(stream):
                self._extend(index, state, stream, progress)
            index.reload()
        except ValueError as error:
            raise WakelineError(f"cannot keep the chat index in {self._folder}: {error}") from error
        self._state = state
        return index.searcher()

    def _is_sound(self, state: _State) -> bool:
        """A writer that was killed after its commit has changed `meta.json`, so that is noticed here too."""
        with suppress(OSError):
            is_of_this_log = state.leaf_hash == self._log.leaf_hash(state.position)
            return is_of_this_log and all(self._checksum(name) == sum for name, sum in state.checksums.items())
        return False

    def _extend(self, index: tantivy.Index, state: _State, stream: str, progress: Progress) -> None:
        writer, first, last = (
            index.writer(_WRITER_BYTES, num_threads=1),
            state.version,
            self._log.stream_version(stream),
        )
        for recorded in self._log.read_stream(stream, first):
            batch = self._batch(position := recorded.position - 1)
            for place, message in enumerate(batch.read(self._log.blobs), position * _PLACES_A_BATCH):
                document = tantivy.Document()
                document.add_text("text", f"{message.tool} {message.text}")
                document.add_text("agent", batch.agent)
                document.add_text("role", message.role)
                document.add_unsigned("place", place)
                writer.add_document(document)
            state.version, state.position = recorded.version, recorded.position
            progress("indexing chats", state.version - first, last - first)
        writer.commit()
        writer.wait_merging_threads()
        known = {name: sum for name, sum in state.checksums.items() if re.match(r"\w{32}\.", name)}
        names = [file.name for file in self._folder.iterdir() if file.name != _STATE and file.suffix != ".lock"]
        state.checksums = {name: known[name] if name in known else self._checksum(name) for name in names}
        state.leaf_hash = self._log.leaf_hash(state.position)
        write_checked(self._folder / _STATE, state, LAYOUT)

    def _batch(self, position: int) -> ChatRecorded:
        recorded = self._log.get(position)
        if recorded is None or not isinstance(batch := recorded.event, ChatRecorded):
            raise WakelineError(f"event {position} is not a batch of messages; `wakeline replay` rebuilds the views")
        return batch

    def _checksum(self, name: str) -> int:
        return crc32((self._folder / name).read_bytes())

    def _lock(self) -> AbstractContextManager[None]:
        return self._store.lock(f"chat-{self._repository}") if self._log.writable else nullcontext()


def terms_of(question: str) -> list[str]:
    """A question has no syntax, so any text is only text."""
    telling = " ".join(word for word in question.split() if word.lower() not in STOP_WORDS)
    return list(dict.fromkeys(stems_in(telling) or stems_in(question)))[:TERMS_MAX]


def stems_in(text: str) -> list[str]:
    return _analyzer().analyze(text)


@cache
def _analyzer() -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.regex(_WORD))
    for each in (Filter.remove_long(80), Filter.lowercase(), Filter.stemmer("english")):
        builder = builder.filter(each)
    return builder.build()


@cache
def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="words", index_option="freq")
    for field in ("agent", "role"):
        builder.add_text_field(field, tokenizer_name="raw", index_option="basic")
    builder.add_unsigned_field("place", fast=True)
    return builder.build()
