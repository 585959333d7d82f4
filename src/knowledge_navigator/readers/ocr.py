"""Text in pictures, by RapidOCR (the `ocr` extra)."""

import threading
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from knowledge_navigator.errors import ReadError

if TYPE_CHECKING:
    from PIL import Image

REMEDY = 'To read it by OCR, run `pip install ".[ocr]"` in the Knowledge Navigator checkout and ingest again.'
LONG_SIDE = 2_000
"""The pixels along a page that are worth recognising: about 180 dpi on A4."""
MAX_ASPECT = 4
MIN_CONFIDENCE = 0.7
"""A line below it is left out."""
SURE = 0.88
"""A page below it on average is tried the other way up."""

_lock = threading.Lock()


class Line(NamedTuple):
    text: str
    corners: list[tuple[float, float]]
    """Clockwise from the top left of the text as it is read, as fractions of the picture."""
    confidence: float


class Recognition(NamedTuple):
    lines: list[Line]
    legible: bool
    """False when much of what looks like text could not be made out, as in an unknown script."""


def available() -> bool:
    return find_spec("rapidocr") is not None


def recognise(picture: "Image.Image") -> Recognition:
    """The lines of an RGB picture, whichever way up it is."""
    if picture.getcolors(1):  # a blank page
        return Recognition([], legible=True)
    lines = _lines(picture, quarter_turns=0)
    tall = sum(_is_tall(line, picture.size) for line in lines) > len(lines) / 2
    attempts = [] if tall else [lines]
    for quarter_turns in (1, 3) if tall else (2,):
        if lines and not any(_confidence(attempt) >= SURE for attempt in attempts):
            attempts.append(_lines(picture, quarter_turns=quarter_turns))
    best = max(attempts, key=_confidence)
    legible = len(best) < 3 or _confidence(best) >= MIN_CONFIDENCE + 0.1
    return Recognition([line for line in best if legible and line.confidence >= MIN_CONFIDENCE], legible)


def _lines(picture: "Image.Image", *, quarter_turns: int) -> list[Line]:
    turned = picture.rotate(90 * quarter_turns, expand=True)
    # The detector enlarges the short side to a fixed length, which would make a narrow strip enormous.
    side = max(turned.size) // MAX_ASPECT
    padded = turned.crop((0, 0, max(turned.width, side), max(turned.height, side)))
    with _lock:
        result = _engine()(padded)
    if not getattr(result, "txts", None):
        return []
    lines = []
    for text, box, score in zip(result.txts, result.boxes.tolist(), result.scores, strict=True):
        corners = [(x / turned.width, y / turned.height) for x, y in box]
        for _ in range(quarter_turns):
            corners = [(1 - y, x) for x, y in corners]
        if text.strip():
            lines.append(Line(text.strip(), corners, float(score)))
    return lines


def _is_tall(line: Line, size: tuple[int, int]) -> bool:
    (x0, y0), _, (x1, y1), _ = line.corners
    return abs(y1 - y0) * size[1] > 1.5 * abs(x1 - x0) * size[0]


def _confidence(lines: list[Line]) -> float:
    """Weighted by area, because a line that cannot be read comes back as few characters."""
    areas = [
        abs((line.corners[2][0] - line.corners[0][0]) * (line.corners[2][1] - line.corners[0][1]))
        for line in lines
    ]
    return sum(area * line.confidence for area, line in zip(areas, lines, strict=True)) / (sum(areas) or 1)


@cache
def _engine() -> Any:
    try:
        import rapidocr
    except ImportError as error:  # OpenCV's usual build needs libGL, which servers lack
        raise ReadError(
            "needs_ocr",
            f"OCR cannot start: {error}. Run `pip install --force-reinstall opencv-python-headless`.",
        ) from error

    # Naming the models that come in the wheel keeps RapidOCR from downloading any.
    folder = Path(rapidocr.__file__).parent / "models"
    models = {
        part: min(folder.glob(f"*_{part.lower()}_*.onnx"), default=None) for part in ("Det", "Cls", "Rec")
    }
    if not all(models.values()):
        raise ReadError("needs_ocr", f"RapidOCR's models are missing from {folder}. {REMEDY}")
    return rapidocr.RapidOCR(
        params={
            **{f"{part}.model_path": str(path) for part, path in models.items()},
            "Global.log_level": "critical",
            "Global.text_score": 0.0,
            "Global.use_cls": False,  # it turns single lines of an upright page over
            "Global.max_side_len": 2 * LONG_SIDE,
            "Rec.rec_batch_num": 1,  # a batch is padded to its longest line
            # Files are read by one worker process for each core.
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )
