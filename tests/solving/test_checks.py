import sys

import pytest

from knowledge_navigator.errors import UsageError
from knowledge_navigator.solving.checks import run_checks
from knowledge_navigator.solving.result import Finding
from knowledge_navigator.solving.rules import Rule, load_rules

FINDINGS = [
    Finding(index=index, question="", text=text, document_id=1, source="sdk.md", title="SDK")
    for index, text in enumerate(
        [
            "import parcelkit\nclient = parcelkit.Client(region='eu')\nclient.track(parcel_id, timeout=5)",
            "Call client.cancel(parcel_id) to cancel. Or run `parcelctl cancel --reason lost`.",
            "The file has the keys retry.attempts and log-level.",
        ],
        1,
    )
]
GOOD = """import json, os.path
from pathlib import Path
from parcelkit import Client as Parcels

def save(ids, folder):
    client = Parcels(region="eu")
    for each in sorted(ids, key=str):
        try:
            file = Path(os.path.join(folder, each.strip()))
            file.write_text(json.dumps(client.track(each, timeout=5), indent=2))
        except OSError as error:
            print(error, end="")
"""


def problems(code, *, language="python", cited=(1, 2, 3), rules=()):
    checks = run_checks(language, code, cited, FINDINGS, rules)
    return {check.name: " ".join(check.problems) for check in checks if not check.passed}


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", GOOD),
        (
            "shell",
            'WHY=lost # why\nfor id in 1 2; do\n parcelctl cancel --reason="$WHY" 2>&1 | tee log\ndone',
        ),
        ("yaml", "retry:\n  attempts: 3\nlog-level: info"),
        ("yaml", "retry: &loop [*loop]"),
        ("json", '{"retry": {"attempts": 3}}'),
        ("toml", "[retry]\nattempts = 3"),
    ],
)
def test_code_from_the_findings_and_the_standard_library_passes(language, code):
    assert problems(code, language=language) == {}


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "def f(:"),
        ("python", "return 1"),
        ("python", "(" * 5000),
        ("python", "x = 1\0"),
        ("python", " "),
        ("shell", "echo 'open"),
        ("json", "{"),
        ("yaml", "a: [1"),
        ("yaml", "!!python/object/apply:os.getcwd []"),
        ("toml", "a ="),
    ],
)
def test_code_that_does_not_parse_fails_that_check_alone(language, code):
    assert list(problems(code, language=language)) == ["syntax"]


@pytest.mark.parametrize(
    ("language", "code", "named"),
    [
        ("python", "import requests", "requests"),
        ("python", "from parcelkit import Tracker", "parcelkit.Tracker"),
        ("python", "import parcelkit as p\np.connect()", "parcelkit.connect"),
        ("python", "import parcelkit\nparcelkit.Client().teleport(1)", "teleport"),
        ("python", "import parcelkit\nparcelkit.Client().track(1, retries=2)", "retries="),
        ("python", "import json\njson.parse('1')", "json.parse"),
        ("python", "parcelkit.Client()", "neither defined nor imported"),
        ("shell", "echo a && shipctl cancel", "shipctl"),
        ("shell", "parcelctl cancel --force", "--force"),
        ("yaml", "retry:\n  backoff: 2", "backoff"),
    ],
)
def test_an_invented_name_is_named(language, code, named):
    assert named in problems(code, language=language)["names"]


def test_citations_must_exist_and_cover_what_the_code_uses():
    code = "import parcelkit\nparcelkit.Client().cancel(1)"
    assert problems(code, cited=[1, 2]) == {}
    assert "cancel" in problems(code, cited=[1])["citations"]
    assert "no finding 9" in problems(code, cited=[1, 2, 9])["citations"]
    assert "cites no finding" in problems("print(1)", cited=[])["citations"]


def test_checking_runs_neither_the_code_nor_a_module_that_acts_on_import(tmp_path, capsys):
    trace = tmp_path / "ran"
    problems(f"import this, unittest.__main__\nopen({str(trace)!r}, 'w')")
    assert not trace.exists()
    assert not {"this", "unittest.__main__"} & sys.modules.keys()
    assert capsys.readouterr().out == ""


def test_rules_see_through_spacing_aliases_and_comments():
    rules = [
        Rule(says="No shell.", forbid=["os.system(", "eval("]),
        Rule(says="Set a timeout.", language="python", require=["timeout="]),
    ]
    assert problems(GOOD + "import ast\nast.literal_eval('1')", rules=rules) == {}
    assert problems("echo 1", language="shell", rules=rules) == {}
    broken = problems("from os import system as run\nrun ('ls')  # timeout=5", rules=rules)["rules"]
    assert "No shell." in broken
    assert "Set a timeout." in broken


def test_a_rules_file_reads_as_an_editor_saves_it(tmp_path):
    file = tmp_path / "rules.toml"
    file.write_bytes('[[rule]]\r\nsays = "Café rule"\r\nforbid = ["eval("]\r\n'.encode("utf-8-sig"))
    assert load_rules(file) == [Rule(says="Café rule", forbid=["eval("])]


@pytest.mark.parametrize(
    ("text", "named"), [("[[rule]\n", "not valid TOML"), ('[[rule]]\nsays = "a"\nforbids = ["x"]', "forbids")]
)
def test_a_faulty_rules_file_is_an_error_rather_than_no_rules(text, named, tmp_path):
    (file := tmp_path / "rules.toml").write_text(text)
    with pytest.raises(UsageError, match=named):
        load_rules(file)
