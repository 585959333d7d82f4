"""Orders the shapes of a slide as people read them; the file has them in the order of their drawing."""

from collections.abc import Sequence
from typing import NamedTuple

# Text boxes are mostly larger than their text, and overlap their neighbours a little.
_MARGIN = 0.1


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


def reading_order(boxes: Sequence[Box]) -> list[int]:
    """Cuts at the widest empty band, across or down, and orders each side in turn."""
    order: list[int] = []
    groups = [list(range(len(boxes)))]
    while groups:
        group = groups.pop()
        gap, first = max(
            _widest_gap({at: (boxes[at].top, boxes[at].height) for at in group}),
            _widest_gap({at: (boxes[at].left, boxes[at].width) for at in group}),
            key=lambda cut: cut[0],
        )
        if gap > 0:
            groups += [[at for at in group if at not in first], [at for at in group if at in first]]
        else:
            order += sorted(group, key=lambda at: (boxes[at].top, boxes[at].left))
    return order


def _widest_gap(extents: dict[int, tuple[float, float]]) -> tuple[float, set[int]]:
    """The gap's width, and what lies before it."""
    ordered = sorted(extents, key=lambda at: extents[at][0])
    margin = _MARGIN * min((size for _, size in extents.values()), default=0)
    widest, cut, reach = 0.0, 0, -float("inf")
    for position, at in enumerate(ordered):
        start, size = extents[at]
        if position and start + margin - reach > widest:
            widest, cut = start + margin - reach, position
        reach = max(reach, start + size)
    return widest, set(ordered[:cut])
