import pytest

from tests.server.library import fill
from tests.server.running import serving, shared_reader  # noqa: F401

KEY = "the-teams-key-7d1f"


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Without a key. A test that adds a document names it as no other does."""
    with serving(home=tmp_path_factory.mktemp("served"), debug=True, max_file_mb=1) as server:
        server.ids = fill(server.navigator)
        yield server


@pytest.fixture(scope="package")
def locked(tmp_path_factory):
    """With a key, and no documents."""
    home = tmp_path_factory.mktemp("locked")
    with serving(home=home, api_key=KEY, cors_origins=["https://wiki.example.com"]) as server:
        yield server
