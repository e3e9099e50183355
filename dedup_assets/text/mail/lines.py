"""Splits a mail's body into lines, and tells the writer's own from those that may be quoted."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import dropwhile

from msgspec import Struct

from dedup_assets.records import Block, Kind
from dedup_assets.text.folding import fold
from dedup_assets.text.mail import wording

_QUOTE_MARKS = re.compile(r"(?:[ \t\xa0]{0,4}>)*+")
_QUOTE_INDENT = 36
"""In points: that of a `blockquote`."""
_LONGEST_ATTRIBUTION, _ATTRIBUTION_LINES = 300, 3
_FEWEST_FIELDS, _FIELD_LINES = 3, 30


class Role(Enum):
    OWN = auto()
    MARKED = auto()
    """It stands behind `>`, or is indented."""
    BELOW = auto()
    """It is not marked, but stands below another mail's header fields or the like: it is a quote, or an answer."""
    INTRODUCTION = auto()
    """It says whose words follow."""


class Line(Struct):
    raw: str
    text: str
    """Without quote marks and outer spaces."""
    folded: str
    depth: int
    paragraph: int
    role: Role


def lines_of(blocks: Sequence[Block]) -> list[Line]:
    """Returns the lines after the mail's own header fields, but for those that are blank."""
    lines, paragraph = [], 0
    for block in dropwhile(lambda each: each.kind is Kind.FIELD, blocks):
        paragraph += 1
        for raw in block.text.split("\n"):
            marks = _QUOTE_MARKS.match(raw)[0]  # type: ignore[index]
            text = raw[len(marks) :].strip()
            depth = marks.count(">") + max(block.indent, 0) // _QUOTE_INDENT
            if text or marks:
                role = Role.MARKED if depth else Role.OWN
                lines.append(Line(raw, text, fold(text[: _LONGEST_ATTRIBUTION + 1]), depth, paragraph, role))
            paragraph += not text
    _assign_roles([line for line in lines if line.text])
    return lines


def _assign_roles(lines: list[Line]) -> None:
    for start, end in _introductions(lines):
        for line in lines[start:end]:
            line.role = Role.INTRODUCTION
    below = introduced = False
    for line in lines:
        below = below or (introduced and line.role is Role.OWN)
        introduced = line.role is Role.INTRODUCTION and not line.depth
        if below and line.role is Role.OWN:
            line.role = Role.BELOW


def _introductions(lines: list[Line]) -> Iterator[tuple[int, int]]:
    at = done = 0
    while at < len(lines):
        line, start, end = lines[at], at, at + 1
        if wording.FROM_FIELD.match(line.folded) and (
            after := _end_of_fields(lines, at, 1 if 0 < done == at else _FEWEST_FIELDS)
        ):
            end = after
            start -= at > done and bool(wording.RULE.fullmatch(lines[at - 1].text))
        elif line.text.endswith(":") and (first := _start_of_attribution(lines, at, done)) is not None:
            start = first
        elif not wording.BANNER.fullmatch(line.folded):
            at += 1
            continue
        yield start, end
        at = done = end


def _end_of_fields(lines: list[Line], start: int, fewest: int) -> int | None:
    """Finds the end of another mail's header fields. A long list of recipients is wrapped."""
    fields = []
    for at in range(start, min(start + _FIELD_LINES, len(lines))):
        if wording.FIELD.match(lines[at].folded):
            fields.append(at)
        elif lines[at].paragraph != lines[at - 1].paragraph:
            break
    return fields[-1] + 1 if len(fields) >= fewest else None


def _start_of_attribution(lines: list[Line], last: int, earliest: int) -> int | None:
    """Finds where an attribution that ends in this line begins. A wrapped one begins with the line of its date."""
    found, text = None, ""
    for at in range(last, max(last - _ATTRIBUTION_LINES, earliest - 1), -1):
        line = lines[at]
        if (line.paragraph, line.depth) != (lines[last].paragraph, lines[last].depth):
            break
        text = f"{line.folded} {text}".rstrip()
        if len(text) > _LONGEST_ATTRIBUTION or (at < last and line.text.endswith((".", "!", "?"))):
            break
        if wording.ATTRIBUTION.fullmatch(text):
            if re.search(r"\d\d:\d\d|\d:\d\d|\b\d{4}\b", line.text):
                return at
            found = at if found is None else found
    return found
