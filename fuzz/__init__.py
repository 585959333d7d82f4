"""Fuzzing for the parsers that this project wrote. `docs/limits.md` has the commands."""
