import re

from knowledge_navigator.settings import load_settings
from scripts.write_env_example import FILE, example


def test_the_example_is_current():
    assert FILE.read_text("utf-8") == example(), "run `python scripts/write_env_example.py`"


def test_uncommenting_all_of_it_changes_nothing(tmp_path, monkeypatch):
    defaults = load_settings()
    (tmp_path / ".env").write_text(re.sub(r"(?m)^# (?=[A-Z_]+=)", "", example()), "utf-8")
    monkeypatch.chdir(tmp_path)
    assert load_settings() == defaults
