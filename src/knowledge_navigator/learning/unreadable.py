"""Whether a gap's answer may lie in what could not be read. Of such a file, only the name is known."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from knowledge_navigator.domain.corpus import Corpus
from knowledge_navigator.domain.terms import terms_of
from knowledge_navigator.learning.report import Gap

# Words that say what kind of file it is, and not what it is about.
_KINDS = frozenset(
    terms_of(
        "policy manual guide handbook report document doc file page image scan copy notes info faq "
        "rules procedure overview final draft new old version company"
    )
)


def blame_unreadable(gaps: Sequence[Gap], failed_sources: Iterable[str], corpus: Corpus) -> None:
    """Change the diagnosis of each gap that a failed file, or an unread part of a document, may explain."""
    names = {source: _subject_of(source) for source in failed_sources}
    sources_by_term = defaultdict(list)
    for source, terms in names.items():
        for term in terms:
            sources_by_term[term].append(source)
    nearest = corpus.documents([gap.nearest_document.document_id for gap in gaps if gap.nearest_document])
    partly_read = {document.id for document in nearest if document.unread}
    for gap in gaps:
        if gap.status == "closed" or gap.diagnosis not in ("not_covered", "missing_fact", "not_sure"):
            continue
        asked = {term for example in gap.examples for term in terms_of(example) if term in sources_by_term}
        counts = corpus.chunk_frequencies(list(asked))
        unknown = {term for term in asked if not counts[term]}
        suspects = [
            (len(shared), source)
            for source in {source for term in asked for source in sources_by_term[term]}
            if len(shared := names[source] & asked) > 1 or shared == names[source] or shared & unknown
        ]
        near = gap.nearest_document
        if suspects:
            gap.diagnosis, gap.unreadable_source = "unreadable", max(suspects)[1]
        elif gap.diagnosis != "not_covered" and near and near.document_id in partly_read:
            gap.diagnosis, gap.unreadable_source = "unreadable", near.source


def _subject_of(source: str) -> set[str]:
    return {
        term for term in terms_of(PurePosixPath(source).stem) if term.isalpha() and len(term) > 1
    } - _KINDS
