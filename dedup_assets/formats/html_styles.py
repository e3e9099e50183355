"""What a web page's own styles do to its elements, and which of that is only its house style."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from dedup_assets.formats.base import styled_rows

NAVIGATION = (
    "nav, [role=navigation], [role=search], [role=menu], [role=menubar], div#nav, div#navigation, "
    "div.navigation, div.navbar, div.navheader, div.navfooter, div.breadcrumbs"
)
_SHADEABLE = ("tr", "td", "li", "span", "font")
_STRUCTURAL = ("body", "div", "p", "li", "a", "table", "tr", "th", "td")
"""Unlike `span` or `em`, these are not there to set words apart."""
_MAX_RULES = 2_000
"""Past it, styles are not followed further; the markup itself must then agree."""
_MAX_ANCESTORS = 8
_COMMENT = re.compile(r"/\*(?:(?!\*/).)*+(?:\*/)?", re.DOTALL)
_SIGNAL = (
    r"(?:(?P<red>red|#[a-f][0-5]{2}|#[a-f]\w(?:[0-5]\w){2})|(?P<white>white|#fff|#ffffff)"
    r"|(?P<green>green|#[0-5][89a-f][0-5]|#[0-5]\w[89a-f]\w[0-5]\w))\b"
)
_EFFECTS = {
    "s": re.compile(r"line-through", re.IGNORECASE),
    "sup": re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE),
    "sub": re.compile(r"vertical-align\s*:\s*sub", re.IGNORECASE),
    "hidden": re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|(?:opacity|font-size)\s*:\s*0(?![.\d])", re.I),
    "marked": re.compile(r"overline|list-style[\w-]*+\s*:\s*(?:lower|upper)-\w+", re.IGNORECASE),
    "coloured": re.compile(rf"color(?<![\w-]color)\s*:\s*{_SIGNAL}", re.IGNORECASE),
    "shaded": re.compile(
        r"background(?:-color)?\s*:\s*(?!none|transparent|inherit|white|#fff(?:fff)?\b)[^;\s][^;]*", re.I
    ),
    "grid": re.compile(r"display\s*:\s*(?:grid|table-row)", re.IGNORECASE),
    "drawn": re.compile(
        r"(?:(?<![\w-])content\s*:\s*[\"'] *+[^\"']|background[\w-]{0,9}\s*:[^;:]{0,99}url\()[^}]*",
    ),
}
_SINGLES_OUT = re.compile(r"[.#\[+~]|:(?!nth-\w++\((?:even|odd|2n))")
"""A selector without these styles all elements of a kind, or every second one."""


class Style(NamedTuple):
    effect: str
    node: LexborNode
    value: str
    """In one spelling, as far as minifiers change it."""
    general: bool = False
    """It comes from a rule that singles out no element."""


def styles_of(page: LexborHTMLParser) -> Iterator[Style]:
    """Linked style sheets are not fetched."""
    for node in page.css("[style], font[color], [bgcolor]"):
        older = {"color": node.attrs.sget("color"), "background": node.attrs.sget("bgcolor")}
        stated = node.attrs.sget("style") + "".join(f";{name}:{value}" for name, value in older.items() if value)
        yield from (Style(effect, node, value) for effect, value in _effects(stated))
    sheets = _COMMENT.sub("", "".join(node.text() for node in page.css("style")))
    rules = [
        (effect, before.rpartition("{")[2], value)
        for before, _, stated in (rule.rpartition("{") for rule in sheets.split("}"))
        for effect, value in _effects(stated)
    ]
    if len(rules) > _MAX_RULES and page.root:
        yield Style("drawn", page.root, page.html or "")
    for effect, selector, value in rules[:_MAX_RULES]:
        with suppress(SelectolaxError):  # A browser, too, skips a rule that it does not understand.
            general = not _SINGLES_OUT.search(selector)
            nodes = page.css(re.sub("::?(?:before|after)", "", selector))
            yield from (Style(effect, node, value, general) for node in nodes)


def telling_colours(page: LexborHTMLParser, styles: list[Style]) -> Iterator[tuple[str, LexborNode]]:
    """The colours and shades that set some words apart from their like."""
    shades = {style.node.mem_id: style.value for style in styles if style.effect == "shaded"}
    painted = [
        style
        for style in styles
        if not (style.general and style.node.tag in _STRUCTURAL)
        and (style.effect == "coloured" or (style.effect == "shaded" and style.node.tag in _SHADEABLE))
    ]
    if not painted:
        return
    navigation = {node.mem_id for node in page.css(NAVIGATION)}
    headings = {node.mem_id: node.text().split() for node in page.css("h1, h2, h3, h4, h5, h6")}
    bands = set(_bands(page, shades))
    for effect, node, value, _ in painted:
        around = list(_with_ancestors(node))
        if any(each.mem_id in navigation for each in around):
            continue
        if effect == "shaded":
            if node.mem_id not in bands:
                yield f"shaded {_shade(value)}", node
        elif value == "white":
            if not any(each.mem_id in shades for each in around):
                yield "hidden", node
        elif not any(each.mem_id in headings and headings[each.mem_id] == node.text().split() for each in around):
            yield value, node


def _effects(stated: str) -> Iterator[tuple[str, str]]:
    for effect, pattern in _EFFECTS.items():
        if found := pattern.search(stated):
            yield effect, found.lastgroup or "".join(found[0].split()).rstrip(";").replace('"', "'")


@lru_cache(maxsize=1024)
def _shade(stated: str) -> str:
    from PIL import ImageColor

    colour = stated.partition(":")[2]
    with suppress(ValueError):
        return str(ImageColor.getrgb(colour))
    return colour


def _bands(page: LexborHTMLParser, shades: dict[int, str]) -> Iterator[int]:
    """The rows whose shading is their table's style, and their cells."""
    for table in page.css("table"):
        rows = [row for part in table.iter() for row in part.iter() if row.tag == "tr"]
        cells = [[cell.mem_id for cell in row.iter() if cell.tag in ("td", "th")] for row in rows]
        fills = [
            {shades.get(cell, shades.get(row.mem_id)) for cell in own} for row, own in zip(rows, cells, strict=True)
        ]
        for number in styled_rows(fills):
            if number or rows[0].css_matches("thead > tr, th, b, strong"):
                yield from (rows[number].mem_id, *cells[number])


def _with_ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    for _ in range(_MAX_ANCESTORS):
        if node is None:
            return
        yield node
        node = node.parent
