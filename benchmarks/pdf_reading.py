"""The CPU time of reading a folder of PDFs, against pypdf's plain text extraction in the same process.

python benchmarks/pdf_reading.py FOLDER [--ocr]
python benchmarks/pdf_reading.py --manual 1500
"""

import argparse
import logging
import random
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path

import pypdf
from reportlab.pdfgen.canvas import Canvas

from knowledge_navigator.errors import ReadError
from knowledge_navigator.readers import ocr, pdf
from knowledge_navigator.settings.reading import ReadLimits


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def plain_text(data: bytes) -> list[str]:
    return [page.extract_text() for page in pypdf.PdfReader(BytesIO(data)).pages]


def compare(folder: Path) -> None:
    totals = [0.0, 0.0, 0.0]
    print(f"{'file':44} {'pages':>6} {'ours s':>8} {'pypdf s':>8} {'ratio':>6}")
    for path in sorted(folder.rglob("*.pdf")):
        data = path.read_bytes()
        try:
            ours = cpu_seconds(partial(pdf.read, data, path.name, ReadLimits()))
        except ReadError as error:
            print(f"{path.name[:44]:44} {error.reason}")
            continue
        row = [len(pypdf.PdfReader(BytesIO(data)).pages), ours, cpu_seconds(partial(plain_text, data))]
        totals = [total + value for total, value in zip(totals, row, strict=True)]
        report(path.name, *row)
    if totals[0]:
        report("total", *totals)


def report(name: str, pages: float, ours: float, theirs: float) -> None:
    print(f"{name[:44]:44} {pages:6.0f} {ours:8.2f} {theirs:8.2f} {theirs / ours:6.2f}", flush=True)


def manual(pages: int) -> bytes:
    chance, buffer = random.Random(0), BytesIO()
    words = [
        "valve",
        "pressure",
        "check",
        "the",
        "of",
        "pump",
        "before",
        "each",
        "service",
        "interval",
        "seal",
    ]
    canvas = Canvas(buffer)
    for number in range(1, pages + 1):
        canvas.drawString(72, 810, "Service manual")
        for line in range(45):
            canvas.drawString(72, 760 - 15 * line, " ".join(chance.choices(words, k=12)))
        canvas.drawString(290, 30, str(number))
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def growth(pages: int) -> None:
    print(f"{'pages':>6} {'CPU s':>8} {'Python MB':>10}")
    for count in (pages // 10, pages):
        read = partial(pdf.read, manual(count), "manual.pdf", ReadLimits())
        seconds = cpu_seconds(read)
        tracemalloc.start()  # a second reading, because tracing slows it
        read()
        print(f"{count:6} {seconds:8.2f} {tracemalloc.get_traced_memory()[1] / 1e6:10.1f}", flush=True)
        tracemalloc.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("folder", type=Path, nargs="?")
    what.add_argument(
        "--manual", type=int, metavar="PAGES", help="read a generated manual, and a tenth of it"
    )
    parser.add_argument("--ocr", action="store_true", help="also read scanned pages, which pypdf skips")
    arguments = parser.parse_args()
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    if not arguments.ocr:
        ocr.available = lambda: False
    if arguments.manual:
        growth(arguments.manual)
    else:
        compare(arguments.folder)


if __name__ == "__main__":
    main()
