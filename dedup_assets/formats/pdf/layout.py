"""A PDF page's lines, as MuPDF groups them, made into paragraphs, headings and table rows.

This runs for every line of every PDF, so it reads MuPDF's JSON straight into structs and makes no page objects.
"""

import re
from collections import defaultdict
from itertools import groupby

from msgspec import Struct
from msgspec.json import Decoder
from pymupdf import mupdf

from dedup_assets.formats.base import MAX_HEADING, Outline
from dedup_assets.records import Block, Box, Kind

CELL_GAP = 1.5
"""Text further apart on a line than this many times its size is in two cells. Justified prose stays below it."""
HEADING_SIZE = 1.15
"""A heading is at least this much larger than the body text."""

_NOWHERE = -(10**9)
_PARAGRAPH, _TABLE_ROW = Kind.PARAGRAPH, Kind.TABLE_ROW
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LIST_MARK = re.compile(r"[^\w\s]|\(?(?:\d{1,2}(?:\.\d{1,2})*|[a-zA-Z]|[ivx]{2,4})[.)]")


class _JsonBox(Struct, gc=False):
    x: int
    y: int
    w: int
    h: int


class _JsonFont(Struct, gc=False):
    size: int


class _JsonLine(Struct, gc=False):
    bbox: _JsonBox
    font: _JsonFont
    y: int
    """The baseline."""
    text: str


class _JsonBlock(Struct, gc=False):
    lines: list[_JsonLine] = []


class _JsonPage(Struct, gc=False):
    blocks: list[_JsonBlock]


_decode_page = Decoder(_JsonPage).decode


class PdfLayout:
    """Collects the blocks of one document."""

    def __init__(self) -> None:
        self._options = mupdf.FzStextOptions(mupdf.FZ_STEXT_CLIP | mupdf.FZ_STEXT_PRESERVE_WHITESPACE)
        self._identity = mupdf.FzMatrix()
        self._cookie = mupdf.FzCookie()
        self._lines_by_size: defaultdict[int, int] = defaultdict(int)
        self._short: list[tuple[Block, int]] = []

    def blocks_of(self, page: mupdf.FzPage, bounds: mupdf.FzRect, number: int) -> list[Block]:
        """The page's text, with what its form fields and annotations show."""
        blocks: list[Block] = []
        for group in self._extract(page, bounds).blocks:
            lines, texts, boxes = [], [], []
            above, shares_baseline = _NOWHERE, False
            for line in group.lines:
                if (text := line.text) and not text.isspace():
                    box, baseline = line.bbox, line.y
                    shares_baseline = shares_baseline or -3 < baseline - above < 3
                    above = baseline
                    lines.append(line)
                    texts.append(text)
                    boxes.append((box.x, box.y, box.x + box.w, box.y + box.h))
            if not lines:
                continue
            size = lines[0].font.size
            self._lines_by_size[size] += len(lines)
            if shares_baseline:
                blocks += _rows_and_paragraphs(lines, boxes, number)
                continue
            block = Block(_PARAGRAPH, "\n".join(texts), number, tuple(boxes))
            blocks.append(block)
            if len(lines) < 3:
                self._short.append((block, size))
        return blocks

    def mark_headings(self, blocks: list[Block]) -> None:
        """Marks short blocks in large type as headings. Call it after the last page, when the body size is known."""
        if not self._lines_by_size:
            return
        smallest = max(self._lines_by_size, key=self._lines_by_size.__getitem__) * HEADING_SIZE
        sizes = {
            id(block): size for block, size in self._short if size >= smallest and 2 < len(block.text) < MAX_HEADING
        }
        outline = Outline()
        for block in blocks:
            if id(block) in sizes:
                block.kind = Kind.HEADING
                outline.enter(-sizes[id(block)], block.text)
            block.headings = outline.path

    def _extract(self, page: mupdf.FzPage, bounds: mupdf.FzRect) -> _JsonPage:
        text_page = mupdf.FzStextPage(bounds)
        device = mupdf.fz_new_stext_device(text_page, self._options)
        mupdf.fz_run_page(page, device, self._identity, self._cookie)
        mupdf.fz_close_device(device)
        buffer = mupdf.fz_new_buffer(16_384)
        output = mupdf.FzOutput(buffer)
        mupdf.fz_print_stext_page_as_json(output, text_page, 1)
        mupdf.fz_close_output(output)
        # A soft hyphen that was drawn is there to be seen, and some fonts give that code to their minus sign.
        if b"\xad" in (encoded := buffer.fz_buffer_extract()):
            encoded = encoded.replace(b"\xc2\xad", b"-")
        try:
            return _decode_page(encoded)
        except ValueError:  # A font may map its glyphs to lone surrogates.
            return _decode_page(encoded.decode(errors="replace"))


def _rows_and_paragraphs(lines: list[_JsonLine], boxes: list[Box], page: int) -> list[Block]:
    blocks = []
    for cells, rows in groupby(_rows(lines, boxes), len):
        if cells == 1:
            blocks.append(_block(_PARAGRAPH, [row[0] for row in rows], page))
        else:
            blocks += [_block(_TABLE_ROW, row, page) for row in rows]
    return blocks


def _rows(lines: list[_JsonLine], boxes: list[Box]) -> list[list[tuple[str, Box]]]:
    """The cells on each baseline. MuPDF also ends a line at a wide space between words; that is mended here."""
    rows: list[list[tuple[str, Box]]] = []
    baseline = _NOWHERE
    for line, box in zip(lines, boxes, strict=True):
        runs_up_or_down = line.bbox.h > 2 * line.bbox.w and len(line.text) > 3
        if runs_up_or_down or not -3 < line.y - baseline < 3:
            rows.append([(line.text, box)])
            baseline = line.y
            continue
        row = rows[-1]
        text, last = row[-1]
        gap = box[0] - last[2] if box[0] + box[2] > last[0] + last[2] else last[0] - box[2]
        if gap < CELL_GAP * line.font.size or (len(row) == 1 and gap < 36 and _LIST_MARK.fullmatch(text.strip())):
            both = (min(last[0], box[0]), min(last[1], box[1]), max(last[2], box[2]), max(last[3], box[3]))
            # A value is sometimes drawn before the label on its left.
            label_last = box[0] < last[0] and not _RIGHT_TO_LEFT.search(text + line.text)
            row[-1] = (f"{line.text.rstrip()} {text}" if label_last else f"{text.rstrip()} {line.text}", both)
        else:
            row.append((line.text, box))
    return rows


def _block(kind: Kind, lines: list[tuple[str, Box]], page: int) -> Block:
    texts, boxes = zip(*lines)  # noqa: B905 - the keyword triples the cost of this call
    return Block(kind, "\n".join(texts), page, boxes)
