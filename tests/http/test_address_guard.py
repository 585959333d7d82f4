"""With a stubbed resolver and transport: no look-up is made and no connection is tried."""

import httpx
import pytest

from knowledge_navigator.http import Client, Credentials, FetchError
from knowledge_navigator.settings import load_settings

PUBLIC = "93.184.215.14"


class Network:
    def __init__(self, addresses=None, redirects=None):
        self.addresses, self.redirects, self.sent = addresses or {}, redirects or {}, []

    def client(self, **options):
        return Client(resolve=self.resolve, transport=httpx.MockTransport(self.answer), **options)

    def resolve(self, host):
        return self.addresses.get(host, [PUBLIC])

    def answer(self, request):
        self.sent.append(request)
        target = self.redirects.get(request.headers["Host"] + request.url.path)
        return httpx.Response(302, headers={"Location": target}) if target else httpx.Response(200, text="ok")


def failure(client, url):
    with pytest.raises(FetchError) as raised:
        client.request("GET", url)
    return raised.value


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("224.0.0.1", "::1", "::", "fe80::1%eth0", "fc00::1", "fec0::1", "ff02::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"),
    ],
)
def test_a_name_with_any_address_that_is_not_public_is_blocked(address):
    network = Network({"site.test": [PUBLIC, address]})
    assert failure(network.client(), "https://site.test/").reason == "blocked"
    assert not network.sent


@pytest.mark.parametrize("address", [PUBLIC, "2606:2800:21f::1", f"64:ff9b::{PUBLIC}"])
def test_the_checked_address_is_the_one_connected_to(address):
    network = Network({"site.test": [address]})
    response = network.client().request("GET", "https://site.test:8443/a?b=1")
    [sent] = network.sent
    assert (sent.url.host, sent.url.port, sent.url.raw_path) == (address, 8443, b"/a?b=1")
    assert (sent.headers["Host"], sent.extensions["sni_hostname"]) == ("site.test:8443", "site.test")
    assert response.url == "https://site.test:8443/a?b=1"


def test_the_next_address_is_tried_when_one_does_not_connect():
    def answer(request):
        if ":" in request.url.host:
            raise httpx.ConnectError("no route")
        return httpx.Response(200, text=request.url.host)

    client = Client(resolve=lambda _: ["2606:2800:21f::1", PUBLIC], transport=httpx.MockTransport(answer))
    assert client.request("GET", "https://site.test/").text == PUBLIC


def test_a_name_that_is_not_found_is_unreachable():
    def resolve(_):
        raise OSError

    client = Client(resolve=resolve, transport=httpx.MockTransport(pytest.fail))
    assert failure(client, "https://site.test/").reason == "unreachable"


def test_a_redirect_is_checked_like_any_request():
    network = Network({"inside.test": ["10.0.0.1"]}, {"site.test/": "http://inside.test/"})
    assert failure(network.client(named=["https://site.test"]), "https://site.test/").reason == "blocked"
    assert len(network.sent) == 1


def test_a_host_that_the_owner_named_is_allowed_but_not_its_other_ports():
    client = Network({"wiki.test": ["10.0.0.1"]}).client(named=["http://wiki.test:8090/start"])
    assert client.request("GET", "http://wiki.test:8090/other").text == "ok"
    assert client.request("GET", "https://wiki.test/").text == "ok"
    assert failure(client, "http://wiki.test:6379/").reason == "blocked"


def test_public_sources_only_overrules_the_owners_names_and_refuses_credentials():
    client = Network({"wiki.test": ["10.0.0.1"]}).client(named=["http://wiki.test"], public_only=True)
    assert "PUBLIC_SOURCES_ONLY" in str(failure(client, "http://wiki.test/"))
    with pytest.raises(FetchError, match="needs credentials"):
        Client.for_sources(
            load_settings(public_sources_only=True), credentials=Credentials("https://a.test", {})
        )


@pytest.mark.parametrize("host", ["example.com", "docs.example.com", "EXAMPLE.com."])
def test_an_allowed_domain_covers_its_subdomains(host):
    assert Network().client(allowed_domains=["example.com"]).request("GET", f"https://{host}/").text == "ok"


@pytest.mark.parametrize("host", ["notexample.com", "example.com.other.test", PUBLIC])
def test_other_domains_are_blocked_even_when_named_or_redirected_to(host):
    url = f"https://{host}/"
    network = Network(redirects={"example.com/": url})
    client = network.client(allowed_domains=["example.com"], named=[url])
    assert "ALLOWED_SOURCE_DOMAINS" in str(failure(client, url))
    assert "ALLOWED_SOURCE_DOMAINS" in str(failure(client, "https://example.com/"))
    assert len(network.sent) == 1


@pytest.mark.parametrize("elsewhere", ["https://cdn.test/b", "http://wiki.test/b", "https://wiki.test:444/b"])
def test_credentials_go_only_to_their_own_origin(elsewhere):
    network = Network(redirects={"wiki.test/a": elsewhere})
    credentials = Credentials("https://wiki.test/wiki", {"Authorization": "Bearer s3cret"})
    network.client(credentials=credentials).request("GET", "https://wiki.test/a")
    assert [request.headers.get("Authorization") for request in network.sent] == ["Bearer s3cret", None]
    assert "s3cret" not in repr(credentials)


@pytest.mark.parametrize(
    "url",
    [
        "file:///notes.txt",
        "site.test",
        "http://",
        "http://[",
        "http://a.test:99999",
        "http://u:s3cret@a.test",
    ],
)
def test_what_is_not_a_plain_web_address_is_invalid(url):
    network = Network()
    error = failure(network.client(), url)
    assert error.reason == "invalid" and "s3cret" not in str(error) and not network.sent


def test_a_redirect_to_another_scheme_is_invalid():
    assert (
        failure(Network(redirects={"a.test/": "file:///notes.txt"}).client(), "http://a.test/").reason
        == "invalid"
    )
