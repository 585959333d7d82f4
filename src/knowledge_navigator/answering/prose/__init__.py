"""The LLM writer: it words an answer from selected evidence, and the gate decides what of that is shown."""
