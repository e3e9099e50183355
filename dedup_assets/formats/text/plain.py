"""Plain text: a blank line parts paragraphs."""

import re
from collections.abc import Iterator
from itertools import chain

from dedup_assets.formats.base import ReadOptions, with_unix_line_ends
from dedup_assets.formats.decoding import COLOUR_CODE, decode_file
from dedup_assets.formats.model import MarkSpan, Model
from dedup_assets.formats.model_builder import ModelWriter
from dedup_assets.formats.text.code import mark_typed_code
from dedup_assets.formats.writer import TextRun
from dedup_assets.records import Block, Kind, Structure
from dedup_assets.store.packed_blocks import collect_blocks
from dedup_assets.store.packed_lists import PackedList
from dedup_assets.text.long_texts import stretches

FAMILY = "text"
STYLES = frozenset({"typed marks"})
"""Markdown's marks are characters of a text file, so against one they count as they were typed."""

_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n)++")


def read(data: bytes, options: ReadOptions) -> Structure:
    """Reads paragraphs without colour codes. The model keeps those, as a colour may be all that tells a failed test."""
    text = decode_file(data, options.encoding)
    blocks = blocks_of(COLOUR_CODE.sub("", text) if "\x1b" in text else text)
    return Structure(media_type="text/plain", blocks=collect_blocks(mark_typed_code(blocks)))


def model(data: bytes, options: ReadOptions) -> Model:
    writer, line = ModelWriter(FAMILY, STYLES), 1
    pieces = stretches(with_unix_line_ends(decode_file(data, options.encoding)), _BLANK_LINES)
    for paragraph in chain.from_iterable(re.split(f"({_BLANK_LINES.pattern})", each) for each in pieces):
        if not paragraph.isspace():
            writer.paragraph([TextRun(paragraph)], place=f"from line {line}", wrapped=True)
        line += paragraph.count("\n")
    made = writer.model()
    if len(made.indents) > len(made.places) > 1:  # Only some lines have a blank one between them, so it groups them.
        made.styles |= {"blank line"}
        made.marks["blank line"] = PackedList.collect(MarkSpan(start, start, "above") for start, _ in made.places)
    return made


def blocks_of(text: str) -> Iterator[Block]:
    for some in map(_BLANK_LINES.split, stretches(with_unix_line_ends(text), _BLANK_LINES)):
        yield from [Block(Kind.PARAGRAPH, each.strip("\n")) for each in some if each and not each.isspace()]
