"""One evaluation from its first question to its report, resuming where an equal one stopped."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from knowledge_navigator.domain.answer import ProfileName, Strategy
from knowledge_navigator.domain.asking import Ask
from knowledge_navigator.errors import NotFoundError
from knowledge_navigator.evaluation.asking import ask_each
from knowledge_navigator.evaluation.question import Question
from knowledge_navigator.evaluation.results import Variant
from knowledge_navigator.evaluation.runs import RunFolder, RunStore
from knowledge_navigator.evaluation.summary import Run, Setup, Summary


class Progress(NamedTuple):
    """Reported once before any question is asked, and then after each."""

    run: Run
    folder: Path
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
    output_dir: Path | None = None,
    on_progress: Callable[[Progress], None] = lambda _: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Summary:
    """A cancelled run is reported as far as it got, with `finished` false."""
    now = datetime.now(UTC)
    run = Run(
        id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}", started_at=now, setup=setup, warnings=list(warnings)
    )
    if output_dir:
        folder = RunFolder(output_dir)
    else:
        stopped = (folder for folder, summary in store.kept() if _resumes(summary, setup))
        folder = next(stopped, RunFolder(store.path / run.id))
    with folder.locked():
        results = []
        with suppress(NotFoundError):
            if _resumes(earlier := folder.summary(), setup):
                run = run.model_copy(update={"id": earlier.id, "started_at": earlier.started_at})
                results = [result for result in folder.results() if result.completed]
        folder.write(run, results)
        if output_dir:
            store.link(run.id, output_dir)
        done = {(result.variant, result.id) for result in results}
        work = [
            (v, question)
            for v in setup.variants
            for question in questions
            if (v.name, question.id) not in done
        ]
        total = len(results) + len(work)
        try:
            on_progress(Progress(run, folder.path, len(results), total))
            asked = ask_each(ask, work, k=setup.k, patience=patience)
            while not cancelled() and (result := next(asked, None)):
                folder.append(result)
                results.append(result)
                on_progress(Progress(run, folder.path, len(results), total))
        finally:
            summary = folder.write(run, results)
    return summary


def _resumes(earlier: Summary, setup: Setup) -> bool:
    return not earlier.finished and earlier.setup == setup
