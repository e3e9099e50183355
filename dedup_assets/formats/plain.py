"""Plain text: a blank line parts paragraphs."""

import re

from dedup_assets.formats.base import with_unix_line_ends
from dedup_assets.records import Block, Kind, Structure

_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n)++")


def read_text(text: str) -> Structure:
    return Structure(media_type="text/plain", blocks=blocks_of(text))


def blocks_of(text: str) -> list[Block]:
    paragraphs = _BLANK_LINES.split(with_unix_line_ends(text))
    return [Block(Kind.PARAGRAPH, each.strip("\n")) for each in paragraphs if each and not each.isspace()]
