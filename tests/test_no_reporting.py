import os
import subprocess
import sys

# The first assertion stops it before anything could be sent.
PROGRAM = """
import os, knowledge_navigator
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
import onnxruntime
"""


def test_onnx_runtime_makes_no_identifier_to_report_under(tmp_path):
    variables = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    variables |= dict.fromkeys(("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"), str(tmp_path))
    subprocess.run([sys.executable, "-c", PROGRAM], env=variables, check=True)
    assert not list(tmp_path.iterdir())
