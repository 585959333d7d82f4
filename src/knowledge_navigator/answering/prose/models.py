"""Which language model does what."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from knowledge_navigator.answering.plan import Plan, Shape

if TYPE_CHECKING:
    from knowledge_navigator.models.chat.protocol import ChatModel

CALCULATION = re.compile(
    r"\b(?:total|altogether|combined|sum of|average|ratio|margin|growth|difference"
    r"|how (?:much|many) \w*(?:more|less|fewer|er)|by (?:how much|what percent\w*))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ChatModels:
    writer: "ChatModel | None" = None
    critic: "ChatModel | None" = None
    larger: "ChatModel | None" = None


def escalation_reason(plan: Plan, *, is_repair: bool) -> str | None:
    """Why the larger model should write, told without a model call; None where the usual one will do."""
    if is_repair:
        return "a repair"
    if plan.query_type == "MULTI_HOP":
        return "several facts must be joined"
    if plan.shape in (Shape.SUMMARY, Shape.LIST):
        return "a summary or a list"
    return "a calculation" if any(map(CALCULATION.search, plan.questions)) else None
