"""Finds the payment QR codes in a PDF. Rendering is costly, so a page's words and then its shapes must suggest one."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import pymupdf
from pymupdf import Rect, mupdf

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.image.qr import read_payment_codes
from dedup_assets.formats.image.reader import MAX_PIXELS
from dedup_assets.formats.pdf.scans import rendered
from dedup_assets.records import Block, QrCode

FIRST_PAGES, LAST_PAGES = 4, 2
"""A code stands with the total, or on a slip at the end."""
_PAYMENT_WORDS = ("IBAN", "€", "EUR", "Euro", "CHF", "Fr.")
"""These codes exist for euros and francs only."""
_CODE_WORDS = ("QR", "Girocode", "GiroCode", "Zahlteil", "Section paiement", "Sezione pagamento", "Payment part")

# In points.
_MIN_SIDE, _MAX_SIDE = 36, 240
_MIN_SLIP_SIDE = 100
_MAX_MODULE = 5
_CELL = 32
_MARGIN = 8
_PIECES_IN_CELL = 12
_MAX_AREAS = 8
_PIXELS_PER_POINT, _MIN_PIXELS = 3, 300 * 300

_Mark = tuple[str, tuple[float, float, float, float]]
"""What kind of thing is drawn, and its box."""


def find_payment_codes(
    document: pymupdf.Document, pages: Sequence[list[Block]], scanned: Mapping[int, list[QrCode]], options: ReadOptions
) -> list[QrCode]:
    """The codes on the first and last pages, with those of the pages that OCR has read, which are given by index."""
    ends = {*range(len(pages))[:FIRST_PAGES], *range(len(pages))[-LAST_PAGES:]}
    text = "\n".join([block.text for index in ends for block in pages[index]])
    may_ask = any(word in text for word in _PAYMENT_WORDS) if text else options.reading.ocr
    announced, found = any(word in text for word in _CODE_WORDS), dict(scanned)
    for index in ends.difference(scanned) if may_ask else ():
        found[index] = codes_on_page(document, index, options, whole=False, announced=announced or not pages[index])
    return list(dict.fromkeys(code for index in sorted(found) for code in found[index]))


def codes_on_page(
    document: pymupdf.Document, index: int, options: ReadOptions, *, whole: bool, announced: bool = False
) -> list[QrCode]:
    """Searches the `whole` page, or else the areas whose shapes suggest a code."""
    found = []
    with suppress(mupdf.FzErrorBase, RuntimeError):  # A damaged page is flagged already.
        page = document[index]
        for area in [page.rect] if whole else _areas(page, announced):
            pixels = max(area.get_area() * _PIXELS_PER_POINT**2, _MIN_PIXELS)
            picture = rendered(page, min(pixels, MAX_PIXELS, options.limits.pixels), area)
            found += read_payment_codes(picture, index + 1)
    return found


def _areas(page: pymupdf.Page, announced: bool) -> list[Rect]:
    """The parts of a page that may show a code, on the page as it is turned."""
    drawn: list[_Mark] = page.get_bboxlog()
    marks = [mark for mark in drawn if not mark[0].endswith("text")]
    # A picture that fills the page is a letterhead, unless the text is missing, unseen or speaks of a code.
    may_fill = announced or any(kind == "ignore-text" for kind, _ in drawn)
    largest = math.inf if may_fill else page.rect.get_area() / 2
    boxes = [*_mosaics(marks), *dict.fromkeys(box for kind, box in marks if _may_show_code(kind, box, largest))]
    margin = Rect(-_MARGIN, -_MARGIN, _MARGIN, _MARGIN)
    areas: list[Rect] = []
    for box in sorted(map(Rect, boxes), key=Rect.get_area, reverse=True)[: _MAX_AREAS**2]:
        area = ((box + margin) * page.rotation_matrix) & page.rect
        if not (area.is_empty or any(area in other for other in areas)):
            areas.append(area)
    return areas[:_MAX_AREAS]


def _may_show_code(kind: str, box: tuple[float, float, float, float], largest: float) -> bool:
    """Whether it is a square picture or shape, or a picture that is large enough to be a whole payment slip."""
    short, long = sorted((box[2] - box[0], box[3] - box[1]))
    if short < _MIN_SIDE:
        return False
    is_slip = kind in ("fill-image", "fill-imgmask") and short >= _MIN_SLIP_SIDE and short * long <= largest
    return is_slip or long <= min(1.1 * short, _MAX_SIDE)


def _mosaics(marks: list[_Mark]) -> Iterator[Rect]:
    """The box around the places where small shapes crowd, as when a code is drawn by modules or by rows."""
    cells = defaultdict(list)
    for _, (left, top, right, bottom) in marks:
        short, long = sorted((right - left, bottom - top))
        if short <= _MAX_MODULE and long <= _MAX_SIDE:
            cells[(left + right) // (2 * _CELL), (top + bottom) // (2 * _CELL)].append((left, top, right, bottom))
    if crowded := [box for boxes in cells.values() if len(boxes) >= _PIECES_IN_CELL for box in boxes]:
        lefts, tops, rights, bottoms = zip(*crowded, strict=True)
        # The code's edge may lie in cells that it hardly reaches.
        yield Rect(min(lefts) - _CELL, min(tops) - _CELL, max(rights) + _CELL, max(bottoms) + _CELL)
