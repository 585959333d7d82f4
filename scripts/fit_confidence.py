"""Fit the shipped confidence model on several question sets together.

    python scripts/fit_confidence.py --homes DIR SET...

A set is a folder with questions.jsonl and corpus/ or corpus.jsonl. The demo's set is always added.
"""

import argparse
from pathlib import Path

from knowledge_navigator import Navigator, demo
from knowledge_navigator.answering.confidence import SHIPPED, ConfidenceModel
from knowledge_navigator.evaluation.calibration import Sample, brier, cross_validated, fit
from knowledge_navigator.evaluation.dataset import load_dataset
from knowledge_navigator.navigator.calibrating import sample

NEAR_MISSES = Path(__file__).with_name("confidence_questions.jsonl")
"""Model-labelled, about the demo: the public sets lack unanswerable table, how-to and yes-or-no questions."""
WEIGHTS = {"demo": 1.5, "techdocs": 2.0}
"""Handbooks and manuals are what users bring, and their sets are small."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=Path, required=True, help="where each set's library is kept")
    parser.add_argument("sets", type=Path, nargs="+")
    arguments = parser.parse_args()
    sets = {"demo": (demo.DOCUMENTS, load_dataset(demo.QUESTIONS) + load_dataset(NEAR_MISSES))}
    sets |= {
        folder.name: (next(folder.glob("corpus*")), load_dataset(folder / "questions.jsonl"))
        for folder in arguments.sets
    }
    by_set: dict[str, list[Sample]] = {}
    for name, (corpus, questions) in sets.items():
        with Navigator(home=arguments.homes / name) as navigator:
            navigator.ingest(corpus)
        found = sample(navigator.settings, questions)
        by_set[name] = [each._replace(weight=WEIGHTS.get(name, 1.0)) for each in found]
    samples, blank = [each for found in by_set.values() for each in found], ConfidenceModel()
    held_out = iter(cross_validated(samples, blank))
    for name, found in by_set.items():
        error = brier(found, [next(held_out) for _ in found])
        print(f"{name}: {len(found)} drafts, cross-validated Brier {error}")
    SHIPPED.write_text(fit(samples, blank).model_dump_json(indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
