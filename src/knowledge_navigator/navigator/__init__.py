"""The public object."""
