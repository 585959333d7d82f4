"""The public object."""

from typing import TYPE_CHECKING, Any, Self

from knowledge_navigator.navigator.parts import Parts
from knowledge_navigator.settings import Settings, load_settings

if TYPE_CHECKING:
    from knowledge_navigator.navigator.documents import Documents


class Navigator:
    """One library of documents, and the questions asked of it."""

    def __init__(self, settings: Settings | None = None, **overrides: Any) -> None:
        self.settings = settings or load_settings(**overrides)
        self._parts = Parts(self.settings)

    @property
    def documents(self) -> "Documents":
        from knowledge_navigator.navigator.documents import Documents

        return self._parts.once("documents", lambda: Documents(self._parts))

    def close(self) -> None:
        self._parts.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
