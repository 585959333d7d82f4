"""Right and wrong answers of one LLM writer, with and without the gate.

    NAVIGATOR_LLM=ollama/MODEL python benchmarks/gated_writer.py SET... --work FOLDER [--count 60]

A set is a folder with `corpus/` and `questions.jsonl`. The model writes once for each question, and that
draft is judged three ways: as written (`ungated`), less its unsupported claims (`claims_checked`), and as the
product shows it (`gated`), falling back to quoting. `quoting` has no model. No second draft is asked for.
The work folder keeps the libraries and the replies, so a second run calls no model.
"""

import argparse
import json
import random
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from knowledge_navigator.answering.drafts import DraftClaim
from knowledge_navigator.answering.graph import run_graph
from knowledge_navigator.answering.presentation import citation_of
from knowledge_navigator.answering.prose.gate import pass_gate
from knowledge_navigator.answering.prose.models import ChatModels
from knowledge_navigator.domain.answer import Answer
from knowledge_navigator.errors import ModelError
from knowledge_navigator.evaluation.dataset import load_dataset
from knowledge_navigator.evaluation.judging import is_right
from knowledge_navigator.evaluation.question import Question
from knowledge_navigator.models.chat import open_chat_model
from knowledge_navigator.models.chat.protocol import ChatModel, Reply
from knowledge_navigator.navigator import Navigator
from knowledge_navigator.navigator.request import Request

WAYS = ("ungated", "claims_checked", "gated", "quoting")
PASSAGES = 2
"""Few, since one core reads about ten tokens a second."""
AFTER_WRITING = ("gate", "critic", "choose")


class WritesOnce:
    """Answers one call, from its file where it can."""

    def __init__(self, model: ChatModel, file: Path) -> None:
        self.name, self.window, self.leaves_machine = model.name, model.window, model.leaves_machine
        self._model, self._file = model, file
        self.seconds, self.is_stale = 0.0, False

    def complete(self, **request: Any) -> Reply:
        if self.seconds:
            raise ModelError("One draft a question.")
        if not self._file.exists():
            began = time.monotonic()
            try:
                reply = self._model.complete(**request)
            except ModelError as error:  # the product would quote instead, and the figures would mean nothing
                raise SystemExit(str(error)) from None
            record = {"prompt": request["user"], "reply": asdict(reply), "seconds": time.monotonic() - began}
            self._file.write_text(json.dumps(record))
        record = json.loads(self._file.read_bytes())
        self.seconds, self.is_stale = record["seconds"], record["prompt"] != request["user"]
        return Reply(**record["reply"])


def as_answer(claims: Sequence[DraftClaim], like: Answer) -> Answer:
    quotes = [quote for claim in claims for quote in claim.quotes]
    return like.model_copy(
        update={
            "answer": " ".join(claim.text for claim in claims),
            "short_answer": None,
            "citations": [citation_of(quote, index) for index, quote in enumerate(quotes, 1)],
            "abstained": not claims,
            "abstain_code": None,
        }
    )


def outcome(question: Question, answer: Answer) -> str:
    if answer.abstained:
        return "rightly_refused" if question.should_abstain else "wrongly_refused"
    return "right" if is_right(question, answer) else "wrong"


def try_question(navigator: Navigator, question: Question, model: WritesOnce) -> dict[str, Any]:
    run = navigator._asking._prepare(Request(query=question.query, k=PASSAGES, record=False, cache=False))
    quoting = run_graph(replace(run, models=ChatModels()))["answer"]
    run = replace(run, models=ChatModels(writer=model), started=time.monotonic())
    state = run_graph(run)
    written, checked = [], []
    if proposal := state.get("proposal"):
        checked = pass_gate(proposal, run).kept
        for text, cited in proposal.claims:
            written.append(
                DraftClaim(text, tuple(q for each in cited or proposal.excerpts for q in each.quotes))
            )
    answers = (as_answer(written, quoting), as_answer(checked, quoting), state["answer"], quoting)
    nodes = [step.node for step in state["trace"]]
    before = state["trace"][: nodes.index("compose")] if "compose" in nodes else state["trace"]
    return {
        "question": question.query,
        "expected": question.answers[:1],
        **{way: outcome(question, answer) for way, answer in zip(WAYS, answers, strict=True)},
        "draft": answers[0].answer,
        "shown": state["answer"].answer,
        "notices": state["answer"].notices,
        "gate": [step.detail for step in state["trace"] if step.node in ("gate", "critic")],
        "model_called": bool(model.seconds),
        "shown_as_prose": any(claim.verdict != "quoted" for claim in state["answer"].claims),
        "stale_prompt": model.is_stale,
        "search_s": sum(step.duration_ms for step in before) / 1000,
        "model_s": model.seconds,
        "gate_s": sum(step.duration_ms for step in state["trace"] if step.node in AFTER_WRITING) / 1000,
    }


def summary(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    def total(field: str) -> float:
        return sum(row[field] for row in rows)

    ungated = (total("search_s") + total("model_s")) / len(rows)
    return {
        "questions": len(rows),
        **{field: total(field) for field in ("model_called", "shown_as_prose", "stale_prompt")},
        **{way: dict(Counter(row[way] for row in rows)) for way in WAYS},
        "mean_s": {"ungated": round(ungated, 2), "gated": round(ungated + total("gate_s") / len(rows), 2)},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--count", type=int, default=60)
    arguments = parser.parse_args()
    turns = []
    for folder in arguments.sets:
        navigator = Navigator(home=arguments.work, library=folder.name, deadline=3600)
        if not navigator.settings.llm:
            parser.error("set NAVIGATOR_LLM to the model that writes")
        navigator.ingest(folder / "corpus")
        questions = load_dataset(folder / "questions.jsonl")
        random.Random(0).shuffle(questions)
        turns.append([(navigator, folder.name, each) for each in enumerate(questions)])
    rows = []
    with (arguments.work / "outcomes.jsonl").open("w", encoding="utf-8") as log:
        for navigator, name, (number, question) in [*filter(None, chain(*zip_longest(*turns)))][
            : arguments.count
        ]:
            model = open_chat_model(navigator.settings.llm, navigator.settings)
            rows.append(
                try_question(navigator, question, WritesOnce(model, arguments.work / f"{name}-{number}.json"))
            )
            print(json.dumps(rows[-1]), file=log, flush=True)
    print(json.dumps(summary(rows)))


if __name__ == "__main__":
    main()
