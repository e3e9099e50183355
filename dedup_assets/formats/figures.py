"""A figure is a patch of a page that shows something other than text: a photo, a chart, a tick, a stroke."""

from importlib import import_module

from msgspec import Struct

LEEWAY = 2.0
"""Points by which a figure may move."""
NEAR = 24.0
"""A figure closer than this to a letter belongs to that letter, and has to move with it."""

Point = tuple[float, float]


class Figure(Struct, array_like=True):
    page: int
    corner: Point
    size: Point
    anchor: int
    """The nearest letter, counted through the document."""
    offset: Point
    """From that letter."""
    distance: float
    letters: tuple[int, int]
    """The first letter within the figure, and how many there are."""
    letters_top: float
    """Their mean distance from the figure's top."""
    floats: bool
    """A large picture clear of the text, which a reflow may put anywhere."""
    rule: bool
    """A long, level line that strikes out no letter."""
    dot: bool
    """A small black disc, as which a browser prints a bullet."""
    digest: str
    pixels: bytes = b""
    """Small enough to store. Without them, only a figure with the very same digest agrees."""


def figures_agree(some: list[Figure], others: list[Figure]) -> bool:
    pairs = list(zip(some, others, strict=False))
    return (
        len(some) == len(others)
        and all(_same_place(one, other) for one, other in pairs)
        and all(_same_pixels(one, other) for one, other in pairs)
    )


def _same_place(one: Figure, other: Figure) -> bool:
    # A slight shift can take a rule from one row of letters to the next.
    rules = one.rule and other.rule
    if not rules and (one.letters != other.letters or abs(one.letters_top - other.letters_top) > LEEWAY):
        return False
    if one.floats and other.floats:
        return abs(one.size[0] * other.size[1] / (one.size[1] * other.size[0]) - 1) < 0.02
    if not _close(one.size, other.size, LEEWAY / 4):
        return False
    if one.anchor == other.anchor and _close(one.offset, other.offset, LEEWAY):
        return True
    free = min(one.distance, other.distance) > NEAR or rules
    return free and one.page == other.page and _close(one.corner, other.corner, LEEWAY)


def _same_pixels(one: Figure, other: Figure) -> bool:
    if one.digest == other.digest:
        return True
    return bool(one.pixels and other.pixels and import_module(f"{__package__}.pixels").alike(one.pixels, other.pixels))


def _close(one: Point, other: Point, leeway: float) -> bool:
    return abs(one[0] - other[0]) <= leeway and abs(one[1] - other[1]) <= leeway
