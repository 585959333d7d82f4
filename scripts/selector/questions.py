"""The labelled questions that the models are tuned and fitted on. data/README.md has the formats."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from knowledge_navigator.domain.answer import Turn
from knowledge_navigator.evaluation.dataset import load_dataset
from knowledge_navigator.evaluation.matching import tokens
from knowledge_navigator.models.encoders.selector import Form

DATA = Path(__file__).with_name("data")
HELD_OUT = ("tools", "bakery", "insurer")
"""The models never see these libraries, so that their confidence can be fitted on them."""
_FORMS: dict[str, Form] = {"f": "fact", "k": "fact", "h": "how_to", "y": "yes_no", "n": "yes_no"}
_FINGERPRINT = re.compile(r"\d+#[0-9a-f]{6}")


@dataclass(eq=False)
class Labelled:
    text: str
    source: str = ""
    fingerprints: list[str] = field(default_factory=list)
    """Of the phrases that answer. An unanswerable question has none."""
    form: Form | None = None
    verdict: str | None = None
    history: list[Turn] = field(default_factory=list)
    """Where the set gives the earlier turns, which may be on another subject."""
    follows: "Labelled | None" = None
    """The question without which this one cannot be understood."""
    near_miss_of: "Labelled | None" = None

    def is_answered_by(self, text: str) -> bool:
        words = tokens(text)
        return any(
            _fingerprint(words[at : at + length]) == wanted
            for wanted in self.fingerprints
            for length in [int(wanted.partition("#")[0])]
            for at in range(len(words) - length + 1)
        )


def fingerprint(phrase: str) -> str:
    """Stands for a phrase of another's document, so that the project holds none of its text."""
    return phrase if _FINGERPRINT.fullmatch(phrase) else _fingerprint(tokens(phrase))


def _fingerprint(words: list[str]) -> str:
    return f"{len(words)}#{hashlib.blake2s(' '.join(words).encode(), digest_size=3).hexdigest()}"


def libraries(training: Path) -> Iterator[tuple[str, Path, list[Labelled]]]:
    """Each library's name, documents and questions: those under `training`, then the invented ones."""
    for file in sorted(training.glob("*/questions.jsonl")):
        name = file.parent.name
        yield name, file.with_name("corpus"), [*_given(file), *_written(name)]
    for folder in sorted((DATA / "libraries").iterdir()):
        yield folder.name, folder, list(_written(folder.name))


def _given(file: Path) -> Iterator[Labelled]:
    for row in load_dataset(file):
        verdict = next((answer for answer in row.answers if answer in ("yes", "no")), None)
        form: Form = "yes_no" if verdict else "how_to" if row.bucket == "procedure_how_to" else "fact"
        yield Labelled(
            row.query,
            next(iter(row.must_cite_sources), ""),
            [fingerprint(answer) for answer in row.answers if answer != verdict],
            None if row.should_abstain or row.history else form,
            verdict,
            row.history,
        )


def _written(library: str) -> Iterator[Labelled]:
    file = DATA / "questions" / f"{library}.txt"
    source, last = "", None
    for line in filter(None, file.read_text("utf-8").splitlines() if file.exists() else ()):
        if line.startswith("@"):
            source = line[1:].strip()
            continue
        kind, text, *phrases = line.split(" | ", 2)
        if kind.endswith("x"):
            yield Labelled(text, near_miss_of=last, follows=last if kind.startswith(">") else None)
            continue
        last = Labelled(
            text,
            source,
            [fingerprint(phrase.strip()) for phrase in phrases[0].split(";;")],
            _FORMS[kind[-1]],
            {"y": "yes", "n": "no"}.get(kind[-1]),
            follows=last if kind.startswith(">") else None,
        )
        yield last


def labelled_lines(name: str) -> list[tuple[str, str]]:
    """The `label | text` lines of a file. Any other line has an empty label."""
    lines = filter(None, (DATA / name).read_text("utf-8").splitlines())
    return [
        (found[1], found[2]) if (found := re.match(r"(\w+) \| (.*)", line)) else ("", line) for line in lines
    ]
