"""The marks of office documents, in one spelling whichever format states them."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dedup_assets.formats.inline import check_mark
from dedup_assets.formats.model import ANY, Value
from dedup_assets.formats.writer import Marks, Run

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
"""What only a word processor can state, or it and a few others. `colour`, `shade`, `underline`, `struck`, `hidden`,
`symbol font`, `link`, `field`, `picture` and `position` count against any format."""
ON = "on"
MERGED_AWAY: Marks = {"hidden": "by a merged cell"}

_SYMBOL_FONT = re.compile(r"symbol|dings|dingbats|marlett", re.IGNORECASE)
_DEFAULT_FONT = "times new roman"
_TYPOGRAPHY = dict.fromkeys(("bold", "italic", "size", "font"), ANY)
_THICK = 1.4
"""Points. A border of this width points something out."""


class TabStop(NamedTuple):
    position: float
    """In points from the margin."""
    alignment: str = "left"
    leader: str = ""


def names(listing: str) -> frozenset[str]:
    """For the long lists of what a format may state."""
    return frozenset(listing.split())


def colour(rgb: str | None, default: str) -> str | None:
    """Six hexadecimal digits in lower case; None for the default."""
    digits = (rgb or "").lstrip("#").lower()
    return None if digits in ("", "auto", "transparent", default) else digits


def font_marks(name: str) -> dict[str, Value]:
    """In a symbol font the letter `m` is a µ, and `4` a tick."""
    name = name.lower() or _DEFAULT_FONT
    return dict.fromkeys(("font", "symbol font") if _SYMBOL_FONT.search(name) else ("font",), name)


def border(style: str, points: float, rgb: str | None) -> str:
    """`style` is `single`, `double`, `dotted`, `dashed`, or the format's own word for another."""
    return " ".join(filter(None, (style, "thick" * (points >= _THICK), colour(rgb, "000000"))))


def paragraph_border(sides: Mapping[str, str]) -> str:
    return " ".join(f"{side} {each}" for side, each in sorted(sides.items()) if each)


def tab_marks(stops: Iterable[TabStop], width: float) -> dict[str, Value]:
    """Of a paragraph that has a tab."""
    stops = sorted(stops)
    special = (f"{at} {' '.join(stop[1:])}".strip() for at, stop in enumerate(stops, 1) if stop[1:] != ("left", ""))
    marks: dict[str, Value] = {
        "tab width": width,
        "tab stops": tuple(stop.position for stop in stops),
        "tab alignment": ", ".join(special),
    }
    return {kind: each for kind, each in marks.items() if each}


def position_marks(offsets: tuple[float, ...], aligned: list[str], origins: list[str], covers: bool) -> Marks:
    """Of a picture that floats, across and down. Its `origins` are `paragraph`, `margin`, `page` or the like."""
    placing = [*aligned, *origins * (set(origins) != {"paragraph"}), *["over the text"] * covers]
    marks: dict[str, Value] = {"position": offsets, "aligned picture": " ".join(placing)}
    return {kind: each for kind, each in marks.items() if each}


def list_mark(text: str, is_bullet: bool, marks: Marks) -> dict[str, Run]:
    """The `bullet` or `label` of a paragraph. A bullet that is a tick, a cross or a box is text."""
    own = {kind: value for kind, value in marks.items() if kind != "symbol font"} | _TYPOGRAPHY
    if is_bullet and not check_mark(text):
        return {"bullet": Run(text, own)} if text.strip() else {}
    return {"label": Run(check_mark(text) if is_bullet else text, own)}
