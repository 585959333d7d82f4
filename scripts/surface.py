"""The product's commands, settings and routes, read from the code."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import typer

from knowledge_navigator import Navigator, Settings
from knowledge_navigator.cli import build_app
from knowledge_navigator.server.app import create_app


class Setting(NamedTuple):
    name: str
    variables: list[str]
    default: str
    description: str
    group: str


def commands(group: Any = None, path: str = "navigator") -> Iterator[tuple[str, Any]]:
    """Each command that can be run, with the words that run it."""
    group = group or typer.main.get_command(build_app())
    for name, command in sorted(group.commands.items()):
        is_group = hasattr(command, "commands")
        if not command.hidden and (not is_group or command.invoke_without_command):
            yield f"{path} {name}", command
        if is_group:
            yield from commands(command, f"{path} {name}")


def settings() -> Iterator[Setting]:
    for group in Settings.__bases__:
        for name, field in group.model_fields.items():
            variables = [str(each) for each in getattr(field.validation_alias, "choices", [])]
            default = "" if field.default_factory or field.default is None else field.default
            shown = ",".join(map(str, default)) if isinstance(default, tuple | list) else str(default)
            yield Setting(
                name,
                variables or [f"NAVIGATOR_{name.upper()}"],
                shown.lower() if isinstance(default, bool) else shown,
                field.description or "",
                group.__name__,
            )


def openapi() -> dict[str, Any]:
    with (
        tempfile.TemporaryDirectory() as home,
        Navigator(Settings.model_construct(home=Path(home))) as navigator,
    ):
        return create_app(navigator).openapi()


def operations(schema: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for path, methods in sorted(schema["paths"].items()):
        for method, operation in methods.items():
            yield f"{method.upper()} {path}", operation
