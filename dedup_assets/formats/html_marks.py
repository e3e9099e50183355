"""What a web page says other than by its words: it is written into the page's text, or listed as unseen."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from dedup_assets.formats.base import digest
from dedup_assets.formats.html_scripts import without_layout
from dedup_assets.formats.html_styles import NAVIGATION, Style, styles_of, telling_colours
from dedup_assets.formats.inline import inserted, link_target, struck_out, subscript, superscript

LINE_BREAK = "\u2028"
PICTURE = "\ufdd0"
"""Stands in the text where a picture or another mark was. Unicode sets noncharacters aside for such use."""

_PICTURES = (
    "img, svg, math, canvas, iframe, frame, embed, object, video, audio, source, i:empty[class], span:empty[class], "
    "[style*=background]:empty, [class][style*=width]:empty, [bgcolor]:empty, input[type=image i], [background]"
)
_POINTED_OUT = (
    "mark, bdo, :is(u, span[style*=underline]):not(a *, h1 *, h2 *, h3 *), [disabled], [aria-checked=true], "
    "[aria-selected=true], [aria-pressed=true], "
    ".selected, .checked, .correct, .completed, .line-through, [class*=strike]"
)
"""The classes are those by which a linked style sheet, which is not seen, most often marks a choice."""
_SIGNPOSTS = ", ".join(f"{each} a[title]" for each in NAVIGATION.split(", "))
_TOOLTIPS = "[title], [aria-label]:empty, optgroup[label], [placeholder]"
_TOOLTIP_TEXTS = ("title", "aria-label", "label", "placeholder")
_ADDRESSES = ("href", "action", "onclick", "content")
_MARKED_WITHIN = ("td", "th", "li", "p", "div", "body")
"""The place of any other element is where it begins."""
_SOURCES = ("src", "srcset", "data-src", "data", "srcdoc", "poster", "alt", "background")
_PAINTS = ("class", "style", "bgcolor")
_TINY = {"0", "1", "0px", "1px"}
_TINY_STYLE = re.compile(r"(?<![\w-])(width|height)\s*:\s*[01](?:px)?\s*(?:;|$)")
_MAX_STYLED = 50_000
"""Past it, styles are not followed further; the markup itself must then agree."""
_RESPELT = {"sup": superscript, "sub": subscript, "ins": inserted} | dict.fromkeys(("s", "del", "strike"), struck_out)


def spell_out(page: LexborHTMLParser) -> list[str]:
    """Rewrites the page so that its text nodes say what it shows, and returns what no text can say."""
    styled = list(islice(styles_of(page), _MAX_STYLED))
    unseen = [f"drawn {digest(rule)}" for effect, _, rule, _ in styled if effect == "drawn"]
    if len(styled) == _MAX_STYLED:
        unseen.append(f"markup {digest(page.html or '')}")
    for node in page.css("script, style, template, datalist"):
        node.decompose(recursive=False)
    unseen += _targets(page)
    marks = [*_tooltips(page)]
    marks += [(f"{how} {digest(''.join(node.text().split()))}", node) for how, node in _pointed_out(page, styled)]
    marks += [(f"picture {digest(picture)}", node) for node in page.css(_PICTURES) if (picture := _picture(node))]
    # Only now, since an element that holds a mark is no longer empty.
    for entry, node in marks:
        unseen.append(entry)
        (node.insert_child if node.tag in _MARKED_WITHIN else node.insert_before)(PICTURE)
    for node in page.css("input, select, progress, meter"):
        node.insert_before(_value(node))
        node.decompose(recursive=False)
    for node in page.css("q"):
        node.insert_before("“")
        node.insert_after("”")
    for node in page.css("br"):
        node.insert_before(LINE_BREAK)
    unseen += [f"numbered {node.attrs.sget('type')}" for node in page.css("ol[type]:not([type='1'])")]
    for items in page.css("ol"):
        _number(items)
    effects = [(effect, node) for effect, node, _, _ in styled if effect in _RESPELT]
    effects += [(node.tag or "", node) for node in page.css(", ".join(_RESPELT))]
    if not _respell(effects):
        unseen.append(f"markup {digest(page.html or '')}")
    return unseen


def _targets(page: LexborHTMLParser) -> Iterator[str]:
    """Where links, forms, buttons and redirects lead."""
    for node in page.css("a[href]"):
        yield from link_target(node.text(), node.attrs.sget("href"))
    for node in page.css("area[href], base[href], form[action], [onclick*=location], meta[http-equiv=refresh i]"):
        yield from link_target("", " ".join(filter(None, map(node.attrs.sget, _ADDRESSES))))


def _tooltips(page: LexborHTMLParser) -> Iterator[tuple[str, LexborNode]]:
    """They are no text, since no print or export of the page has them.

    That of a link in the navigation only names another page, and changes with it.
    """
    nodes = page.body.css(_TOOLTIPS) if page.body else []
    signposts = {link.mem_id for link in page.css(_SIGNPOSTS)} if nodes else ()
    for node in (each for each in nodes if each.mem_id not in signposts):
        words = " ".join(filter(None, map(node.attrs.sget, _TOOLTIP_TEXTS))).split()
        if words and words != node.text(deep=node.tag == "a").split():
            yield f"tooltip {' '.join(words)}", node


def _pointed_out(page: LexborHTMLParser, styled: list[Style]) -> Iterator[tuple[str, LexborNode]]:
    """What is highlighted, chosen, coloured or hidden, and how; and empty cells that move a value along in a grid."""
    yield from (("pointed out", node) for node in page.css(_POINTED_OUT))
    yield from (("hidden", node) for node in page.css("[hidden]") if node.text().strip())
    yield from telling_colours(page, styled)
    for effect, node, value, _ in styled:
        if effect == "grid":
            yield from (
                ("gap", cell) for cell in node.iter() if cell.tag in ("div", "span") and not cell.text().strip()
            )
        elif effect == "hidden" and node.text().strip():
            yield effect, node
        elif effect == "marked":
            yield value.lower(), node


def _respell(effects: list[tuple[str, LexborNode]]) -> bool:
    """False if it gave up: each level of nesting goes through all the text below it again."""
    left = _MAX_STYLED
    for effect, node in effects:
        pieces = [each for each in node.traverse(include_text=True) if each.is_text_node]
        left -= len(pieces) + 1
        if left < 0:
            return False
        for piece in pieces:
            if (text := piece.text()) != PICTURE:
                piece.replace_with(_RESPELT[effect](text))
    return True


def _picture(node: LexborNode) -> str:
    attributes = node.attrs
    if node.tag in ("svg", "math"):
        return without_layout(node.html or "")
    if not any(name in attributes for name in _SOURCES):  # An icon font or a bar draws into an empty element.
        return " ".join(attributes.sget(name) or "" for name in _PAINTS)
    return "" if _counts_visitors(node) else " ".join(attributes.sget(name) or "" for name in _SOURCES)


def _counts_visitors(picture: LexborNode) -> bool:
    """It is too small to see, or stands in for a script and declares that it shows nothing."""
    attributes = picture.attrs
    tiny = {side for side in ("width", "height") if attributes.sget(side) in _TINY}
    if len(tiny.union(_TINY_STYLE.findall(attributes.sget("style")))) == 2:
        return True
    return "?" in attributes.sget("src") and picture.css_matches("noscript img[alt='']")


def _value(control: LexborNode) -> str:
    attributes = control.attrs
    if control.tag == "select":
        options = [f"{_tick('selected' in each.attrs)}{each.text()}" for each in control.css("option")]
        return "".join(options) + " "
    kind = (attributes.sget("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return _tick("checked" in attributes)
    value = attributes.sget("value")
    if control.tag != "input" and (most := attributes.sget("max")):
        value = f"{value} of {most}"
    return "" if kind == "hidden" else f" [{value or ' '}] "


def _tick(checked: bool) -> str:
    return " [x] " if checked else " [ ] "


def _number(items: LexborNode) -> None:
    """Other text refers to list items by number."""
    children = [child for child in items.iter() if child.tag == "li"]
    step = -1 if "reversed" in items.attrs else 1
    number = whole_number(items, "start", len(children) if step < 0 else 1)
    for item in children:
        number = whole_number(item, "value", number)
        first = next(
            (each for each in item.traverse(include_text=True) if each.is_text_node and each.text().strip()), None
        )
        if first:
            first.insert_before(f"{number}. ")
        number += step


def whole_number(node: LexborNode, attribute: str, default: int) -> int:
    value = (node.attrs.sget(attribute) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default
