"""What a PDF holds beside its pages' text: form values, comments, attached files, links and bookmarks."""

from collections.abc import Iterator

import pymupdf
from pymupdf import mupdf

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions, digest
from dedup_assets.formats.pdf.levels import Bookmark
from dedup_assets.records import Block, Box, Kind, Structure

_LINKED_PAGES = 10
"""Links are listed for the sake of invoices. A manual has thousands."""
_TICKED = (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, pymupdf.PDF_WIDGET_TYPE_RADIOBUTTON)


class Extras:
    """Adds form values, comments, attached files and links to one PDF's structure."""

    def __init__(self, document: pymupdf.Document, structure: Structure, options: ReadOptions) -> None:
        self._document = document
        self._structure = structure
        self._bytes_left = int(options.limits.unpacked_size)

    def annotations_of(self, index: int) -> Iterator[Block]:
        page = self._document[index]
        for widget in page.widgets() if page.first_widget else ():
            if value := self._value_of(widget):
                yield _block(Kind.FIELD, f"{widget.field_label or widget.field_name}: {value}", page, widget.rect)
        for annotation in page.annots():
            kind = annotation.type[0]
            if kind == pymupdf.PDF_ANNOT_FILE_ATTACHMENT:
                self._attach(annotation.get_file())
            if comment := annotation.info["content"].strip():
                yield _block(Kind.COMMENT, comment, page, annotation.rect)

    def add_attachments_and_links(self) -> None:
        pdf, pages = mupdf.pdf_specifics(self._document.this), self._document.page_count
        names = mupdf.pdf_load_name_tree(pdf, mupdf.pdf_new_name("EmbeddedFiles"))
        named = [mupdf.pdf_dict_get_val(names, n) for n in range(mupdf.pdf_dict_len(names))]
        for description in named + items_of(mupdf.pdf_dict_gets(catalog_of(pdf), "AF")):
            for key in ("EF/F", "EF/UF"):
                if mupdf.pdf_is_stream(stream := mupdf.pdf_dict_getp(description, key)):
                    self._attach(stream_bytes(stream))
        for index in range(pages if pages <= _LINKED_PAGES else 0):
            for annotation in items_of(mupdf.pdf_dict_gets(mupdf.pdf_lookup_page_obj(pdf, index), "Annots")):
                if address := mupdf.pdf_to_text_string(mupdf.pdf_dict_getp(annotation, "A/URI")):
                    self._structure.links.append(address)

    def _value_of(self, widget: pymupdf.Widget) -> str:
        if widget.field_type == pymupdf.PDF_WIDGET_TYPE_SIGNATURE:
            return "signed" if widget.is_signed else ""
        value = widget.field_value
        if widget.field_type in _TICKED and value in ("Off", False):
            return ""
        return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value or "").strip()

    def _attach(self, data: bytes) -> None:
        self._bytes_left -= len(data)
        if self._bytes_left < 0:
            raise UnreadableError("unpacks_too_large", "The files attached to the PDF exceed limits.unpacked_size.")
        if (entry := f"attachment {digest(data)}") not in self._structure.unseen:
            self._structure.unseen.append(entry)
            if data[:256].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
                self._structure.embedded_xml.append(data)


def bookmarks_of(document: pymupdf.Document) -> list[Bookmark]:
    """The entries of the outline. A broken outline counts as none, since the pages hold all the text."""
    try:
        return list(_bookmarks(document.outline, 1))
    except (mupdf.FzErrorBase, RuntimeError, ValueError):
        return []


def _bookmarks(entry: pymupdf.Outline | None, level: int) -> Iterator[Bookmark]:
    """Walks the outline that came with opening the file. `get_toc` would load it again."""
    while entry and entry.this.m_internal:
        yield Bookmark(level, entry.title or "", entry.page + 1)
        yield from _bookmarks(entry.down, level + 1)
        entry = entry.next


def items_of(array: mupdf.PdfObj) -> list[mupdf.PdfObj]:
    return [mupdf.pdf_array_get(array, n) for n in range(mupdf.pdf_array_len(array))]


def stream_bytes(stream: mupdf.PdfObj) -> bytes:
    return mupdf.pdf_load_stream(stream).fz_buffer_extract()


def catalog_of(pdf: mupdf.PdfDocument) -> mupdf.PdfObj:
    return mupdf.pdf_dict_gets(mupdf.pdf_trailer(pdf), "Root")


def _block(kind: Kind, text: str, page: pymupdf.Page, area: pymupdf.Rect) -> Block:
    left, top, right, bottom = area * page.rotation_matrix
    box: Box = (int(left), int(top), int(right), int(bottom))
    lines = text.splitlines()
    return Block(kind, "\n".join(lines), page.number + 1, (box,) * len(lines))
