"""Whether two PDFs show the same pages, and hold the same letters and attached matter."""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
import pymupdf
from pymupdf import Matrix, Rect

from dedup_assets.formats.image.reader import MAX_PIXELS
from dedup_assets.formats.pdf.glyphs import render
from dedup_assets.formats.pdf.matter import attached_matter
from dedup_assets.formats.pdf.reader import open_pdf
from dedup_assets.proofs import pixels
from dedup_assets.proofs.base import Difference, File
from dedup_assets.proofs.models import other_parts
from dedup_assets.proofs.pdf_letters import Letter, Sheet, stray_letters

THUMBNAIL = (48, 64)

_SCALE = 2.0
"""Pixels a point."""
_DRAWINGS = pixels.Tolerance(flat=10, at_edges=0.3)
_LETTERS = pixels.Tolerance(flat=42, at_edges=0.2)
_TINY_PICTURE = 24
"""In pixels. One that is no wider or higher is compared as a drawing is."""
_MOST_PICTURES = 40
"""On one page. More are compared as one."""


class _Picture(NamedTuple):
    box: Rect
    size: tuple[float, float]
    """In pixels."""


class _Layer(NamedTuple):
    """A page, ready to be rendered onto the other."""

    drawing: pymupdf.DisplayList
    matrix: Matrix
    pictures: list[_Picture]
    link_borders: list[Rect]
    """Viewers draw them and MuPDF does not, but a print has them on its page."""


class _Change(NamedTuple):
    what: str
    x: float
    y: float


def differences(first: File, second: File) -> Iterator[Difference]:
    """What needs no rendering comes first."""
    with open_pdf(first.data, first.options) as one, open_pdf(second.data, second.options) as other:
        if len(one) != len(other):
            yield Difference("the number of pages", "", str(len(one)), str(len(other)))
            return
        # Another program leaves out what lies beyond a page's edge.
        rewritten = one.metadata["producer"] != other.metadata["producer"]
        fitted = []
        for index in range(len(one)):
            sheets = Sheet(one[index]), Sheet(other[index])
            if rewritten and not all(sheet.beyond_the_edge for sheet in sheets):
                for sheet in sheets:
                    sheet.trim()
            unfitted = Matrix(sheets[1].matrix)
            sheets[1].fit_to(sheets[0])
            if next(stray_letters(*sheets), None):
                sheets[1].matrix = unfitted
                if stray := next(stray_letters(*sheets), None):
                    yield _other_letters(*sheets, stray)
                    continue
            yield from _other_links(*sheets)
            fitted.append((index, sheets[0].matrix, sheets[1].matrix))
        yield from other_parts(attached_matter(one), attached_matter(other))
        for index, matrix, other_matrix in fitted:
            area = one[index].rect * matrix | other[index].rect * other_matrix
            for what, x, y in islice(_changes(_layer(one[index], matrix), _layer(other[index], other_matrix), area), 1):
                sheet = Sheet(one[index])
                yield Difference(what, _place(sheet, x, y, sheet.words_near(x, y)))


def thumbnail(file: File) -> bytes:
    """Of the first page, in grey."""
    with open_pdf(file.data, file.options) as document:
        sheet = Sheet(document[0])
        area = sheet.page.rect * sheet.matrix
        picture = render(sheet.page.get_displaylist(), sheet.matrix, area, (8 * THUMBNAIL[0], 8 * THUMBNAIL[1]))
    return cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), THUMBNAIL, interpolation=cv2.INTER_AREA).tobytes()


def _place(sheet: Sheet, x: float, y: float, words: str = "") -> str:
    where = f"page {sheet.page.number + 1}, {x * 25.4 / 72:.0f} mm from the left and {y * 25.4 / 72:.0f} from the top"
    return f"{where}, at “{words}”" if words else where


def _other_letters(first: Sheet, second: Sheet, stray: Letter) -> Difference:
    x, y, _ = stray
    one, other = first.words_near(x, y), second.words_near(x, y)
    if one == other:
        return Difference("the place, colour or opacity of letters", _place(first, x, y, one))
    return Difference("letters", _place(first, x, y), one and f"“{one}”", other and f"“{other}”")


def _other_links(first: Sheet, second: Sheet) -> Iterator[Difference]:
    own_pages, their_pages = first.links_within(), second.links_within()  # A print has none.
    for at in sorted(own_pages.keys() & their_pages.keys()):
        if own_pages[at] != their_pages[at]:
            sides = (f"to page {each[at]}" for each in (own_pages, their_pages))
            yield Difference("link", _place(first, 4 * at[0], 4 * at[1]), *sides)
    one, other = first.links(), second.links()
    for own, theirs in ((one, other), (other, one)):
        for address, box in own:
            if not any(address == each and area.contains((box.tl + box.br) / 2) for each, area in theirs):
                yield Difference(
                    "link", _place(first, box.x0, box.y0), *((address, "") if own is one else ("", address))
                )


def _layer(page: pymupdf.Page, matrix: Matrix) -> _Layer:
    pictures = []
    for picture in page.get_image_info():
        box, size = Rect(picture["bbox"]) * matrix, (picture["width"], picture["height"])
        placing = Matrix(picture["transform"]) * matrix
        if min(box.width, box.height) > 1 and min(size) > _TINY_PICTURE and page.rect.intersects(picture["bbox"]):
            pictures.append(_Picture(box, size if abs(placing.a) > abs(placing.b) else size[::-1]))
    if len(pictures) > _MOST_PICTURES:
        around, scale = (
            reduce(Rect.__or__, (each.box for each in pictures)),
            max(size[0] / box.width for box, size in pictures),
        )
        pictures = [_Picture(around, (scale * around.width, scale * around.height))]
    return _Layer(page.get_displaylist(), matrix, pictures, [side * matrix for side in _link_borders(page)])


def _link_borders(page: pymupdf.Page) -> Iterator[Rect]:
    link = page.first_link
    while link:
        if (link.border.get("width") or 0) > 0:
            box = link.rect
            yield from (
                Rect(*ends) for ends in ((box.tl, box.tr), (box.bl, box.br), (box.tl, box.bl), (box.tr, box.br))
            )
        link = link.next


def _changes(first: _Layer, second: _Layer, area: Rect) -> Iterator[_Change]:
    """Pictures are compared at their own resolution, then drawings without the text, and then the text."""
    pairs = list(_paired(first.pictures, second.pictures))
    shared = [picture for picture, twin in pairs if twin]
    for picture, twin in pairs:
        yield from _changes_in_picture(first, second, picture, twin or picture, shared)
    size = _SCALE * area.width, _SCALE * area.height
    bare, lettered = ([_rendered(each, area, size, text=text) for each in (first, second)] for text in (False, True))
    # What is left to compare of a picture is the text on it.
    for window in (_window(picture.box, area, bare[0]) for picture in shared):
        clear = ((bare[0][window] == lettered[0][window]) & (bare[1][window] == lettered[1][window])).all(axis=2)
        np.copyto(lettered[1][window], lettered[0][window], where=clear[..., None])
    for window in (_window(picture.box, area, bare[0]) for picture in shared):
        bare[1][window] = bare[0][window]
    for window in (_window(side, area, bare[0]) for side in (*first.link_borders, *second.link_borders)):
        bare[1][window], lettered[1][window] = bare[0][window], lettered[0][window]
    yield from _located("what is drawn", pixels.change_in_drawing(bare[0], bare[1], _DRAWINGS), area, bare[0])
    # MuPDF rounds the place of each letter, which the blur evens out.
    grey = [cv2.GaussianBlur(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), (5, 5), 0.8) for each in lettered]
    yield from _located("how the letters look", pixels.change_in_drawing(grey[0], grey[1], _LETTERS), area, bare[0])


def _changes_in_picture(
    first: _Layer, second: _Layer, picture: _Picture, twin: _Picture, shared: list[_Picture]
) -> Iterator[_Change]:
    box, (size, larger) = picture.box, sorted((picture.size, twin.size))
    if size[0] < min(0.98 * larger[0], pixels.LEAST_RESOLUTION * box.width):
        yield _Change("the resolution of a picture", box.x0, box.y0)
    one, other = _rendered(first, box, size, text=False), _rendered(second, twin.box, size, text=False)
    for each in shared:  # A smaller one that lies on it is compared by itself.
        if each.box.get_area() < box.get_area() and each.size[0] / each.box.width > 0.5 * size[0] / box.width:
            other[_window(each.box, box, one)] = one[_window(each.box, box, one)]
    yield from _located("what a picture shows", pixels.change_in_picture(one, other), box, one)


def _rendered(layer: _Layer, box: Rect, size: tuple[float, float], *, text: bool) -> np.ndarray:
    """Without its outermost pixels, which mix with whatever is around the box."""
    scale = min(1, math.sqrt(2 * MAX_PIXELS / math.prod(size)))
    return render(layer.drawing, layer.matrix, box, (size[0] * scale, size[1] * scale), text=text)[1:-1, 1:-1].copy()


def _window(box: Rect, area: Rect, rendered: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns that a box touches in a rendering of the area."""
    down, across = rendered.shape[0] / area.height, rendered.shape[1] / area.width
    rows = (box.y0 - area.y0) * down - 2, (box.y1 - area.y0) * down + 3
    columns = (box.x0 - area.x0) * across - 2, (box.x1 - area.x0) * across + 3
    return slice(*(max(int(each), 0) for each in rows)), slice(*(max(int(each), 0) for each in columns))


def _located(what: str, found: pixels.Point | None, area: Rect, rendered: np.ndarray) -> Iterator[_Change]:
    if found:
        height, width = rendered.shape[:2]
        yield _Change(what, area.x0 + found[0] * area.width / width, area.y0 + found[1] * area.height / height)


def _paired(first: list[_Picture], second: list[_Picture]) -> Iterator[tuple[_Picture, _Picture | None]]:
    """Each picture of either page, with the other's in the same place if there is one."""
    left = list(second)
    for picture in first:
        twins = (each for each in left if abs(each.box.tl - picture.box.tl) + abs(each.box.br - picture.box.br) < 2)
        if twin := next(twins, None):
            left.remove(twin)
        yield picture, twin
    yield from ((picture, None) for picture in left)
