"""The two tuned models: the selector, and the judge of yes and no. docs/selector.md is their model card."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from knowledge_navigator.domain.corpus import Vector
from knowledge_navigator.models.encoders.runtime import Encoder

if TYPE_CHECKING:
    from tokenizers import Encoding

ADAPTERS = Path(__file__).parents[1] / "adapters"
SELECTOR_ADAPTER = ADAPTERS / "selector.safetensors"
JUDGE_ADAPTER = ADAPTERS / "judge.safetensors"

Form = Literal["fact", "how_to", "yes_no", "more", "greeting", "thanks", "about"]
FORMS: tuple[Form, ...] = get_args(Form)
UNIT_CHARACTERS = 500
"""The selector reads so much of a sentence, a row or a piece of code."""
MESSAGE_TOKENS = 128


class Page(NamedTuple):
    """A passage as the selector reads it."""

    heading: str
    units: tuple[str, ...]


class Selection(NamedTuple):
    logit: float
    """That the passage answers."""
    units: list[float]
    """For each unit, the logit that it is the one that answers, if the passage does."""


class Intent(NamedTuple):
    forms: dict[Form, float]
    """Chances that sum to 1."""
    follows: float
    """The chance that the message cannot be understood without the conversation."""


class Verdicts(NamedTuple):
    """Chances that sum to 1, in the order of the entailment model that the judge was tuned from."""

    no: float
    yes: float
    silent: float


def encode_page(encoder: Encoder, question: str, page: Page) -> tuple["Encoding", Vector]:
    """The tokens, and a row for each unit that averages its tokens. A unit past the window has zeros."""
    text, ranges = f"{page.heading}:", []
    for unit in page.units:
        start = len(text)
        text += f" {unit[:UNIT_CHARACTERS]}"
        ranges.append((start, len(text)))
    encoding = encoder.encode(question, text)
    ends = np.array([end for _, end in encoding.offsets]) * [each == 1 for each in encoding.sequence_ids]
    inside = np.array([(start < ends) & (ends <= end) for start, end in ranges], np.float32)
    return encoding, inside / np.maximum(1, inside.sum(axis=1, keepdims=True))


def softmax(logits: NDArray[np.floating] | Sequence[float]) -> list[float]:
    odds = np.exp(np.subtract(logits, np.max(logits)))
    return [float(each) for each in odds / odds.sum()]


class Selector:
    def __init__(self, name: str) -> None:
        self.name = name
        self.encoder = Encoder(name, "two_depths", adapter=SELECTOR_ADAPTER)

    def intent(self, message: str, earlier: str = "") -> Intent:
        *forms, follows = self._head("intent", self.gist(message, earlier))
        return Intent(dict(zip(FORMS, softmax(forms), strict=True)), softmax([0.0, follows])[1])

    def gist(self, message: str, earlier: str) -> Vector:
        """The states of a message's own tokens, which have seen the `earlier` turns behind them."""
        encoding = self.encoder.encode(message + earlier, limit=MESSAGE_TOKENS)
        [[last, early]] = self.encoder.run([encoding])
        own = max(2, sum(end <= len(message) for _, end in encoding.offsets) - 1)
        return np.concatenate(
            [early[1], early[1:own].mean(axis=0), early[1:own].max(axis=0), last[:own].mean(axis=0)]
        )

    def select(self, question: str, pages: Sequence[Page]) -> list[Selection]:
        encoded = [encode_page(self.encoder, question, page) for page in pages]
        outputs = self.encoder.run([encoding for encoding, _ in encoded])
        return [
            Selection(
                float(self._head("passage", states[0])[0]),
                np.where(pooling.any(axis=1), self._head("unit", pooling @ states)[:, 0], -100).tolist(),
            )
            for (_, pooling), [states, _] in zip(encoded, outputs, strict=True)
        ]

    @cached_property
    def _weights(self) -> Mapping[str, Vector]:
        from safetensors.numpy import load_file

        stored = load_file(SELECTOR_ADAPTER)
        return {name: value.astype(np.float32) for name, value in stored.items() if name.startswith("head.")}

    def _head(self, name: str, states: Vector) -> Vector:
        weights = self._weights
        hidden = states @ weights[f"head.{name}.hidden.weight"].T + weights[f"head.{name}.hidden.bias"]
        active = hidden * (1 + np.tanh(0.7978846 * (hidden + 0.044715 * hidden**3))) / 2  # GELU
        logits: Vector = active @ weights[f"head.{name}.out.weight"].T + weights[f"head.{name}.out.bias"]
        return logits


class Judge:
    def __init__(self, name: str) -> None:
        self.name = name
        self.encoder = Encoder(name, "classifier", adapter=JUDGE_ADAPTER)

    def decide(self, question: str, evidence: str) -> Verdicts:
        [[logits]] = self.encoder.run([self.encoder.encode(evidence, question)])
        return Verdicts(*softmax(logits))
