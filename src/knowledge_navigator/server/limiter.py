"""How often a caller may do something."""

import time

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage, Storage
from limits.strategies import MovingWindowRateLimiter

from knowledge_navigator.server.errors import HttpError


class Limiter:
    """Servers that are given one storage share their counts. A limit of 0 is none."""

    def __init__(self, what: str, per_minute: int, storage: Storage | None = None) -> None:
        self._what, self._limit = what, RateLimitItemPerMinute(per_minute, namespace=what)
        self._window = MovingWindowRateLimiter(storage or MemoryStorage())

    def count(self, *caller: str) -> None:
        """Raises a 429 instead, if that would be one too many."""
        if self._limit.amount and not self._window.hit(self._limit, *caller):
            raise self._refusal(caller)

    def check(self, *caller: str) -> None:
        """Raises a 429 if the caller has none left."""
        if self._limit.amount and not self._window.test(self._limit, *caller):
            raise self._refusal(caller)

    def _refusal(self, caller: tuple[str, ...]) -> HttpError:
        wait = max(1.0, self._window.get_window_stats(self._limit, *caller).reset_time - time.time())
        message = f"The limit is {self._limit.amount:,} {self._what} a minute; try again in {wait:.0f} s."
        return HttpError(429, message, retry_after=wait)
