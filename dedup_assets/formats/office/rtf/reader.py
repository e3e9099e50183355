"""RTF files. They are converted to Word files in memory, so that both formats are read in one way."""

import io
import zipfile

from lxml import etree

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.model import Model
from dedup_assets.formats.modelling import model_of
from dedup_assets.formats.office import marks as office_marks
from dedup_assets.formats.office.docx import reader as docx
from dedup_assets.formats.office.ooxml import Package
from dedup_assets.formats.office.rtf.conversion import Conversion
from dedup_assets.formats.office.rtf.stories import add
from dedup_assets.formats.office.rtf.syntax import Group, parse
from dedup_assets.formats.writer import Writer
from dedup_assets.records import Structure
from dedup_assets.settings import Limits

MEDIA_TYPE = "application/rtf"

_METADATA = ("info", "generator", "rsidtbl")


def read(data: bytes, options: ReadOptions) -> Structure:
    document = _document(data)
    title = "".join(each.text("cp1252") for info in document.groups("info") for each in info.groups("title"))
    return _written(data, document, options.limits).structure(MEDIA_TYPE, title)


def model(data: bytes, options: ReadOptions) -> Model:
    document = _document(data)

    def remainder() -> dict[str, bytes]:
        cuts = [at for group in document.groups() if group.name in _METADATA for at in (group.start, group.end)]
        kept = zip([0, *cuts[1::2]], [*cuts[::2], len(data)], strict=True)
        return {"the file": b"".join(data[start:end] for start, end in kept)}

    return model_of(
        _written(data, document, options.limits), office_marks.WORD_PROCESSOR, office_marks.STYLES, remainder
    )


def _document(data: bytes) -> Group:
    """A brace too many ends a document early, and programs then show what follows it as well."""
    top = parse(data)
    document = next(top.groups(), None)
    if document is None:
        raise UnreadableError("damaged", "The RTF file holds no document.")
    document.items += top.items[top.items.index(document) + 1 :]
    return document


def _written(data: bytes, document: Group, limits: Limits) -> Writer:
    found = Writer()
    if document.end == document.start or data[document.end :].strip(b"\0\t\r\n "):
        found.unknown("braces that do not match")
    writer = docx.written(Package(_zipped(Conversion(document, found.unknown)), limits))
    writer.first_unknown = found.first_unknown or writer.first_unknown
    return writer


def _zipped(conversion: Conversion) -> bytes:
    parts = dict(conversion.parts)
    for source, targets in {"": ["document"], **conversion.relations}.items():
        listing = parts[f"_rels/{source}.rels"] = etree.Element("Relationships")
        for target in targets:
            kind = target.rstrip("0123456789") if source else "officeDocument"
            add(listing, "Relationship", Id=target, Type=kind, Target=target)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content if isinstance(content, bytes) else etree.tostring(content, encoding="utf-8"))
    return buffer.getvalue()
