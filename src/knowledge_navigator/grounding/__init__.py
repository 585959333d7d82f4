"""Checks of a claim against its evidence."""
