"""Replies and runs written out by hand, so that their figures can be worked out on paper."""

from datetime import UTC, datetime

from knowledge_navigator.domain.answer import Answer, Citation, Retrieved
from knowledge_navigator.evaluation.question import Question
from knowledge_navigator.evaluation.results import Variant, result_of
from knowledge_navigator.evaluation.summary import LibraryState, Run, Setup, summarise

AGENTIC = Variant(name="agentic", strategy="agentic", profile="balanced")
TFIDF = Variant(name="tfidf", strategy="tfidf", profile="balanced")


def cite(source, snippet="Refunds take 7 days.", index=1, source_type="markdown", **more):
    place = {"document_id": 1, "source": f"/docs/{source}", "title": source, "start": 0, "end": len(snippet)}
    return Citation(index=index, source_type=source_type, snippet=snippet, **place, **more)


def found(*sources, page=None, text="text"):
    same = {"document_id": 1, "title": "", "page": page, "text": text, "fused_score": 1}
    return [
        Retrieved(source=f"/docs/{source}", rank_before=rank, rank_after=rank, **same)
        for rank, source in enumerate(sources, 1)
    ]


def reply(text="Refunds take 7 days. [1]", **fields):
    fields.setdefault("citations", [cite("refunds.md")])
    return Answer(query="?", resolved_query="?", answer=text, trace_id="t", **fields)


def refusal(code="insufficient_evidence", text="The documents do not say.", **fields):
    return reply(text, citations=[], abstained=True, abstain_code=code, **fields)


def question(query="How long do refunds take?", **fields):
    return Question(**{"query": query, "answers": ["7 days"], "must_cite_sources": ["refunds.md"], **fields})


def unanswerable(query="Who is the CEO?", **fields):
    return Question(query=query, should_abstain=True, **fields)


def setup_of(questions, variants=(AGENTIC,), **fields):
    return Setup(
        dataset="questions.jsonl",
        dataset_sha256="0" * 64,
        questions=questions,
        variants=list(variants),
        main_variant=variants[-1].name,
        library=LibraryState(name="default", generation=3, documents=2, chunks=9),
        models={"reader": "some/reader"},
        version="1",
        **{"settings": {}, **fields},
    )


def results_of(*pairs, variant=AGENTIC):
    return [
        result_of(row.model_copy(update={"id": f"q{number}"}), answer, variant, k=5)
        for number, (row, answer) in enumerate(pairs, 1)
    ]


def summary_of(results, variants=(AGENTIC,), **fields):
    setup = setup_of(len(results) // len(variants), variants, **fields)
    return summarise(Run(id="run", started_at=datetime(2025, 1, 1, tzinfo=UTC), setup=setup), results)
