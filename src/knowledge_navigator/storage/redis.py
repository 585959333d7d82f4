"""Redis or Valkey, which a team's servers share and none of them waits for."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from knowledge_navigator.errors import OutageError, UsageError
from knowledge_navigator.storage.postgres import require_extra

TIMEOUT_SECONDS = 0.5
PROBE_SECONDS = 2
PREFIX = "navigator"

logger = logging.getLogger(__name__)


class SharedRedis:
    """After one failure it refuses at once, until a probe on another thread succeeds."""

    def __init__(self, url: str) -> None:
        require_extra("redis", "NAVIGATOR_REDIS_URL")
        from redis import Redis, RedisError
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        try:
            self.client = Redis.from_url(
                url,
                socket_timeout=TIMEOUT_SECONDS,
                socket_connect_timeout=TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )
            pool = self.client.connection_pool
            pool.connection_class(**pool.connection_kwargs)  # an unknown option shows only here
        except (ValueError, TypeError, RedisError):
            raise UsageError(
                "NAVIGATOR_REDIS_URL is not the address of a Redis; write redis://HOST:6379/0, "
                "or rediss://:PASSWORD@HOST:6379/0 for TLS."
            ) from None
        self._failures = (RedisError, OSError)
        self._fault: str | None = None
        self._probing = threading.Lock()
        self._next_probe = 0.0

    @contextmanager
    def available(self) -> Iterator[None]:
        """For uses of `client`. Raises `OutageError` in place of any of its failures."""
        if fault := self._fault:
            if time.monotonic() > self._next_probe and self._probing.acquire(blocking=False):
                threading.Thread(target=self._probe_quietly, name="redis", daemon=True).start()
            raise OutageError(fault)
        with self._watched():
            yield

    def probe(self) -> None:
        """It writes, since a server that is full or read-only still answers a ping."""
        with self._watched():
            self.client.set(f"{PREFIX}:probe", 1, ex=60)
        if self._fault:
            self._fault = None
            logger.info("Redis is back.")

    def _probe_quietly(self) -> None:
        try:
            with suppress(OutageError):
                self.probe()
        finally:
            self._probing.release()

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        except self._failures as error:
            fault = (
                f"Redis cannot be used ({str(error).rstrip('.')}), so no answer is cached and each server "
                "counts its own rate limits; check it and NAVIGATOR_REDIS_URL."
            )
            if not self._fault:
                logger.warning("%s", fault)
            self._fault, self._next_probe = fault, time.monotonic() + PROBE_SECONDS
            raise OutageError(fault) from None
