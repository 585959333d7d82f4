"""What a quotation needs around it to make sense alone."""

import re
from collections.abc import Iterable, Sequence

from knowledge_navigator.domain.blocks import BlockKind
from knowledge_navigator.domain.corpus import Corpus
from knowledge_navigator.domain.documents import Passage
from knowledge_navigator.domain.quotes import Quote
from knowledge_navigator.grounding.passages import trusted_quotes

ANSWER_WORDS = 58
"""What a reader takes in at a glance. More is a pasted passage."""
_LEANS_BACK = re.compile(
    r"(?:(?:In|For|At|On|By|After|Under|Because of) (?:this|that|these|such)"
    r"|It|Its|They|Their|Them|He|She|His|Her"
    r"|This|That|These|Those|Such|Both|The (?:latter|former)|Otherwise|Instead)\b"
    r"(?! (?:is|was) \w+ (?:to|that)\b| (?:policy|document|guide|page|section|handbook)\b)"
)
_EXCEPTION = re.compile(
    r"(?i)(?:however|but|except|unless|otherwise|the (?:only |one )?exceptions?|exceptions?|excluded)\b"
    r"|.{0,60}\b(?:(?:does|do) not apply|(?:is|are) (?:exempt|excluded|an exception|the exception))\b"
)


def distinct(quotes: Iterable[Quote]) -> list[Quote]:
    """Overlapping chunks hold some sentences twice."""
    unique: dict[tuple[int, int, int], Quote] = {}
    for quote in quotes:
        unique.setdefault(quote.position, quote)
    return list(unique.values())


def section_quotes(passage: Passage, corpus: Corpus, *, reach: int) -> list[Quote]:
    """The units of a passage's section, from up to `reach` chunks either side."""
    chunk = passage.chunk
    near = corpus.document_passages(passage.document.id, max(0, chunk.ordinal - reach), chunk.ordinal + reach)
    return distinct(
        q for other in near if other.chunk.section == chunk.section for q in trusted_quotes(other)
    )


def position_in(quotes: Sequence[Quote], quote: Quote) -> int | None:
    return next((at for at, other in enumerate(quotes) if other.position == quote.position), None)


def completed(quote: Quote, corpus: Corpus, *, words: int = ANSWER_WORDS) -> list[Quote]:
    """The quote with its exception, what it introduces, and the antecedent of its "it", where they fit."""
    if quote.kind is BlockKind.TABLE_ROW:
        return [quote]
    around = section_quotes(quote.passage, corpus, reach=1)
    if (at := position_in(around, quote)) is None:
        return [quote]
    before, after = around[:at], around[at + 1 :]
    wanted = [each for each in after[:1] if _EXCEPTION.match(each.text)]
    if quote.text.endswith(":"):
        wanted += introduced(after)
    leaning = quote
    while (
        before
        and len(around[:at]) - len(before) < 2
        and (_LEANS_BACK.match(leaning.text) or leaning.kind is BlockKind.CODE)
    ):
        leaning = before.pop()
        wanted.append(leaning)
    chosen = [quote]
    for each in wanted:
        if sum(other.words for other in chosen) + each.words <= words:
            chosen.append(each)
    return sorted(chosen, key=lambda each: each.position)


def introduced(after: Sequence[Quote]) -> list[Quote]:
    """The code, the rows, or the first sentence of each item, that follow a colon."""
    if not after or after[0].kind in (BlockKind.CODE, BlockKind.PARAGRAPH):
        return list(after[:1])
    items = []
    for quote in after:
        if quote.kind is after[0].kind and quote.segment.level == after[0].segment.level:
            items += [quote] if quote.begins_block else []
        elif quote.segment.level < max(1, after[0].segment.level):
            break
    return items
