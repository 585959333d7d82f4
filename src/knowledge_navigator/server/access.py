"""Who is calling, and what they may do. Every route states its permission through `Needs`."""

import hashlib
import hmac
import time
from typing import Annotated, Literal, NamedTuple, get_args

from fastapi import Depends, Request, Security
from fastapi.security import APIKeyHeader, HTTPAuthorizationCredentials, HTTPBearer

from knowledge_navigator.domain.principal import OWNER, Principal
from knowledge_navigator.server.errors import HttpError
from knowledge_navigator.server.service import Served, Service

Permission = Literal["read", "edit", "admin", "operate"]

COOKIE = "navigator_session"
SESSION_SECONDS = 14 * 24 * 3600


class Caller(NamedTuple):
    principal: Principal
    permissions: tuple[Permission, ...]


STRANGER = Caller(Principal(), ())
_KEY_HOLDER = Caller(OWNER, get_args(Permission))


async def identify(
    request: Request,
    service: Served,
    header: Annotated[str | None, Security(APIKeyHeader(name="X-API-Key", auto_error=False))],
    bearer: Annotated[HTTPAuthorizationCredentials | None, Security(HTTPBearer(auto_error=False))],
) -> Caller:
    """Where no key is set, the server is on loopback, and whoever reaches it is its owner."""
    if service.settings.api_key is None:
        return _KEY_HOLDER
    if key := header or (bearer and bearer.credentials):
        return holder_of(key.encode("latin-1"), request, service)
    expiry, _, _ = (cookie := request.cookies.get(COOKIE, "")).partition(".")
    if hmac.compare_digest(cookie.encode(), _signed(expiry, service).encode()) and int(expiry) > time.time():
        return _KEY_HOLDER
    return STRANGER


Identified = Annotated[Caller, Depends(identify)]


def holder_of(key: bytes, request: Request, service: Service) -> Caller:
    """After too many wrong keys an address must wait, with the right one too, or guessing would go on."""
    if service.settings.api_key is None:
        return _KEY_HOLDER
    service.wrong_key_limit.check(address_of(request))
    # Digests are of one length, so that not even the key's length shows in the time.
    if hmac.compare_digest(hashlib.sha256(key).digest(), hashlib.sha256(_secret(service)).digest()):
        return _KEY_HOLDER
    service.wrong_key_limit.count(address_of(request))
    return STRANGER


def new_session(service: Service) -> str:
    """The cookie's value. It does not hold the key, and a new key ends every session."""
    return _signed(str(int(time.time()) + SESSION_SECONDS), service)


def address_of(request: Request) -> str:
    """The server has put a forwarded address here only if a trusted proxy sent it."""
    return request.client.host if request.client else ""


class Needs:
    def __init__(self, permission: Permission | Literal["public"]) -> None:
        self.permission = permission

    async def __call__(self, caller: Identified) -> Principal:
        if self.permission == "public" or self.permission in caller.permissions:
            return caller.principal
        if caller is STRANGER:
            raise HttpError(401, "The key is missing or wrong; send it as X-API-Key, or sign in on the page.")
        raise HttpError(403, f"This needs the permission to {self.permission}; ask the library's owner.")


Anyone = Depends(Needs("public"))
Reader = Annotated[Principal, Depends(Needs("read"))]
Editor = Annotated[Principal, Depends(Needs("edit"))]
Admin = Annotated[Principal, Depends(Needs("admin"))]
Operator = Annotated[Principal, Depends(Needs("operate"))]
"""An admin of the default tenant: for what concerns all tenants together."""


async def is_known(caller: Identified) -> bool:
    return bool(caller.permissions)


IsKnown = Annotated[bool, Depends(is_known)]


async def admit_question(request: Request, service: Served, caller: Reader) -> Principal:
    """People who share a key are told apart by their addresses."""
    service.question_limit.count(caller.tenant, caller.user, address_of(request))
    await service.until_started()
    return caller


Asker = Annotated[Principal, Depends(admit_question)]
"""A reader whose request counts as a question."""


def _secret(service: Service) -> bytes:
    key = service.settings.api_key
    return key.get_secret_value().encode() if key else b""


def _signed(expiry: str, service: Service) -> str:
    return f"{expiry}.{hmac.new(_secret(service), f'session {expiry}'.encode(), 'sha256').hexdigest()}"
