"""Signing in to the page, where a key is required."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from knowledge_navigator.server.access import (
    COOKIE,
    SESSION_SECONDS,
    STRANGER,
    Anyone,
    Caller,
    Identified,
    Permission,
    holder_of,
    new_session,
)
from knowledge_navigator.server.errors import HttpError
from knowledge_navigator.server.fields import Name
from knowledge_navigator.server.service import Served, Service

router = APIRouter(prefix="/api", tags=["Signing in"], dependencies=[Anyone])


class Credentials(BaseModel):
    key: Name


class Me(BaseModel):
    signed_in: bool
    key_required: bool
    user: str | None
    permissions: list[Permission]


@router.get("/me")
async def get_me(caller: Identified, service: Served) -> Me:
    return _me(caller, service)


@router.post("/sign-in")
async def sign_in(body: Credentials, service: Served, http: Request, response: Response) -> Me:
    """Trades the key for a cookie that scripts cannot read and other sites cannot send."""
    caller = holder_of(body.key.strip().encode(), http, service)
    if caller is STRANGER:
        raise HttpError(401, "That is not the key; ask whoever runs this server for it.")
    if service.settings.api_key:
        # Behind a proxy that ends TLS, the page's Origin still tells how it was loaded.
        is_secure = http.headers.get("origin", http.url.scheme).startswith("https")
        response.set_cookie(
            COOKIE, new_session(service), SESSION_SECONDS, httponly=True, samesite="strict", secure=is_secure
        )
    return _me(caller, service)


@router.post("/sign-out", status_code=204)
async def sign_out(response: Response) -> None:
    response.delete_cookie(COOKIE, httponly=True, samesite="strict")


def _me(caller: Caller, service: Service) -> Me:
    return Me(
        signed_in=caller is not STRANGER,
        key_required=service.settings.api_key is not None,
        user=None if caller is STRANGER else caller.principal.user,
        permissions=list(caller.permissions),
    )
