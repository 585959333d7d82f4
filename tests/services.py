"""Real PostgreSQL, Valkey and S3 servers. Each starts on first use, once for each test process."""

import secrets
from contextlib import closing, contextmanager

import pytest

from knowledge_navigator.settings import Settings
from knowledge_navigator.storage.postgres import open_library
from scripts.services import S3, Postgres, Valkey

STORES = ("embedded", "postgresql")


@contextmanager
def running(service):
    if not service.programs():
        pytest.skip(f"needs {' and '.join(service.packages)} on PATH; see scripts/services.py")
    with service() as started:
        yield started


@contextmanager
def stopped(service):
    """An outage, after which the service is back on its port. PostgreSQL keeps its data; Valkey does not."""
    service.stop()
    try:
        yield
    finally:
        service.start()


def run_sql(url, statement):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def new_database(postgres, template="template0"):
    """The URL of a database of its own, for a fixture of any scope."""
    name = f"test_{secrets.token_hex(6)}"
    run_sql(postgres.url(), f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield postgres.url(name)
    finally:
        run_sql(postgres.url(), f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def postgres():
    with running(Postgres) as service:
        yield service


@pytest.fixture(scope="session")
def valkey():
    with running(Valkey) as service:
        yield service


@pytest.fixture(scope="session")
def s3():
    with running(S3) as service:
        yield service


@pytest.fixture
def empty_database_url(postgres):
    with new_database(postgres) as url:
        yield url


@pytest.fixture(scope="session")
def migrated_template(postgres):
    """The name of a database with an empty library. Copying it is quicker than the migrations."""
    with new_database(postgres) as url:
        with closing(open_library(Settings(database_url=url, library="default", s3_url=None))) as library:
            library.index.catch_up()
        yield url.rpartition("/")[2]


@pytest.fixture
def database_url(postgres, migrated_template):
    """A database with an empty library."""
    with new_database(postgres, migrated_template) as url:
        yield url


@pytest.fixture
def redis_url(valkey):
    """An empty Valkey."""
    import redis

    with redis.Redis.from_url(valkey.url) as client:
        client.flushall()
    return valkey.url


@pytest.fixture
def s3_settings(s3):
    """Arguments for `Settings` that name an empty part of a bucket."""
    settings = {name.removeprefix("NAVIGATOR_").lower(): value for name, value in s3.settings.items()}
    return settings | {"s3_url": f"{settings['s3_url']}/{secrets.token_hex(6)}"}


@pytest.fixture(params=STORES)
def each_store(request, monkeypatch):
    """Runs the test on both stores, by setting NAVIGATOR_DATABASE_URL. Its value is the URL, or None."""
    if request.param == "embedded":
        return None
    url = request.getfixturevalue("database_url")
    monkeypatch.setenv("NAVIGATOR_DATABASE_URL", url)
    return url
