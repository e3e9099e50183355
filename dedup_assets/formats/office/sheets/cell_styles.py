"""A cell's style, in one spelling for all spreadsheet formats."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dedup_assets.formats.office.marks import BLACK, SIDES, WHITE, as_marks, normalise_colour
from dedup_assets.formats.writer import NO_MARKS, Marks


def cell_paint(fill: str | None, borders: Iterable[tuple[str, str | None]]) -> dict[str, str]:
    """`borders` has the line, in Excel's word, and the colour at the top, bottom, left and right."""
    paint = {"fill": normalise_colour(fill, WHITE) or ""}
    for side, (line, rgb) in zip(SIDES, borders, strict=True):
        paint[f"{side} border"] = "" if line == "none" else f"{line} {normalise_colour(rgb) or BLACK}"
    return paint


def cell_layout(across: str, down: str, indent: int, degrees: int) -> Marks:
    """Takes Excel's words, in which `general` and `bottom` are the defaults."""
    marks = {
        "alignment": {"general": "", "center": "centre"}.get(across, across),
        "vertical alignment": "" if down == "bottom" else down,
        "steps of indent": str(indent or ""),
        "rotation": str(degrees or ""),
    }
    return as_marks(marks)


class CellStyle(NamedTuple):
    number_format: str = "General"
    font: Marks = NO_MARKS
    layout: Marks = NO_MARKS
    paint: Mapping[str, str] = cell_paint(None, [("none", None)] * 4)
    """Its fill and borders, which also show in an empty cell."""
    unknown: str = ""
