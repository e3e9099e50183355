"""The fragments of all pages, made into a document's blocks. Every line keeps its page, box and order."""

from collections.abc import Sequence

from dedup_assets.formats.base import Outline
from dedup_assets.formats.pdf.code import with_code
from dedup_assets.formats.pdf.fragments import Fragment, body_style
from dedup_assets.formats.pdf.headings import find_headings
from dedup_assets.formats.pdf.levels import Bookmark, heading_levels
from dedup_assets.formats.pdf.paragraphs import join_lines, mark_continuations, mark_list_items, mark_notes
from dedup_assets.formats.pdf.tables import with_contents_rows, with_tables
from dedup_assets.records import Block, Kind
from dedup_assets.text.running_heads import running_heads


def assemble(pages: Sequence[list[Block]], page_sizes: list[tuple[int, int]], bookmarks: list[Bookmark]) -> list[Block]:
    """`pages` has fragments, and plain blocks where text was read by OCR or from annotations."""
    body = body_style(each for page in pages for each in page if isinstance(each, Fragment))
    fragments = [
        each if isinstance(each, Fragment) else Fragment.of_block(each, body) for page in pages for each in page
    ]
    for position, kind in running_heads(fragments, page_sizes).items():
        fragments[position].kind = kind
    fragments = with_tables(join_lines(with_contents_rows(with_code(fragments, body))))
    mark_notes(fragments, body)
    levels = heading_levels(fragments, find_headings(fragments, body, page_sizes), bookmarks)
    for position in levels:
        fragments[position].kind = Kind.HEADING
    mark_list_items(fragments)
    mark_continuations(fragments)
    blocks, outline = [], Outline()
    for position, each in enumerate(fragments):
        if position in levels:
            outline.enter(levels[position], each.text)
        blocks.append(
            Block(
                each.kind,
                each.text,
                each.page,
                each.boxes,
                outline.path,
                each.cell,
                each.confidences,
                each.indent,
                each.bullet,
                each.continues,
            )
        )
    return blocks
