"""What Cloud and Data Center have in common. Every method raises SourceError."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import httpx

from knowledge_navigator.domain.principal import Restriction
from knowledge_navigator.http import Client, is_transient
from knowledge_navigator.settings import Settings
from knowledge_navigator.sources.confluence.places import Place
from knowledge_navigator.sources.protocol import SourceError
from knowledge_navigator.sources.replies import get, require_success

BATCH = 100
MAX_RESULTS = 500_000
MAX_READERS = 1_000

_NO_ACCESS = (
    "Set CONFLUENCE_URL and a current CONFLUENCE_TOKEN (and CONFLUENCE_EMAIL for Cloud) of an account "
    "that may read it."
)

Json = Any


class Ancestor(NamedTuple):
    id: str
    title: str


class WikiPage(NamedTuple):
    id: str
    title: str
    version: int
    url: str
    ancestors: Sequence[Ancestor] | None
    """From the top. None where the listing does not tell."""


class Attachment(NamedTuple):
    name: str
    version: str
    size: int
    download: str


@contextmanager
def expecting_confluence() -> Iterator[None]:
    try:
        yield
    except (KeyError, IndexError, TypeError, AttributeError, ValueError):
        raise SourceError(
            "wrong_type",
            "The reply is not what Confluence sends. Check the address, and any proxy before it.",
        ) from None


class Api(ABC):
    def __init__(self, client: Client, place: Place, settings: Settings) -> None:
        self._client, self._base, self._settings = client, place.base, settings

    @abstractmethod
    def space_of(self, page_id: str) -> str: ...

    @abstractmethod
    def pages(self, space: str) -> Iterator[WikiPage]:
        """The current ones, without their bodies."""

    @abstractmethod
    def ancestors(self, page: WikiPage) -> Sequence[Ancestor]:
        """Once `pages` has been read."""

    @abstractmethod
    def body(self, page_id: str) -> str:
        """In the storage format."""

    @abstractmethod
    def attachments(self, page_id: str) -> Iterator[Attachment]: ...

    @abstractmethod
    def space_readers(self, space: str) -> Restriction | None:
        """None where anyone may read it."""

    @abstractmethod
    def _next_address(self, link: str, count: int) -> str:
        """Of the results that follow the first `count`."""

    def check_sign_in(self) -> None:
        """A token that has expired may be taken for no token, and most pages would then seem deleted."""
        user = None
        with suppress(SourceError):  # any other fault shows in the next request
            user = self._json("/rest/api/user/current")
        if isinstance(user, dict) and user.get("type") == "anonymous":
            raise SourceError("needs_sign_in", f"Confluence did not accept the token. {_NO_ACCESS}")

    def page_titled(self, space: str, title: str) -> str:
        with expecting_confluence():
            for page in self._json("/rest/api/content", spaceKey=space, title=title)["results"]:
                return str(page["id"])
        raise SourceError("not_found", f"The space {space} has no page of that title. Check the address.")

    def readers(self, content_id: str) -> Restriction | None:
        """Its own restriction, which leaves out those that it inherits."""
        path = f"/rest/api/content/{content_id}/restriction/byOperation/read"
        with expecting_confluence():
            found = self._json(path, expand="restrictions.user,restrictions.group", limit=MAX_READERS)
            users, groups = (found["restrictions"][kind]["results"] for kind in ("user", "group"))
            if not (users or groups):
                return None
            return Restriction(
                names_of(users, "accountId", "email", "username", "userKey"), names_of(groups, "name", "id")
            )

    def download(self, attachment: Attachment) -> bytes:
        limit = self._settings.max_file_mb * 1_000_000
        reply = self._get(attachment.download, max_bytes=limit)
        if reply.url.path.endswith("/login.action"):
            raise SourceError("needs_sign_in", f"Confluence asked for a sign-in. {_NO_ACCESS}")
        return reply.content

    def _results(self, path: str, **params: str | int) -> Iterator[Json]:
        """Each once, through all the pages of a listing."""
        found = self._json(path, limit=BATCH, **params)
        seen: set[str] = set()
        count = 0
        while results := found["results"]:
            fresh = {each["id"]: each for each in results if each["id"] not in seen}
            if not fresh or count > MAX_RESULTS:
                raise SourceError("limit", "Confluence's listing does not end. Try again later.")
            seen |= fresh.keys()
            count += len(results)
            yield from fresh.values()
            if not (link := found.get("_links", {}).get("next")):
                return
            found = self._get(self._next_address(link, count)).json()

    def _json(self, path: str, **params: str | int) -> Json:
        with expecting_confluence():
            return self._get(self._base + path, params=params).json()

    def _get(self, address: str, **options: Any) -> httpx.Response:
        reply = get(
            self._client, address, timeout=self._settings.fetch_timeout, retry_if=_is_passing, **options
        )
        try:
            return require_success(reply)
        except SourceError as error:
            if error.reason == "needs_sign_in":
                refusal = f"Confluence refused access (HTTP {reply.status_code}); the token may have expired."
                raise SourceError(error.reason, f"{refusal} {_NO_ACCESS}") from None
            if error.reason == "not_found":
                raise SourceError(error.reason, f"It was not found, or is hidden. {_NO_ACCESS}") from None
            raise

    def _page(self, found: Json, ancestors: Sequence[Ancestor] | None) -> WikiPage:
        url = self._base + found["_links"]["webui"]
        return WikiPage(str(found["id"]), str(found["title"]), found["version"]["number"], url, ancestors)


def is_current(found: Json) -> bool:
    return bool(found.get("status", "current") == "current")


def names_of(subjects: Sequence[Mapping[str, Any]], *fields: str) -> frozenset[str]:
    """Every name that they go by, since a reader may be known by any."""
    return frozenset(str(each[field]) for each in subjects for field in fields if each.get(field))


def _is_passing(reply: httpx.Response) -> bool:
    """Data Center may throttle with a 403."""
    return is_transient(reply) or (reply.status_code == 403 and "Retry-After" in reply.headers)
