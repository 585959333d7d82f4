"""The gate's check of a quotation."""

from collections.abc import Sequence

from knowledge_navigator.domain.corpus import Corpus
from knowledge_navigator.domain.quotes import Quote


def still_stand(quotes: Sequence[Quote], corpus: Corpus) -> list[bool]:
    """Whether each stands, word for word, in a passage that the reader may see at this moment.

    A document can be deleted or restricted while its passage is being read.
    """
    stored = {p.id: p for p in corpus.passages(list({quote.passage.id for quote in quotes}))}
    return [
        quote.passage.id in stored
        and stored[quote.passage.id].chunk.text[quote.start : quote.end] == quote.snippet != ""
        for quote in quotes
    ]
