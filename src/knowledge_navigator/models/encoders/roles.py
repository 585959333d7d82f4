"""The four jobs that encoders do: embed, rerank, read and check entailment."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from knowledge_navigator.domain.corpus import Vector
from knowledge_navigator.errors import ModelError
from knowledge_navigator.models.encoders.runtime import CORES, Encoder, Outputs

if TYPE_CHECKING:
    from tokenizers import Encoding

MAX_ANSWER_TOKENS = 40
_E5_PROMPTS = {"query": "query: ", "passage": "passage: "}


class LocalEmbedder:
    def __init__(self, name: str, *, int8: bool = True) -> None:
        self.name = name
        self.encoder = encoder = Encoder(name, "states", int8=int8)
        trained = encoder.settings_file("sentence_bert_config.json").get("max_seq_length", encoder.window)
        self.window: int = min(trained, encoder.window)
        self._first_token = encoder.settings_file("1_Pooling/config.json").get("pooling_mode_cls_token")
        # The E5 models need prefixes, but say so only in their model cards.
        is_e5 = "e5-" in name.replace("\\", "/").rstrip("/").rsplit("/")[-1].lower()
        declared = encoder.settings_file("config_sentence_transformers.json").get("prompts")
        self._prompts: dict[str, str] = declared or (_E5_PROMPTS if is_e5 else {})

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        encodings = self.encoder.tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [len(encoding) for encoding in encodings]

    def embed_passages(self, texts: Sequence[str]) -> Vector:
        prefix = self._prompts.get("passage") or self._prompts.get("document", "")
        return self._embed([prefix + text for text in texts])

    def embed_query(self, text: str) -> Vector:
        vector: Vector = self._embed([self._prompts.get("query", "") + text])[0]
        return vector

    def _embed(self, texts: Sequence[str]) -> Vector:
        if not texts:
            return np.zeros((0, self.encoder.config["hidden_size"]), np.float32)
        outputs = self.encoder.run([self.encoder.encode(text, limit=self.window) for text in texts])
        pooled = np.stack([states[0] if self._first_token else states.mean(axis=0) for states, *_ in outputs])
        unit: Vector = pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
        return unit


class Reranker:
    def __init__(self, name: str, *, int8: bool = True) -> None:
        self.name = name
        self.encoder = Encoder(name, "classifier", int8=int8)

    def score(self, question: str, texts: Sequence[str]) -> list[float]:
        """Logits: above 0, a text more likely answers the question than not."""
        outputs = self.encoder.run([self.encoder.encode(question, text) for text in texts])
        return [float(logits[-1]) for logits, *_ in outputs]


class Span(NamedTuple):
    """The likeliest answer in a text, as a range of its characters."""

    start: int
    end: int
    margin: float
    """Its logit less that of "no answer here"."""
    logit: float
    share: float
    """Its part of the probability of all spans in the text."""


class Reader:
    def __init__(self, name: str, *, int8: bool = True) -> None:
        self.name = name
        # It mostly reads one text at a time, which one core would make the slowest step of an answer.
        self.encoder = Encoder(name, "spans", int8=int8, threads=min(CORES, 4))

    def read(self, question: str, texts: Sequence[str]) -> list[Span]:
        encodings = [self.encoder.encode(question, text) for text in texts]
        return [_best_span(*each) for each in zip(texts, encodings, self.encoder.run(encodings), strict=True)]


def _best_span(text: str, encoding: "Encoding", outputs: Outputs) -> Span:
    starts, ends = outputs
    no_answer = float(starts[0] + ends[0])
    tokens = [at for at, sequence in enumerate(encoding.sequence_ids) if sequence == 1]
    if not tokens:
        return Span(0, 0, -no_answer, 0.0, 0.0)
    lengths = np.subtract.outer(tokens, tokens).T
    allowed = (lengths >= 0) & (lengths < MAX_ANSWER_TOKENS)
    logits = np.where(allowed, starts[tokens][:, None] + ends[tokens][None, :], -np.inf)
    first, last = np.unravel_index(logits.argmax(), logits.shape)
    best, offsets = float(logits[first, last]), encoding.offsets
    start, end = offsets[tokens[first]][0], offsets[tokens[last]][1]
    # A token may begin or end inside a word.
    while start > 0 and text[start - 1 : start + 1].isalnum() and text[start - 1 : start + 1].isascii():
        start -= 1
    while end < len(text) and text[end - 1 : end + 1].isalnum() and text[end - 1 : end + 1].isascii():
        end += 1
    return Span(start, end, best - no_answer, best, float(1 / np.exp(logits - best).sum()))


class Inference(NamedTuple):
    """Probabilities that sum to 1."""

    entailment: float
    neutral: float
    contradiction: float


class Entailment:
    def __init__(self, name: str, *, int8: bool = True) -> None:
        self.name = name
        self.encoder = Encoder(name, "classifier", int8=int8)
        labels = {label.lower(): int(at) for at, label in self.encoder.config.get("id2label", {}).items()}
        if labels.keys() != set(Inference._fields):
            raise ModelError(f"{name} is not an entailment model; correct NAVIGATOR_ENTAILMENT.")
        self._order = [labels[label] for label in Inference._fields]

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """For each (premise, hypothesis)."""
        outputs = self.encoder.run([self.encoder.encode(*pair) for pair in pairs])
        odds = (np.exp(logits[self._order] - logits.max()) for logits, *_ in outputs)
        return [Inference(*(each / each.sum()).tolist()) for each in odds]
