"""Bytes to typed blocks, a file per format."""
