"""The chance that a draft is right: a logistic model over its signals. docs/answering.md has the method."""

import math
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, ValidationError

from knowledge_navigator.errors import StorageError

SHIPPED = Path(__file__).with_name("confidence.json")
LIBRARY_FILE = "confidence.json"
UNFITTED_CEILING = 0.8
"""No labelled set has summaries, lists or other languages, so those answers are never called verified."""


class ConfidenceModel(BaseModel):
    weights: dict[str, float]

    @classmethod
    def load(cls, library_folder: Path | None) -> "ConfidenceModel":
        """The library's own, where `navigator eval calibrate` has made one."""
        own = library_folder / LIBRARY_FILE if library_folder else SHIPPED
        try:
            return cls.model_validate_json((own if own.is_file() else SHIPPED).read_bytes())
        except ValidationError:
            raise StorageError(
                f"{own} is damaged; delete it, or run `navigator eval calibrate` again."
            ) from None

    def confidence(self, signals: Mapping[str, float]) -> float:
        if not is_fitted(signals):
            return UNFITTED_CEILING * (
                1.0 if "summary" in signals else min(1.0, 1.2 * signals["answer_coverage"]) ** 1.5
            )
        logit = sum(self.weights.get(name, 0.0) * value for name, value in features(signals).items())
        return 1 / (1 + math.exp(-max(-30.0, logit)))


def is_fitted(signals: Mapping[str, float]) -> bool:
    return not signals.keys() & {"summary", "survey", "keywords_only"}


def features(signals: Mapping[str, float]) -> dict[str, float]:
    return {"bias": 1.0, **signals}
