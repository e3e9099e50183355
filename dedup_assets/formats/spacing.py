"""What white space says: nesting, and the borders of cells that were laid out by hand.

The text hash ignores white space. These digests only meet between files that have the very same lines, where a
difference cannot come from a reflow: a statement has left its `if`, or a word its cell.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from dedup_assets.formats.base import SPACE_WIDTH, digest
from dedup_assets.records import Block, Kind, Structure

_OPENS_A_LEVEL = re.compile(r": ?\n[ \t]")
_SETTING = re.compile(r"\s*+[a-z_][\w.-]*+:(?:\s|$)")
_BORDER = re.compile(r"\t\s*+|  \s*+")
_MIN_ROWS = 2
_OUTLINE_WORDS = 6
"""Where most lines are no longer, the text is an outline, and its indentation is no matter of taste."""


def may_matter_in(text: str) -> bool:
    """Whether `arrangements` or `lists.find` may find something in a typed text."""
    return "\t" in text or "  " in text or "\n " in text or "•" in text


def indented_lines(block: Block) -> Iterator[tuple[str, int]]:
    """Each line that is not blank, with where it begins in points, whether markup, geometry or spaces put it there."""
    for number, line in enumerate(block.text.split("\n")):
        if words := line.lstrip():
            start = block.boxes[number][0] if number < len(block.boxes) else block.indent
            yield line, start + SPACE_WIDTH * len(line[: -len(words)].expandtabs())


def arrangements(structure: Structure, in_markup: bool) -> dict[str, str]:
    """For each kind of arrangement: a digest of what two files must share to be compared, and one of the rest."""
    text = "\n".join(block.text for block in structure.blocks)
    lines = [line for line in text.split("\n") if line.strip()]
    words = [line.split() for line in lines]
    found: dict[str, object] = {}
    typed = _levels([len(spaced) - len(spaced.lstrip()) for spaced in map(str.expandtabs, lines)])
    if any(typed) and (_OPENS_A_LEVEL.search(text) or median(map(len, words)) <= _OUTLINE_WORDS):
        found[f"typed {words}"] = typed
    # Formats differ in what they indent, so markup is compared only with its like.
    if in_markup:
        indents = _levels([block.indent for block in structure.blocks])
        found[f"{structure.media_type} {[block.text.split() for block in structure.blocks]}"] = indents
        if headings := [block for block in structure.blocks if block.kind is Kind.HEADING]:
            found[f"headings {[block.text.split() for block in headings]}"] = [
                len(block.headings) for block in headings
            ]
    rows = [[len(cell.split()) for cell in _BORDER.split(line.strip())] for line in lines]
    if sum(len(row) > 1 for row in rows) >= _MIN_ROWS:
        found[f"cells {words} {[len(row) for row in rows]}"] = rows
    return {digest(shared): digest(repr(rest)) for shared, rest in found.items()}


def nesting(blocks: list[Block]) -> str:
    """A digest of how deep each line is, if most are settings as in YAML and some are under others; else empty."""
    lines = [each for block in blocks for each in indented_lines(block) if each[0].lstrip()[0] not in "#-"]
    settings = [(line, indent) for line, indent in lines if _SETTING.match(line)]
    opens = any(line.rstrip().endswith(":") and below > indent for (line, indent), (_, below) in pairwise(settings))
    return digest(repr(_levels([indent for _, indent in settings]))) if opens and 2 * len(settings) > len(lines) else ""


def _levels(indents: list[int]) -> list[int]:
    levels = {indent: level for level, indent in enumerate(sorted(set(indents)))}
    return [levels[indent] for indent in indents]
