"""Finds program code where no markup states it, so that it keeps its lines and indents.

A mistake costs little either way: prose keeps its line breaks, or code loses them. No proof depends on it.
"""

import re
from collections.abc import Iterable, Iterator

from dedup_assets.formats.text.whitespace import ITEM, is_prose
from dedup_assets.records import Block, Kind

_SAMPLE = 2_000
"""Characters of a paragraph that are looked at."""
_STATEMENT = re.compile(
    r"""^[ \t]*+(?:
        >>>[ ] | \$[ ][a-z./] | \#(?:!|include|define|if|endif) | @\w++(?:[.(]|$)  # a prompt, a directive
      | (?:def|class|fn|func|function)[ ]\w++[(:] | (?:from[ ][\w.]++[ ])?import[ ][\w.]++(?:,|;|[ ]as[ ]|$)
      | (?:if|elif|else|for|while|try|except|finally|with)\b.*:(?=\n[ \t]) | (?:return|raise|yield)\b(?:[ ]\S++){0,3}$
      | (?:(?:let|var|const|export)[ ])?[\w.\[\]"'$-]++[ ]?[-+*|:]?=[ ]?[^\s=]  # an assignment
      | [a-z_][\w.]*+\(.*[(),;]$ | [a-z_][\w.-]*+:(?:[ ]\S++)?$               # a call, a key
      | (?:SELECT|FROM|WHERE|INSERT|UPDATE|CREATE|(?:GROUP|ORDER)[ ]BY)[ ].*[a-z*(]
      | </?[a-z].*>$ | [)\]}][,;]?$ | .*+(?<=[{}])                             # a tag, a bracket
      | (?=.*+(?<=;)).*?(?:[_=}]|\w\()                                        # a semicolon that ends no clause
    )""",
    re.MULTILINE | re.VERBOSE,
)
_COMMENT = re.compile(r"^[ \t]*+(?:#|//|/?\*|--)", re.MULTILINE)
_COLUMNS = re.compile(r"\S(?: {3}|\t)")
_MONOSPACED = re.compile(r"courier|consol|menlo|monaco|mono(?!type)|\bcode\b|typewriter")


def is_code(text: str) -> bool:
    """Whether at least half of the lines that are no comments look like statements."""
    sample = text[:_SAMPLE]
    statements = len(_STATEMENT.findall(sample))
    return bool(statements) and 2 * statements >= sample.count("\n") + 1 - len(_COMMENT.findall(sample))


def is_monospaced(font: str) -> bool:
    return bool(_MONOSPACED.search(font))


def mark_typed_code(paragraphs: Iterable[Block]) -> Iterator[Block]:
    """Gives `Kind.CODE` to the paragraphs of a typed text that are code, or an example that is set off like it."""
    after_code = after_colon = False
    for block in paragraphs:
        text = block.text
        if text.startswith(("  ", "\t")):
            is_example = after_colon and not ITEM.match(text) and not _COLUMNS.search(text)
            after_code = is_code(text) or ((after_code or is_example) and not is_prose(text))
        else:
            after_code = (after_code or "\n" in text) and is_code(text)
        after_colon = text.endswith(":")
        if after_code:
            block.kind = Kind.CODE
        yield block


def mark_monospaced_code(blocks: Iterable[Block], stretches: list[list[Block]]) -> None:
    """Makes one piece of code of each stretch of monospaced paragraphs, as a word processor has one for each line.

    In a document that is mostly typed in such a font, the font tells nothing, and the wording has to.
    """
    typed = sum(len(block.text) for lines in stretches for block in lines)
    stands_out = 2 * typed < sum(len(block.text) for block in blocks)
    for lines in stretches:
        if stands_out or is_code("\n".join([block.text for block in lines])):
            for position, block in enumerate(lines):
                block.kind, block.continues = Kind.CODE, position > 0
