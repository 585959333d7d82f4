"""One evaluation from its first question to its report, resuming where an equal one stopped."""

import secrets
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from knowledge_navigator.domain.answer import ProfileName, Strategy
from knowledge_navigator.domain.asking import Ask
from knowledge_navigator.evaluation.asking import ask_each
from knowledge_navigator.evaluation.question import Question
from knowledge_navigator.evaluation.results import Variant
from knowledge_navigator.evaluation.runs import RunStore
from knowledge_navigator.evaluation.summary import Run, Setup, Summary


class Progress(NamedTuple):
    """Reported once before any question is asked, and then after each."""

    run: Run
    done: int
    total: int


def variants_of(strategies: Sequence[Strategy], profiles: Sequence[ProfileName]) -> list[Variant]:
    """Each pair, named by what sets it apart."""
    strategies, profiles = list(dict.fromkeys(strategies)), list(dict.fromkeys(profiles))
    return [
        Variant(
            name=f"{strategy}/{profile}" if len(profiles) > 1 else strategy,
            strategy=strategy,
            profile=profile,
        )
        for strategy in strategies
        for profile in profiles
    ]


def run_evaluation(
    ask: Ask,
    questions: Sequence[Question],
    setup: Setup,
    store: RunStore,
    *,
    patience: float,
    warnings: Sequence[str] = (),
    quotes_library: bool = True,
    on_progress: Callable[[Progress], None] = lambda _: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Summary:
    """A cancelled run is reported as far as it got, with `finished` false."""
    run: Run | None = store.stopped(setup)
    if run is None:
        now = datetime.now(UTC)
        run_id = f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        store.begin(run := Run(id=run_id, started_at=now, setup=setup, warnings=list(warnings)))
    done = {(each.variant, each.id) for each in store.results(run.id, replies=False) if each.completed}
    work = [
        (v, question) for v in setup.variants for question in questions if (v.name, question.id) not in done
    ]
    total = len(done) + len(work)
    try:
        on_progress(Progress(run, len(done), total))
        asked = ask_each(ask, work, k=setup.k, patience=patience)
        while not cancelled() and (result := next(asked, None)):
            store.add(run, result, quotes_library=quotes_library)
            done.add((result.variant, result.id))
            on_progress(Progress(run, len(done), total))
    finally:
        summary = store.conclude(run)
    return summary
