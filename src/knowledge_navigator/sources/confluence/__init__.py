"""Confluence, both Cloud and Data Center."""
