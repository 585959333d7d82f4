"""The manual's examples run, each page's in their order, in a folder with the files that they name."""

import json
import shutil
import subprocess

import pytest
from typer.testing import CliRunner

from knowledge_navigator import demo
from knowledge_navigator.cli import build_app
from tests.docs.manual import PAGES, blocks, command_lines
from tests.server.running import serving, shared_reader  # noqa: F401

QUESTION = "How long do refunds take?"
FILES = {
    "docs/refunds.md": "# Refunds\n\nRefunds take 7 business days.\n",
    "my-documents/refunds.md": "# Refunds\n\nRefunds take 7 business days.\n",
    "handbook/travel-2023.md": "# Travel\n\nThe hotel allowance is 150 dollars a night.\n",
    "handbook/travel-2025.md": "# Travel\n\nThe hotel allowance is 180 dollars a night.\n",
    "handbook/forum-export.md": "# Forum\n\nSomebody thinks that hotels are free.\n",
    "hr/bonus.md": "# Bonus\n\nThe bonus is one month's salary.\n",
    "acme-docs/notes.txt": "Anvils ship on Mondays.\n",
    "drive/notes.txt": "Lunch is at noon.\n",
    "questions.jsonl": json.dumps({"id": "1", "query": QUESTION}),
    "questions.csv": f"query,expected_answer,must_cite_sources\n{QUESTION},7 business days,refunds.md\n",
    "tickets.csv": "Subject\nHow do I reset the alarm?\n",
    "faq.txt": QUESTION,
}
RUN = [
    "README.md",
    "docs/answering.md",
    "docs/library.md",
    "docs/learning.md",
    "docs/backup.md",
    "docs/access.md",
]
"""The others' commands need a site, a model or a service, and their own tests run them."""
WAITS_OR_DOWNLOADS = {"serve", "chat", "worker", "demo", "--embedder"}
PLACEHOLDERS = {"/mnt/old/handbook", "ID"}


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    for name in ("Downloads/manual.pdf", "leave.pdf"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(demo.DOCUMENTS / "products" / "osprey-gateway-manual.pdf", tmp_path / name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", RUN)
def test_the_commands_succeed(page, workplace):
    lines = [
        words
        for words in command_lines(page, prefix="")
        if not (WAITS_OR_DOWNLOADS | PLACEHOLDERS) & set(words)
    ]
    assert lines
    CliRunner().invoke(build_app(), ["ingest", "docs"], catch_exceptions=False)
    for words in lines:
        result = CliRunner().invoke(build_app(), [word.removeprefix("~/") for word in words])
        assert result.exit_code == 0, (words, result.output, result.exception)


@pytest.fixture
def server(workplace):
    with serving() as server:
        server.navigator.ingest("docs")
        yield server


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_programs_print_something(page, server, capsys):
    for program in blocks(page, "python"):
        exec(program.replace("http://127.0.0.1:8000", server.url), {"__name__": "__main__"})
        assert capsys.readouterr().out.strip()


@pytest.mark.skipif(not shutil.which("curl"), reason="needs `curl` on PATH")
def test_the_requests_succeed(server):
    requests = list(command_lines("docs/server.md", "curl"))
    assert requests
    for words in requests:
        local = [word.replace("http://127.0.0.1:8000", server.url) for word in words]
        done = subprocess.run(["curl", "--fail", "--silent", "--noproxy", "*", *local], capture_output=True)
        assert done.returncode == 0 and json.loads(done.stdout), words
