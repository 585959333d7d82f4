"""deploy/aws/start.py, with a stand-in Parameter Store."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from scripts.services import free_ports
from tests.deploy.files import ROOT, variables_of
from tests.http.server import Server
from tests.server.running import eventually
from tests.services import run_sql

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Lambda runs Linux")

PATH = "/knowledge-navigator/test"


@contextmanager
def started(mode, stored):
    """The function's process and address. The store gives a parameter to a page."""
    parameters = [{"Name": f"{PATH}/{name}", "Value": value} for name, value in stored.items()]

    def answer(exchange):
        assert (exchange.body["Path"], exchange.body["WithDecryption"]) == (PATH, True)
        at = int(exchange.body.get("NextToken", 0))
        more = {"NextToken": str(at + 1)} if parameters[at + 1 :] else {}
        exchange.send(200, {"Parameters": [parameters[at]]} | more)

    (port,) = free_ports(1)
    given = variables_of("Worker" if mode == "work" else "Server")
    with Server(answer) as store:
        variables = {
            **{name: value for name, value in os.environ.items() if not name.startswith("AWS_")},
            **{name: value for name, value in given.items() if isinstance(value, str)},
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "SETTINGS_PATH": PATH,
            "AWS_LWA_PORT": str(port),
            "AWS_ENDPOINT_URL": store.url,
            "AWS_DEFAULT_REGION": "eu-west-1",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        command = [sys.executable, ROOT / "deploy/aws/start.py", mode]
        with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield process, f"http://127.0.0.1:{port}"
            finally:
                process.kill()


def test_a_server_without_a_key_does_not_start():
    with started("serve", {"NAVIGATOR_DATABASE_URL": "postgresql://127.0.0.1:1/unused"}) as (process, _):
        assert f"no {PATH}/NAVIGATOR_API_KEY" in process.communicate(timeout=120)[1]
        assert process.returncode == 1


def invocation(stored):
    with started("work", {"NAVIGATOR_API_KEY": "key"} | stored) as (process, url):

        def invoke():
            assert process.poll() is None, process.stderr.read()
            with suppress(httpx.ConnectError):
                return httpx.post(f"{url}/events", json={}, timeout=180, trust_env=False)

        return eventually(invoke)


def test_an_invocation_is_answered_once_its_worker_has_ended(empty_database_url):
    assert invocation({"NAVIGATOR_DATABASE_URL": empty_database_url}).json() == {"exit_status": 0}
    assert run_sql(empty_database_url, "SELECT count(*) FROM jobs") == [(0,)]


def test_an_invocation_fails_with_its_worker():
    reply = invocation({"NAVIGATOR_DATABASE_URL": "postgresql://unused", "NAVIGATOR_MAX_PAGES": "0"})
    assert (reply.status_code, reply.json()) == (500, {"exit_status": 2})
