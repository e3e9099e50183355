"""A short cut past comparing pages: two PDFs that are made of the same objects show the same."""

from hashlib import sha256

import pymupdf
from pymupdf import mupdf

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.pdf.reader import open_pdf

_NOT_SHOWN = ("Metadata", "Outlines", "Dests", "StructTreeRoot")
"""They are inert, and their chains can be too long to copy."""


def digest_of_objects(data: bytes, options: ReadOptions) -> bytes:
    """Of the pages and all that they need. Unequal digests prove nothing.

    Copying numbers the objects in the order in which they are reached, whatever their numbers were.
    """
    with open_pdf(data, options) as document, pymupdf.open() as copy:
        source, target = mupdf.pdf_specifics(document.this), mupdf.pdf_specifics(copy.this)
        root = mupdf.pdf_dict_gets(mupdf.pdf_trailer(source), "Root")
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
