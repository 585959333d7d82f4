"""Whether a language model resolves follow-ups better than the selector does.

    NAVIGATOR_LLM=ollama/MODEL python benchmarks/model_followups.py SET --work FOLDER [--count 20]

The set is a folder with `corpus/` and `questions.jsonl`, whose follow-ups have `history` and a reference
`standalone_query`. Each is asked as typed (`alone`), with its history (`history`), as the model rewrote it
(`model`), as that with its history (`both`), and as the reference has it. The work folder keeps the library
and the replies, so a second run calls no model. With none set, its two ways are left out.
"""

import argparse
import json
import random
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from knowledge_navigator.domain.answer import Answer
from knowledge_navigator.evaluation.dataset import load_dataset
from knowledge_navigator.evaluation.question import Question
from knowledge_navigator.models.chat import open_chat_model
from knowledge_navigator.models.chat.structured import object_schema
from knowledge_navigator.navigator import Navigator

PROMPT = """Rewrite the user's last question so that it can be understood without the conversation.
Replace pronouns with what they stand for, and add the subject if it is left out. Do not answer it."""
TURNS, TURN_CHARACTERS = 4, 160


def rewritten(navigator: Navigator, question: Question, file: Path) -> dict[str, Any]:
    if not file.exists():
        assert navigator.settings.llm
        turns = [f"{turn.role}: {turn.content[:TURN_CHARACTERS]}" for turn in question.history[-TURNS:]]
        began = time.monotonic()
        reply = open_chat_model(navigator.settings.llm, navigator.settings).complete(
            system=PROMPT,
            user="\n".join([*turns, f"Last question: {question.query}"]),
            schema=object_schema(standalone_question={"type": "string"}),
            max_tokens=60,
            deadline=began + 3600,
        )
        query = question.query if reply.truncated else json.loads(reply.text)["standalone_question"]
        file.write_text(json.dumps({"query": query or question.query, "seconds": time.monotonic() - began}))
    return dict(json.loads(file.read_bytes()))


def marks(question: Question, answer: Answer) -> dict[str, float]:
    hits = [each.source.endswith(tuple(question.must_cite_sources)) for each in answer.retrieved[:5]]
    cited = any(each.source.endswith(tuple(question.must_cite_sources)) for each in answer.citations)
    return {"hit@5": any(hits), "mrr": 1 / (hits.index(True) + 1) if any(hits) else 0, "cites_gold": cited}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--count", type=int, default=20)
    arguments = parser.parse_args()
    configured = Navigator(home=arguments.work)
    quoting = Navigator(home=arguments.work, llm="none", deadline=3600)
    quoting.ingest(arguments.set / "corpus")
    references = {
        question.id: reference
        for question in load_dataset(arguments.set / "questions.jsonl")
        if question.history and (reference := getattr(question, "standalone_query", None))
    }
    questions = [q for q in load_dataset(arguments.set / "questions.jsonl") if q.id in references]
    questions = [question for question in questions if references[question.id] != question.query]
    random.Random(0).shuffle(questions)
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for number, question in enumerate(questions[: arguments.count]):
        ways = {
            "alone": (question.query, []),
            "history": (question.query, question.history),
            "reference": (references[question.id], []),
        }
        if configured.settings.llm:
            reply = rewritten(configured, question, arguments.work / f"rewrite-{number}.json")
            results["model"]["seconds"].append(reply["seconds"])
            ways |= {"model": (reply["query"], []), "both": (reply["query"], question.history)}
        for way, (query, history) in ways.items():
            answer = quoting.ask(query, history=history, record=False, cache=False)
            for name, mark in marks(question, answer).items():
                results[way][name].append(mark)
    for way, figures in sorted(results.items()):
        print(way, json.dumps({name: round(fmean(values), 2) for name, values in figures.items()}))


if __name__ == "__main__":
    main()
