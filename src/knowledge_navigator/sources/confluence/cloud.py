"""Confluence Cloud, through version 2 of its REST API."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from knowledge_navigator.domain.principal import Restriction
from knowledge_navigator.http import Client
from knowledge_navigator.settings import Settings
from knowledge_navigator.sources.addresses import origin_of
from knowledge_navigator.sources.confluence.api import (
    Ancestor,
    Api,
    Attachment,
    WikiPage,
    expecting_confluence,
    is_current,
    names_of,
)
from knowledge_navigator.sources.confluence.places import Place
from knowledge_navigator.sources.protocol import SourceError

MAX_ANCESTORS = 250


class Cloud(Api):
    def __init__(self, client: Client, place: Place, settings: Settings) -> None:
        super().__init__(client, place, settings)
        self._titles: dict[str, str] = {}
        self._parents: dict[str, str | None] = {}
        self._space_id = cache(self._find_space)

    def space_of(self, page_id: str) -> str:
        with expecting_confluence():
            space_id = self._json(f"/api/v2/pages/{page_id}")["spaceId"]
            return str(self._json(f"/api/v2/spaces/{space_id}")["key"])

    def pages(self, space: str) -> Iterator[WikiPage]:
        with expecting_confluence():
            listed = self._results(f"/api/v2/spaces/{self._space_id(space)}/pages", status="current")
            for found in filter(is_current, listed):
                page = self._page(found, None)
                self._titles[page.id] = page.title
                if "parentId" in found:
                    self._parents[page.id] = found["parentId"] and str(found["parentId"])
                yield page

    def ancestors(self, page: WikiPage) -> Sequence[Ancestor]:
        """Asked for only where the line of parents passes through a folder, or a page that was not listed."""
        line = [page.id]
        while (parent := self._parents.get(line[-1], "")) and parent in self._parents and parent not in line:
            line.append(parent)
        if parent is None:
            return [Ancestor(each, self._titles[each]) for each in reversed(line[1:])]
        with expecting_confluence():
            found = self._json(f"/api/v2/pages/{page.id}/ancestors", limit=MAX_ANCESTORS)["results"]
            if len(found) >= MAX_ANCESTORS:
                raise SourceError("limit", f"It lies more than {MAX_ANCESTORS} pages deep.")
            return [Ancestor(str(each["id"]), self._title(str(each["id"]), each["type"])) for each in found]

    def body(self, page_id: str) -> str:
        with expecting_confluence():
            found = self._json(f"/api/v2/pages/{page_id}", **{"body-format": "storage"})
            return str(found["body"]["storage"]["value"])

    def attachments(self, page_id: str) -> Iterator[Attachment]:
        with expecting_confluence():
            for found in filter(is_current, self._results(f"/api/v2/pages/{page_id}/attachments")):
                version = f"{found['id']}.{found['version']['number']}"
                link = found.get("downloadLink") or found["_links"]["download"]
                yield Attachment(str(found["title"]), version, found.get("fileSize") or 0, self._base + link)

    def space_readers(self, space: str) -> Restriction | None:
        with expecting_confluence():
            readers = [
                each["principal"]
                for each in self._results(f"/api/v2/spaces/{self._space_id(space)}/permissions")
                if (each["operation"]["key"], each["operation"]["targetType"]) == ("read", "space")
            ]
            if any(each["type"] == "role" and "anonymous" in each["id"].lower() for each in readers):
                return None
            groups = [
                self._json("/rest/api/group/by-id", id=each["id"])
                for each in readers
                if each["type"] == "group"
            ]
            users = [each for each in readers if each["type"] == "user"]
            return Restriction(names_of(users, "id"), names_of(groups, "name", "id"))

    def _next_address(self, link: str, count: int) -> str:
        return origin_of(self._base) + link

    def _find_space(self, space: str) -> str:
        for found in self._json("/api/v2/spaces", keys=space)["results"]:
            return str(found["id"])
        raise SourceError(
            "not_found", f"There is no space {space}, or it is hidden. Check the key, and CONFLUENCE_TOKEN."
        )

    def _title(self, content_id: str, kind: str) -> str:
        if content_id not in self._titles:
            title = ""
            with suppress(SourceError):  # the heading path does without it
                title = str(self._json(f"/api/v2/{kind}s/{content_id}")["title"])
            self._titles[content_id] = title
        return self._titles[content_id]
