"""Checks on a question set itself, before anything is asked."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from pydantic import BaseModel

from knowledge_navigator.evaluation.matching import gold_name, names_of
from knowledge_navigator.evaluation.question import BUCKETS, HIDDEN_SHARE, Question, Split
from knowledge_navigator.evaluation.summary import UNLABELLED

MIN_REFUSAL_SHARE = 0.15
MIN_BUCKET_ROWS = 5
SOURCES_NAMED = 20


class Coverage(BaseModel):
    questions: int
    buckets: dict[str, int]
    refusals: int
    refusal_share: float
    problems: list[str]


def coverage_of(questions: Sequence[Question]) -> Coverage:
    buckets = dict.fromkeys(BUCKETS, 0) | Counter(question.bucket or UNLABELLED for question in questions)
    refusals = sum(bool(question.should_abstain) for question in questions)
    share = refusals / len(questions)
    problems = [
        f"{bucket} has {buckets[bucket]} of the {MIN_BUCKET_ROWS} questions that a bucket needs."
        for bucket in BUCKETS
        if buckets[bucket] < MIN_BUCKET_ROWS
    ]
    if share < MIN_REFUSAL_SHARE:
        problems.append(
            f"{share:.1%} of the questions should be refused; add some, to reach {MIN_REFUSAL_SHARE:.0%}."
        )
    return Coverage(
        questions=len(questions), buckets=buckets, refusals=refusals, refusal_share=share, problems=problems
    )


def parts_of(questions: Sequence[Question], hidden_share: float | None = None) -> dict[Split, list[Question]]:
    """Each row then names its part and its bucket's target, so that either file stands alone."""
    targets = bucket_targets(questions)
    parts: dict[Split, list[Question]] = {"dev": [], "hidden": []}
    for question in questions:
        part = question.part(HIDDEN_SHARE if hidden_share is None else hidden_share)
        target = targets.get(question.bucket or UNLABELLED)
        parts[part].append(question.model_copy(update={"split": part, "bucket_target": target}))
    return parts


def bucket_targets(questions: Iterable[Question]) -> dict[str, float]:
    """The highest that any row of each bucket states."""
    stated = sorted(
        (q.bucket_target, q.bucket or UNLABELLED) for q in questions if q.bucket_target is not None
    )
    return {bucket: target for target, bucket in stated}


def warnings_about(questions: Sequence[Question], library_sources: Iterable[str]) -> list[str]:
    """What would otherwise lower or void a metric without a word."""
    known = {name for source in library_sources for name in names_of(source)}
    missing: dict[str, list[str]] = {}
    for question in questions:
        for gold in question.must_cite_sources:
            if gold_name(gold) not in known:
                missing.setdefault(gold, []).append(question.id)
    warnings = [
        f"The gold source {gold!r} is not in the library, so {_some(ids)} cannot find it; "
        "ingest it or correct its name."
        for gold, ids in list(missing.items())[:SOURCES_NAMED]
    ]
    if len(missing) > SOURCES_NAMED:
        warnings.append(f"{len(missing) - SOURCES_NAMED} more gold sources are not in the library.")
    for name in sorted({name for question in questions for name in question.model_extra or ()}):
        if meant := get_close_matches(name, Question.model_fields, n=1, cutoff=0.75):
            warnings.append(f"The field {name!r} is not used; did you mean {meant[0]!r}?")
    if drafts := [question.id for question in questions if "draft" in question.tags]:
        warnings.append(f"The tag `draft` is still on {_some(drafts)}; unedited drafts flatter the search.")
    return warnings


def _some(ids: Sequence[str]) -> str:
    return ids[0] if len(ids) == 1 else f"{ids[0]} and {len(ids) - 1} more"
