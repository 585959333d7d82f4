"""Evaluations of one library. They are its owner's: they ask as the owner, and quote any document."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

from knowledge_navigator import demo
from knowledge_navigator.domain.answer import ProfileName, Strategy
from knowledge_navigator.domain.asking import Ask
from knowledge_navigator.domain.corpus import Corpus
from knowledge_navigator.domain.principal import OWNER
from knowledge_navigator.errors import NotFoundError, UsageError
from knowledge_navigator.evaluation.candidates import draft_questions
from knowledge_navigator.evaluation.comparison import Comparison, Side, compare
from knowledge_navigator.evaluation.curation import bucket_targets, warnings_about
from knowledge_navigator.evaluation.dataset import load_dataset
from knowledge_navigator.evaluation.plots import Plot, plots_of
from knowledge_navigator.evaluation.question import Question, Split
from knowledge_navigator.evaluation.report import html_report
from knowledge_navigator.evaluation.results import Result
from knowledge_navigator.evaluation.runner import Progress, run_evaluation, variants_of
from knowledge_navigator.evaluation.runs import RunFolder, RunInProgressError, RunStore
from knowledge_navigator.evaluation.summary import LibraryState, Setup, Summary
from knowledge_navigator.navigator.documents import Documents
from knowledge_navigator.navigator.parts import Parts
from knowledge_navigator.navigator.request import Request
from knowledge_navigator.settings.answering import PROFILES

RunName = str | Path | None
"""A run's id or the start of one; as a `Path`, the folder that it was written to; None for the newest."""

GRACE_SECONDS = 120
"""How long past its deadline a question is waited for."""

MODEL_SETTINGS = ("embedder", "reranker", "reader", "entailment", "llm", "critic_llm", "escalation_llm")
PRIVATE_SETTINGS = ("home", "_url", "_key", "_token", "_secret", "_password")
"""By the end of the name. Reports get passed around, and an address may hold a password."""


class Evaluation:
    def __init__(self, parts: Parts, ask: Ask) -> None:
        self._parts = parts
        self._ask = ask
        self._store = RunStore(parts.folder / "evaluations")

    def run(
        self,
        dataset: Path | str,
        *,
        strategies: Sequence[Strategy] = (),
        profiles: Sequence[ProfileName] = (),
        k: int | None = None,
        split: Split | None = None,
        output_dir: Path | str | None = None,
        on_progress: Callable[[Progress], None] = lambda _: None,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> Summary:
        """Ask the set with each strategy and profile. Calling it again resumes a run that was stopped.

        `cancelled` is consulted before each question.
        """
        settings, path = self._parts.settings, Path(dataset).resolve()
        everything = load_dataset(dataset)
        questions = [question for question in everything if split in (None, question.part())]
        if not questions:
            raise UsageError(f"No question of {dataset} is in the {split} part; leave out the split.")
        strategies, profiles = strategies or [settings.strategy], profiles or [settings.profile]
        for strategy, profile in product(strategies, profiles):  # or each question would fail on it
            Request(query="options", strategy=strategy, profile=profile, k=k)
        variants = variants_of(strategies, profiles)
        main = max(
            variants[::-1], key=lambda v: (v.strategy == settings.strategy, v.profile == settings.profile)
        )
        corpus, recorded = self._corpus(), self._recorded_settings()
        setup = Setup(
            dataset=str(path),
            dataset_sha256=hashlib.sha256(path.read_bytes()).hexdigest(),
            questions=len(questions),
            split=split,
            k=k,
            variants=variants,
            main_variant=main.name,
            bucket_targets=bucket_targets(everything),
            library=LibraryState(
                name=settings.library,
                generation=corpus.generation,
                documents=corpus.size.documents,
                chunks=corpus.size.chunks,
            ),
            models={role: recorded[role] for role in MODEL_SETTINGS if recorded.get(role)},
            settings=recorded,
            version=version("knowledge-navigator"),
        )
        deadline = settings.deadline or max(PROFILES[profile].deadline_seconds for profile in profiles)
        summary = run_evaluation(
            self._ask,
            questions,
            setup,
            self._store,
            patience=deadline + GRACE_SECONDS,
            warnings=self._warnings(path, questions, corpus),
            output_dir=Path(output_dir) if output_dir else None,
            on_progress=on_progress,
            cancelled=cancelled,
        )
        if self._parts.library.generation != corpus.generation:  # a removal could not touch a run in progress
            self.forget_removed()
        return summary

    def runs(self) -> list[Summary]:
        """Newest first, the unfinished ones too."""
        return [summary for _, summary in self._store.all()]

    def summary(self, run: RunName = None) -> Summary:
        return self._find(run).summary()

    def folder(self, run: RunName = None) -> Path:
        """Where its files are. It also names the run to the `compare` of another library."""
        return self._find(run).path

    def results(self, run: RunName = None) -> list[Result]:
        folder = self._find(run)
        if folder.path.parent == self._store.path:
            self._forget_removed(folder)
        return folder.results()

    def plots(self, run: RunName = None) -> list[Plot]:
        return plots_of(self.summary(run))

    def report(self, run: RunName = None) -> str:
        """The HTML page."""
        folder = self.folder(run)
        return html_report(self.summary(folder), self.results(folder))

    def inspect(self, question_id: str, run: RunName = None, *, variant: str | None = None) -> Result:
        folder = self.folder(run)
        summary = self.summary(folder)
        wanted = (summary.of(variant).variant.name, question_id)
        for result in self.results(folder):
            if (result.variant, result.id) == wanted:
                return result
        raise NotFoundError(f"Run {summary.id} asked no question {question_id!r}; its report lists the ids.")

    def compare(
        self,
        before: RunName,
        after: RunName,
        *,
        before_variant: str | None = None,
        after_variant: str | None = None,
    ) -> Comparison:
        old, new = self._find(before), self._find(after)
        return compare(
            Side(old.summary(), old.results(), before_variant),
            Side(new.summary(), new.results(), after_variant),
        )

    def candidates(self, limit: int = 50) -> list[Question]:
        return draft_questions(self._corpus().all_passages(), limit)

    def forget_removed(self) -> None:
        """Erase what the runs kept in the library quote of documents that it no longer holds."""
        for folder, _ in self._store.kept():
            self._forget_removed(folder)

    def _forget_removed(self, folder: RunFolder) -> None:
        def removed_among(ids: set[int]) -> set[int]:
            return ids - {document.id for document in self._parts.library.view(OWNER).documents(list(ids))}

        with suppress(RunInProgressError):
            folder.erase_quotations(removed_among)

    def _find(self, run: RunName) -> RunFolder:
        return RunFolder(run) if isinstance(run, Path) else self._store.find(run)

    def _recorded_settings(self) -> dict[str, Any]:
        values = self._parts.settings.model_dump(mode="json")
        values["embedder"] = self._parts.library.embedder_name or values["embedder"]
        return {name: value for name, value in values.items() if not name.endswith(PRIVATE_SETTINGS)}

    def _warnings(self, dataset: Path, questions: Sequence[Question], corpus: Corpus) -> list[str]:
        documents = Documents(self._parts).browse().documents
        warnings = warnings_about(questions, (details.document.source for details in documents))
        if waiting := corpus.size.chunks_without_vector:
            warnings.append(f"{waiting:,} passages have no vector yet; `navigator ingest` finishes them.")
        if dataset == demo.QUESTIONS.resolve():
            warnings.append(
                "The shipped set is model-labelled: it shows the tool, and is no evidence of quality."
            )
        return warnings

    def _corpus(self) -> Corpus:
        corpus = self._parts.library.view(OWNER)
        if not corpus.size.documents:
            name = self._parts.settings.library
            raise UsageError(f"The library {name!r} is empty; add documents with `navigator ingest FOLDER`.")
        return corpus
