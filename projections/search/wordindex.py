"""The tantivy index of one shard. It takes stems, and no query syntax, so any text is only text."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import tantivy
from tantivy import Occur, Query

_NAME_BOOST = 1.5
_WRITER_BYTES = 100_000_000
_DOCUMENTS_A_BURST = 2000
"""Given one at a time, the writer's thread would sleep and be woken for each."""


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for field in ("name", "text"):
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    builder.add_unsigned_field("number", fast=True)
    builder.add_float_field("prior", fast=True)
    return builder.build()


class WordIndexWriter:
    """It indexes in a thread of its own, while the caller goes on to the vectors."""

    def __init__(self, folder: Path) -> None:
        self._writer = tantivy.Index(_schema(), str(folder)).writer(_WRITER_BYTES, num_threads=1)
        self._waiting: list[tantivy.Document] = []

    def add(self, number: int, name: str, text: str, prior: float) -> None:
        document = tantivy.Document()
        document.add_text("name", name)
        document.add_text("text", text)
        document.add_unsigned("number", number)
        document.add_float("prior", prior)
        self._waiting.append(document)
        if len(self._waiting) >= _DOCUMENTS_A_BURST:
            self._hand_over()

    def _hand_over(self) -> None:
        for document in self._waiting:
            self._writer.add_document(document)
        self._waiting = []

    def finish(self) -> None:
        self._hand_over()
        self._writer.commit()
        self._writer.wait_merging_threads()


class WordIndex:
    def __init__(self, folder: Path, is_writable: bool) -> None:
        if is_writable:
            index = tantivy.Index.open(str(folder))
        else:
            # Even a reader makes a lock file, so it gets a folder of links. It has mapped them all once it is open.
            # Its thread may make that file again while the folder is being removed.
            with tempfile.TemporaryDirectory(prefix="wakeline-words-", ignore_cleanup_errors=True) as links:
                for file in folder.iterdir():
                    if file.suffix != ".lock":
                        Path(links, file.name).symlink_to(file)
                index = tantivy.Index.open(links)
        self._schema = index.schema
        self._searcher = index.searcher()

    def frequency(self, stem: str) -> int:
        return self._searcher.doc_freq("text", stem)

    def best(
        self, stems: Mapping[str, float], count: int, allowed: np.ndarray, use_priors: bool, needs_all: bool = False
    ) -> np.ndarray:
        """The numbers of the best documents for which `allowed` is true. Each stem has a weight."""
        fields = (("name", _NAME_BOOST, Occur.Should), ("text", 1, Occur.Must if needs_all else Occur.Should))
        query = Query.boolean_query(
            [
                (occur, Query.boost_query(Query.term_query(self._schema, field, stem, "freq"), weight * boost))
                for stem, weight in stems.items()
                for field, boost, occur in fields
            ]
        )
        limit = count * len(allowed) // max(int(allowed.sum()), 1) + count // 4
        while True:
            limit = min(limit, len(allowed))
            hits = self._searcher.search(
                query, limit, count=False, weight_by_field="prior" if use_priors else None
            ).hits
            found = np.array(self._searcher.fast_field_values("number", [address for _, address in hits]), np.int64)
            found = found[allowed[found]]
            if len(found) >= count or len(hits) < limit or limit == len(allowed):
                return found[:count]
            limit *= 8
