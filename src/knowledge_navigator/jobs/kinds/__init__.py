"""Each module here is a kind of job.

Its `run(job: JobContext)` returns JSON, raises a `NavigatorError` to fail, and must be safe to repeat.
"""

from types import ModuleType

from knowledge_navigator.jobs.kinds import demo, evaluation, sync, upload


def all_kinds() -> dict[str, ModuleType]:
    return {"demo": demo, "evaluation": evaluation, "sync": sync, "upload": upload}
