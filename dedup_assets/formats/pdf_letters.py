"""Each letter on a PDF page, and what sets some of them apart although their text is the same."""

from collections.abc import Iterator, Sequence

import numpy as np
import pymupdf

from dedup_assets.formats.base import digest
from dedup_assets.formats.emphasis import BOLD, Mark
from dedup_assets.formats.inline import is_green, is_red

_INVISIBLE = 3
"""The text rendering mode of the layer that OCR programs lay over a scan."""
_SPACES = (0x20, 0xA0, 0x09, -1)
_HYPHENS = (0x2D, 0xAD, 0x2010)


class Letters:
    """One row of each array for each letter, in the order drawn. Spaces and hyphens come and go with the layout."""

    def __init__(self, page: pymupdf.Page, before: int) -> None:
        spans = page.get_texttrace()
        rows = [
            (code, *origin, *box, number)
            for number, span in enumerate(spans)
            for code, _, origin, box in span["chars"]
            if code not in _SPACES
        ]
        table = np.array(rows, dtype=float).reshape(-1, 8)
        self._codes = table[:, 0].astype(int)
        self._spans = spans
        self._span_of = table[:, 7].astype(int)
        self.origins = table[:, 1:3]
        self.boxes = table[:, 3:7]
        self.centres = (self.boxes[:, :2] + self.boxes[:, 2:]) / 2
        counted = ~np.isin(self._codes, _HYPHENS)
        self.numbers = before + np.cumsum(counted)
        """Counted through the document."""
        self.after = before + int(counted.sum())
        self.drawn_at = self._by_span([span["seqno"] for span in spans])
        """Positions among all that is drawn on the page."""

    def within(self, box: np.ndarray) -> np.ndarray:
        mask: np.ndarray = ((self.centres >= box[:2]) & (self.centres <= box[2:])).all(axis=1)
        return mask

    def are_struck_by(self, line: np.ndarray) -> bool:
        """Whether a level line runs through the body of any letter."""
        left, top, right, bottom = line
        x, y = self.centres.T
        heights = self.boxes[:, 3] - self.boxes[:, 1]
        return bool(((x >= left) & (x <= right) & (abs(y - (top + bottom) / 2) < 0.35 * heights)).any())

    def set_apart(self) -> dict[str, np.ndarray]:
        """For each way of being set apart, a mask of the letters."""
        colours = [_rgb(span["color"]) for span in self._spans]
        unseen = [
            span["type"] == _INVISIBLE or span["opacity"] < 0.1 or min(colour) > 0.9
            for span, colour in zip(self._spans, colours, strict=True)
        ]
        red = self._by_span([is_red(*colour) for colour in colours]) > 0
        step = self._steps()
        digits = (self._codes >= ord("0")) & (self._codes <= ord("9"))
        return {
            "raised": step < 0,
            "lowered": step > 0,
            "unseen": self._by_span(unseen) > 0,
            "red": red & digits,
            "symbol": self._by_span(["ding" in span["font"].lower() for span in self._spans]) > 0,
        }

    def signal_colours(self) -> str:
        """Which letters are red and which green; empty unless some are."""
        colours = [_rgb(span["color"]) for span in self._spans]
        signals = [is_red(*colour) - is_green(*colour) for colour in colours]
        return digest(self._by_span(signals).tobytes()) if any(signals) else ""

    def emphasised(self) -> Iterator[str | Mark]:
        before = False
        for span in self._spans:
            if text := "".join(chr(code) for code, *_ in span["chars"] if code not in _SPACES):
                bold = "bold" in span["font"].lower()
                yield from (BOLD, text) if bold and not before else (text,)
                before = bold

    def outside(self, box: np.ndarray) -> list[int]:
        """The codes of the letters that the page's edge or its crop cuts off, and that its text therefore lacks."""
        codes: list[int] = self._codes[~self.within(box)].tolist()
        return codes

    def have_unknown_meanings(self) -> bool:
        codes = self._codes
        return bool(((codes < 0x20) | (codes == 0xFFFD) | ((codes >= 0xE000) & (codes <= 0xF8FF))).any())

    def may_be_misnamed(self) -> bool:
        """A font that numbers its glyphs as it meets them begins at `!`, so its text is much punctuation."""
        numbered = (self._codes >= ord("!")) & (self._codes <= ord("+"))
        fonts = {name: number for number, name in enumerate({span["font"] for span in self._spans})}
        font_of = self._by_span([fonts[span["font"]] for span in self._spans]).astype(int)
        suspect = np.bincount(font_of, numbered) > np.bincount(font_of) / 3
        return bool(suspect.any()) or any("Type3" in name for name in fonts)

    def layout(self) -> str:
        """Equal for two pages that have the same letters on the same lines."""
        return digest(np.round(self.origins[:, 1]).tobytes() + self.numbers.tobytes())

    def _steps(self) -> np.ndarray:
        """How far each letter's baseline lies below that of the letter just before it on its line; else 0."""
        steps = np.zeros(len(self._codes))
        sizes = self._by_span([span["size"] for span in self._spans])
        size = np.maximum(sizes[1:], sizes[:-1])
        x, y = (self._by_span([span["dir"][axis] for span in self._spans])[1:] for axis in (0, 1))
        right, down = np.diff(self.origins, axis=0).T
        along, across = right * x + down * y, down * x - right * y
        on_line = (along > 0) & (along < 1.5 * size) & (abs(across) > 0.12 * size) & (abs(across) < 0.8 * size)
        steps[1:] = np.where(on_line, across, 0)
        return steps

    def _by_span(self, values: Sequence[float]) -> np.ndarray:
        spread: np.ndarray = np.array(values, dtype=float)[self._span_of]
        return spread


def _rgb(colour: tuple[float, ...]) -> tuple[float, ...]:
    return colour if len(colour) == 3 else (colour[0] if colour else 0,) * 3
