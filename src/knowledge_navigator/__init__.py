"""Answers from your documents, each sentence cited and checked, or a refusal that says why."""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from knowledge_navigator.domain.answer import Answer, Turn
    from knowledge_navigator.domain.principal import Principal
    from knowledge_navigator.errors import NavigatorError
    from knowledge_navigator.navigator import Navigator
    from knowledge_navigator.settings import Settings

__all__ = ["Answer", "Navigator", "NavigatorError", "Principal", "Settings", "Turn"]

# ONNX Runtime reports to its maker from the moment that it is imported, before its own switch can be used.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_HOMES = {
    "Answer": "domain.answer",
    "Navigator": "navigator",
    "NavigatorError": "errors",
    "Principal": "domain.principal",
    "Settings": "settings",
    "Turn": "domain.answer",
}


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command line and its workers start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
