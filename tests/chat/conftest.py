from tests.ollama import ollama

__all__ = ["ollama"]
