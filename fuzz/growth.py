"""Looks for time that grows faster than the input: python -m fuzz.growth KIND SECONDS [SEED].

A guided fuzzer's inputs are too short to show it, so this repeats a few signs thousands of times.
"""

import sys
import time
from random import Random

from fuzz.targets import fault_in

LENGTH = 6_000
_COMMON = [*"aA1.,:-_*#|\"'/\\()[]{}<>=!@$%;&`。 \n\t", "  ", "\n\n", "a "]
_TAGS = "<p>~<a>~</a>~<br>~<b>~<div>~"
# Each kind's own signs, with ~ between them.
_SIGNS = {
    "md": _TAGS + "---\n~+++\n~!!! a\n~::: ~|a|\n~|-|\n~{#~{: ~{{< ~# ~- ~```",
    "rst": ".. ~::~:a:`~``~===\n~- ",
    "html": _TAGS + "</div>~<table>~<tr>~<td>~<li>~<pre>~<h1>~<sup>~<dt>~<font>~<nav>~<!--~</body"
    '~<a href=a>a</a>~<div class=menu>a</div>~<td rowspan=999 colspan=99>a~<p class="',
    "confluence_body": _TAGS + "<![CDATA[~<ac:a~<ac:link/>~<time ~/>",
    "json": '//~/*~"a":~1,~[],~{"a":1},',
    "yaml": "- ~a: ~&a ~*a~<<: ~? ~---\n",
    "eml": "To: ~Subject: ~From: a\n\n~=?utf-8?q?a?=~Content-Type: text/plain;~> ",
    "csv": '",~a,~"\n~1,1\n',
    "sentence": "one ~ignore ~Mr. ~1,000~password~-----BEGIN ~a.~http://~million ",
}


def seconds_for(kind: str, text: str) -> tuple[float, str | None]:
    began = time.process_time()
    fault = fault_in(kind, text.encode(), seconds=0.5)
    return time.process_time() - began, fault


def main(kind: str, seconds: int, seed: int) -> int:
    random, signs = Random(seed), _COMMON + 3 * _SIGNS.get(kind, "a").split("~")
    faults: set[str] = set()
    fault_in(kind, b"a: b", seconds=60)  # imports its parser
    end, tried = time.process_time() + seconds, 0
    while time.process_time() < end:
        start, unit, finish = ("".join(random.choices(signs, k=random.randint(n, 2))) for n in (0, 1, 0))
        tried, count = tried + 1, LENGTH // len(unit)
        short, fault = seconds_for(kind, f"{start}{unit * count}{finish}a")
        if not fault and short > 0.03:
            long, fault = seconds_for(kind, f"{start}{unit * count * 4}{finish}a")
            if long < 8 * short and (fault or "").startswith("TooSlow"):
                continue  # slow, but not shown to be worse than linear
            fault = fault or ("Growth" if long > 10 * short else None)
        if fault and (fault not in faults or fault == "Growth"):
            faults.add(fault)
            print(f"FAULT {kind}: {fault} on {start!r} + {unit!r} * n + {finish!r} + 'a'", flush=True)
    print(f"{kind}: {tried} inputs, {len(faults)} kinds of fault")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 1))
