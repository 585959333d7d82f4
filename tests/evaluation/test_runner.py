"""Scripted replies and faults stand in for the library here; `test_commands.py` uses the real one."""

import threading

import pytest

from knowledge_navigator.errors import ModelError, NotFoundError, UsageError
from knowledge_navigator.evaluation.runner import run_evaluation, variants_of
from knowledge_navigator.evaluation.runs import RESULTS, RunFolder, RunStore
from tests.evaluation.replies import question, reply, setup_of

QUESTIONS = [question(query, id=query) for query in "abcd"]


class Script:
    def __init__(self, **faults):
        self.faults, self.asked, self.options = faults, [], []

    def __call__(self, query, **options):
        self.asked.append(query)
        self.options.append(options)
        self.faults.get(query, lambda: None)()
        return reply()


def raising(error):
    def fault():
        raise error

    return fault


@pytest.fixture
def store(tmp_path):
    return RunStore(tmp_path / "runs")


def run(store, ask, *, k=None, patience=60, **options):
    return run_evaluation(ask, QUESTIONS, setup_of(4, k=k), store, patience=patience, **options)


def stop_after_two(store, **options):
    ask = Script()
    return run(store, ask, cancelled=lambda: "b" in ask.asked, **options)


def test_a_run_bypasses_the_cache_records_nothing_and_reports_progress(store):
    ask, seen = Script(), []
    summary = run(store, ask, on_progress=lambda state: seen.append((state.done, state.total)))
    assert {(options["cache"], options["record"]) for options in ask.options} == {(False, False)}
    assert seen == [(done, 4) for done in range(5)]
    assert summary.finished
    files = {path.name for path in store.find(None).path.glob("[!.]*")}
    assert files == {"summary.json", "summary.md", "per_question.jsonl", "report.html"}


def test_a_question_that_fails_or_hangs_is_recorded_and_the_run_goes_on(store):
    release = threading.Event()
    ask = Script(a=raising(ModelError("The model is down.")), b=raising(KeyError("x")), c=release.wait)
    summary = run(store, ask, patience=2)
    release.set()
    assert [(result.outcome, result.error) for result in store.find(None).results()] == [
        ("failed", "The model is down."),
        ("failed", "KeyError: 'x'"),
        ("timeout", "No reply within 2 seconds."),
        ("right", None),
    ]
    assert summary.of().metrics["right"].value == summary.of().metrics["completion_rate"].value == 1 / 4


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_cancelled_run_resumes_without_asking_again(store, tmp_path, elsewhere):
    output_dir = tmp_path / "out" if elsewhere else None
    stopped = stop_after_two(store, output_dir=output_dir)
    assert (stopped.finished, stopped.of().rows) == (False, 2)
    resumed = run(store, ask := Script(), output_dir=output_dir)
    assert (resumed.id, resumed.finished, resumed.of().rows) == (stopped.id, True, 4)
    assert set(ask.asked) == {"c", "d"}


def test_a_line_cut_short_by_a_crash_is_asked_again(store):
    stop_after_two(store)
    file = store.find(None).path / RESULTS
    file.write_bytes(file.read_bytes()[:-40])
    assert run(store, ask := Script()).finished
    assert set(ask.asked) == {"b", "c", "d"}
    assert len(file.read_bytes().splitlines()) == 4


def test_another_setup_or_a_finished_run_starts_afresh(store):
    ids = [stop_after_two(store).id, run(store, Script(), k=3).id, run(store, Script(), k=3).id]
    assert [summary.id for _, summary in store.all()] == ids[::-1]


def test_a_run_written_elsewhere_is_listed_until_another_takes_its_folder(store, tmp_path):
    first = run(store, Script(), output_dir=tmp_path / "out")
    assert store.find(first.id).path == tmp_path / "out"
    second = run(store, Script(), output_dir=tmp_path / "out")
    assert [summary.id for _, summary in store.all()] == [second.id]


def test_a_run_id_is_never_a_path(store, tmp_path):
    run(store, Script(), output_dir=tmp_path / "out")
    with pytest.raises(NotFoundError, match="no run"):
        store.find("../out")


def test_two_runs_never_share_a_folder(store, tmp_path):
    with RunFolder(tmp_path / "out").locked(), pytest.raises(UsageError, match="is running"):
        run(store, Script(), output_dir=tmp_path / "out")


def test_variants_are_named_by_what_sets_them_apart():
    assert [each.name for each in variants_of(["bm25", "vector", "bm25"], ["balanced"])] == ["bm25", "vector"]
    names = [each.name for each in variants_of(["bm25"], ["balanced", "low_latency"])]
    assert names == ["bm25/balanced", "bm25/low_latency"]
