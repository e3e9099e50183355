"""Web pages: their blocks, with the furniture among them marked."""

from selectolax.lexbor import LexborHTMLParser

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.decoding import decode_file
from dedup_assets.formats.html.blocks import BlockWalker
from dedup_assets.formats.html.furniture import mark_furniture
from dedup_assets.formats.html.hints import declares_an_article, remove_theme_marks
from dedup_assets.formats.html.layout import LayoutWalker
from dedup_assets.formats.html.spelling import spell_out
from dedup_assets.records import Block, Structure

_MAX_LINKS = 200


def read(data: bytes, options: ReadOptions) -> Structure:
    page = LexborHTMLParser(decode_file(data, options.encoding))
    is_article = declares_an_article(page)
    structure = _prepare(page)
    layout = LayoutWalker(page).layout
    mark_furniture(layout, structure.title, is_article=is_article)
    structure.blocks = layout.blocks
    return structure


def read_markup(markup: str) -> Structure:
    """Reads HTML that is part of another file, such as a mail or a book. No site frames it."""
    page = LexborHTMLParser(markup)
    structure = _prepare(page)
    structure.blocks = BlockWalker(page).blocks
    return structure


def parse_blocks(markup: str) -> list[Block]:
    return list(read_markup(markup).blocks)


def title_of(page: LexborHTMLParser) -> str:
    return " ".join(node.text().split()) if (node := page.css_first("head > title")) else ""


def _prepare(page: LexborHTMLParser) -> Structure:
    """Rewrites the page so that its text says what it shows. Returns a structure that lacks only the blocks."""
    links = [node.attrs.sget("href") for node in page.css("a[href^=http i]")[:_MAX_LINKS]]
    remove_theme_marks(page)
    spell_out(page)
    return Structure(media_type="text/html", title=title_of(page), links=links)
