"""Audit events of requests. Any route is recorded with what it was sent; a question adds its reply."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from starlette.types import Scope

from knowledge_navigator.access.audit import Deed
from knowledge_navigator.access.roles import Caller
from knowledge_navigator.domain.answer import Answer
from knowledge_navigator.errors import NotFoundError, StorageError
from knowledge_navigator.navigator.access import Access

DEED = "navigator.deed"
QUICK_SECONDS = 0.05
PATIENT_SECONDS = 20
_POLLED = {"Status", "Jobs", "Access"}
_LISTED = {"list_conversations", "get_library"}
"""Reading these shows no document, and the page does it all the time."""
_UNKEPT = {"history", "messages", "evidence", "correction", "expected_answer", "questions"}
"""Fields that may hold documents' words, which would then outlive the documents."""

logger = logging.getLogger(__name__)


def deed_of(request: Request) -> Deed:
    deed: Deed = request.scope[DEED]
    return deed


async def note_request(request: Request, caller: Caller, address: str, *, is_permitted: bool) -> None:
    deed, route = deed_of(request), request.scope["route"]
    deed.caller, deed.address, deed.action = caller, address, route.name
    is_polled = _POLLED & set(route.tags) or route.name in _LISTED or "job_id" in request.path_params
    is_quiet = is_polled or not route.include_in_schema
    if caller.via == "laptop" or deed.kind or (is_permitted and is_quiet and request.method == "GET"):
        return
    deed.kind = "read" if request.method == "GET" else "ask" if _asks(route.tags) else "change"
    if not is_permitted:
        return
    body = None
    with suppress(ValueError):
        body = await request.json() if route.body_field else None
    sent = {**request.query_params, **(body if isinstance(body, dict) else {}), **request.path_params}
    note_arguments(request, sent)
    await note_document(request, request.path_params.get("document_id"))


def note_arguments(request: Request, sent: Mapping[str, Any]) -> None:
    kept = {
        name: value for name, value in sent.items() if name not in _UNKEPT and value not in (None, "", [])
    }
    deed_of(request).details |= {"question" if name == "query" else name: kept[name] for name in kept}


async def note_document(request: Request, document_id: object) -> None:
    """By its source, since an id says nothing once the document is gone."""
    deed, documents = deed_of(request), request.app.state.service.navigator.documents
    if deed.kind and document_id is not None:
        with suppress(NotFoundError, ValueError):
            found = await run_in_threadpool(
                documents.get, int(str(document_id)), principal=deed.caller.principal
            )
            deed.details["documents"] = [found.document.source]


def note_sources(request: Request, reply: object) -> None:
    """Every document that the reply names, in its order."""
    if (deed := deed_of(request)).kind:
        deed.details["documents"] = list(dict.fromkeys(_sources_in(reply)))


def noted(request: Request, answer: Answer) -> Answer:
    deed_of(request).details |= {"question": answer.query, "trace_id": answer.trace_id}
    note_sources(request, answer)
    return answer


class Auditor:
    """Writes a request's event before the reply ends, or after it if the catalog is busy."""

    def __init__(self, access: Access, scope: Scope) -> None:
        self._access = access
        self._deed = scope[DEED] = Deed()

    async def before_the_end(self, status: int) -> None:
        with suppress(StorageError):
            await self._record(status, QUICK_SECONDS)

    async def after_the_end(self, status: int) -> None:
        try:
            await self._record(status, PATIENT_SECONDS)
        except StorageError as error:
            facts = {"action": self._deed.action, "person": self._deed.caller.principal.user}
            logger.error("An audit event was lost: %s", error, extra=facts)

    async def _record(self, status: int, wait: float) -> None:
        deed = self._deed
        if deed.kind and status != 429:  # or a flood would fill the log
            if status >= 400:
                deed.outcome = "denied" if status in (401, 403) else "failed"
            await run_in_threadpool(self._access.record, deed, wait=wait)
            deed.kind = None


def _sources_in(reply: object) -> Iterator[str]:
    if isinstance(source := getattr(reply, "source", None), str):
        yield source
    elif isinstance(reply, BaseModel | list):
        for part in reply if isinstance(reply, list) else dict(reply).values():
            yield from _sources_in(part)


def _asks(tags: Iterable[str]) -> bool:
    return not {"Questions", "OpenAI clients"}.isdisjoint(tags)
