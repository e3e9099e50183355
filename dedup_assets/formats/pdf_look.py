"""Surveys what a PDF's pages show besides text. Each patch of drawings and pictures is rendered without the text."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pymupdf
from PIL import Image
from pymupdf import mupdf

from dedup_assets.formats import pixels
from dedup_assets.formats.base import ReadOptions, digest
from dedup_assets.formats.emphasis import Mark
from dedup_assets.formats.figures import Figure
from dedup_assets.formats.pdf import open_pdf
from dedup_assets.formats.pdf_letters import Letters

PIXEL_BYTES = 3_000_000
"""For one document. Figures past it keep only a digest, and so do not allow for recompression."""

_TEXT = ("fill_text", "stroke_text")
_PICTURES = ("fill_image",)
"""Operations of a MuPDF device. It skips those that are unset."""
_DRAWING_SCALE = 2.0
_MAX_SIDE = 2 * pixels.MAX_SIDE
_MIN_PICTURE_SIDE = 128
_MAX_PATCHES = 300
"""A page with more is rendered as one."""
_TOUCHING = 3.0
_HALF_A_LINE = 6
_DOT, _LARGE = 7, 90
_RULE_LENGTH, _RULE_THICKNESS = 200, 5

Links = list[dict[str, Any]]


def survey(data: bytes, options: ReadOptions) -> tuple[str, dict[str, str], list[Figure], list[str | Mark]]:
    """The `marks`, `lettering` and `figures` of a look, and the text with its emphasis."""
    marks: list[str] = []
    lettering: dict[str, str] = {}
    figures: list[Figure] = []
    pieces: list[str | Mark] = []
    count, bytes_left = 0, PIXEL_BYTES
    with open_pdf(data, options) as document:
        for page in document:
            if page.rotation:
                page.set_rotation(0)
            letters = Letters(page, count)
            count = letters.after
            pieces += letters.emphasised()
            links = page.get_links()
            drawn = _Drawn(page, letters)
            apart = letters.set_apart() | {"covered": drawn.covered()}
            marks += [f"{how} {number}" for how, mask in apart.items() for number in letters.numbers[mask].tolist()]
            marks += _links(page, links, letters)
            if cut_off := letters.outside(np.array(page.rect)):
                marks.append(f"cut off {count} {cut_off}")
            if letters.have_unknown_meanings():
                marks.append(_digest_of_text(page))
            elif letters.may_be_misnamed():
                lettering[letters.layout()] = _digest_of_text(page)
            if colours := letters.signal_colours():
                lettering[f"colours {letters.layout()}"] = colours
            for figure, picture in drawn.figures(links):
                if bytes_left > 0:
                    figure.pixels = pixels.packed(picture)
                    bytes_left -= len(figure.pixels)
                figures.append(figure)
    return digest("\n".join(sorted(set(marks)))) if marks else "", lettering, figures, pieces


class _Drawn:
    """All on one page that is no letter."""

    def __init__(self, page: pymupdf.Page, letters: Letters) -> None:
        self._page = page
        self._letters = letters
        log = [(at, kind, box) for at, (kind, box) in enumerate(page.get_bboxlog()) if not kind.endswith("-text")]
        boxes = np.array([box for _, _, box in log], dtype=float).reshape(-1, 4).clip(0, [*page.rect[2:]] * 2)
        shown = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(axis=1))
        self._boxes = boxes[shown]
        self._log = [log[position][:2] for position in shown]
        self._pictures = page.get_image_info() if any("-im" in kind for _, kind in self._log) else []

    def covered(self) -> np.ndarray:
        """The letters over which something was drawn later, if only a white patch."""
        mask = np.zeros(len(self._letters.numbers), dtype=bool)
        tall = self._boxes[:, 3] - self._boxes[:, 1] > 3
        for (at, kind), box, hides in zip(self._log, self._boxes, tall, strict=True):
            if hides and kind.startswith("fill"):
                mask |= self._letters.within(box) & (self._letters.drawn_at < at)
        return mask

    def figures(self, links: Links) -> Iterator[tuple[Figure, Image.Image]]:
        if not self._log:
            return
        drawing = self._page.get_displaylist()
        linked = np.array([link["from"] for link in links], dtype=float).reshape(-1, 4)
        for box in _patches(self._boxes):
            if self._underlines(box, linked):
                continue
            picture = _render(drawing, box, self._scale(box), without=_TEXT)
            if min(low for low, _ in picture.getextrema()) < 255:  # type: ignore[misc]
                yield self._figure(box, picture), picture

    def _underlines(self, box: np.ndarray, links: np.ndarray) -> bool:
        """Whether it is a line under a link, from end to end. Some writers cut a link into pieces."""
        level = links[abs(links[:, 3] - box[3]) < _HALF_A_LINE]
        ends_meet = (abs(level[:, ::2] - box[::2]) < _TOUCHING).any(axis=0).all()
        return bool(box[3] - box[1] < _TOUCHING and ends_meet) and not self._letters.are_struck_by(box)

    def _scale(self, box: np.ndarray) -> float:
        """Pixels a point: a picture's own, so that no detail is lost and none made up."""
        longest = float((box[2:] - box[:2]).max())
        return min(self._pixels_across(box) / longest or _DRAWING_SCALE, _MAX_SIDE / longest)

    def _pixels_across(self, box: np.ndarray) -> int:
        """Those of the longer side of a picture that is alone in this patch; else 0."""
        if ((self._boxes[:, :2] >= box[:2]) & (self._boxes[:, 2:] <= box[2:])).all(axis=1).sum() > 1:
            return 0
        filling = [each for each in self._pictures if np.allclose(each["bbox"], box, atol=1)]
        return max((max(each["width"], each["height"], _MIN_PICTURE_SIDE) for each in filling), default=0)

    def _figure(self, box: np.ndarray, picture: Image.Image) -> Figure:
        letters = self._letters
        width, height = (box[2:] - box[:2]).tolist()
        anchor, offset, distance = -1, (0.0, 0.0), float("inf")
        if len(letters.numbers):
            distances = np.hypot(*np.maximum(box[:2] - letters.centres, letters.centres - box[2:]).clip(0).T)
            nearest = int(distances.round(1).argmin())
            anchor, distance = int(letters.numbers[nearest]), float(distances[nearest])
            offset = tuple((box[:2] - letters.origins[nearest]).tolist())
            in_margin = box[3] <= letters.centres[:, 1].min() - _HALF_A_LINE
            if in_margin or box[1] >= letters.centres[:, 1].max() + _HALF_A_LINE:  # A logo stays when lines reflow.
                distance = float("inf")
        thin = height < _RULE_THICKNESS
        # A stroke through a word, or just under it, is too thin to hold the middle of a letter.
        within = letters.within(box + np.array([0, -8, 0, 3])) if thin else letters.within(box)
        numbers = letters.numbers[within]
        return Figure(
            page=self._page.number,
            corner=(float(box[0]), float(box[1])),
            size=(width, height),
            anchor=anchor,
            offset=offset,
            distance=distance,
            letters=(int(numbers[0]), len(numbers)) if len(numbers) else (0, 0),
            letters_top=float(letters.origins[within, 1].mean() - box[1]) if len(numbers) else 0.0,
            floats=min(width, height) > _LARGE and not len(numbers) and self._pixels_across(box) > 0,
            rule=width > _RULE_LENGTH and thin and not letters.are_struck_by(box),
            dot=_is_dot(width, height, picture),
            digest=digest(picture.tobytes()),
        )


def _is_dot(width: float, height: float, picture: Image.Image) -> bool:
    if not (width < _DOT and abs(width - height) < 0.5):
        return False
    shades = np.asarray(picture)
    return bool(shades[picture.height // 2, picture.width // 2].max() < 80 and shades[0, 0].min() > 160)


def _patches(boxes: np.ndarray) -> list[np.ndarray]:
    """The boxes, with those that touch merged, from the top of the page down."""
    patches = np.empty((0, 4))
    for box in boxes:
        while True:
            near = (patches[:, :2] <= box[2:] + _TOUCHING) & (patches[:, 2:] >= box[:2] - _TOUCHING)
            touching = near.all(axis=1)
            if not touching.any():
                break
            box = _around(np.vstack([patches[touching], box]))
            patches = patches[~touching]
        patches = np.vstack([patches, box])
        if len(patches) > _MAX_PATCHES:
            return [_around(boxes)]
    return sorted(patches, key=lambda box: (round(box[1]), box[0]))


def _around(boxes: np.ndarray) -> np.ndarray:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def _render(drawing: pymupdf.DisplayList, box: np.ndarray, scale: float, without: tuple[str, ...]) -> Image.Image:
    """The box fills the picture exactly, so that its place on the page does not change the pixels."""
    left, top, right, bottom = box.tolist()
    width, height = max(round((right - left) * scale), 2), max(round((bottom - top) * scale), 2)
    matrix = pymupdf.Matrix(1, 0, 0, 1, -left, -top) * pymupdf.Matrix(width / (right - left), height / (bottom - top))
    canvas = pymupdf.Pixmap(pymupdf.csRGB, (0, 0, width, height), False)
    canvas.clear_with(255)
    device = mupdf.fz_new_draw_device(mupdf.FzMatrix(), canvas.this)
    for operation in without:
        setattr(device.m_internal, operation, None)
    area = mupdf.FzRect(0, 0, width, height)
    mupdf.fz_run_display_list(drawing.this, device, mupdf.FzMatrix(*matrix), area, mupdf.FzCookie())
    mupdf.fz_close_device(device)
    return Image.frombytes("RGB", (width, height), canvas.samples)


def _links(page: pymupdf.Page, links: Links, letters: Letters) -> Iterator[str]:
    """Links that lead out of the file, each with its first letter, unless the page spells out their address."""
    areas: dict[str, pymupdf.Rect] = {}
    for link in links:
        if address := link.get("uri") or link.get("file"):
            areas.setdefault(address, link["from"])
    text = "".join(page.get_text().split()) if areas else ""
    for position, (address, area) in enumerate(areas.items()):
        if address.removeprefix("mailto:").rstrip("/") not in text:
            yield f"link {position} {letters.numbers[letters.within(np.array(area))][:1].tolist()} {address!a}"


def _digest_of_text(page: pymupdf.Page) -> str:
    scale = min(1.5, _MAX_SIDE / max(page.rect.width, page.rect.height))
    return digest(_render(page.get_displaylist(), np.array(page.rect), scale, without=_PICTURES).tobytes())
