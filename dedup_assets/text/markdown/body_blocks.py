"""Finds the blocks that make up a document's body."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from msgspec.structs import replace

from dedup_assets.records import Block, Kind, NormalisedText, Structure
from dedup_assets.text.boilerplate import BoilerplateModel, body_spans
from dedup_assets.text.flow import whole_blocks
from dedup_assets.text.locating import LineLocator
from dedup_assets.text.normalise import is_furniture, with_tabs


def body_blocks(structure: Structure, normalised: NormalisedText, model: BoilerplateModel) -> Iterator[Block]:
    """Yields the blocks without their furniture. One that loses lines from its middle comes in pieces."""
    # A row loses the dots that lead to a page number, as it does in the text.
    blocks = (
        replace(each, text=with_tabs(each.text).replace("\t", "\n")) if each.kind is Kind.TABLE_ROW else each
        for each in whole_blocks(structure.blocks)
    )
    if not (model or normalised.furniture or normalised.omitted):
        yield from blocks
        return
    spans, locator = body_spans(normalised, model), LineLocator(normalised.text)
    for block in blocks:
        lines, kept = [], not is_furniture(block)
        for line in block.text.split("\n"):
            # A line that is blank, or that cannot be found, goes with the one before it.
            if span := locator.next_span(line):
                after = bisect_right(spans, span[0], key=itemgetter(1))
                kept = after < len(spans) and spans[after][0] < span[1]
            lines.append((kept, line))
        for kept, run in groupby(lines, itemgetter(0)):
            if kept:
                yield replace(block, text="\n".join([line for _, line in run]))
