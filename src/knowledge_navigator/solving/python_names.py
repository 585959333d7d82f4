"""The libraries and calls in Python code that are neither documented nor standard."""

import ast
import builtins
import importlib
import sys
import warnings
from collections.abc import Iterator, Set
from types import ModuleType

# Importing these opens a browser or a window, prints, or runs a test suite.
_NOT_IMPORTED = frozenset({"antigravity", "this", "idlelib", "test", "tkinter", "turtle", "turtledemo"})
# Their objects reach code that never imports them, as a file does from `open`.
_ALWAYS_AT_HAND = ("builtins", "io", "datetime", "email.message")


def imported_names(tree: ast.AST) -> dict[str, str]:
    """Each name that an import binds, with what it stands for."""
    names: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {a.asname or _top(a.name): a.name if a.asname else _top(a.name) for a in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {a.asname or a.name: f"{node.module or ''}.{a.name}" for a in node.names}
    return names


def full_names(tree: ast.AST) -> list[str]:
    """What the code imports and calls, with aliases undone, as "import os" and "os.system(" would read."""
    imports = imported_names(tree)
    calls = (_dotted(node.func, imports) for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [*(f"import {path}" for path in imports.values()), *(f"{path}(" for path in calls if path)]


def unknown_names(tree: ast.AST, documented: Set[str]) -> Iterator[str]:
    imports, own = imported_names(tree), _defined(tree)
    whole = (alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names)
    paths = [*imports.values(), *whole]
    yield from (f"the import {each}" for each in paths if not _is_known(each.removesuffix(".*"), documented))
    standard = [_top(path) for path in paths if _top(path) in sys.stdlib_module_names]
    methods = _methods([*_ALWAYS_AT_HAND, *standard, *paths])
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id not in own | imports.keys() | vars(builtins).keys():
            if node.id != "__file__" and not ("*" in imports and node.id in documented):
                yield f"the name {node.id}, which is neither defined nor imported"
        elif isinstance(node, ast.Call):
            yield from _unknown_in_call(node, _dotted(node.func, imports), own | methods, documented)


def _unknown_in_call(
    call: ast.Call, path: str | None, at_hand: Set[str], documented: Set[str]
) -> Iterator[str]:
    if path:
        name, is_known, is_foreign = (
            path,
            _is_known(path, documented),
            _top(path) not in sys.stdlib_module_names,
        )
    elif isinstance(call.func, ast.Attribute) and call.func.attr not in at_hand:
        name, is_known, is_foreign = f".{call.func.attr}", call.func.attr in documented, True
    else:
        return
    if not is_known:
        yield f"the call {name}()"
    elif is_foreign:
        invented = (each.arg for each in call.keywords if each.arg and each.arg not in documented)
        yield from (f"the argument {argument}= of {name}()" for argument in invented)


def _top(path: str) -> str:
    return path.partition(".")[0]


def _dotted(node: ast.expr, imports: dict[str, str]) -> str | None:
    """The full name of an expression such as `np.linalg.norm`, where it begins with an import."""
    parts: list[str] = []
    while isinstance(node, ast.Attribute):
        parts.insert(0, node.attr)
        node = node.value
    return ".".join([imports[node.id], *parts]) if isinstance(node, ast.Name) and node.id in imports else None


def _defined(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.id if isinstance(node, ast.Name) else node.attr)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif not isinstance(node, ast.alias) and isinstance(name := getattr(node, "name", None), str):
            names.add(name)  # a function, a class, a caught exception or a matched value
    return names


def _is_known(path: str, documented: Set[str]) -> bool:
    top, *rest = path.split(".")
    if top not in sys.stdlib_module_names:
        return all(part in documented for part in (top, *rest))
    found: object = _standard_module(top)
    if found is None:  # such as `winreg` on Linux, whose names cannot be looked up here
        return True
    for count, part in enumerate(rest, 1):
        if hasattr(found, part):
            found = getattr(found, part)
        elif (found := _standard_module(".".join([top, *rest[:count]]))) is None:
            return False
    return True


def _standard_module(name: str) -> ModuleType | None:
    parts = name.split(".")
    if parts[0] not in sys.stdlib_module_names or any(p in _NOT_IMPORTED or p.startswith("_") for p in parts):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return importlib.import_module(name)
    except ImportError:
        return None


def _methods(modules: list[str]) -> set[str]:
    """Types are not inferred, so a method counts as standard if a class of an imported module has it."""
    members = (
        each for name in modules if (module := _standard_module(name)) for each in vars(module).values()
    )
    return {method for member in members if isinstance(member, type) for method in dir(member)}
