"""A PDF page's lines, as MuPDF groups them, cut into fragments: rows of cells, and lines that belong together.

This runs for every line of every PDF, so it reads MuPDF's JSON straight into structs and makes no page objects.
"""

import re
from itertools import groupby, pairwise

from msgspec import Raw, Struct
from msgspec.json import Decoder, decode
from pymupdf import mupdf

from dedup_assets.formats.pdf.bullets import DrawnBullets
from dedup_assets.formats.pdf.fragments import (
    LARGER,
    LIST_MARK,
    PROSE_WIDTH,
    SECTION_NUMBER,
    Fragment,
    Style,
    ends_sentence,
    is_full,
    plainest,
    runs_up_or_down,
)
from dedup_assets.records import Block, Box, Kind

CELL_GAP = 1.5
"""Text further apart on a line than this many times its size is in two cells. Justified prose stays below it."""
SHORT_LINE = 0.7
"""A line that fills less than this share of the width ends a paragraph, even without a full stop."""

_SCALE = 10
"""MuPDF's JSON has whole numbers only, so it is asked for tenths of a point."""
_SAME_BASELINE = 3
_NOWHERE = -(10**9)
_PARAGRAPH, _TABLE_ROW = Kind.PARAGRAPH, Kind.TABLE_ROW
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LONE_MARK = re.compile(r"[^\w\s]|\(?(?:\d{1,2}(?:\.\d{1,2})*|[a-zA-Z]|[ivx]{2,4})[.)]")


class _JsonBox(Struct, gc=False):
    x: int
    y: int
    w: int
    h: int


class _JsonFont(Struct, gc=False):
    name: str
    family: str
    weight: str
    style: str
    size: int


class _JsonLine(Struct, gc=False):
    bbox: _JsonBox
    font: Raw
    """Few lines have a new one, so it is not decoded here."""
    y: int
    """The baseline."""
    text: str


class _JsonBlock(Struct, gc=False):
    lines: list[_JsonLine] = []


class _JsonPage(Struct, gc=False):
    blocks: list[_JsonBlock]


_decode_page = Decoder(_JsonPage).decode

_Line = tuple[str, Box, Style, int]
"""Its text, box, style and baseline."""


class _Styles(dict[bytes, Style]):
    """By the font's JSON."""

    def __missing__(self, encoded: bytes) -> Style:
        font = decode(encoded.decode(errors="replace"), type=_JsonFont)
        flags = font.weight == "bold", font.style == "italic", font.family == "monospace"
        self[encoded] = Style.of_font(font.name, font.size / _SCALE, *flags)
        return self[encoded]


class PdfLayout:
    """Reads the pages of one document."""

    def __init__(self) -> None:
        self._options = mupdf.FzStextOptions(mupdf.FZ_STEXT_CLIP | mupdf.FZ_STEXT_PRESERVE_WHITESPACE)
        self._identity = mupdf.FzMatrix()
        self._cookie = mupdf.FzCookie()
        self._styles = _Styles()

    def fragments_of(
        self, page: mupdf.FzPage, bounds: mupdf.FzRect, number: int, bullets: DrawnBullets | None
    ) -> list[Block]:
        """The page's text, with what its form fields and annotations show."""
        fragments: list[Block] = []
        styles = self._styles
        for group in self._extract(page, bounds).blocks:
            lines: list[_Line] = []
            above, shares_baseline = _NOWHERE, False
            for line in group.lines:
                if (text := line.text) and not text.isspace():
                    box, baseline = line.bbox, line.y // _SCALE
                    if -_SAME_BASELINE < baseline - above < _SAME_BASELINE:
                        shares_baseline = True
                    if "\n" in text:  # A font may give any code for a glyph.
                        text = text.replace("\n", " ")
                    above, x, y = baseline, box.x // _SCALE, box.y // _SCALE
                    style = styles[bytes(line.font)]
                    lines.append((text, (x, y, x + box.w // _SCALE, y + box.h // _SCALE), style, baseline))
            if bullets and not shares_baseline:
                lines = [_with_bullet(line, bullets) for line in lines]
            if shares_baseline:
                for cells, rows in groupby(_rows(lines), len):
                    if cells == 1:
                        fragments += _paragraphs([row[0] for row in rows], number)
                    else:
                        fragments += [_fragment(_TABLE_ROW, row, number) for row in rows]
            elif lines:
                fragments += _paragraphs(lines, number)
        return fragments

    def _extract(self, page: mupdf.FzPage, bounds: mupdf.FzRect) -> _JsonPage:
        text_page = mupdf.FzStextPage(bounds)
        device = mupdf.fz_new_stext_device(text_page, self._options)
        mupdf.fz_run_page(page, device, self._identity, self._cookie)
        mupdf.fz_close_device(device)
        buffer = mupdf.fz_new_buffer(16_384)
        output = mupdf.FzOutput(buffer)
        mupdf.fz_print_stext_page_as_json(output, text_page, _SCALE)
        mupdf.fz_close_output(output)
        # A soft hyphen that was drawn is there to be seen, and some fonts give that code to their minus sign.
        if b"\xad" in (encoded := buffer.fz_buffer_extract()):
            encoded = encoded.replace(b"\xc2\xad", b"-")
        try:
            return _decode_page(encoded)
        except ValueError:  # A font may map its glyphs to lone surrogates.
            return _decode_page(encoded.decode(errors="replace"))


def _with_bullet(line: _Line, bullets: DrawnBullets) -> _Line:
    text, box, style, baseline = line
    if style.monospaced or (left := bullets.before(box, baseline, style.size)) is None:
        return line
    return f"• {text}", (left, *box[1:]), style, baseline


def _rows(lines: list[_Line]) -> list[list[_Line]]:
    """The cells on each baseline. MuPDF also ends a line at a wide space between words; that is mended here."""
    rows: list[list[_Line]] = []
    level = _NOWHERE
    for line in lines:
        text, box, style, baseline = line
        if not -_SAME_BASELINE < baseline - level < _SAME_BASELINE or runs_up_or_down(text, box):
            rows.append([line])
            level = baseline
            continue
        row = rows[-1]
        before, last, first_style, _ = row[-1]
        gap = box[0] - last[2] if box[0] + box[2] > last[0] + last[2] else last[0] - box[2]
        after_mark = len(row) == 1 and gap < 36 and _LONE_MARK.fullmatch(before.strip())
        if after_mark or gap < CELL_GAP * int(style.size):
            both = (min(last[0], box[0]), min(last[1], box[1]), max(last[2], box[2]), max(last[3], box[3]))
            # A value is sometimes drawn before the label on its left.
            label_last = box[0] < last[0] and not _RIGHT_TO_LEFT.search(before + text)
            text = f"{text.rstrip()} {before}" if label_last else f"{before.rstrip()} {text}"
            # A bullet, or the number of a note or of a line of code, is set in a type of its own.
            is_label = len(before) < 5 and (first_style.size < style.size or (after_mark and not before[0].isdigit()))
            row[-1] = (text, both, style if is_label else first_style, baseline)
        else:
            row.append(line)
    return rows


def _paragraphs(lines: list[_Line], page: int) -> list[Fragment]:
    """Cuts lines that MuPDF has put together, as it does all that are evenly spaced."""
    whole = _fragment(_PARAGRAPH, lines, page)
    if len(lines) == 1 or whole.style.monospaced:
        return [whole]
    nearly_full = whole.right - (whole.right - whole.left) // 8
    starts, end, plain = [0], 0, whole.style
    for at, (text, box, style, _) in enumerate(lines):
        # Most lines go on with a word after a full one.
        goes_on = end > nearly_full and style is plain and text[:2].isalpha()
        if not goes_on and at and _opens(lines, at, starts[-1], whole):
            starts.append(at)
        end = box[2] if style is plain else 0
    if len(starts) == 1:
        return [whole]
    return [_fragment(_PARAGRAPH, lines[start:end], page) for start, end in pairwise([*starts, len(lines)])]


def _opens(lines: list[_Line], at: int, start: int, whole: Fragment) -> bool:
    """Whether a line begins a fragment. `start` is the first line of the one before, and `whole` holds all lines."""
    above, above_box, above_style, above_baseline = lines[at - 1]
    text, box, style, baseline = lines[at]
    if above_style.monospaced and style.monospaced and lines[start][2].monospaced:
        return False
    size = max(style.size, above_style.size)
    if abs(baseline - above_baseline) < 0.75 * size and abs(box[0] - above_box[2]) < CELL_GAP * size:
        return False  # It is raised or lowered within its line.
    if baseline < above_baseline or box[0] > above_box[2] + style.size or box[2] < above_box[0] - 4 * style.size:
        return not runs_up_or_down(text, box)
    width = whole.right - whole.left
    full = width >= PROSE_WIDTH * style.size and is_full(above_box, whole.right, text, style.size)
    if style.bold and SECTION_NUMBER.match(text):
        return True
    if mark := LIST_MARK.match(text):
        after_item = LIST_MARK.match(lines[start][0]) and box[0] <= lines[start][1][0] + style.size / 2
        if mark[1] or not full or after_item or ends_sentence(above):
            return True
    if style != above_style:
        larger, smaller = (style, above_style) if style.size > above_style.size else (above_style, style)
        if larger.size >= LARGER * smaller.size and (not full or (larger.bold and not smaller.bold)):
            return True
        if style.bold and not above_style.bold and box[0] < above_box[0] - size and ends_sentence(above):
            return True  # The next term of a list of definitions.
        if not full and (style.bold != above_style.bold or style.monospaced != above_style.monospaced):
            return width >= PROSE_WIDTH * style.size or not is_full(above_box, whole.right, text, style.size)
    if full or width < PROSE_WIDTH * style.size:
        return False
    return ends_sentence(above) or (above_box[2] - whole.left < SHORT_LINE * width and not text[0].islower())


def _fragment(kind: Kind, lines: list[_Line], page: int) -> Fragment:
    if len(lines) == 1:
        text, box, style, first = lines[0]
        boxes, left, right, last = (box,), box[0], box[2], first
    else:
        texts, boxes, styles, baselines = zip(*lines)  # noqa: B905 - the keyword triples the cost of this call
        lefts, _, rights, _ = zip(*boxes)  # noqa: B905
        text, left, right, first, last = "\n".join(texts), min(lefts), max(rights), baselines[0], baselines[-1]
        style = styles[0] if styles.count(styles[0]) == len(styles) else plainest(styles)
    return Fragment(kind, text, page, boxes, style=style, left=left, right=right, baseline=first, last_baseline=last)
