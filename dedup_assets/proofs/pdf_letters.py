"""Lays a page of one PDF over that of another, and compares their letters in whatever order they are drawn."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pymupdf
from pymupdf import Matrix, Rect

from dedup_assets.formats.inline import link_target
from dedup_assets.formats.pdf.glyphs import Glyph, glyphs_of, is_scan, is_unnamed
from dedup_assets.text.spelling import decomposed

_REACH = 1.0
"""Points by which a letter may move."""
_COLOUR_ERROR = 0.15
"""Programs convert printers' inks to RGB each in its own way."""
_SCALES = (0.7, 1 / 0.7)
"""A print may be fitted to other paper."""


class Letter(NamedTuple):
    x: float
    y: float
    glyph: Glyph


class Sheet:
    """A page, turned so that most of its text is level."""

    def __init__(self, page: pymupdf.Page) -> None:
        rotation = page.rotation
        page.set_rotation(0)
        self.page = page
        self.glyphs = [each for each in glyphs_of(page) if not each.text.isspace() or is_unnamed(each.text)]
        if any(not each.setting.opacity for each in self.glyphs) and is_scan(page):
            self.glyphs = [each for each in self.glyphs if each.setting.opacity]
        width, height = page.rect.br
        self._shown = [each for each in self.glyphs if _reaches(each, width, height)]
        self.beyond_the_edge = len(self._shown) < len(self.glyphs)
        for (across, down), _ in Counter(each.setting.direction for each in self._shown).most_common(1):
            rotation = -90 * round(math.atan2(down, across) / (math.pi / 2))
        turned = page.rect * Matrix(rotation)
        self.matrix = Matrix(rotation) * Matrix(1, 0, 0, 1, -turned.x0, -turned.y0)

    def trim(self) -> None:
        self.glyphs = self._shown

    def letters(self) -> list[Letter]:
        a, b, c, d, e, f = self.matrix
        return [Letter(a * each.x + c * each.y + e, b * each.x + d * each.y + f, each) for each in self.glyphs]

    def fit_to(self, other: "Sheet") -> None:
        """Scales and moves it as a whole, if that brings its letters onto the other's."""
        own, theirs = self._extent(), other._extent()
        if max(abs(own.tl - theirs.tl), abs(own.br - theirs.br)) < _REACH / 10:
            return
        scale = (theirs.width + theirs.height) / max(own.width + own.height, 1)
        if _SCALES[0] < scale < _SCALES[1]:
            self.matrix *= Matrix(scale, 0, 0, scale, theirs.x0 - scale * own.x0, theirs.y0 - scale * own.y0)

    def _extent(self) -> Rect:
        if not (letters := self.letters()):
            return self.page.rect * self.matrix
        xs, ys, _ = zip(*letters, strict=True)
        return Rect(min(xs), min(ys), max(xs), max(ys))

    def links(self) -> list[tuple[str, Rect]]:
        """Those that lead out of the file, unless the letters under them spell out their address."""
        areas = defaultdict(list)
        for link in self.page.get_links():
            if address := link.get("uri") or link.get("file"):
                areas[address].append(link["from"])
        targets = ((link_target(self.words_in(*boxes), address), boxes) for address, boxes in areas.items())
        return [(target, box * self.matrix) for target, boxes in targets if target for box in boxes]

    def links_within(self) -> dict[tuple[int, int], int]:
        """The page that each leads to, by roughly where it is."""
        within = (link for link in self.page.get_links() if isinstance(link.get("page"), int) and link["page"] >= 0)
        places = ((link["from"].tl * self.matrix, link["page"] + 1) for link in within)
        return {(round(at.x / 4), round(at.y / 4)): page for at, page in places}

    def words_in(self, *boxes: Rect) -> str:
        """On the page as it is stored."""
        inside = [
            each
            for left, top, right, bottom in [(box.x0, box.y0, box.x1, box.y1) for box in boxes]
            for each in self.glyphs
            if left <= (each.x + each.right) / 2 <= right and top <= each.y - 0.3 * each.setting.size <= bottom
        ]
        before = [None, *inside]
        apart = (last and not -1 < each.x - last.right < 1.5 for last, each in zip(before, inside, strict=False))
        return "".join(" " * bool(gap) + each.text for gap, each in zip(apart, inside, strict=True))

    def words_near(self, x: float, y: float) -> str:
        """For a place on the sheet."""
        return self.words_in(Rect(x - 50, y - 9, x + 50, y + 3) * ~self.matrix)


def _reaches(glyph: Glyph, width: float, height: float) -> bool:
    """Whether the letter begins on a page of this size."""
    return glyph.right > 0 and glyph.x < width and 0 < glyph.y < height + glyph.setting.size / 2


def stray_letters(first: Sheet, second: Sheet) -> Iterator[Letter]:
    """Those of either that the other does not have in the same place."""
    one, other = first.letters(), second.letters()
    if len(one) == len(other) and all(map(_same, one, other)):
        return
    for own, theirs in ((one, other), (other, one)):
        grid = defaultdict(list)
        for letter in theirs:
            grid[letter.x // (2 * _REACH), letter.y // (2 * _REACH)].append(letter)
        for letter in own:
            columns, rows = ({(at + step) // (2 * _REACH) for step in (-_REACH, _REACH)} for at in letter[:2])
            near = (each for column in columns for row in rows for each in grid.get((column, row), ()))
            # A glyph without a name may be a space. If it is not, the pixels show it.
            if not any(_same(letter, each) for each in near) and not (
                is_unnamed(letter.glyph.text) and letter.glyph.setting.opacity
            ):
                yield letter


def _same(one: Letter, other: Letter) -> bool:
    a, b = one.glyph, other.glyph
    return (
        abs(one.x - other.x) <= _REACH
        and abs(one.y - other.y) <= _REACH
        and (a.text == b.text or _may_be_misnamed(a, b) or _may_be_misnamed(b, a))
        and (a.setting.emphasis == b.setting.emphasis or None in (a.setting.emphasis, b.setting.emphasis))
        and abs(a.setting.opacity - b.setting.opacity) < 0.05
        and (
            a.setting.colour == b.setting.colour
            or math.dist(a.setting.colour, b.setting.colour) < _COLOUR_ERROR * math.sqrt(3)
        )
    )


def _may_be_misnamed(original: Glyph, copy: Glyph) -> bool:
    """Programs lose the names of signs and ligatures: Ghostscript calls a long dash `4`. The pixels then decide."""
    if decomposed(original.text) == decomposed(copy.text):
        return True
    sign = (len(decomposed(original.text)) > 1 and original.text.isascii()) or not (
        original.text.isascii() or original.text.isalnum()
    )
    return bool(original.setting.opacity) and (
        is_unnamed(copy.text) or (sign and (copy.text.isascii() or len(original.text) > 1))
    )
