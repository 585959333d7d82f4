"""What tenants, people and groups may be called."""

import re
import unicodedata
from collections.abc import Iterable

from knowledge_navigator.domain.principal import TENANT_PATTERN
from knowledge_navigator.errors import UsageError

MAX_CHARACTERS = 200
MAX_GROUPS = 1_000
GUEST_PREFIX = "guest-"
_RESERVED = ("owner", "anonymous", "guest")


def tenant_name(name: str) -> str:
    if not re.fullmatch(TENANT_PATTERN, name):
        raise UsageError(
            "A tenant's name is 1 to 64 small letters, digits, dots, hyphens and underscores, as in acme-eu."
        )
    return name


def person_name(name: str) -> str:
    """An email address is the same in any case. Other names may be a source's ids, which are not."""
    name = _one_line("person", name)
    if name in _RESERVED or name.startswith(GUEST_PREFIX):
        raise UsageError(f"The name {name!r} is kept for the server's own use; choose another.")
    return name.lower() if "@" in name else name


def group_names(groups: Iterable[str]) -> list[str]:
    if isinstance(groups, str):
        raise UsageError(f"Give groups as a list, as in [{groups!r}].")
    names = sorted({_one_line("group", group) for group in groups})
    if len(names) > MAX_GROUPS:
        raise UsageError(f"That is {len(names):,} groups; the most is {MAX_GROUPS:,}.")
    return names


def is_line(text: str) -> bool:
    return len(text) <= MAX_CHARACTERS and text.isprintable()


def _one_line(what: str, name: str) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    if not (name.strip(".") and is_line(name)):
        raise UsageError(f"The name of a {what} is one line of 1 to {MAX_CHARACTERS} characters.")
    return name
