"""Each module here is a kind of job.

Its `run(job: JobContext)` returns the result as JSON, raises a `NavigatorError` to fail, and must be safe
to repeat. Its optional `due(navigator)` yields the `JobRequest`s that a schedule calls for.
"""

import importlib
import pkgutil
from types import ModuleType


def all_kinds() -> dict[str, ModuleType]:
    names = (module.name for module in pkgutil.iter_modules(__path__))
    return {name: importlib.import_module(f"{__name__}.{name}") for name in names}
