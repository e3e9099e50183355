"""E-books: their pages in the order of the spine, each read as a web page. Each book has a remainder."""

import posixpath
import re
from urllib.parse import unquote

from lxml import etree

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.decoding import decode
from dedup_assets.formats.html import reader
from dedup_assets.formats.model import Model
from dedup_assets.formats.model_builder import model_from_blocks
from dedup_assets.formats.office.ooxml import ZipPackage
from dedup_assets.formats.office.xml import Element
from dedup_assets.records import Block, Structure

MEDIA_TYPE = "application/epub+zip"

_CONTAINER, _ENCRYPTION = "META-INF/container.xml", "META-INF/encryption.xml"
_EMPTY_ELEMENT = re.compile(r"<(?!(?:br|hr|img|meta|link|input|col|area|wbr)\b)([\w:]++)(\s[^<>]*+(?<=/)|/)>")
"""In XHTML, `<title/>` is closed. In HTML it would swallow the page."""
_SAVED_AT = re.compile(rb"<meta\b[^<>]*(?:dcterms:modified[^<>]*>[^<>]*</meta|calibre:timestamp[^<>]*)>")


def read(data: bytes, options: ReadOptions) -> Structure:
    return _structure(ZipPackage(data, options.limits))


def model(data: bytes, options: ReadOptions) -> Model:
    package = ZipPackage(data, options.limits)
    made = model_from_blocks(_structure(package))
    parts = {name: package.content(name) for name in package.names()}
    made.unknown = "the markup of an e-book"
    made.remainder = {name: _SAVED_AT.sub(b"", each) if name.endswith(".opf") else each for name, each in parts.items()}
    return made


def _structure(package: ZipPackage) -> Structure:
    index = next((each.get("full-path", "") for each in _xml(package, _CONTAINER).iter("{*}rootfile")), "")
    root = _xml(package, index)
    items = {each.get("id"): each.get("href", "") for each in root.iter("{*}item")}
    addresses = (items.get(each.get("idref"), "") for each in root.iter("{*}itemref"))
    pages = [posixpath.normpath(posixpath.join(posixpath.dirname(index), each)) for each in addresses]
    # Fonts are often scrambled, which keeps nobody from the text.
    secrets = _xml(package, _ENCRYPTION).iter("{*}CipherReference") if package.has_part(_ENCRYPTION) else ()
    if {unquote(each.get("URI", "")) for each in secrets} & set(map(unquote, pages)):
        raise UnreadableError("locked", "The e-book is encrypted.")
    structure = Structure(media_type=MEDIA_TYPE, title=(root.findtext(".//{*}title") or "").strip())
    blocks: list[Block] = []
    structure.blocks, tables = blocks, 0
    for name in pages:
        page = reader.read_markup(_EMPTY_ELEMENT.sub(_closed, decode(package.content(name))))
        for block in page.blocks:
            block.cell = block.cell and (tables + block.cell[0], *block.cell[1:])
        tables = max((block.cell[0] + 1 for block in page.blocks if block.cell), default=tables)
        blocks += page.blocks
        structure.links += page.links
    structure.links = list(dict.fromkeys(structure.links))
    return structure


def _closed(element: re.Match[str]) -> str:
    return f"<{element[1]}{element[2][:-1]}></{element[1]}>"


def _xml(package: ZipPackage, part: str) -> Element:
    """Parses a part. Unlike those of an Office file, it may declare a document type."""
    return etree.fromstring(package.content(part), etree.XMLParser(resolve_entities=False, no_network=True))
