"""One document that is handed over as bytes, with no folder behind it."""

import unicodedata
from collections.abc import Iterable, Mapping

from knowledge_navigator.domain.principal import Restriction
from knowledge_navigator.errors import UsageError
from knowledge_navigator.sources.protocol import Entry, Listing

MAX_NAME_CHARACTERS = 1_000


class Upload:
    def __init__(
        self,
        collection: str,
        name: str,
        data: bytes,
        *,
        source_type: str | None,
        restrictions: Iterable[Restriction],
    ) -> None:
        parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
        has_controls = any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in name)
        if has_controls or len(name) > MAX_NAME_CHARACTERS or {"", ".", ".."} & set(parts):
            raise UsageError(
                f"A document's name must be a relative path of at most {MAX_NAME_CHARACTERS:,} characters, "
                "such as hr/leave.pdf, without '..' or line breaks."
            )
        self.location = "/".join((collection, *parts))
        self._entry = Entry(
            self.location,
            parts[-1],
            lambda: data,
            restrictions=frozenset(restrictions),
            source_type=source_type,
        )

    def list(self, fingerprints: Mapping[str, str | None]) -> Listing:
        return Listing([self._entry], is_complete=False)
