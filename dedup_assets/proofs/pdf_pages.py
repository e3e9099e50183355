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
from dedup_assets.formats.pdf.glyphs import render, sides_of
from dedup_assets.formats.pdf.objects import attached_matter, stored_contents
from dedup_assets.formats.pdf.reader import open_pdf
from dedup_assets.proofs import pixels
from dedup_assets.proofs.base import ComparedFile, FileDifference
from dedup_assets.proofs.model_diff import remainder_differences
from dedup_assets.proofs.pdf_letters import PlacedGlyph, UprightPage, unmatched_letters

THUMBNAIL = (48, 64)

_SCALE = 2.0
"""Pixels a point."""
_DRAWINGS = pixels.Tolerance(flat=10, at_edges=0.3)
_LETTERS = pixels.Tolerance(flat=42, at_edges=0.2)
_TINY_PICTURE = 24
"""In pixels. One that is no wider or higher is compared as a drawing is."""
_MAX_PICTURES = 40
"""On one page. More are compared as one."""


class _PlacedPicture(NamedTuple):
    box: Rect
    size: tuple[float, float]
    """In pixels."""


class _PageLayer(NamedTuple):
    """A page, ready to be rendered onto the other."""

    drawing: pymupdf.DisplayList
    matrix: Matrix
    pictures: list[_PlacedPicture]
    link_borders: list[Rect]
    """Viewers draw them and MuPDF does not, but a print has them on its page."""


class _PixelChange(NamedTuple):
    what: str
    x: float
    y: float


def differences(first: ComparedFile, second: ComparedFile) -> Iterator[FileDifference]:
    """Yields where two PDFs differ. What needs no rendering is compared first."""
    with open_pdf(first.data, first.options) as one, open_pdf(second.data, second.options) as other:
        if len(one) != len(other):
            yield FileDifference("the number of pages", "", str(len(one)), str(len(other)))
            return
        # Another program leaves out what lies beyond a page's edge.
        rewritten = one.metadata["producer"] != other.metadata["producer"]
        fitted = []
        for index in _likeliest_first(one, other):
            pages = UprightPage(one[index]), UprightPage(other[index])
            if rewritten and not all(page.beyond_the_edge for page in pages):
                for page in pages:
                    page.trim()
            unfitted = Matrix(pages[1].matrix)
            pages[1].fit_to(pages[0])
            if next(unmatched_letters(*pages), None):
                pages[1].matrix = unfitted
                if stray := next(unmatched_letters(*pages), None):
                    yield _letter_difference(*pages, stray)
                    continue
            yield from _link_differences(*pages)
            fitted.append((index, pages[0].matrix, pages[1].matrix))
        yield from remainder_differences(attached_matter(one), attached_matter(other))
        for index, matrix, other_matrix in fitted:
            area = one[index].rect * matrix | other[index].rect * other_matrix
            for what, x, y in islice(
                _changes(_page_layer(one[index], matrix), _page_layer(other[index], other_matrix), area), 1
            ):
                upright = UprightPage(one[index])
                yield FileDifference(what, _place(upright, x, y, upright.words_near(x, y)))


def _likeliest_first(one: pymupdf.Document, other: pymupdf.Document) -> Iterator[int]:
    """Yields every page's index. An edit leaves the other pages stored as they were, so those can wait."""
    untouched = []
    for index in range(len(one)):
        if stored_contents(one, index) == stored_contents(other, index):
            untouched.append(index)
        else:
            yield index
    yield from untouched


def thumbnail(file: ComparedFile) -> bytes:
    """The first page as a small grid of grey levels."""
    with open_pdf(file.data, file.options) as document:
        upright = UprightPage(document[0])
        area = upright.page.rect * upright.matrix
        picture = render(upright.page.get_displaylist(), upright.matrix, area, (8 * THUMBNAIL[0], 8 * THUMBNAIL[1]))
    return cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), THUMBNAIL, interpolation=cv2.INTER_AREA).tobytes()


def _place(upright: UprightPage, x: float, y: float, words: str = "") -> str:
    left, top = x * 25.4 / 72, y * 25.4 / 72
    where = f"page {upright.page.number + 1}, {left:.0f} mm from the left and {top:.0f} from the top"
    return f"{where}, at “{words}”" if words else where


def _letter_difference(first: UprightPage, second: UprightPage, stray: PlacedGlyph) -> FileDifference:
    x, y = stray.x, stray.y
    one, other = first.words_near(x, y), second.words_near(x, y)
    if one == other:
        return FileDifference("the place, colour or opacity of letters", _place(first, x, y, one))
    return FileDifference("letters", _place(first, x, y), one and f"“{one}”", other and f"“{other}”")


def _link_differences(first: UprightPage, second: UprightPage) -> Iterator[FileDifference]:
    own_pages, their_pages = first.links_within(), second.links_within()  # A print has none.
    for at in sorted(own_pages.keys() & their_pages.keys()):
        if own_pages[at] != their_pages[at]:
            sides = (f"to page {each[at]}" for each in (own_pages, their_pages))
            yield FileDifference("link", _place(first, 4 * at[0], 4 * at[1]), *sides)
    one, other = first.links(), second.links()
    for own, theirs in ((one, other), (other, one)):
        for address, box in own:
            if not any(address == each and area.contains((box.tl + box.br) / 2) for each, area in theirs):
                addresses = (address, "") if own is one else ("", address)
                yield FileDifference("link", _place(first, box.x0, box.y0), *addresses)


def _page_layer(page: pymupdf.Page, matrix: Matrix) -> _PageLayer:
    pictures = []
    for picture in page.get_image_info():
        box, size = Rect(picture["bbox"]) * matrix, (picture["width"], picture["height"])
        placing = Matrix(picture["transform"]) * matrix
        if min(box.width, box.height) > 1 and min(size) > _TINY_PICTURE and page.rect.intersects(picture["bbox"]):
            pictures.append(_PlacedPicture(box, size if abs(placing.a) > abs(placing.b) else size[::-1]))
    if len(pictures) > _MAX_PICTURES:
        around = reduce(Rect.__or__, (each.box for each in pictures))
        scale = max(size[0] / box.width for box, size in pictures)
        pictures = [_PlacedPicture(around, (scale * around.width, scale * around.height))]
    return _PageLayer(page.get_displaylist(), matrix, pictures, [side * matrix for side in _link_borders(page)])


def _link_borders(page: pymupdf.Page) -> Iterator[Rect]:
    link = page.first_link
    while link:
        if (link.border.get("width") or 0) > 0:
            yield from sides_of(link.rect)
        link = link.next


def _changes(first: _PageLayer, second: _PageLayer, area: Rect) -> Iterator[_PixelChange]:
    """Pictures are compared at their own resolution, then drawings without the text, and then the text."""
    pairs = list(_paired(first.pictures, second.pictures))
    shared = [picture for picture, partner in pairs if partner]
    for picture, partner in pairs:
        yield from _changes_in_picture(first, second, picture, partner or picture, shared)
    size = _SCALE * area.width, _SCALE * area.height
    bare, lettered = ([_rendered(each, area, size, text=text) for each in (first, second)] for text in (False, True))
    # What is left to compare of a picture is the text on it.
    windows = [_window(picture.box, area, bare[0]) for picture in shared]
    for window in windows:
        clear = ((bare[0][window] == lettered[0][window]) & (bare[1][window] == lettered[1][window])).all(axis=2)
        np.copyto(lettered[1][window], lettered[0][window], where=clear[..., None])
    for window in windows:
        bare[1][window] = bare[0][window]
    for window in (_window(side, area, bare[0]) for side in (*first.link_borders, *second.link_borders)):
        bare[1][window], lettered[1][window] = bare[0][window], lettered[0][window]
    yield from _located("what is drawn", pixels.change_in_drawing(bare[0], bare[1], _DRAWINGS), area, bare[0])
    # MuPDF rounds the place of each letter, which the blur evens out.
    grey = [cv2.GaussianBlur(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), (5, 5), 0.8) for each in lettered]
    yield from _located("how the letters look", pixels.change_in_drawing(grey[0], grey[1], _LETTERS), area, bare[0])


def _changes_in_picture(
    first: _PageLayer,
    second: _PageLayer,
    picture: _PlacedPicture,
    partner: _PlacedPicture,
    shared: list[_PlacedPicture],
) -> Iterator[_PixelChange]:
    box, (size, larger) = picture.box, sorted((picture.size, partner.size))
    if size[0] < min(0.98 * larger[0], pixels.LEAST_RESOLUTION * box.width):
        yield _PixelChange("the resolution of a picture", box.x0, box.y0)
    one, other = _rendered(first, box, size, text=False), _rendered(second, partner.box, size, text=False)
    for each in shared:  # A smaller one that lies on it is compared by itself.
        if each.box.get_area() < box.get_area() and each.size[0] / each.box.width > 0.5 * size[0] / box.width:
            other[_window(each.box, box, one)] = one[_window(each.box, box, one)]
    yield from _located("what a picture shows", pixels.change_in_picture(one, other), box, one)


def _rendered(layer: _PageLayer, box: Rect, size: tuple[float, float], *, text: bool) -> np.ndarray:
    """Renders a box of a page without its outermost pixels, which mix with whatever is around the box."""
    scale = min(1, math.sqrt(2 * MAX_PIXELS / math.prod(size)))
    return render(layer.drawing, layer.matrix, box, (size[0] * scale, size[1] * scale), text=text)[1:-1, 1:-1].copy()


def _window(box: Rect, area: Rect, rendered: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns that a box touches in a rendering of the area."""
    down, across = rendered.shape[0] / area.height, rendered.shape[1] / area.width
    rows = (box.y0 - area.y0) * down - 2, (box.y1 - area.y0) * down + 3
    columns = (box.x0 - area.x0) * across - 2, (box.x1 - area.x0) * across + 3
    return slice(*(max(int(each), 0) for each in rows)), slice(*(max(int(each), 0) for each in columns))


def _located(what: str, found: pixels.Point | None, area: Rect, rendered: np.ndarray) -> Iterator[_PixelChange]:
    if found:
        height, width = rendered.shape[:2]
        yield _PixelChange(what, area.x0 + found[0] * area.width / width, area.y0 + found[1] * area.height / height)


def _paired(
    first: list[_PlacedPicture], second: list[_PlacedPicture]
) -> Iterator[tuple[_PlacedPicture, _PlacedPicture | None]]:
    """Each picture of either page, with the other's in the same place if there is one."""
    left = list(second)
    for picture in first:
        partners = (each for each in left if abs(each.box.tl - picture.box.tl) + abs(each.box.br - picture.box.br) < 2)
        if partner := next(partners, None):
            left.remove(partner)
        yield picture, partner
    yield from ((picture, None) for picture in left)
