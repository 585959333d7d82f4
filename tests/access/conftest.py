from contextlib import ExitStack

import pytest

from tests.server.running import Api, serving, shared_reader  # noqa: F401
from tests.services import STORES, new_database

OWNERS_KEY = "the-owners-key-7d1f"


@pytest.fixture(scope="module", params=STORES)
def store(request, tmp_path_factory):
    """The settings of an empty library, for all of a module's tests."""
    settings = {"home": tmp_path_factory.mktemp("access")}
    if request.param == "embedded":
        yield settings
        return
    with new_database(request.getfixturevalue("postgres")) as url:
        yield settings | {"database_url": url}


@pytest.fixture(scope="module")
def server(store):
    """Its own client is the owner. `person` adds one and gives their client, `caller` any other."""
    with serving(**store, api_key=OWNERS_KEY, debug=True) as running, ExitStack() as clients:

        def caller(key=None):
            api = Api(running.url, key)
            clients.callback(api.client.close)
            api.key = key
            return api

        def person(name, role="reader", groups=(), *, by=running, key=None):
            by.client.post(
                "/api/people", json={"name": name, "role": role, "groups": groups}
            ).raise_for_status()
            issued = (
                by.client.post("/api/keys", json={"person": name, **(key or {})}).raise_for_status().json()
            )
            api = caller(issued["key"])
            api.key_id = issued["key_id"]
            return api

        def tenant(name):
            issued = running.client.post("/api/tenants", json={"name": name, "admin": f"admin@{name}.test"})
            return caller(issued.raise_for_status().json()["key"])

        running.caller, running.person, running.tenant = caller, person, tenant
        yield running
