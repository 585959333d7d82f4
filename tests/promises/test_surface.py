"""A program written against a release keeps working."""

import pytest

from knowledge_navigator import Navigator
from scripts.write_promises import SURFACES, promised, python


@pytest.mark.parametrize("name", SURFACES)
def test_what_is_public_is_what_was_promised(name):
    facts = set(SURFACES[name]())
    assert sorted(promised(name) - facts) == [], "these were released, and must stay as they are"
    assert sorted(facts - promised(name)) == [], (
        "keep these private, or promise them: `python -m scripts.write_promises`"
    )


def test_a_changed_signature_is_noticed(monkeypatch):
    monkeypatch.setattr(Navigator, "search", lambda self, text, *, k=5: [])
    broken = promised("python") - set(python())
    assert {"Navigator.search() requires ['query']", "Navigator.search(k=None)"} <= broken
