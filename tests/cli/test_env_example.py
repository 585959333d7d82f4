import re

from knowledge_navigator.settings import load_settings
from scripts.write_reference import env_example


def test_uncommenting_all_of_it_changes_nothing(tmp_path, monkeypatch):
    defaults = load_settings()
    (tmp_path / ".env").write_text(re.sub(r"(?m)^# (?=[A-Z_0-9]+=)", "", env_example()), "utf-8")
    monkeypatch.chdir(tmp_path)
    assert load_settings() == defaults
