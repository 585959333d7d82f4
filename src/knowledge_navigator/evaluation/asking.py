"""Putting a set's questions, one at a time, so that none can stop the rest."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait

from knowledge_navigator.domain.answer import Answer
from knowledge_navigator.domain.asking import Ask
from knowledge_navigator.errors import NavigatorError, StorageError
from knowledge_navigator.evaluation.metrics import DEFAULT_K
from knowledge_navigator.evaluation.question import Question
from knowledge_navigator.evaluation.results import Result, Variant, failure_of, result_of


def ask_each(
    ask: Ask, work: Sequence[tuple[Variant, Question]], *, k: int | None, patience: float
) -> Iterator[Result]:
    """`patience` is in seconds. It lies beyond a question's own deadline, and catches one that hangs."""
    warmed: set[Variant] = set()
    for variant, question in work:
        if variant not in warmed:  # loading the models is no part of a question's latency
            warmed.add(variant)
            _ask_one(ask, variant, question, k, patience)
        yield _ask_one(ask, variant, question, k, patience)


def _ask_one(ask: Ask, variant: Variant, question: Question, k: int | None, patience: float) -> Result:
    reply: Future[Answer] = Future()

    def work() -> None:
        try:
            answer = ask(
                question.query,
                history=question.history,
                sources=question.sources,
                strategy=variant.strategy,
                profile=variant.profile,
                k=k,
                record=False,
                cache=False,
            )
        except Exception as error:
            reply.set_exception(error)
        else:
            reply.set_result(answer)

    threading.Thread(target=work, daemon=True).start()  # an executor would wait for a hung one at exit
    try:
        wait([reply], timeout=patience)
    except KeyboardInterrupt:
        wait([reply], timeout=patience)  # Python aborts if it exits while a thread is inside a model
        raise
    if not reply.done():
        return failure_of(question, variant, "timeout", f"No reply within {patience:g} seconds.")
    if error := reply.exception():
        if isinstance(error, StorageError):  # no fault of this question's: the run stops, and can resume
            raise error
        cause = str(error) if isinstance(error, NavigatorError) else f"{type(error).__name__}: {error}"
        return failure_of(question, variant, "failed", cause)
    return result_of(question, reply.result(), variant, k=k or DEFAULT_K)
