import pytest

from knowledge_navigator.readers import ocr


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "available", lambda: False)


@pytest.fixture
def with_ocr():
    if not ocr.available():
        pytest.skip("needs RapidOCR, the ocr extra")
