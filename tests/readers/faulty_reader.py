"""A reader that misbehaves as its file's name says. Workers import it, so it is kept apart from pytest."""

import os
import re
import sys
import time
from pathlib import Path

from knowledge_navigator.errors import ReadError
from knowledge_navigator.readers.registry import read_file


def read(data, name, limits):
    if name == "crash":
        os._exit(3)
    if name == "hang":
        if data:
            Path(os.fsdecode(data)).write_text(f"{os.getpid()}\n")
        re.match(r"(a+)+$", "a" * 60 + "b")  # holds the interpreter lock, as a stuck C parser does
    if name == "greedy":
        held = b"x" * 300_000_000
        time.sleep(60)
        return [held]
    if name == "noisy":
        os.write(1, b"a parser's own chatter\n")
    if name == "locked":
        raise ReadError("encrypted", "It has a password.")
    if name == "limits":
        return [hasattr(limits, "home"), limits.max_rows]
    if name == "modules":
        read_file(data, "note.md", limits)
        return list(sys.modules)
    return [data]
