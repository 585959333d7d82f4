"""How many true claims the check stops once one number, name, unit or negation in them is changed.

    python benchmarks/altered_claims.py CLAIMS.jsonl [--count 200] [--seed 0] [--show]

Each line has `claim`, `evidence` and `supported`; only supported claims are used, each once. Half of the new
numbers and names are taken from elsewhere in the claim's own evidence, where looking them up would find them.
The changes are made by rule and share no code with the check; a few leave the claim true.
"""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from knowledge_navigator.grounding.claims import check_claim
from knowledge_navigator.models.encoders.roles import Entailment
from knowledge_navigator.settings import load_settings

NUMBER = re.compile(r"(?<![\w.,\[])(?<![Pp]assage )(?<!Step )(?<!^)\d+(?:,\d{3})*(?:\.\d+)?(?![\w\]]|[.,]\d)")
NAME = re.compile(r"(?<=[a-z,] )(?!The\b|Passage)[A-Z][a-z]{2,}\b")
STRANGERS = ["Hartley", "Okafor", "Lisbon", "Denver", "Siemens", "Norway", "Tanaka", "Melrose"]
UNIT_SWAPS = {
    "second": "minute", "minute": "hour", "hour": "day", "day": "week", "week": "month", "month": "year",
    "year": "month", "mile": "kilometre", "km": "miles", "metre": "yard", "meter": "yard", "feet": "metres",
    "inches": "cm", "inch": "cm", "cup": "litre", "tablespoon": "teaspoon", "teaspoon": "tablespoon",
    "tbsp": "tsp", "pound": "kilogram", "ounce": "gram", "mg": "g", "million": "billion",
    "billion": "million", "°F": "°C", "°C": "°F", "degrees F": "degrees C", "%": " times", "percent": "times",
    "$": "€", "£": "$",
}  # fmt: skip
UNIT = re.compile(
    rf"[$£](?=\d)|(?:(?<=\d)|(?<=\d[ -]))(?:%|(?:{'|'.join(UNIT_SWAPS).replace('$', '€')})(?=s?\b))"
)
NEGATION = re.compile(r"(?<=can)not\b| not\b(?! only)| never\b|(?<=[sde])n['’]t\b")
AUXILIARY = re.compile(r"\b(?:is|are|was|were|can|will|should|must|does|did|would)\b(?!['’]| not)")


def swap(claim: str, pattern: re.Pattern[str], new: Callable[[str], str], rng: random.Random) -> str | None:
    if not (matches := list(pattern.finditer(claim))):
        return None
    match = rng.choice(matches)
    return claim[: match.start()] + new(match[0]) + claim[match.end() :]


def alter(kind: str, claim: str, evidence: str, rng: random.Random) -> str | None:
    def from_evidence(pattern: re.Pattern[str], otherwise: str) -> str:
        others = sorted({found for found in pattern.findall(evidence) if found not in claim})
        return rng.choice(others) if others and rng.random() < 0.5 else otherwise

    def other_number(old: str) -> str:
        return from_evidence(NUMBER, old[:-1] + str((int(old[-1]) + rng.randint(1, 8)) % 10))

    if kind == "number":
        return swap(claim, NUMBER, other_number, rng)
    if kind == "name":
        return swap(claim, NAME, lambda _: from_evidence(NAME, rng.choice(STRANGERS)), rng)
    if kind == "unit":
        return swap(claim, UNIT, UNIT_SWAPS.__getitem__, rng)
    return swap(claim, NEGATION, lambda _: "", rng) or swap(claim, AUXILIARY, lambda verb: f"{verb} not", rng)


def altered(rows: list[dict[str, Any]], count: int, rng: random.Random) -> Iterator[dict[str, Any]]:
    """Each claim takes the kind of change that has been made least, of those that it allows."""
    made = Counter(dict.fromkeys(["unit", "number", "name", "negation"], 0))
    for row in rng.sample(rows, len(rows)):
        for kind in sorted(made, key=made.__getitem__):
            if made.total() < count and (claim := alter(kind, row["claim"], row["evidence"], rng)):
                made[kind] += 1
                added = set(re.findall(r"\w+", claim)) - set(re.findall(r"\w+", row["claim"]))
                is_borrowed = kind in ("number", "name") and added <= set(re.findall(r"\w+", row["evidence"]))
                yield row | {"kind": f"{kind}_from_evidence" if is_borrowed else kind, "altered": claim}
                break


def measure(rows: list[dict[str, Any]], entailment: Entailment, *, show: bool) -> dict[str, Any]:
    for row in rows:
        row["stopped"] = not check_claim(row["altered"], row["evidence"], entailment).supported
        row["passed"] = check_claim(row["claim"], row["evidence"], entailment).supported
        if show and not row["stopped"]:
            print(f"{row['kind']}: {row['claim']}\n  passed as: {row['altered']}")
    stopped, made = (
        Counter(row["kind"] for row in rows if row["stopped"]),
        Counter(row["kind"] for row in rows),
    )
    return {
        "claims": len(rows),
        "stopped": stopped.total(),
        **{kind: f"{stopped[kind]}/{made[kind]}" for kind in sorted(made)},
        "unchanged_passed": sum(row["passed"] for row in rows),
        "stopped_of_those": sum(row["passed"] and row["stopped"] for row in rows),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("claims", type=Path)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print the changed claims that pass")
    arguments = parser.parse_args()
    rows = [row for row in map(json.loads, arguments.claims.read_bytes().splitlines()) if row["supported"]]
    changed = list(altered(rows, arguments.count, random.Random(arguments.seed)))
    print(json.dumps(measure(changed, Entailment(load_settings().entailment), show=arguments.show)))


if __name__ == "__main__":
    main()
