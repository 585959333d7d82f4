import gzip
from email.utils import formatdate

import pytest

from knowledge_navigator.http import Client, FetchError
from tests.http.server import Server


def fetch(answer, method="GET", **options):
    with Server(answer) as server, Client(named=[server.url]) as client:
        return client.request(method, f"{server.url}/start", **options)


def reason(answer, **options):
    with pytest.raises(FetchError) as raised:
        fetch(answer, **options)
    return raised.value.reason


def in_turn(*replies):
    left = list(replies)
    return lambda exchange: exchange.send(*left.pop(0))


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr("tenacity.nap.time.sleep", waited.append)
    return waited


def test_a_request_names_the_product_and_carries_its_parameters_and_json():
    def echo(exchange):
        exchange.send(200, [exchange.path, exchange.headers["User-Agent"].split("/")[0], exchange.body])

    response = fetch(echo, "POST", params={"q": "a&b"}, json={"text": "é\ud800"})
    assert response.json() == ["/start?q=a%26b", "knowledge-navigator", {"text": "é\ud800"}]


@pytest.mark.parametrize("status", [408, 409, 429, 500, 529])
def test_a_passing_status_is_retried_twice_with_growing_waits(status, waits):
    assert fetch(in_turn((status,), (status,), (status, b"last"), (200,))).text == "last"
    assert 0.5 <= waits[0] < waits[1] <= 8


@pytest.mark.parametrize("status", [304, 400, 401, 404, 413, 432])
def test_any_other_status_is_returned_at_once(status):
    assert fetch(in_turn((status,), (200,))).status_code == status


@pytest.mark.parametrize(("header", "wait"), [("7", 7), (formatdate(0, usegmt=True), 0)])
def test_retry_after_is_obeyed(header, wait, waits):
    assert fetch(in_turn((429, b"", {"Retry-After": header}), (200,))).status_code == 200
    assert waits == [wait]


@pytest.mark.parametrize(("seconds", "timeout"), [(121, 600), (40, 30)])
def test_a_wait_beyond_two_minutes_or_the_deadline_is_not_made(seconds, timeout, waits):
    assert fetch(in_turn((429, b"", {"Retry-After": seconds}), (200,)), timeout=timeout).status_code == 429
    assert not waits


def test_a_reply_that_breaks_off_every_time_is_interrupted(waits):
    assert reason(lambda exchange: exchange.send(200, b"half", {"Content-Length": 99})) == "interrupted"
    assert len(waits) == 2


def test_redirects_are_followed_for_get_only():
    replies = (307, b"", {"Location": "next"}), (200, b"there")
    assert fetch(in_turn(*replies)).url.path == "/next"
    assert fetch(in_turn(*replies), follow_redirects=False).status_code == 307
    assert fetch(in_turn(*replies), "POST", json={}).status_code == 307


def test_a_redirect_loop_ends():
    assert reason(lambda exchange: exchange.send(302, b"", {"Location": "/start"})) == "redirect_loop"


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_reply_that_drips_ends_at_the_deadline(start):
    def drip(exchange):
        exchange.wfile.write(start)
        for _ in range(500):
            exchange.wfile.write(b"x")
            if exchange.server.stopped.wait(0.02):
                return

    assert reason(drip, timeout=0.2) == "timeout"


def test_the_size_limit_counts_unpacked_bytes():
    packed = (200, gzip.compress(b"x" * 100_000), {"Content-Encoding": "gzip"})
    assert len(fetch(in_turn(packed), max_bytes=100_000).content) == 100_000
    assert reason(in_turn(packed), max_bytes=99_999) == "too_large"
    assert reason(in_turn((200, b"", {"Content-Length": 10**12}))) == "too_large"
    assert reason(in_turn((200, b"", {"Content-Encoding": "gzip, gzip"}))) == "invalid"


def test_an_unwanted_body_is_not_read():
    video = (200, b"", {"Content-Type": "video/mp4", "Content-Length": 10**12})
    response = fetch(in_turn(video), read_if=lambda reply: reply.headers["Content-Type"] == "text/html")
    assert (response.headers["Content-Type"], response.content) == ("video/mp4", b"")


def test_a_proxy_serves_named_hosts_but_never_this_machine(monkeypatch):
    with Server(lambda exchange: exchange.send(200, exchange.path.encode())) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "elsewhere.test")
        with Client(named=["http://wiki.test"]) as client:
            assert client.request("GET", "http://wiki.test/a").text == "http://wiki.test/a"
        assert fetch(in_turn((200, b"direct"))).text == "direct"
