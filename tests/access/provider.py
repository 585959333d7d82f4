"""An OpenID Connect provider on loopback. It checks what a real one checks, and signs whom it is told to."""

import base64
import hashlib
import secrets
import time
from functools import cache
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.http.server import Exchange, Server

CLIENT_ID, CLIENT_SECRET = "navigator", "the-clients-secret"


@cache
def signing_key(name="own"):
    return RSAKey.generate_key(2048, {"kid": "1"})


class FormExchange(Exchange):
    def do_POST(self):
        self.body = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.server.answer(self)


class Provider(Server):
    """`claims` are those of the next token, and `sign` makes it. It is another site than 127.0.0.1."""

    def __init__(self):
        super().__init__(self._answer)
        self.RequestHandlerClass = FormExchange
        self.url = f"http://localhost:{self.server_port}"
        self.claims, self._codes = {}, {}
        self.sign = lambda claims: jwt.encode({"alg": "RS256", "kid": "1"}, claims, signing_key())

    def settings(self, public_url):
        return {
            "oidc_issuer": self.url,
            "oidc_client_id": CLIENT_ID,
            "oidc_client_secret": CLIENT_SECRET,
            "public_url": public_url,
        }

    def _answer(self, exchange):
        address = urlsplit(exchange.path)
        match address.path:
            case "/.well-known/openid-configuration":
                paths = {
                    "authorization_endpoint": "/authorize",
                    "token_endpoint": "/token",
                    "jwks_uri": "/keys",
                }
                exchange.send(body={"issuer": self.url} | {name: self.url + at for name, at in paths.items()})
            case "/keys":
                exchange.send(body={"keys": [signing_key().as_dict(private=False)]})
            case "/authorize":
                asked, code = dict(parse_qsl(address.query)), secrets.token_hex()
                self._codes[code] = asked
                back = f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
                exchange.send(200, f'<a href="{back}">Continue</a>'.encode(), {"Content-Type": "text/html"})
            case "/token":
                self._redeem(exchange)
            case _:
                exchange.send(204)

    def _redeem(self, exchange):
        sent, asked = exchange.body, self._codes.pop(exchange.body["code"], None)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest())
        basic = base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        if not (
            asked
            and exchange.headers["Authorization"] == f"Basic {basic}"
            and (asked["code_challenge_method"], asked["code_challenge"])
            == ("S256", challenge.decode().rstrip("="))
            and (asked["response_type"], asked["redirect_uri"]) == ("code", sent["redirect_uri"])
        ):
            return exchange.send(400, {"error": "invalid_grant"})
        now = int(time.time())
        claims = {"iss": self.url, "aud": CLIENT_ID, "iat": now, "exp": now + 300, "nonce": asked["nonce"]}
        return exchange.send(body={"access_token": "unused", "id_token": self.sign(claims | self.claims)})
