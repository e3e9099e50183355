"""PDF files. Pages that are pictures, or whose text is junk, go to OCR; no other page pays for that."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import pymupdf
from msgspec import Struct
from msgspec.structs import replace
from pymupdf import mupdf

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions, flag_partial, has_little_text
from dedup_assets.formats.parts import OCR_SECONDS, read_pages
from dedup_assets.formats.pdf import scans
from dedup_assets.formats.pdf.assembly import assemble
from dedup_assets.formats.pdf.bullets import DrawnBullets, draws_bullets
from dedup_assets.formats.pdf.extras import Extras, bookmarks_of
from dedup_assets.formats.pdf.glyphs import SCAN_COVER, is_scan
from dedup_assets.formats.pdf.layout import PdfLayout
from dedup_assets.formats.pdf.qr import codes_on_page, find_payment_codes
from dedup_assets.records import Block, Kind, QrCode, Structure
from dedup_assets.text.junk import JUNK_SHARE, is_junk

STAMP_CHARACTERS = 200
"""A page with less text than this may be a scan under a stamp or a fax header."""
BARE_SCAN_COVER = 0.25
"""The share of a page without any text that pictures cover if it is a scan, such as a receipt pasted on a sheet."""
MANUAL_BARE_SHARE = 0.2
"""Where a smaller share of the pages has no text, those are covers and figures, unless they are scans."""
OUTLINED_SHAPES = 20
"""A page with no text and this many filled shapes may have its text drawn as outlines."""
LOGO_AREA = 200 * 200
"""In square points. A smaller page with a few shapes is a logo, not text drawn as one path."""
NUMBERED_SHARE, NUMBERED_CODES = 0.08, 12
"""A font that numbers its glyphs from 0 gives control codes for the first that it meets, and letters for the rest.
Fonts for ligatures and mathematics give fewer, and of fewer kinds."""

_TEXT_SECONDS = 0.002
"""Roughly, for a page."""
_UNMAPPED = re.compile("[\0-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_CONTROL = re.compile("[\0-\x08\x0b-\x1f]")
_NUMBERED_GLYPH = re.compile(r"[!-+]")
"""A font without a Unicode map may number its glyphs as it meets them, which gives `!"#$` for any word."""
_WORD = re.compile(r"[^\W\d_A-Z]{3}")
_LOST_CONTENT = re.compile(r"zlib error|read error|premature end|cannot load object|cannot find XObject|not a stream")

pymupdf.TOOLS.mupdf_display_errors(False)


class _OpenPdf(NamedTuple):
    document: pymupdf.Document
    layout: PdfLayout
    warnings: str
    """What MuPDF said as it opened the file."""


class _Page(Struct, gc=False):
    """What reading a page gives, and what it does to the open file."""

    blocks: list[Block] = []
    size: tuple[int, int] = (0, 0)
    annotated: bool = False
    damaged: bool = False
    turned: bool = False
    """Its rotation was undone."""
    repaired: bool = False
    """MuPDF has repaired the file by now."""
    warnings: str = ""


def open_pdf(data: bytes, options: ReadOptions) -> pymupdf.Document:
    """Opens and unlocks a PDF. Raises UnreadableError."""
    try:
        document = pymupdf.open(stream=data, filetype="pdf")
    except RuntimeError as error:
        raise UnreadableError("damaged", "The PDF is damaged or cut off.") from error
    if document.needs_pass and not any(document.authenticate(password) for password in options.passwords):
        raise UnreadableError("locked", "The PDF needs a password; give it in the feed's passwords_env.")
    if not document.is_pdf or not document.page_count:
        raise UnreadableError("damaged", "The PDF has no pages; it is damaged or cut off.")
    if document.page_count > options.limits.pages:
        raise UnreadableError("too_many_pages", f"The PDF has more than {options.limits.pages} pages (limits.pages).")
    return document


@contextmanager
def _open(data: bytes, options: ReadOptions) -> Iterator[_OpenPdf]:
    pymupdf.TOOLS.mupdf_warnings()  # Taking them also keeps MuPDF from hushing one as a repeat of the last file's.
    with open_pdf(data, options) as document:
        yield _OpenPdf(document, PdfLayout(), pymupdf.TOOLS.mupdf_warnings())


def read(data: bytes, options: ReadOptions) -> Structure:
    with _open(data, options) as pdf:
        document, repaired = pdf.document, pdf.document.is_repaired
        found = read_pages(_open, _read_page, pdf, range(document.page_count), options, _TEXT_SECONDS)
        if options.sharing and not repaired and any(page.repaired for page in found):
            # A repair halfway changes the pages after it, but only in the process that made it.
            return read(data, replace(options, sharing=None))
        structure = Structure(media_type="application/pdf", title=document.metadata.get("title") or "")
        extras = Extras(document, structure, options)
        pages = [_add_page(document, index, page, extras, structure) for index, page in enumerate(found)]
        extras.add_attachments_and_links()
        warnings = [pdf.warnings, *(page.warnings for page in found), pymupdf.TOOLS.mupdf_warnings()]
        _flag_damage(document, data, "\n".join(warnings), structure)
        codes = _ocr_scanned_pages(pdf, pages, structure, options)
        structure.payment_codes = find_payment_codes(document, pages, codes, options)
        structure.blocks = assemble(pages, structure.page_sizes, bookmarks_of(document))
        if not structure.blocks or (structure.ocr_pages and has_little_text(structure)):
            structure.picture_hash = scans.picture_hash_of_pdf(document)
        # Such a file has no text by which a copy could be found.
        by_pixels = not structure.blocks or structure.ocr_pages or structure.partial
        by_pixels = by_pixels or (document.get_page_images(0) and is_scan(document[0]))
        if by_pixels and {"damaged", "repaired"}.isdisjoint(structure.flags):
            structure.pixel_keys = scans.keys_of_first_page(document)
    return structure


def _read_page(pdf: _OpenPdf, index: int, options: ReadOptions) -> _Page:
    document, found = pdf.document, _Page()
    try:
        page = mupdf.fz_load_page(document.this, index)
        pdf_page = mupdf.pdf_page_from_fz_page(page)
        if mupdf.pdf_to_int(mupdf.pdf_dict_get_inheritable(pdf_page.obj(), mupdf.PDF_ENUM_NAME_Rotate)):
            found.turned = set_upright(document[index])
        bounds = mupdf.fz_bound_page(page)
        found.size = (round(bounds.x1 - bounds.x0), round(bounds.y1 - bounds.y0))
        bullets = DrawnBullets(document[index]) if draws_bullets(document) else None
        found.blocks = pdf.layout.fragments_of(page, bounds, index + 1, bullets)
        # Links do not count. Asking first costs far less than the page object that `annotations_of` needs.
        found.annotated = bool(
            mupdf.pdf_first_annot(pdf_page).m_internal or mupdf.pdf_first_widget(pdf_page).m_internal
        )
    except (mupdf.FzErrorBase, RuntimeError):
        found.damaged = True
    found.warnings = pymupdf.TOOLS.mupdf_warnings()
    found.repaired = bool(found.warnings) and document.is_repaired
    return found


def _add_page(document: pymupdf.Document, index: int, page: _Page, extras: Extras, structure: Structure) -> list[Block]:
    """Returns the page's blocks, with its comments and form values."""
    structure.page_sizes.append(page.size)
    with suppress(mupdf.FzErrorBase, RuntimeError):
        if page.turned:  # Another process may have read it.
            document[index].set_rotation(0)
        if not page.damaged:
            return [*page.blocks, *extras.annotations_of(index)] if page.annotated else page.blocks
    flag_partial(structure, ["unreadable", "damaged"], f"Page {index + 1} of the PDF is damaged.")
    return []


def set_upright(page: pymupdf.Page) -> bool:
    """Undoes a rotation that puts the text on its side or its head, since rows are found along level lines."""
    level = sum(len(span["chars"]) * (1 if span["dir"][0] > 0.9 else -1) for span in page.get_texttrace())
    if turned := level >= STAMP_CHARACTERS or (level > 0 and not page.get_images()):
        page.set_rotation(0)
    return bool(turned)


def _flag_damage(document: pymupdf.Document, data: bytes, warnings: str, structure: Structure) -> None:
    """Flags a PDF that MuPDF read only in part, since two different files may have lost just what parted them."""
    if _LOST_CONTENT.search(warnings):
        flag_partial(structure, ["unreadable", "damaged"], "A part of the PDF is damaged.")
    elif b"%%EOF" not in data.rstrip(b"\0 \r\n")[-1024:] and document.is_repaired:
        flag_partial(structure, ["unreadable", "damaged"], "The PDF is cut off; only its beginning was read.")
    elif document.is_repaired:
        flag_partial(structure, ["repaired"], "The PDF had to be repaired, so a part of it may be missing.")


def _ocr_scanned_pages(
    pdf: _OpenPdf, pages: list[list[Block]], structure: Structure, options: ReadOptions
) -> dict[int, list[QrCode]]:
    """Returns the payment codes of the pages that OCR has read, by index."""
    texts = ["".join([block.text for block in blocks]) for blocks in pages]
    bare_share = texts.count("") / len(texts)
    junk = {index for index, text in enumerate(texts) if _is_junk(text)}
    wanted = [
        index
        for index, text in enumerate(texts)
        if index in junk or (len(text) < STAMP_CHARACTERS and _is_picture(pdf.document, index, bool(text), bare_share))
    ]
    results = read_pages(_open, _ocr_page, pdf, wanted, options, OCR_SECONDS) if options.reading.ocr else []
    scanned, codes = dict(zip(wanted, results, strict=False)), {}
    for index in set(range(len(pages))).difference(wanted):
        for block in pages[index] if _CONTROL.search(texts[index]) else ():
            block.text = _CONTROL.sub("\ufffd", block.text)
    for index in wanted:
        found, on_page = scanned.get(index, ([], []))
        if found or index in junk:
            pages[index] = found + [block for block in pages[index] if block.kind in (Kind.FIELD, Kind.COMMENT)]
        if found:
            structure.ocr_pages.append(index + 1)
            codes[index] = on_page
        elif not options.reading.ocr:
            flag_partial(structure, ["needs_ocr"], "Some pages are pictures or have junk for text, and OCR is off.")
        elif index in junk:
            flag_partial(structure, ["unreadable", "junk_text"], f"The fonts of page {index + 1} name no letters.")
    if structure.ocr_pages:
        structure.flags.append("ocr")
    return codes


def _ocr_page(pdf: _OpenPdf, index: int, options: ReadOptions) -> tuple[list[Block], list[QrCode]]:
    with suppress(mupdf.FzErrorBase, RuntimeError):
        if (page := pdf.document[index]).rotation:
            set_upright(page)
    blocks = scans.ocr_page(pdf.document, index, options)
    codes = codes_on_page(pdf.document, index, options, whole=True) if blocks else []
    # MuPDF keeps the pictures that it has decoded, and would draw a small page from them in other shades.
    pymupdf.TOOLS.store_shrink(100)
    return blocks, codes


def _is_junk(text: str) -> bool:
    if _UNMAPPED.search(text):
        # Characters for private use do not count here: fonts give them for old-style figures and small capitals.
        codes = _CONTROL.findall(text)
        visible = len(text) - text.count(" ") - text.count("\n")
        if is_junk(text) or (len(codes) > NUMBERED_SHARE * visible and len(set(codes)) >= NUMBERED_CODES):
            return True
    middle = max(len(text) // 2 - 40, 0)
    if _WORD.search(text, middle, middle + 80):  # That spares ordinary pages the count.
        return False
    numbered = _NUMBERED_GLYPH.findall(text)
    kinds = len(set(numbered) - set("$%()*+"))
    suspect = kinds == 5 or (kinds and len(set(numbered)) > 2 and not _WORD.search(text))
    return bool(suspect) and len(numbered) > JUNK_SHARE * len("".join(text.split()))


def _is_picture(document: pymupdf.Document, index: int, has_text: bool, bare_share: float) -> bool:
    """Whether a page with little or no text needs OCR. `bare_share` is the share of all pages without text."""
    try:
        page = document[index]
        marks = page.get_bboxlog()
    except (mupdf.FzErrorBase, RuntimeError):  # The page is flagged already.
        return False
    sheet = page.rect * page.derotation_matrix
    covered = sum((sheet & area).get_area() for kind, area in marks if kind in ("fill-image", "fill-imgmask"))
    shapes = sum(kind == "fill-path" for kind, _ in marks)
    if covered >= SCAN_COVER * sheet.get_area():
        return True
    if has_text or bare_share < MANUAL_BARE_SHARE:
        return False
    if shapes >= OUTLINED_SHAPES or covered >= BARE_SCAN_COVER * sheet.get_area():
        return True
    return bare_share == 1 and bool(covered or (shapes and sheet.get_area() > LOGO_AREA))
