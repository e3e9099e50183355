"""What a PDF holds beside its pages' text: form values, comments, attached files, signatures and hidden layers."""

from collections.abc import Iterator

import pymupdf
from pymupdf import mupdf

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions, digest
from dedup_assets.records import Block, Box, Kind, Structure

_TICKED = (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, pymupdf.PDF_WIDGET_TYPE_RADIOBUTTON)


def has_annotations(page: mupdf.PdfPage) -> bool:
    """Links do not count. This costs far less than the page object that `annotations_of` needs."""
    return bool(mupdf.pdf_first_annot(page).m_internal or mupdf.pdf_first_widget(page).m_internal)


class Extras:
    """Adds them to one document's structure."""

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
                if author := annotation.info["title"]:
                    self._note("comment by", f"{author}: {comment}")

    def add_whole_document(self) -> None:
        document = self._document
        pdf = mupdf.pdf_specifics(document.this)
        root = mupdf.pdf_dict_gets(mupdf.pdf_trailer(pdf), "Root")
        for stream in _attached_streams(pdf, root):
            self._attach(_bytes_of(stream))
        # The pages of a dynamic XFA form only ask for another viewer; the form itself is in these streams.
        form = mupdf.pdf_dict_getp(root, "AcroForm/XFA")
        for stream in filter(mupdf.pdf_is_stream, [form, *_items(form)]):
            self._note("form", _bytes_of(stream))
        if _items(mupdf.pdf_dict_getp(root, "OCProperties/D/OFF")):
            self._note("layers", "".join(digest(page.read_contents()) for page in document.pages()))

    def _value_of(self, widget: pymupdf.Widget) -> str:
        if widget.field_type == pymupdf.PDF_WIDGET_TYPE_SIGNATURE:
            _, signature = self._document.xref_get_key(widget.xref, "V/Contents")
            if not widget.is_signed:
                return ""
            self._note("signature", signature)
            return "signed"
        value = widget.field_value
        if widget.field_type in _TICKED and value in ("Off", False):
            return ""
        return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value or "").strip()

    def _attach(self, data: bytes) -> None:
        self._note("attachment", data)
        is_xml = data[:256].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
        if is_xml and data not in self._structure.embedded_xml:
            self._structure.embedded_xml.append(data)

    def _note(self, what: str, data: bytes | str) -> None:
        self._bytes_left -= len(data)
        if self._bytes_left < 0:
            raise UnreadableError("unpacks_too_large", "The files attached to the PDF exceed limits.unpacked_size.")
        if (entry := f"{what} {digest(data)}") not in self._structure.unseen:
            self._structure.unseen.append(entry)


def _attached_streams(pdf: mupdf.PdfDocument, root: mupdf.PdfObj) -> Iterator[mupdf.PdfObj]:
    names = mupdf.pdf_load_name_tree(pdf, mupdf.pdf_new_name("EmbeddedFiles"))
    named = [mupdf.pdf_dict_get_val(names, n) for n in range(mupdf.pdf_dict_len(names))]
    for description in named + _items(mupdf.pdf_dict_gets(root, "AF")):
        streams = (mupdf.pdf_dict_getp(description, key) for key in ("EF/F", "EF/UF"))
        yield from filter(mupdf.pdf_is_stream, streams)


def _items(array: mupdf.PdfObj) -> list[mupdf.PdfObj]:
    return [mupdf.pdf_array_get(array, n) for n in range(mupdf.pdf_array_len(array))]


def _bytes_of(stream: mupdf.PdfObj) -> bytes:
    data: bytes = mupdf.pdf_load_stream(stream).fz_buffer_extract()
    return data


def _block(kind: Kind, text: str, page: pymupdf.Page, area: pymupdf.Rect) -> Block:
    left, top, right, bottom = area * page.rotation_matrix
    box: Box = (int(left), int(top), int(right), int(bottom))
    lines = text.splitlines()
    return Block(kind, "\n".join(lines), page.number + 1, (box,) * len(lines))
