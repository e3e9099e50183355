"""A PDF as its objects: a digest of them all, and what its pages do not draw, such as comments and scripts."""

from hashlib import sha256

import pymupdf
from pymupdf import mupdf

from dedup_assets.formats.base import ReadOptions, digest
from dedup_assets.formats.pdf.extras import catalog_of, items_of, stream_bytes
from dedup_assets.formats.pdf.reader import open_pdf

_INERT_IN_CATALOG = frozenset(
    "Type Version Extensions Pages Metadata Info PieceInfo Lang Outlines Dests Threads PageLabels PageMode PageLayout "
    "ViewerPreferences OutputIntents StructTreeRoot MarkInfo Marked".split()
)
"""Metadata, bookmarks, tags, and how a viewer opens it."""
_INERT_IN_PAGE = frozenset(
    "Type Parent Resources Contents Annots Group MediaBox CropBox TrimBox BleedBox ArtBox Rotate UserUnit "
    "Metadata PieceInfo LastModified Thumb StructParents Tabs B Trans pdftk_PageNum".split()
)
_INERT_WITHIN = frozenset(
    "Type P Parent Popup Dests StructParent Length DL Filter DecodeParms Params M CreationDate NM "
    "AP DA DR Rect Border BS NeedAppearances".split()
)
"""Back references, encodings, times of saving, and appearances, which are drawn."""
_NOT_SHOWN = ("Metadata", "Outlines", "Dests", "StructTreeRoot")
"""They are inert, and their chains can be too long to copy."""
_MAX_DEPTH = 40
_MAX_LENGTH = 1_000
"""Characters. An object may be used many times, so a longer one is spelled as its digest."""


def digest_of_objects(data: bytes, options: ReadOptions) -> bytes:
    """A digest of the pages and all that they need. Equal digests prove a copy; unequal ones prove nothing.

    Copying numbers the objects in the order in which they are reached, whatever their numbers were.
    """
    with open_pdf(data, options) as document, pymupdf.open() as copy:
        root, target = catalog_of(mupdf.pdf_specifics(document.this)), mupdf.pdf_specifics(copy.this)
        for name in _NOT_SHOWN:
            mupdf.pdf_dict_dels(root, name)
        if mupdf.pdf_is_dict(names := mupdf.pdf_dict_gets(root, "Names")):
            mupdf.pdf_dict_dels(names, "Dests")
        try:
            mupdf.pdf_dict_puts(mupdf.pdf_trailer(target), "Root", mupdf.pdf_graft_object(target, root))
        except mupdf.FzErrorArgument:  # It refers to an object that is not there, which viewers pass over.
            return sha256(data).digest()
        # A program that saves a PDF may compress its streams and merge equal objects, so this does both.
        return sha256(copy.tobytes(garbage=4, deflate=True, no_new_id=True)).digest()


def stored_contents(document: pymupdf.Document, index: int) -> list[bytes]:
    """A page's content streams, still compressed. They say nothing of the fonts and pictures that they name."""
    contents = mupdf.pdf_dict_gets(mupdf.pdf_lookup_page_obj(mupdf.pdf_specifics(document.this), index), "Contents")
    streams = filter(mupdf.pdf_is_stream, [contents, *items_of(contents)])
    return [mupdf.pdf_load_raw_stream(each).fz_buffer_extract() for each in streams]


def attached_matter(document: pymupdf.Document) -> dict[str, bytes]:
    """What the pages do not draw, by where it is: attached files, comments, form values, scripts, layers.

    Links to a web address are left to the caller, who knows the words that they are on.
    """
    pdf = mupdf.pdf_specifics(document.this)
    root, seen = catalog_of(pdf), dict[int, str]()
    found = {f"the entry {key}": _serialise(value, seen) for key, value in _entries(root, _INERT_IN_CATALOG)}
    for index in range(document.page_count):
        page, name = mupdf.pdf_lookup_page_obj(pdf, index), f"page {index + 1}"
        found |= {
            f"the entry {key} of {name}": _serialise(value, seen) for key, value in _entries(page, _INERT_IN_PAGE)
        }
        annotations = (each for each in items_of(mupdf.pdf_dict_gets(page, "Annots")) if not _is_plain_link(each))
        found[f"the annotations of {name}"] = " ".join(_serialise(each, seen) for each in annotations)
        if found.get("the entry OCProperties"):  # A layer that is switched off is not drawn.
            found[f"the layers of {name}"] = digest(document[index].read_contents())
    return {name: each.encode(errors="backslashreplace") for name, each in found.items() if each.strip()}


def _is_plain_link(annotation: mupdf.PdfObj) -> bool:
    action = mupdf.pdf_dict_gets(annotation, "A")
    plain = not mupdf.pdf_is_dict(action) or _name(action, "S") in ("URI", "GoTo")
    has_triggers = mupdf.pdf_is_dict(mupdf.pdf_dict_gets(annotation, "AA"))
    return _name(annotation, "Subtype") == "Link" and plain and not has_triggers


def _name(holder: mupdf.PdfObj, key: str) -> str:
    return mupdf.pdf_to_name(mupdf.pdf_dict_gets(holder, key))


def _entries(holder: mupdf.PdfObj, inert: frozenset[str]) -> list[tuple[str, mupdf.PdfObj]]:
    keys = sorted(mupdf.pdf_to_name(mupdf.pdf_dict_get_key(holder, n)) for n in range(mupdf.pdf_dict_len(holder)))
    entries = [(key, mupdf.pdf_dict_gets(holder, key)) for key in keys if key not in inert]
    return [(key, value) for key, value in entries if key != "OpenAction" or _name(value, "S") not in ("", "GoTo")]


def _serialise(value: mupdf.PdfObj, seen: dict[int, str], depth: int = 0) -> str:
    """Serialises an object, whatever the numbers of those within it. An empty array or dictionary gives nothing."""
    if mupdf.pdf_is_dict(value) or mupdf.pdf_is_array(value):
        if (number := mupdf.pdf_to_num(value)) in seen or _name(value, "Type") == "Page":
            return seen.get(number, "a page")
        if depth > _MAX_DEPTH:
            raise RecursionError("The PDF's objects are nested too deep.")
        seen[number or -1] = "itself"
        inner = [*_entries(value, _INERT_WITHIN), *(("", each) for each in items_of(value))]
        parts = [f"{key} {text}".strip() for key, each in inner if (text := _serialise(each, seen, depth + 1))]
        if mupdf.pdf_is_stream(value):
            parts.append(digest(stream_bytes(value)))
        text = f"[{', '.join(parts)}]" if parts else ""
        seen[number or -1] = text = digest(text) if depth and len(text) > _MAX_LENGTH else text
        return text
    if mupdf.pdf_is_number(value):
        return f"{mupdf.pdf_to_real(value):.2f}" if mupdf.pdf_is_real(value) else f"{mupdf.pdf_to_int64(value)}.00"
    buffer = mupdf.fz_new_buffer(64)
    output = mupdf.FzOutput(buffer)
    mupdf.pdf_print_obj(output, mupdf.pdf_resolve_indirect(value), 1, 1)
    mupdf.fz_close_output(output)
    return bytes(buffer.fz_buffer_extract()).decode("latin-1")
