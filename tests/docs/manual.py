"""The manual's pages, and the examples in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text("utf-8")
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}


def blocks(page, *languages):
    return re.findall(rf"(?ms)^ *```(?:{'|'.join(languages)})\n(.*?)^ *```$", PAGES[page])


def command_lines(page, program="navigator", *, prefix=r"(?:[A-Z_]+=\S* +)*"):
    """The arguments of each line that runs the program, up to a pipe or a redirection.

    Without the prefix, lines that set a variable for themselves are left out.
    """
    for block in blocks(page, "sh", "console"):
        for line in block.replace("\\\n", " ").splitlines():
            if found := re.match(rf"\s*(?:\$ )?{prefix}{program} (.*)", line):
                words = shlex.split(found[1], comments=True)
                ends = (at for at, word in enumerate(words) if word in ("|", ">", "<", "&", "&&"))
                yield words[: next(ends, None)]
