"""BM25 with tantivy. Terms arrive analysed and queries are built from objects, so no text is ever syntax."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import tantivy
from tantivy import FieldType, Occur, Query

from knowledge_navigator.domain.documents import Hit
from knowledge_navigator.domain.terms import index_terms

WRITER_MEMORY_BYTES = 64_000_000

_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_unsigned_field("chunk", indexed=True, fast=True)
    .add_unsigned_field("content", indexed=True)
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .build()
)

Filter = tuple[Occur, Query]


class IndexFault(Exception):
    """The index's files cannot be read or written."""


class Indexable(NamedTuple):
    chunk_id: int
    content_id: int
    text: str


@contextmanager
def _faults() -> Iterator[None]:
    """tantivy reports its errors as ValueError, and panics on some damaged files."""
    try:
        yield
    except BaseException as error:
        if isinstance(error, ValueError) or type(error).__name__ == "PanicException":
            raise IndexFault(str(error)) from error
        raise


def segment_files(folder: Path) -> list[str]:
    """The files that tantivy never changes once it has written them."""
    return [
        path.name for path in folder.iterdir() if path.name != "meta.json" and not path.name.startswith(".")
    ]


def content_filter(content_ids: Sequence[int], *, keep: bool) -> Filter:
    """Keeps only, or leaves out, the chunks of these contents. It adds nothing to a score."""
    query = Query.const_score_query(Query.term_set_query(_SCHEMA, "content", content_ids), 0.0)
    return (Occur.Must if keep else Occur.MustNot, query)


def weighted_query(terms: Mapping[str, float], required: Sequence[str]) -> Query:
    clauses = [
        (Occur.Must if term in required else Occur.Should, _term(term, weight))
        for term, weight in (dict.fromkeys(required, 0.0) | dict(terms)).items()
    ]
    return Query.boolean_query(clauses)


def misspelt_query(term: str) -> Query:
    """Each match scores 1, so a term within one edit scores 2."""
    near = (Query.fuzzy_term_query(_SCHEMA, "terms", term, distance=edits) for edits in (1, 2))
    return Query.boolean_query([(Occur.Should, query) for query in near])


def _term(term: str, weight: float = 1.0) -> Query:
    query = Query.term_query(_SCHEMA, "terms", term, index_option="freq")
    return query if weight == 1.0 else Query.boost_query(query, weight)


def _filtered(query: Query, only: Filter | None) -> Query:
    return Query.boolean_query([(Occur.Must, query), only]) if only else query


class Keywords:
    """The index as it was when opened."""

    def __init__(self, folder: Path) -> None:
        with _faults():
            self._index = tantivy.Index.open(str(folder))
            self._index.config_reader("manual")
            self._searcher = self._index.searcher()
            self._segments = json.loads((folder / "meta.json").read_bytes())["segments"]
        self.has_deleted = any(segment["deletes"] for segment in self._segments)

    @classmethod
    def create(cls, folder: Path) -> "Keywords":
        folder.mkdir()
        with _faults():
            tantivy.Index(_SCHEMA, str(folder))
        return cls(folder)

    def search(self, query: Query, limit: int, only: Filter | None) -> list[Hit]:
        with _faults():
            limit = max(1, min(limit, self._searcher.num_docs))
            found = self._searcher.search(_filtered(query, only), limit, count=False).hits
            ids = self._chunk_ids([address for _, address in found])
        return [Hit(chunk_id, score) for chunk_id, (score, _) in zip(ids, found, strict=True)]

    def count(self, term: str, only: Filter | None) -> int:
        with _faults():
            if only is None and not self.has_deleted:
                return self._searcher.doc_freq("terms", term)
            result = self._searcher.search(_filtered(_term(term), only), 1, count=True)
            return int(result.count)  # type: ignore[attr-defined]  # missing from the stubs

    def update(self, dropped: Iterable[range], added: Iterable[Indexable]) -> None:
        """Commit the change and close the writer. This object goes on showing the earlier state."""
        with _faults():
            writer = self._index.writer(WRITER_MEMORY_BYTES, num_threads=1)
            try:
                for ids in dropped:
                    writer.delete_documents_by_query(
                        Query.range_query(_SCHEMA, "chunk", FieldType.Unsigned, ids.start, ids.stop - 1)
                    )
                for chunk_id, content_id, text in added:
                    document = tantivy.Document()
                    document.add_unsigned("chunk", chunk_id)
                    document.add_unsigned("content", content_id)
                    document.add_text("terms", " ".join(index_terms(text)))
                    writer.add_document(document)
                writer.commit()
                writer.garbage_collect_files()
            finally:
                writer.wait_merging_threads()

    def count_beside_deleted(self) -> int:
        return sum(
            segment["max_doc"] - segment["deletes"]["num_deleted_docs"]
            for segment in self._segments
            if segment["deletes"]
        )

    def chunks_beside_deleted(self) -> list[int]:
        """The live chunks of the segments that still hold deleted chunks' terms.

        tantivy only marks a deleted chunk, and Python cannot ask it to merge. But it discards a segment
        in which everything is deleted, so deleting and adding these again erases the old terms.
        """
        marked = {ordinal for ordinal, segment in enumerate(self._segments) if segment["deletes"]}
        with _faults():
            found = self._searcher.search(
                Query.all_query(), max(1, self._searcher.num_docs), count=False
            ).hits
            return sorted(self._chunk_ids([address for _, address in found if address.segment_ord in marked]))

    def _chunk_ids(self, addresses: list[tantivy.DocAddress]) -> list[int]:
        return [int(value or 0) for value in self._searcher.fast_field_values("chunk", addresses)]
