"""Whether the services that a team shares answer, and which of them are on other machines."""

from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Literal
from urllib.parse import urlsplit

from knowledge_navigator.errors import NavigatorError
from knowledge_navigator.http import is_loopback
from knowledge_navigator.settings import Settings
from knowledge_navigator.storage import migrations
from knowledge_navigator.storage.postgres import open_catalog
from knowledge_navigator.storage.postgres.bucket import Bucket
from knowledge_navigator.storage.redis import SharedRedis

Status = Literal["ok", "warning", "failed"]
Results = Iterator[tuple[Status, str]]

SOUND_PGVECTOR = (0, 8, 4)


def check_database(settings: Settings) -> Results:
    """Changes nothing in it."""
    if not settings.database_url:
        return
    if not settings.in_postgresql:
        yield "ok", f"It holds the default library only; {settings.library} is in the data folder."
        return
    with closing(open_catalog(settings)) as catalog:
        migrations.applied(catalog)
        with catalog.reading() as connection:
            pgvector = catalog.check(connection)
    version = ".".join(map(str, pgvector.version))
    yield "ok", f"{catalog.place} answers, and has pgvector {version}."
    if pgvector.version < SOUND_PGVECTOR:
        yield "warning", f"pgvector {version} can damage its index in a vacuum; upgrade it to 0.8.4 or later."


def holds_a_library(settings: Settings) -> bool:
    with closing(open_catalog(settings)) as catalog:
        return bool(migrations.applied(catalog))


def check_bucket(settings: Settings) -> Results:
    if settings.s3_url and settings.in_postgresql:
        bucket = Bucket(settings.s3_url, settings)
        bucket.probe()
        yield "ok", f"{bucket.place} keeps the originals; a small object was put, read and deleted."
    elif settings.s3_url and not settings.database_url:
        yield "warning", "Only a library in PostgreSQL keeps its originals in S3; set NAVIGATOR_DATABASE_URL."


def check_redis(settings: Settings) -> Results:
    if settings.redis_url:
        redis = SharedRedis(settings.redis_url.get_secret_value())
        with closing(redis.client):
            redis.probe()
        yield "ok", "It answers, and can be written."


def destinations(settings: Settings) -> Iterator[tuple[str, str]]:
    """What is sent to which service on another machine. A URL that cannot be read sends nothing."""
    if settings.in_postgresql:
        with suppress(NavigatorError), closing(open_catalog(settings)) as catalog:
            if any(map(_is_elsewhere, catalog.hosts)):
                yield "The whole library, with its questions and answers", catalog.place
        if settings.s3_url and not (settings.s3_endpoint and is_loopback(settings.s3_endpoint)):
            yield "Every original file", f"{settings.s3_url} at {settings.s3_endpoint or 'AWS'}"
    if settings.redis_url:
        with suppress(ValueError):
            url = urlsplit(settings.redis_url.get_secret_value())
            if "@" not in url.path + url.query + url.fragment and _is_elsewhere(url.hostname or ""):
                yield "Questions, their cached answers, and who asks how often", f"Redis at {url.hostname}"


def _is_elsewhere(host: str) -> bool:
    """A path, like no host at all, names a socket on this machine."""
    return host[:1] not in ("", "/") and not is_loopback(
        f"http://[{host}]" if ":" in host else f"http://{host}"
    )
