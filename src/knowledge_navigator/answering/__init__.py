"""The question graph, its nodes and its writers."""
