"""Signing in by OpenID Connect: the code flow, with PKCE, a state and a nonce."""

import time
from base64 import b64encode
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote_plus

from authlib.common.errors import AuthlibBaseError
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from knowledge_navigator.access.names import MAX_GROUPS, group_names, is_line, person_name
from knowledge_navigator.access.people import SignInError, Vouched
from knowledge_navigator.access.roles import Role
from knowledge_navigator.access.sessions import Attempt
from knowledge_navigator.errors import UsageError
from knowledge_navigator.http import Client, FetchError, is_loopback
from knowledge_navigator.settings.access import AccessSettings

CALLBACK_PATH = "/api/sign-in/callback"
ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
"""Those with a public key. A token names its own, so `none` and the shared-secret ones must stay out."""
CLOCK_LEEWAY_SECONDS = 60
TIMEOUT_SECONDS = 15
MAX_REPLY_BYTES = 1_000_000
DISCOVERY_SECONDS = 3_600
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
_TELL = "tell whoever runs this server"


class Provider:
    """Every fault is a SignInError."""

    def __init__(self, settings: AccessSettings) -> None:
        self._settings = settings
        self._redirect_uri = f"{settings.public_url}{CALLBACK_PATH}"
        self._discovered: tuple[float, Mapping[str, Any]] | None = None

    def address_for(self, attempt: Attempt) -> str:
        address: str = prepare_grant_uri(
            self._metadata["authorization_endpoint"],
            self._settings.oidc_client_id or "",
            "code",
            self._redirect_uri,
            list(dict.fromkeys(["openid", *self._settings.oidc_scopes.split()])),
            attempt.state,
            nonce=attempt.nonce,
            code_challenge=create_s256_code_challenge(attempt.verifier),
            code_challenge_method="S256",
        )
        return address

    def redeem(self, code: str, attempt: Attempt) -> Vouched:
        settings, claims = self._settings, self._claims(self._tokens(code, attempt), attempt)
        name = _claim(claims, settings.oidc_name_claim)
        tenant = _claim(claims, settings.oidc_tenant_claim) if settings.oidc_tenant_claim else settings.tenant
        for value, claim in ((name, settings.oidc_name_claim), (tenant, settings.oidc_tenant_claim)):
            if not isinstance(value, str):
                raise SignInError(f"The provider's token lacks the claim {claim!r}; {_TELL}.")
        if settings.oidc_name_claim == "email" and claims.get("email_verified") in (False, "false"):
            raise SignInError("The provider has not verified your email address; verify it there first.")
        listed = _claim(claims, settings.oidc_groups_claim)
        named = listed if isinstance(listed, list) else [listed]
        usable = [each for each in named if isinstance(each, str) and each.strip(". ") and is_line(each)]
        try:
            groups = group_names(usable[:MAX_GROUPS])
            subject = f"{claims['iss']} {claims['sub']}"
            return Vouched(tenant, subject, person_name(name), groups, self._role_of(groups))
        except UsageError as error:
            raise SignInError(f"Your account cannot be used here. {error}") from None

    def _role_of(self, groups: list[str]) -> Role | None:
        settings = self._settings
        admitted: dict[Role, tuple[str, ...]] = {
            "admin": settings.oidc_admin_groups,
            "editor": settings.oidc_editor_groups,
            "reader": settings.oidc_reader_groups,
        }
        return next((role for role, listed in admitted.items() if {"*", *groups} & {*listed}), None)

    def _tokens(self, code: str, attempt: Attempt) -> Mapping[str, Any]:
        client_id, secret = self._settings.oidc_client_id or "", self._settings.oidc_client_secret
        fields, headers = {"client_id": client_id, "code_verifier": attempt.verifier}, {}
        methods = self._metadata.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
        if secret and "client_secret_post" in methods:  # providers disagree on how Basic is escaped
            fields["client_secret"] = secret.get_secret_value()
        elif secret:
            pair = f"{quote_plus(client_id)}:{quote_plus(secret.get_secret_value())}"
            headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
        form = prepare_token_request(
            "authorization_code", code=code, redirect_uri=self._redirect_uri, **fields
        )
        return _fetch(self._metadata["token_endpoint"], form, headers)

    def _claims(self, tokens: Mapping[str, Any], attempt: Attempt) -> Mapping[str, Any]:
        """The keys are fetched for each sign-in, so that a new one is known and a withdrawn one is not."""
        client_id, keys = self._settings.oidc_client_id, _fetch(self._metadata["jwks_uri"])
        try:
            token = jwt.decode(
                tokens["id_token"],
                KeySet.import_key_set({"keys": keys["keys"]}),
                registry=JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False),
            )
            required: dict[str, Any] = {
                "iss": {"essential": True, "value": self._metadata["issuer"]},
                "aud": {"essential": True, "value": client_id},
                "sub": {"essential": True},
            }
            sent = {
                "client_id": client_id,
                "nonce": attempt.nonce,
                "access_token": tokens.get("access_token"),
            }
            CodeIDToken(token.claims, token.header, required, sent).validate(leeway=CLOCK_LEEWAY_SECONDS)
        except (JoseError, AuthlibBaseError, LookupError, TypeError, ValueError) as error:
            cause = str(error)[:200] if isinstance(error, JoseError | AuthlibBaseError) else "it is malformed"
            raise SignInError(f"The provider's token is not valid ({cause}); {_TELL}.") from None
        return token.claims

    @property
    def _metadata(self) -> Mapping[str, Any]:
        if self._discovered is None or time.monotonic() > self._discovered[0]:
            issuer = self._settings.oidc_issuer
            found = _fetch(f"{issuer}/.well-known/openid-configuration")
            if str(found.get("issuer")).rstrip("/") != issuer:
                raise SignInError(f"The provider's name is not that in NAVIGATOR_OIDC_ISSUER; {_TELL}.")
            for name in _ENDPOINTS:
                _check_secure(str(found.get(name)))
            self._discovered = (time.monotonic() + DISCOVERY_SECONDS, found)
        return self._discovered[1]


def _claim(claims: Mapping[str, Any], name: str) -> Any:
    """A claim's own name may hold dots, as one that is an address does."""
    if name in claims:
        return claims[name]
    outer, _, inner = name.partition(".")
    return _claim(claims[outer], inner) if isinstance(claims.get(outer), dict) else None


def _check_secure(address: str) -> None:
    try:
        if address.startswith("https://") or is_loopback(address):
            return
    except FetchError:
        pass
    raise SignInError(f"One of the provider's addresses is missing or is not https; {_TELL}.")


def _fetch(address: str, form: str | None = None, secret: Mapping[str, str] | None = None) -> dict[str, Any]:
    _check_secure(address)
    try:
        with Client.for_service(address, secret_headers=secret) as client:
            reply = client.request(
                "POST" if form else "GET",
                address,
                form=form,
                headers={"Accept": "application/json"},
                timeout=TIMEOUT_SECONDS,
                max_bytes=MAX_REPLY_BYTES,
                follow_redirects=False,
            )
        body = reply.json()
    except FetchError as error:
        raise SignInError(f"The provider cannot be reached. {error}") from None
    except ValueError:
        body = None
    if not (reply.is_success and isinstance(body, dict)):
        cause = str(body.get("error"))[:100] if isinstance(body, dict) else "it is not JSON"
        raise SignInError(f"The provider's reply was {reply.status_code} ({cause}); try again, or {_TELL}.")
    return body
