"""The catalog (the truth), the index derived from it, and the original files."""
