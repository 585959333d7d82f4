"""Letting the reader find the answer's words in passages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from knowledge_navigator.domain.blocks import BlockKind
from knowledge_navigator.domain.quotes import Quote
from knowledge_navigator.domain.terms import terms_of
from knowledge_navigator.models.encoders.roles import Reader
from knowledge_navigator.retrieval.candidates import Candidate
from knowledge_navigator.retrieval.query import Query
from knowledge_navigator.retrieval.reranking import window

_ROW_WORDS = 60
_EDGES = re.compile(r"^[\s,;:(\"“`]+|[\s,;:.\"”]+$")


@dataclass(frozen=True, eq=False)
class Extract:
    """A unit of a passage, with the best answer that the reader sees in it."""

    candidate: Candidate
    quote: Quote
    answer: Quote
    margin: float
    """How much likelier that answer is than none in the whole text, in logits."""
    logit: float


def read(
    query: Query, candidates: Sequence[Candidate], reader: Reader, *, words: int | None = None
) -> list[Extract]:
    """The passages are read as one text. With `words`, only so much of each."""
    selections = []
    for candidate in candidates:
        limit = _ROW_WORDS if candidate.quotes[0].kind is BlockKind.TABLE_ROW else words
        selections.append((candidate, window(query, candidate, limit) if limit else candidate.quotes))
    return read_quotes(query, selections, reader)


def read_quotes(
    query: Query, selections: Sequence[tuple[Candidate, Sequence[Quote]]], reader: Reader
) -> list[Extract]:
    text = ""
    starts: list[tuple[Candidate, Quote, int]] = []
    for candidate, quotes in selections:
        text += candidate.passage.chunk.context.replace(" > ", ", ") + ". "
        for quote in quotes:
            starts.append((candidate, quote, len(text)))
            text += quote.text + (" " if quote.text.endswith((".", "!", "?", ":")) else ". ")
    spans = reader.read(as_question(query.text), text)
    return [
        Extract(
            candidate, quote, _locate(query, quote, span.start - at, span.end - at), span.margin, span.logit
        )
        for candidate, quote, at in starts
        if (span := spans.best(at, at + len(quote.text)))
    ]


def as_question(text: str) -> str:
    """The reader was trained on questions with a capital and a question mark."""
    return text[0].upper() + text[1:].rstrip("?. ") + "?"


def _locate(query: Query, quote: Quote, start: int, end: int) -> Quote:
    """From a range of the text as read to a range of the passage."""
    if quote.kind is BlockKind.TABLE_ROW:
        value = asked_cell(query, quote) or _cell_at(quote, end)
        start = f" | {quote.snippet} | ".find(f" | {value} | ")
        end = start + len(value)
    words = quote.snippet[start:end]
    trimmed = _EDGES.sub("", words) or words
    start += words.find(trimmed)
    return replace(quote, start=quote.start + start, end=quote.start + start + len(trimmed))


def asked_cell(query: Query, row: Quote) -> str | None:
    """The cell under the column that the question names, unless the question gives its value itself."""

    def fit(cell: tuple[str, str]) -> float:
        name, value = (set(terms_of(part)) for part in cell)
        is_given = bool(value) and len(value & query.weights.keys()) > len(value) / 2
        return 0.0 if is_given else query.coverage(name) / (1 + 0.1 * len(name))

    best = max(row.cells, key=fit)
    return best[1] if fit(best) else None


def _cell_at(row: Quote, position: int) -> str:
    for name, value in row.cells:
        position -= len(f"{name}: {value}; " if name else f"{value}; ")
        if position <= 0:
            break
    return value
