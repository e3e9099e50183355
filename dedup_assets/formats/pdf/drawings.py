"""Sorts what is drawn on a PDF page into what marks its letters, rules, pictures, and the unknown."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import pymupdf
from pymupdf import Rect

from dedup_assets.formats.inline import link_target
from dedup_assets.formats.pdf.glyphs import Glyph, external_links, glyph_is_in, render, sides_of
from dedup_assets.formats.writer import TextRun

_THIN, _DISC = 3.0, 7.0
_UNDERLINE_DEPTH = 0.3
"""How far below the baseline an underline may lie, as a share of the letters' size."""
_BASELINE = attrgetter("y")
_MAX_SHAPES = 2_000
_MAX_PICTURE_SIDE = 4_000
_KNOWN_OPERATIONS = ("fill-text", "fill-path", "stroke-path", "fill-image")


class UnmodelledError(Exception):
    """The PDF holds something that the model has no place for. The message names it."""


class FilledBox(NamedTuple):
    box: Rect
    colour: str
    order: int


def hex_colour(colour: tuple[float, ...]) -> str:
    return bytes(round(255 * min(max(part, 0), 1)) for part in colour).hex()


class Drawings:
    """What is drawn on one page. Making it also sets the marks of the glyphs, or raises UnmodelledError."""

    def __init__(self, page: pymupdf.Page, glyphs: list[Glyph]) -> None:
        self.rules: list[FilledBox] = []
        self.pictures: list[tuple[Rect, TextRun]] = []
        self.discs: list[Rect] = []
        """Small black ones, as which a browser prints bullets."""
        self.has_shapes = False
        self._first_drawn = min((each.style.order for each in glyphs), default=0)
        self._by_baseline = sorted((each for each in glyphs if not each.text.isspace()), key=_BASELINE)
        self._largest = max((each.style.size for each in glyphs), default=0)
        if other := next((kind for kind, _ in page.get_bboxlog() if kind not in _KNOWN_OPERATIONS), None):
            raise UnmodelledError(other.replace("-", " "))
        if len(self._letters_in(page.rect)) < len(self._by_baseline):
            raise UnmodelledError("text beyond the page's edge")
        self._add_pictures(page)
        self._add_shapes(list(self._shapes(page)))
        self._add_links(page)

    def _letters_in(self, box: Rect, *, touching: bool = False) -> list[Glyph]:
        """The letters whose middle is in the box, or that touch it."""
        left, top, right, bottom = box.x0, box.y0, box.x1, box.y1
        first, last = (bisect_left(self._by_baseline, y, key=_BASELINE) for y in (top, bottom + self._largest))
        near = self._by_baseline[first:last]
        if touching:
            return [g for g in near if g.x + 0.5 < right and left < g.right - 0.5 and g.top < bottom]
        return [g for g in near if glyph_is_in(g, left, top, right, bottom)]

    def _add_pictures(self, page: pymupdf.Page) -> None:
        for picture in page.get_image_info():
            box, (across, skew, shear, down, *_) = Rect(picture["bbox"]), picture["transform"]
            beside = self._letters_in(Rect(0, box.y0, page.rect.width, box.y1), touching=True)
            crowded = any(box.y0 < other.y1 and other.y0 < box.y1 for other, _ in self.pictures)
            if skew or shear or min(across, down) <= 0 or beside or crowded or not page.rect.contains(box):
                raise UnmodelledError("a picture that does not stand upright between two lines")
            size = min(picture["width"], _MAX_PICTURE_SIDE), min(picture["height"], _MAX_PICTURE_SIDE)
            pixels = render(page.get_displaylist(), pymupdf.Identity, box, size)
            header = b"P6 %d %d 255 " % pixels.shape[1::-1]
            self.pictures.append((box, TextRun("", {"picture": (box.width, box.height)}, header + pixels.tobytes())))

    def _shapes(self, page: pymupdf.Page) -> Iterator[FilledBox]:
        """Upright boxes and lines, each as the box that it fills."""
        paths = page.get_cdrawings(extended=True)
        if len(paths) > _MAX_SHAPES:
            raise UnmodelledError("a drawing")
        for path in paths:
            if path["type"] == "group":
                if path["blendmode"] != "Normal" or path["opacity"] < 1:
                    raise UnmodelledError("transparency")
            elif path["type"] == "clip":
                # Letters that it hides altogether are missing from the text, and so from the blocking key.
                if not _is_box(path) or not self._cuts_no_letter(Rect(path["scissor"])):
                    raise UnmodelledError("a clipping path")
            elif min(path.get("fill_opacity", 1), path.get("stroke_opacity", 1)) < 1:
                raise UnmodelledError("transparency")
            elif _is_disc(path):
                self.discs.append(Rect(path["rect"]))
            else:
                yield from _filled_boxes(path)

    def _cuts_no_letter(self, box: Rect) -> bool:
        touched = self._letters_in(box, touching=True)
        left, top, right, bottom = box.x0 - 1, box.y0 - 1, box.x1 + 1, box.y1 + 1
        return all(left < g.x and g.right < right and top < g.top and g.y < bottom for g in touched)

    def _add_shapes(self, shapes: list[FilledBox]) -> None:
        lines = []
        for shape in shapes:
            if min(shape.box.width, shape.box.height) <= _THIN < max(shape.box.width, shape.box.height):
                lines.append(shape)
            elif shape.colour == "ffffff" and shape.order < self._first_drawn and not self.has_shapes:
                continue  # A white ground.
            else:
                self._add_shade(shape)
            self.has_shapes = True
        for line in _joined(lines):
            if not self._underlines(line):
                if self._letters_in(line.box, touching=True):
                    raise UnmodelledError("a line through the text")
                self.rules.append(line)

    def _add_shade(self, shape: FilledBox) -> None:
        letters = self._letters_in(shape.box)
        if not letters or any(glyph.style.order < shape.order for glyph in letters):
            raise UnmodelledError("a box that is not behind text")
        for glyph in letters:
            glyph.marks = marks = {**glyph.marks, "shade": shape.colour}
            if shape.colour == "ffffff":
                del marks["shade"]

    def _underlines(self, line: FilledBox) -> bool:
        """Marks the letters that a line underlines, if it lies just under them, in their colour and to their ends."""
        left, top, right, bottom = line.box.x0, line.box.y0, line.box.x1, line.box.y1
        above = self._letters_in(Rect(left, top - self._largest, right, bottom))
        above = [g for g in above if 0 <= (top + bottom) / 2 - g.y <= _UNDERLINE_DEPTH * g.style.size]
        if line.box.height > _THIN or not above or any(hex_colour(g.style.colour) != line.colour for g in above):
            return False
        reach = above[0].style.size
        if left < min(g.x for g in above) - reach or right > max(g.right for g in above) + reach:
            return False
        for glyph in above:
            glyph.marks = {**glyph.marks, "underline": "double" if "underline" in glyph.marks else "single"}
        return True

    def _add_links(self, page: pymupdf.Page) -> None:
        for address, areas in external_links(page).items():
            covered = [sorted(self._letters_in(area), key=lambda glyph: glyph.number) for area in areas]
            if not all(covered):
                raise UnmodelledError("a link that is on no text")
            letters = list(chain.from_iterable(covered))
            if target := link_target("".join(glyph.text for glyph in letters), address):
                for glyph in letters:
                    glyph.marks = {**glyph.marks, "link": target}


def _is_box(path: dict[str, Any]) -> bool:
    items = path["items"]
    if len(items) == 1:
        return bool(items[0][0] == "re")
    points = {(round(x), round(y)) for item in items if item[0] == "l" for x, y in item[1:]}
    upright = all(item[0] == "l" and _is_upright(*item[1:]) for item in items)
    return upright and len({x for x, _ in points}) <= 2 and len({y for _, y in points}) <= 2 and len(items) > 2


def _is_disc(path: dict[str, Any]) -> bool:
    box, is_round = Rect(path["rect"]), all(item[0] == "c" for item in path["items"]) and len(path["items"]) % 4 == 0
    return is_round and path.get("fill") == (0, 0, 0) and box.width < _DISC and abs(box.width - box.height) < 0.5


def _is_upright(start: tuple[float, float], end: tuple[float, float]) -> bool:
    return min(abs(start[0] - end[0]), abs(start[1] - end[1])) < 0.1


def _filled_boxes(path: dict[str, Any]) -> Iterator[FilledBox]:
    if "f" in path["type"]:
        if not _is_box(path) or not path.get("fill"):
            raise UnmodelledError("a drawing")
        yield FilledBox(Rect(path["rect"]), hex_colour(path["fill"]), path["seqno"])
    if (path.get("dashes") or "[]").replace(" ", "")[:2] != "[]":
        raise UnmodelledError("a dashed line")
    for kind, *points in path["items"] if "s" in path["type"] else ():
        if kind == "re":
            strokes = sides_of(Rect(points[0]))
        elif kind == "l" and _is_upright(*points):
            strokes = [Rect(*points)]
        else:
            raise UnmodelledError("a drawing")
        half = max(path["width"], 0.2) / 2
        for stroke in strokes:
            box = stroke.normalize() + (-half, -half, half, half)  # noqa: RUF005 - this adds to each side
            yield FilledBox(box, hex_colour(path["color"]), path["seqno"])


def _joined(lines: list[FilledBox]) -> Iterator[FilledBox]:
    """Joins the pieces in which programs draw one rule."""
    tracks = defaultdict(list)
    for line in lines:
        level = line.box.width > line.box.height
        tracks[level, round(line.box[level] + line.box[level + 2]), line.colour].append(line)
    for (level, _, _), pieces in tracks.items():
        start = 1 - level
        whole, *others = sorted(pieces, key=lambda each: each.box[start])
        for piece in others:
            if piece.box[start] <= whole.box[start + 2] + 1:
                whole = whole._replace(box=whole.box | piece.box)
            else:
                yield whole
                whole = piece
        yield whole
