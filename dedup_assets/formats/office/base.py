"""The two entry points of an office format, both made from the one function that parses it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.model import Model
from dedup_assets.formats.model_builder import build_model
from dedup_assets.formats.office.marks import STYLES, WORD_PROCESSOR
from dedup_assets.formats.writer import Writer
from dedup_assets.records import Structure
from dedup_assets.settings import Limits


class OfficeContent(NamedTuple):
    writer: Writer
    title: str
    remainder: Callable[[], dict[str, bytes]]
    page_sizes: Sequence[tuple[int, int]] = ()


class OfficeFormat(NamedTuple):
    media_type: str
    parse: Callable[[bytes, Limits, bool], OfficeContent]
    """Its last argument is true for a model. If it is false, all but the text may be left out."""
    family: str = WORD_PROCESSOR
    styles: frozenset[str] = STYLES

    def read(self, data: bytes, options: ReadOptions) -> Structure:
        parsed = self.parse(data, options.limits, False)
        structure = parsed.writer.structure(self.media_type, parsed.title)
        structure.page_sizes = list(parsed.page_sizes)
        return structure

    def model(self, data: bytes, options: ReadOptions) -> Model:
        parsed = self.parse(data, options.limits, True)
        return build_model(parsed.writer, self.family, self.styles, parsed.remainder)
