"""Encoders and LLM clients."""
