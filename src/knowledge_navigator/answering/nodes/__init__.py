"""The steps of the question graph. Each is a thin caller of plain functions."""
