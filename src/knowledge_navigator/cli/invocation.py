"""What holds for every command that opens a library: it acts in a tenant, and may be audited."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import wraps
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperGroup

from knowledge_navigator.domain.principal import DEFAULT_TENANT

FOR_ALL_TENANTS = {
    "export",
    "import",
    "reindex",
    "keys clear",
    "tenants list",
    "tenants add",
    "tenants remove",
}
"""They take no `--tenant`, or an export of everything could be taken for one tenant's."""


class Invocation(NamedTuple):
    command: str = ""
    arguments: Mapping[str, Any] = {}
    tenant: str | None = None


current: ContextVar[Invocation | None] = ContextVar("invocation", default=None)


class Commands(TyperGroup):
    """Gives `--tenant` to each command that has `--library`, so that none can lack it."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        _equip(self, (), _tenant_option())


def _equip(command: Any, path: tuple[str, ...], option: Any) -> None:
    for name, inner in getattr(command, "commands", {}).items():
        _equip(inner, (*path, name), option)
    names = [parameter.name for parameter in command.params]
    if "library" in names:
        name = " ".join(path)
        if name not in FOR_ALL_TENANTS:
            command.params.insert(names.index("library") + 1, option)
        command.callback = _noting(command.callback, name)


def _noting(callback: Callable[..., Any], name: str) -> Callable[..., Any]:
    @wraps(callback)
    def run(*, tenant: str | None = DEFAULT_TENANT, **arguments: Any) -> Any:
        before = current.set(Invocation(name, arguments, tenant))
        try:
            return callback(**arguments)
        finally:
            current.reset(before)

    return run


def _tenant_option() -> Any:
    model = typer.Typer(add_completion=False)

    @model.command()
    def _(
        tenant: Annotated[str | None, typer.Option(help="Act in this tenant of the library.")] = None,
    ) -> None:
        pass

    return typer.main.get_command(model).params[0]
