"""A task becomes code: a researcher, a coder, checks and a reviewer. The code is never run."""
