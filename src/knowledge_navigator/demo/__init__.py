"""The documents of an invented company, and model-labelled questions about them."""

from pathlib import Path

LIBRARY = "demo"
DOCUMENTS = Path(__file__).parent / "documents"
QUESTIONS = Path(__file__).parent / "questions.jsonl"
