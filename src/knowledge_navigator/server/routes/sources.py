"""The folders, sites and spaces that the library follows."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from knowledge_navigator.ingestion.states import SourceState
from knowledge_navigator.jobs.kinds.sync import refreshing
from knowledge_navigator.jobs.queue import JobRequest
from knowledge_navigator.server.access import Admin, Editor
from knowledge_navigator.server.fields import Name, RowId
from knowledge_navigator.server.service import Served
from knowledge_navigator.settings.sources import MAX_CRAWL_DEPTH, MAX_CRAWL_PAGES
from knowledge_navigator.storage.jobs import Job

router = APIRouter(prefix="/api/sources", tags=["Sources"])

MAX_PATTERNS = 100


class SourceList(BaseModel):
    sources: list[SourceState]


class NewSource(BaseModel):
    url: Name = Field(examples=["https://docs.example.com/guide/"])
    crawl: bool = Field(True, description="Also read the pages below it.")
    depth: int | None = Field(None, ge=0, le=MAX_CRAWL_DEPTH)
    max_pages: int | None = Field(None, ge=1, le=MAX_CRAWL_PAGES)
    exclude: list[Name] = Field([], max_length=MAX_PATTERNS, description="Patterns, as in .gitignore.")


@router.get("")
def list_sources(caller: Editor, service: Served) -> SourceList:
    return SourceList(sources=service.navigator._sources.all(principal=caller))


@router.post("", status_code=202)
def add_source(new: NewSource, caller: Admin, service: Served) -> Job:
    """Add a page, a site or a Confluence space. A private address must be named in the settings."""
    options = new.model_dump(exclude={"url"})
    address = service.navigator._sources.admit(new.url.strip(), principal=caller, **options)
    return service.jobs.submit(JobRequest(kind="sync", name=address, arguments=options), caller)


@router.post("/{source_id}/sync", status_code=202)
def sync_source(source_id: RowId, caller: Admin, service: Served) -> Job:
    """Bring it up to date now."""
    source = service.navigator._sources.get(source_id, principal=caller)
    return service.jobs.submit(refreshing(source.id, source.location), caller)


@router.delete("/{source_id}", status_code=204)
def remove_source(source_id: RowId, caller: Admin, service: Served) -> None:
    """Forget it, and erase its documents."""
    service.navigator._sources.remove(source_id, principal=caller)
