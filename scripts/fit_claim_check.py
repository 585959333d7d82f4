"""Fit the claim check's weights to labelled claims, and report cross-validated accuracy.

    python scripts/fit_claim_check.py CLAIMS.jsonl [--cache FILE] [--write]

Each line has `claim`, `evidence`, `supported` and `origin`.
"""

import argparse
import json
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import logistic
import numpy as np

from knowledge_navigator.grounding import claims
from knowledge_navigator.grounding.signals import Signals, log_odds
from knowledge_navigator.models.encoders.roles import Entailment, Inference
from knowledge_navigator.settings import load_settings

SHUFFLES, PENALTY = 10, 5.0


class RememberedEntailment(Entailment):
    """Keeps its verdicts in a file, so that a second run costs seconds."""

    def __init__(self, name: str, cache: Path | None) -> None:
        super().__init__(name)
        self._store = sqlite3.connect(cache or ":memory:", isolation_level=None)
        self._store.execute("create table if not exists verdicts (input primary key, output)")

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        return [self._infer_one(pair) for pair in pairs]

    def _infer_one(self, pair: tuple[str, str]) -> Inference:
        key = json.dumps([self.name, *pair])
        if row := self._store.execute("select output from verdicts where input = ?", [key]).fetchone():
            return Inference(*json.loads(row[0]))
        [inference] = super().infer([pair])
        self._store.execute("insert into verdicts values (?, ?)", [key, json.dumps(inference)])
        return inference


def fit(signals: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The signals are standardised, so that the penalty weighs on all alike. The last weight is the bias."""
    mean, spread = signals.mean(axis=0), signals.std(axis=0)
    weights = logistic.fit((signals - mean) / spread, labels, penalty=PENALTY)
    slopes = weights[:-1] / spread
    return np.append(slopes, weights[-1] - slopes @ mean)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("claims", type=Path)
    parser.add_argument("--cache", type=Path, help="keep the entailment model's verdicts in this file")
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in arguments.claims.read_bytes().splitlines()]
    entailment = RememberedEntailment(load_settings().entailment, arguments.cache)
    checks = [claims.check_claim(row["claim"], row["evidence"], entailment) for row in rows]

    labels, origins = (np.array([row[field] for row in rows]) for field in ("supported", "origin"))
    weighed = np.array([check.signals is not None for check in checks])
    signals = np.array([check.signals for check in checks if check.signals])
    verdicts = np.tile([check.supported for check in checks], (SHUFFLES, 1))
    held_out = [logistic.held_out_log_odds(signals, labels[weighed], fit, seed=n) for n in range(SHUFFLES)]
    paraphrases = np.array([check.signals.is_paraphrase for check in checks if check.signals])
    verdicts[:, weighed] = (np.array(held_out) >= log_odds(claims.SUPPORTED_FROM)) | paraphrases
    right = verdicts == labels
    figures = {
        "decided_by_rule": 1 - weighed.mean(),
        "accuracy": right.mean(),
        **{origin: right[:, origins == origin].mean() for origin in sorted(set(origins))},
        "supported_passed": right[:, labels].mean(),
        "unsupported_stopped": right[:, ~labels].mean(),
    }
    print(json.dumps({name: round(float(value), 3) for name, value in figures.items()}))
    if arguments.write:
        weights = dict(zip([*Signals._fields, "bias"], fit(signals, labels[weighed]).round(4), strict=True))
        Path(claims.__file__).with_name(claims.WEIGHTS_FILE).write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
