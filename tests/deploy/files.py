"""The deployment's files, and the programs that check them."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TEMPLATE = ROOT / "deploy/aws/template.yaml"


def run(program, *arguments, **options):
    if not shutil.which(program):
        pytest.skip(f"needs {program} on PATH")
    return subprocess.run(
        [program, *arguments], capture_output=True, encoding="utf-8", timeout=120, **options
    )


def template():
    from cfnlint.decode import cfn_yaml

    return cfn_yaml.load(str(TEMPLATE))


def variables_of(function):
    return template()["Resources"][function]["Properties"]["Environment"]["Variables"]
