"""The function that evaluation, learning and solving are handed."""

from collections.abc import Sequence
from typing import Protocol

from knowledge_navigator.domain.answer import Answer, ProfileName, Strategy, Turn
from knowledge_navigator.domain.principal import OWNER, Principal


class Ask(Protocol):
    def __call__(
        self,
        query: str,
        *,
        history: Sequence[Turn] = (),
        session_id: str | None = None,
        sources: Sequence[str] = (),
        strategy: Strategy | None = None,
        profile: ProfileName | None = None,
        k: int | None = None,
        principal: Principal = OWNER,
        record: bool = True,
        cache: bool = True,
    ) -> Answer: ...
