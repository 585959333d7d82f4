import signal
import sys

import psutil
import pytest

CPU_SECONDS = 60
MORE_MEMORY = 2_000_000_000


@pytest.fixture(autouse=True)
def capped():
    """A refusal must come before the work. Only Linux enforces the caps; elsewhere the tests just run."""
    if sys.platform != "linux":
        yield
        return
    import resource

    before = resource.getrlimit(resource.RLIMIT_DATA)
    handler = signal.signal(
        signal.SIGPROF, lambda *_: pytest.fail(f"It took over {CPU_SECONDS} CPU seconds.")
    )
    resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + MORE_MEMORY, before[1]))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    yield
    signal.setitimer(signal.ITIMER_PROF, 0)
    signal.signal(signal.SIGPROF, handler)
    resource.setrlimit(resource.RLIMIT_DATA, before)
