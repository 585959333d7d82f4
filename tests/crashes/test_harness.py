"""A short run. The harness forks, so it gets a process of its own, without this one's threads."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="needs a safe fork")
@pytest.mark.parametrize("fault", ["kill", "full"])
def test_interrupted_work_leaves_whole_documents_and_a_rerun_finishes_it(fault):
    command = [sys.executable, "-m", "tests.crashes.harness", fault, "--trials", "8"]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=900)
    assert (run.returncode, run.stderr) == (0, ""), run.stdout
