"""A whole library in one file, which either store can write and read."""
