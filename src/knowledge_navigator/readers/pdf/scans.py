"""A picture of a page as a layer of text, so that scans get the same layout analysis as other pages."""

import math
from statistics import median

import numpy as np
from PIL import Image

from knowledge_navigator.readers import ocr
from knowledge_navigator.readers.pdf.drawings import Drawings
from knowledge_navigator.readers.pdf.model import Frame, Missing, Page, Word
from knowledge_navigator.readers.pdf.spans import make_layer, spread

SIZE_PER_HEIGHT = 0.8
"""The detector leaves room around a line."""


def scanned_page(picture: Image.Image, number: int, *, size: tuple[float, float]) -> Page:
    """`size` is the page's width and height in points."""
    recognition = ocr.recognise(picture)
    missing = None if recognition.legible else Missing.ILLEGIBLE
    if not recognition.lines:
        return Page(number, [], missing)
    corners = np.array([line.corners for line in recognition.lines]) * size
    along = corners[:, 1] - corners[:, 0]
    # The sum is led by the long lines, whose slope is the page's skew.
    dx, dy = (along * np.hypot(*along.T)[:, None]).sum(axis=0)
    frame = Frame.turned(*size, math.degrees(math.atan2(dy, dx)))
    upright = corners @ frame.matrix[:2, :2] + frame.matrix[2, :2]
    heights = (upright[:, 2:, 1].mean(axis=1) - upright[:, :2, 1].mean(axis=1)).clip(1)
    usual = median(heights.tolist())

    lines: list[list[Word]] = []
    for line, box, height in zip(recognition.lines, upright, heights.tolist(), strict=True):
        inset = 0.1 * height
        baseline = float(box[:, 1].mean()) + 0.25 * (usual if height < 1.35 * usual else height)
        x0, x1 = float(box[:, 0].min()) + inset, float(box[:, 0].max()) - inset
        lines.append(spread(line.text, x0, x1, baseline, SIZE_PER_HEIGHT * height))
    lines.sort(key=lambda words: words[0].baseline)
    words = [word for line in lines for word in line]
    return Page(number, [make_layer(words, frame, Drawings(), from_ocr=True)], missing)
