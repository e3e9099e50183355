"""Finds the bullets that a browser draws as shapes, where other programs set a character."""

import pymupdf

from dedup_assets.records import Box

_SMALLEST, _LARGEST = 2, 8
"""A bullet's width, in points."""
_REACH = 1.5
"""How far before its line a bullet may end, in multiples of the type's size."""


def draws_bullets(document: pymupdf.Document) -> bool:
    """Whether Chromium made the file. No other pays for a look at its shapes."""
    return (document.metadata.get("producer") or "").startswith("Skia/PDF")


class DrawnBullets:
    """The small discs, circles and squares of one page."""

    def __init__(self, page: pymupdf.Page) -> None:
        self._ends: dict[int, list[tuple[float, float]]] = {}
        """The left and right of each, by the height of its middle."""
        for path in page.get_cdrawings():
            left, top, right, bottom = path["rect"]
            if _SMALLEST <= right - left <= _LARGEST and abs((right - left) - (bottom - top)) < 0.5:
                self._ends.setdefault(round((top + bottom) / 2), []).append((left, right))

    def before(self, line: Box, baseline: int, size: float) -> int | None:
        """Returns the left edge of the line's bullet, if it has one."""
        for height in range(baseline - min(round(0.6 * size), 2 * _LARGEST), baseline):
            for left, right in self._ends.get(height, ()):
                if 0 < line[0] - right < _REACH * size:
                    return int(left)
        return None
