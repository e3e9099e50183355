"""Word 97 to 2003 files. They are converted to DOCX, and whatever the conversion reports is unknown."""

import io
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import doc2docx
from olefile import OleFileIO

from dedup_assets.formats.office.base import OfficeContent, OfficeFormat
from dedup_assets.formats.office.doc.binary import bare_paragraphs, without_stray_bytes
from dedup_assets.formats.office.docx import reader as docx
from dedup_assets.formats.office.ole import read_streams
from dedup_assets.formats.office.ooxml import ZipPackage
from dedup_assets.formats.writer import TextRun, Writer
from dedup_assets.settings import Limits

_HARMLESS = (
    "CONVERSION_COMPLETE UNNAMED_FONT_SLOT_REPAIRED STYLE_RELATIVE_TOGGLES_RESOLVED SECTION_MARGIN_DEFAULTED "
    "SECTION_GRID_INCOMPLETE UNASSIGNED_LANGUAGE_LID_REPAIRED UNASSIGNED_STYLE_LANGUAGE_LID_REPAIRED "
    "BOOKMARK_TERMINAL_CP_COMPATIBILITY BOOKMARK_TABLE_MALFORMED BOOKMARK_BOUNDARY_APPROXIMATED "
    "SECONDARY_STORY_BOOKMARKS_DEFERRED"
).split()
_CONVERTED = ("WordDocument", "0Table", "1Table", "Data")
_STORIES = ("header", "footer", "footnotes", "endnotes", "comments")


def _parse(data: bytes, limits: Limits, for_model: bool) -> OfficeContent:
    """Hands on the bare text where the conversion fails or leaves letters out."""
    streams = read_streams(OleFileIO(io.BytesIO(data)), limits)
    paragraphs = bare_paragraphs(streams)
    converted, omitted = _convert(data, streams)
    if converted and _has_every_letter(ZipPackage(converted, limits), "".join(paragraphs)):
        parsed = docx.parse(converted, limits)
        for name in [*omitted, *(f"the stream {name}" for name in streams if name not in _CONVERTED)]:
            parsed.writer.unknown(name)
        return parsed._replace(remainder=streams.copy)
    writer = Writer()
    writer.unknown("formatting that cannot be read")
    for paragraph in paragraphs:
        writer.paragraph([TextRun(paragraph)])
    return OfficeContent(writer, "", streams.copy)


def _has_every_letter(package: ZipPackage, text: str) -> bool:
    parts = map(package.xml, [package.main, *package.related(package.main, *_STORIES)])
    kept = Counter("".join(piece for part in parts for piece in part.itertext()))
    return not any(map(str.isalnum, Counter(text) - kept))


def _convert(data: bytes, streams: dict[str, bytes]) -> tuple[bytes, list[str]]:
    """The DOCX file, if one can be made, and what could not be put into it. The library works on paths only."""
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "source.doc"), Path(folder, "target.docx")
        source.write_bytes(data)
        try:
            with OleFileIO(str(source), write_mode=True) as file:
                file.write_stream("WordDocument", without_stray_bytes(streams))
            report = doc2docx.convert(source, target).report
        except MemoryError:
            raise
        except Exception:  # It refuses some valid files, and its errors have no common base.
            return b"", []
        omitted = [each.code.lower().replace("_", " ") for each in report.diagnostics if each.code not in _HARMLESS]
        return target.read_bytes(), [f"what its conversion reports ({each})" for each in omitted]


_DOC = OfficeFormat("application/msword", _parse)
read, model = _DOC.read, _DOC.model
