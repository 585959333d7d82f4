"""Changing the keyword index a few segments at a time.

Erasing a chunk's terms means indexing its segment again, so segments must stay small. But tantivy merges them
up to ten million chunks, and Python cannot tell it otherwise. So its writer works in a folder of its own,
which holds only the segments that it should touch. What it makes is moved to the folder that readers search
as one index, with one set of statistics.
"""

import json
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import tantivy
from tantivy import FieldType, Occur, Query

from knowledge_navigator.domain.terms import index_text
from knowledge_navigator.storage.durable import replace, replacing
from knowledge_navigator.storage.index.files import link_or_copy, sweep
from knowledge_navigator.storage.index.keywords import META_FILE, SCHEMA, Keywords, faults

MAX_SEGMENT_CHUNKS = 16_384
"""Bounds what erasing one chunk costs."""
SEGMENTS_PER_MERGE = 8
"""tantivy merges when it sees this many, and never fewer."""
WRITER_MEMORY_BYTES = 64_000_000

_LOCK_FILE = ".tantivy-meta.lock"
_PARTS = ("fast", "fieldnorm", "idx", "pos", "store", "term")

Segment = dict[str, Any]
"""An entry in tantivy's list of segments."""


class Indexable(NamedTuple):
    chunk_id: int
    content_id: int
    text: str


def create(folder: Path) -> None:
    folder.mkdir()
    with faults():
        tantivy.Index(SCHEMA, str(folder))


class KeywordWriter:
    """Readers see no change before `commit`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with faults():
            self._meta = json.loads((folder / META_FILE).read_bytes())
        self._segments: list[Segment] = list(self._meta["segments"])

    @property
    def files(self) -> list[str]:
        return _files(self._segments)

    def drop(self, ranges: Sequence[range]) -> None:
        """Mark these chunks as deleted. Their terms stay in the files until `erase`."""
        ranges = [ids for ids in ranges if ids]
        if not ranges:
            return
        query = Query.boolean_query([(Occur.Should, _between(ids)) for ids in ranges])
        listed = self._meta["segments"]
        holding = [listed[ordinal] for ordinal in Keywords(self._folder).segments_matching(query)]
        for start in range(0, len(holding), SEGMENTS_PER_MERGE - 1):
            with self._writing(holding[start : start + SEGMENTS_PER_MERGE - 1]) as writer:
                writer.delete_documents_by_query(query)

    def add(self, chunks: Iterable[Indexable]) -> None:
        rest = iter(chunks)
        while batch := list(islice(rest, MAX_SEGMENT_CHUNKS)):
            with self._writing(self._to_merge_with(len(batch))) as writer:
                for chunk_id, content_id, text in batch:
                    document = tantivy.Document()
                    document.add_unsigned("chunk", chunk_id)
                    document.add_unsigned("content", content_id)
                    document.add_text("terms", index_text(text))
                    writer.add_document(document)

    def erase(self) -> list[int]:
        """Discard the segments that hold deleted chunks. Returns their other chunks, to be added again."""
        marked = [segment for segment in self._segments if segment["deletes"]]
        self._segments = [segment for segment in self._segments if not segment["deletes"]]
        return sorted(chain.from_iterable(map(self._chunks_in, marked)))

    def commit(self) -> None:
        if self._segments != self._meta["segments"]:
            self._meta["segments"] = list(self._segments)
            with replacing(self._folder / META_FILE) as file:
                file.write(json.dumps(self._meta).encode())

    def sweep(self) -> bool:
        return sweep(self._folder, {META_FILE, _LOCK_FILE, *self.files})

    def _to_merge_with(self, new_chunks: int) -> list[Segment]:
        """The smallest segments, once there are enough of them for a merge that is not too large."""
        smallest = sorted(self._segments, key=_size)[: SEGMENTS_PER_MERGE - 1]
        fits = new_chunks + sum(map(_size, smallest)) <= MAX_SEGMENT_CHUNKS
        return smallest if fits and len(smallest) == SEGMENTS_PER_MERGE - 1 else []

    def _chunks_in(self, segment: Segment) -> list[int]:
        with self._folder_of([segment]) as folder:
            return Keywords(folder).chunk_ids()

    @contextmanager
    def _writing(self, segments: list[Segment]) -> Iterator[tantivy.IndexWriter]:
        with self._folder_of(segments) as folder, faults():
            index = tantivy.Index.open(str(folder))
            index.config_reader("manual")
            writer = index.writer(WRITER_MEMORY_BYTES, num_threads=1)
            try:
                yield writer
                writer.commit()
            finally:
                writer.wait_merging_threads()
                del index  # Windows moves no file that is open
            meta = json.loads((folder / META_FILE).read_bytes())
            for name in set(_files(meta["segments"])) - set(_files(segments)):
                replace(folder / name, self._folder / name)
        self._segments = [each for each in self._segments if each not in segments] + meta["segments"]
        self._meta["opstamp"] = meta["opstamp"] + 1  # it names the files of deletions, so it only grows

    @contextmanager
    def _folder_of(self, segments: list[Segment]) -> Iterator[Path]:
        folder = self._folder / secrets.token_hex(4)
        try:
            folder.mkdir()
            for name in _files(segments):
                link_or_copy(self._folder / name, folder / name)
            (folder / META_FILE).write_text(json.dumps(self._meta | {"segments": segments}), "utf-8")
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _between(ids: range) -> Query:
    return Query.range_query(SCHEMA, "chunk", FieldType.Unsigned, ids.start, ids.stop - 1)


def _size(segment: Segment) -> int:
    return int(segment["max_doc"])


def _files(segments: Iterable[Segment]) -> list[str]:
    return [
        f"{segment['segment_id'].replace('-', '')}.{part}"
        for segment in segments
        for part in ((*_PARTS, f"{segment['deletes']['opstamp']}.del") if segment["deletes"] else _PARTS)
    ]
