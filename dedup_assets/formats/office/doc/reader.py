"""Word 97 to 2003 files. They are converted to DOCX, and whatever the conversion reports is unknown."""

import io
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import doc2docx
from olefile import OleFileIO

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.members import check_limits
from dedup_assets.formats.model import Model
from dedup_assets.formats.modelling import model_of
from dedup_assets.formats.office import marks as office_marks
from dedup_assets.formats.office.doc.padding import without_stray_bytes
from dedup_assets.formats.office.doc.text import paragraphs_of, table_stream
from dedup_assets.formats.office.docx import reader as docx
from dedup_assets.formats.office.ooxml import Package
from dedup_assets.formats.writer import Run, Writer
from dedup_assets.records import Structure
from dedup_assets.settings import Limits

MEDIA_TYPE = "application/msword"

_HARMLESS = office_marks.names(
    "CONVERSION_COMPLETE UNNAMED_FONT_SLOT_REPAIRED STYLE_RELATIVE_TOGGLES_RESOLVED SECTION_MARGIN_DEFAULTED "
    "SECTION_GRID_INCOMPLETE UNASSIGNED_LANGUAGE_LID_REPAIRED UNASSIGNED_STYLE_LANGUAGE_LID_REPAIRED "
    "BOOKMARK_TERMINAL_CP_COMPATIBILITY BOOKMARK_TABLE_MALFORMED BOOKMARK_BOUNDARY_APPROXIMATED "
    "SECONDARY_STORY_BOOKMARKS_DEFERRED"
)
_METADATA = ("\x05SummaryInformation", "\x05DocumentSummaryInformation", "\x01CompObj", "\x01Ole")
_CONVERTED = ("WordDocument", "0Table", "1Table", "Data")
_STORIES = ("header", "footer", "footnotes", "endnotes", "comments")


def read(data: bytes, options: ReadOptions) -> Structure:
    writer, title = _written(data, _streams(data, options.limits), options.limits)
    return writer.structure(MEDIA_TYPE, title)


def model(data: bytes, options: ReadOptions) -> Model:
    streams = _streams(data, options.limits)
    writer, _ = _written(data, streams, options.limits)
    return model_of(writer, office_marks.WORD_PROCESSOR, office_marks.STYLES, lambda: streams)


def _streams(data: bytes, limits: Limits) -> dict[str, bytes]:
    """All but metadata."""
    file = OleFileIO(io.BytesIO(data))
    names = [name for path in file.listdir() if (name := "/".join(path)) not in _METADATA]
    check_limits(len(names), sum(map(file.get_size, names)), limits)
    return {name: file.openstream(name).read() for name in names}


def _written(data: bytes, streams: dict[str, bytes], limits: Limits) -> tuple[Writer, str]:
    """With the title. Where the conversion fails or leaves letters out, the bare text is handed on."""
    paragraphs = paragraphs_of(streams)
    if converted := _converted(data, streams):
        package = Package(converted[0], limits)
        parts = map(package.xml, [package.main, *package.related(package.main, *_STORIES)])
        kept = Counter("".join(text for part in parts for text in part.itertext()))
        if not any(map(str.isalnum, Counter("".join(paragraphs)) - kept)):
            writer = docx.written(package)
            for name in [*converted[1], *(f"the stream {name}" for name in streams if name not in _CONVERTED)]:
                writer.unknown(name)
            return writer, package.title()
    writer = Writer()
    writer.unknown("formatting that cannot be read")
    for paragraph in paragraphs:
        writer.paragraph([Run(paragraph)])
    return writer, ""


def _converted(data: bytes, streams: dict[str, bytes]) -> tuple[bytes, list[str]] | None:
    """The DOCX file, and what could not be put into it. The library works on paths only."""
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "source.doc"), Path(folder, "target.docx")
        source.write_bytes(data)
        try:
            with OleFileIO(str(source), write_mode=True) as file:
                file.write_stream("WordDocument", without_stray_bytes(streams["WordDocument"], table_stream(streams)))
            report = doc2docx.convert(source, target).report
        except MemoryError:
            raise
        except Exception:  # It refuses some valid files, and its errors have no common base.
            return None
        omitted = [each.code.lower().replace("_", " ") for each in report.diagnostics if each.code not in _HARMLESS]
        return target.read_bytes(), [f"what its conversion reports ({each})" for each in omitted]
