"""Synchronising sources with the library, and chunking."""
