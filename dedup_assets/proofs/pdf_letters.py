"""Lays a page of one PDF over that of another, and compares their letters in whatever order they are drawn."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile

import pymupdf
from msgspec import Struct
from pymupdf import Matrix, Rect

from dedup_assets.formats.inline import link_target
from dedup_assets.formats.pdf.glyphs import Glyph, external_links, glyph_is_in, glyphs_of, is_scan, is_unnamed
from dedup_assets.text.spelling import decompose

_MAX_SHIFT = 1.0
"""Points by which a letter may move."""
_GRID = 2 * _MAX_SHIFT
_COLOUR_ERROR = 0.15 * math.sqrt(3)
"""Programs convert printers' inks to RGB each in its own way."""
_SCALES = (0.7, 1 / 0.7)
"""A print may be fitted to other paper."""


class PlacedGlyph(Struct, gc=False):
    x: float
    y: float
    glyph: Glyph


class UprightPage:
    """A page, turned so that most of its text is level."""

    def __init__(self, page: pymupdf.Page) -> None:
        rotation = page.rotation
        page.set_rotation(0)
        self.page = page
        self.glyphs = [each for each in glyphs_of(page) if not each.text.isspace() or is_unnamed(each.text)]
        if any(not each.style.opacity for each in self.glyphs) and is_scan(page):
            self.glyphs = [each for each in self.glyphs if each.style.opacity]
        width, height = page.rect.br
        self._shown = [each for each in self.glyphs if _is_on_page(each, width, height)]
        self.beyond_the_edge = len(self._shown) < len(self.glyphs)
        for (across, down), _ in Counter(each.style.direction for each in self._shown).most_common(1):
            rotation = -90 * round(math.atan2(down, across) / (math.pi / 2))
        turned = page.rect * Matrix(rotation)
        self.matrix = Matrix(rotation) * Matrix(1, 0, 0, 1, -turned.x0, -turned.y0)

    def trim(self) -> None:
        self.glyphs = self._shown

    def letters(self) -> list[PlacedGlyph]:
        a, b, c, d, e, f = self.matrix
        return [PlacedGlyph(a * each.x + c * each.y + e, b * each.x + d * each.y + f, each) for each in self.glyphs]

    def fit_to(self, other: "UprightPage") -> None:
        """Scales and moves the page as a whole, so that its letters span the same area as the other's."""
        own, theirs = self._extent(), other._extent()
        if max(abs(own.tl - theirs.tl), abs(own.br - theirs.br)) < _MAX_SHIFT / 10:
            return
        scale = (theirs.width + theirs.height) / max(own.width + own.height, 1)
        if _SCALES[0] < scale < _SCALES[1]:
            self.matrix *= Matrix(scale, 0, 0, scale, theirs.x0 - scale * own.x0, theirs.y0 - scale * own.y0)

    def _extent(self) -> Rect:
        if not (letters := self.letters()):
            return self.page.rect * self.matrix
        xs, ys = [each.x for each in letters], [each.y for each in letters]
        return Rect(min(xs), min(ys), max(xs), max(ys))

    def links(self) -> list[tuple[str, Rect]]:
        """The links that lead out of the file, unless the letters under them spell out their address."""
        areas = external_links(self.page)
        targets = ((link_target(self.words_in(*boxes), address), boxes) for address, boxes in areas.items())
        return [(target, box * self.matrix) for target, boxes in targets if target for box in boxes]

    def links_within(self) -> dict[tuple[int, int], int]:
        """The page that each link within the file leads to, by roughly where the link is."""
        within = (link for link in self.page.get_links() if isinstance(link.get("page"), int) and link["page"] >= 0)
        places = ((link["from"].tl * self.matrix, link["page"] + 1) for link in within)
        return {(round(at.x / 4), round(at.y / 4)): page for at, page in places}

    def words_in(self, *boxes: Rect) -> str:
        """The text in some boxes of the page as it is stored."""
        sides = [(box.x0, box.y0, box.x1, box.y1) for box in boxes]
        inside = [each for box in sides for each in self.glyphs if glyph_is_in(each, *box)]
        before = [None, *inside]
        apart = (last and not -1 < each.x - last.right < 1.5 for last, each in zip(before, inside, strict=False))
        return "".join(" " * bool(gap) + each.text for gap, each in zip(apart, inside, strict=True))

    def words_near(self, x: float, y: float) -> str:
        """The text around a point of the turned page."""
        return self.words_in(Rect(x - 50, y - 9, x + 50, y + 3) * ~self.matrix)


def _is_on_page(glyph: Glyph, width: float, height: float) -> bool:
    """Whether the letter begins on a page of this size."""
    return glyph.right > 0 and glyph.x < width and 0 < glyph.y < height + glyph.style.size / 2


def unmatched_letters(first: UprightPage, second: UprightPage) -> Iterator[PlacedGlyph]:
    """Yields the letters of either page that the other does not have in the same place."""
    one, other = first.letters(), second.letters()
    alike = len(list(takewhile(bool, map(_same, one, other))))
    for own, theirs in ((one, other), (other, one)):
        if len(own) == alike:
            continue
        grid = defaultdict(list)
        for letter in theirs:
            grid[letter.x // _GRID, letter.y // _GRID].append(letter)
        for letter in own[alike:]:
            columns = {(letter.x - _MAX_SHIFT) // _GRID, (letter.x + _MAX_SHIFT) // _GRID}
            rows = {(letter.y - _MAX_SHIFT) // _GRID, (letter.y + _MAX_SHIFT) // _GRID}
            near = (each for column in columns for row in rows for each in grid.get((column, row), ()))
            # A glyph without a name may be a space. If it is not, the pixels show it.
            glyph = letter.glyph
            if not any(_same(letter, each) for each in near) and not (is_unnamed(glyph.text) and glyph.style.opacity):
                yield letter


def _same(one: PlacedGlyph, other: PlacedGlyph) -> bool:
    a, b = one.glyph, other.glyph
    return (
        abs(one.x - other.x) <= _MAX_SHIFT
        and abs(one.y - other.y) <= _MAX_SHIFT
        and (a.text == b.text or _may_be_misnamed(a, b) or _may_be_misnamed(b, a))
        and (a.style.emphasis == b.style.emphasis or None in (a.style.emphasis, b.style.emphasis))
        and abs(a.style.opacity - b.style.opacity) < 0.05
        and math.dist(a.style.colour, b.style.colour) < _COLOUR_ERROR
    )


def _may_be_misnamed(original: Glyph, copy: Glyph) -> bool:
    """Whether a program may have lost the name of a sign or ligature, as Ghostscript calls a long dash `4`."""
    if decompose(original.text) == decompose(copy.text):
        return True
    is_sign = len(decompose(original.text)) > 1 if original.text.isascii() else not original.text.isalnum()
    misnamed = is_unnamed(copy.text) or (is_sign and (copy.text.isascii() or len(original.text) > 1))
    return misnamed and bool(original.style.opacity)
