"""Progress through the stages of an import."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from knowledge_navigator.cli.common import progress


@contextmanager
def stage_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A callback that shows a bar for each stage that it is told of."""
    with progress() as bars:
        tasks = {}

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            bars.update(tasks[stage], completed=done, total=total)

        yield show
