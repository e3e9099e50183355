"""The marks of office documents, in one spelling for all formats."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from dedup_assets.formats.model import MarkValue
from dedup_assets.formats.writer import Marks, TextRun

WORD_PROCESSOR = "word processor"
STYLES = frozenset(
    {
        "alignment",  # `centre` or `right`
        "bold",
        "border",  # of a paragraph
        "description",  # of a picture
        "direction",
        "font",
        "headers",  # which headers and footers are shown from here on
        "heading",
        "italic",
        "part",  # `header`, `first footer`, `note`, ...
        "shift",
        "size",  # in points
        "small capitals",
        "tab alignment",  # and leaders, of the stops that are not plain
        "tab stops",  # in points, of a paragraph that has a tab
        "tab width",  # in points, between the default stops
        "table borders",
        "table size",
    }
)
"""The marks that only some formats can state. `colour`, `shade`, `underline`, `struck`, `hidden`, `symbol font`,
`link`, `field`, `picture` and `position` count against any format."""
ON, BLACK, WHITE = "on", "000000", "ffffff"
MERGED_AWAY: Marks = {"hidden": "by a merged cell"}
SIDES = ("top", "bottom", "left", "right")
SHIFTS = {"superscript": "raised", "subscript": "lowered"}
ALIGNMENTS = {"center": "centre", "ctr": "centre", "right": "right", "r": "right", "end": "right"}

_SYMBOL_FONT = re.compile(r"symbol|dings|dingbats|marlett", re.IGNORECASE)
_THICK = 1.4
"""Points. A border of this width points something out."""


class TabStop(NamedTuple):
    position: float
    """In points from the margin."""
    alignment: str = "left"
    leader: str = ""


def as_marks(values: Mapping[str, MarkValue | None]) -> dict[str, MarkValue]:
    """Drops the values that are empty or false, and spells true as `ON`."""
    return {kind: ON if value is True else value for kind, value in values.items() if value}


def without_marks(runs: Iterable[TextRun], kinds: Collection[str]) -> list[TextRun]:
    return [run._replace(marks={kind: each for kind, each in run.marks.items() if kind not in kinds}) for run in runs]


def normalise_colour(rgb: str | None, default: str = BLACK) -> str | None:
    """Six hexadecimal digits in lower case; None for the default."""
    digits = (rgb or "").lstrip("#").lower()
    return None if digits in ("", "auto", "transparent", default) else digits


def font_marks(name: str) -> dict[str, MarkValue]:
    """A symbol font gets a mark of its own, since there the letter `m` is a µ, and `4` a tick."""
    name = name.lower() or "times new roman"
    return dict.fromkeys(("font", "symbol font") if _SYMBOL_FONT.search(name) else ("font",), name)


def baseline_shift(height: int, threshold: int) -> str:
    """Text that is moved off its line by at least the threshold reads as an exponent or an index."""
    return "raised" if height >= threshold else "lowered" if height <= -threshold else ""


def border(style: str, points: float, rgb: str | None) -> str:
    """`style` is `single`, `double`, `dotted`, `dashed`, or the format's own word for another."""
    return " ".join(filter(None, (style, "thick" * (points >= _THICK), normalise_colour(rgb))))


def paragraph_marks(alignment: str, borders: Mapping[str, str], right_to_left: bool, shade: str | None) -> Marks:
    sides = " ".join(f"{side} {each}" for side, each in sorted(borders.items()) if each)
    direction = "right to left" * right_to_left
    return as_marks({"alignment": ALIGNMENTS.get(alignment), "border": sides, "direction": direction, "shade": shade})


def tab_marks(runs: list[TextRun], stops: Iterable[TabStop], width: float) -> Marks:
    """Tab stops count only in a paragraph that has a tab."""
    if not any("\t" in run.text for run in runs):
        return {}
    stops = sorted(stops)
    special = (f"{at} {' '.join(stop[1:])}".strip() for at, stop in enumerate(stops, 1) if stop[1:] != ("left", ""))
    positions = tuple(stop.position for stop in stops)
    return as_marks({"tab width": width, "tab stops": positions, "tab alignment": ", ".join(special)})


def picture_marks(size: tuple[float, ...], *descriptions: str | None) -> dict[str, MarkValue]:
    return as_marks({"picture": size, "description": " ".join(filter(None, descriptions))})


def position_marks(offsets: tuple[float, ...], aligned: list[str], origins: list[str], covers: bool) -> Marks:
    """Where a picture floats, across and down. Its `origins` are `paragraph`, `margin`, `page` or the like."""
    placing = [*aligned, *origins * (set(origins) != {"paragraph"}), *["over the text"] * covers]
    return as_marks({"position": offsets, "aligned picture": " ".join(placing)})
