"""What a web page says other than by its words: it is written into the page's text, or listed as unseen."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from dedup_assets.formats.base import digest
from dedup_assets.formats.inline import inserted, link_target, struck_out, subscript, superscript

LINE_BREAK = "\u2028"
PICTURE = "\ufdd0"
"""Stands in the text where a picture or another mark was. Unicode sets noncharacters aside for such use."""

_PICTURES = (
    "img, svg, math, canvas, iframe, frame, embed, object, video, audio, source, i:empty[class], span:empty[class], "
    "[style*=background]:empty, [class][style*=width]:empty, [bgcolor]:empty, input[type=image i], [background]"
)
_POINTED_OUT = (
    "mark, q, bdo, :is(u, span[style*=underline]):not(a *, h1 *, h2 *, h3 *), [disabled], [aria-checked=true], "
    "[aria-selected=true], [aria-pressed=true], "
    ".selected, .checked, .correct, .completed, .line-through, [class*=strike]"
)
"""The classes are those by which a linked style sheet, which is not seen, most often marks a choice."""
_SHADEABLE = ("tr", "td", "li", "span", "font")
NAVIGATION = (
    "nav, [role=navigation], [role=search], [role=menu], [role=menubar], div#nav, div#navigation, "
    "div.navigation, div.navbar, div.navheader, div.navfooter, div.breadcrumbs"
)
_SIGNPOSTS = ", ".join(f"{each} a[title]" for each in NAVIGATION.split(", "))
_TOOLTIPS = "[title], [aria-label]:empty, optgroup[label], [placeholder]"
_TOOLTIP_TEXTS = ("title", "aria-label", "label", "placeholder")
_ADDRESSES = ("href", "action", "onclick", "content")
_MARKED_WITHIN = ("td", "th", "li", "p", "div", "body")
"""The place of any other element is where it begins."""
_SOURCES = ("src", "srcset", "data-src", "data", "srcdoc", "poster", "alt", "background")
_PAINTS = ("class", "style", "bgcolor")
_TINY = {"0", "1", "0px", "1px"}
_MAX_STYLE_RULES = 2_000
_MAX_STYLED = 50_000
"""Past either limit, styles are not followed further; the markup itself must then agree."""
_STYLE_COMMENT = re.compile(r"/\*(?:(?!\*/).)*+(?:\*/)?", re.DOTALL)
_RED, _GREEN = r"red|#[a-f][0-5]{2}|#[a-f]\w(?:[0-5]\w){2}", r"green|#[0-5][89a-f][0-5]|#[0-5]\w[89a-f]\w[0-5]\w"
_SIGNAL_COLOUR = rf"(?:{_RED}|{_GREEN}|white|#fff|#ffffff)\b"
_STYLES = {
    "s": re.compile(r"line-through", re.IGNORECASE),
    "sup": re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE),
    "sub": re.compile(r"vertical-align\s*:\s*sub", re.IGNORECASE),
    "hidden": re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|(?:opacity|font-size)\s*:\s*0(?![.\d])", re.I),
    "marked": re.compile(
        rf"color(?<![\w-]color)\s*:\s*(?:{_SIGNAL_COLOUR})|overline|list-style[\w-]*+\s*:\s*(?:lower|upper)-\w+", re.I
    ),
    "shaded": re.compile(
        r"background(?:-color)?\s*:\s*(?!none|transparent|inherit|white|#fff(?:fff)?\b)[^;\s][^;]*", re.I
    ),
    "grid": re.compile(r"display\s*:\s*(?:grid|table-row)", re.IGNORECASE),
    "drawn": re.compile(r"(?:(?<![\w-])content\s*:\s*[\"'][^\"']|background[\w-]{0,9}\s*:[^;:]{0,99}url\()[^}]*"),
}
_RESPELT = {"sup": superscript, "sub": subscript, "ins": inserted} | dict.fromkeys(("s", "del", "strike"), struck_out)


def spell_out(page: LexborHTMLParser) -> list[str]:
    """Rewrites the page so that its text nodes say what it shows, and returns what no text can say."""
    styled = list(islice(_styled(page), _MAX_STYLED))
    unseen = [f"drawn {digest(rule)}" for effect, _, rule in styled if effect == "drawn"]
    if len(styled) == _MAX_STYLED:
        unseen.append(f"markup {digest(page.html or '')}")
    for node in page.css("script, style, template, datalist"):
        node.decompose(recursive=False)
    unseen += _targets(page)
    marks = [*_tooltips(page)]
    marks += [(f"{how} {digest(' '.join(node.text().split()))}", node) for how, node in _pointed_out(page, styled)]
    marks += [(f"picture {digest(picture)}", node) for node in page.css(_PICTURES) if (picture := _picture(node))]
    # Only now, since an element that holds a mark is no longer empty.
    for entry, node in marks:
        unseen.append(entry)
        (node.insert_child if node.tag in _MARKED_WITHIN else node.insert_before)(PICTURE)
    for node in page.css("input, select, progress, meter"):
        node.insert_before(_value(node))
        node.decompose(recursive=False)
    for node in page.css("br"):
        node.insert_before(LINE_BREAK)
    unseen += [f"numbered {node.attrs.sget('type')}" for node in page.css("ol[type]:not([type='1'])")]
    for items in page.css("ol"):
        _number(items)
    effects = [(effect, node) for effect, node, _ in styled if effect in _RESPELT]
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
        if words and words != node.text(deep=False).split():
            yield f"tooltip {' '.join(words)}", node


def _styled(page: LexborHTMLParser) -> Iterator[tuple[str, LexborNode, str]]:
    """Each effect, the element that has it and the style that gives it. Linked style sheets are not fetched."""
    for node in page.css("[style]"):
        for effect, pattern in _STYLES.items():
            if found := pattern.search(node.attrs.sget("style")):
                yield effect, node, found[0]
    sheets = _STYLE_COMMENT.sub("", "".join(node.text() for node in page.css("style")))
    rules = [
        (effect, before.rpartition("{")[2], found[0])
        for before, _, style in (rule.rpartition("{") for rule in sheets.split("}"))
        for effect, pattern in _STYLES.items()
        if (found := pattern.search(style))
    ]
    if len(rules) > _MAX_STYLE_RULES and page.root:
        yield "drawn", page.root, page.html or ""
    for effect, selector, style in rules[:_MAX_STYLE_RULES]:
        try:
            nodes = page.css(re.sub("::?(?:before|after)", "", selector))
        except SelectolaxError:  # A browser, too, skips a rule that it does not understand.
            continue
        yield from ((effect, node, style) for node in nodes)


def _pointed_out(page: LexborHTMLParser, styled: list[tuple[str, LexborNode, str]]) -> Iterator[tuple[str, LexborNode]]:
    """What is highlighted, chosen, coloured or hidden, and how; and empty cells that move a value along in a grid."""
    yield from (("pointed out", node) for node in page.css(_POINTED_OUT))
    yield from (("hidden", node) for node in page.css("[hidden]") if node.text().strip())
    for node in page.css("font[color], tr[bgcolor], td[bgcolor]"):
        colour = (node.attrs.sget("color") or node.attrs.sget("bgcolor") or "").lower()
        if node.tag != "font" or re.fullmatch(_SIGNAL_COLOUR, colour):
            yield colour, node
    for effect, node, style in styled:
        if effect == "grid":
            yield from (
                ("gap", cell) for cell in node.iter() if cell.tag in ("div", "span") and not cell.text().strip()
            )
        elif effect == "hidden" and node.text().strip():
            yield effect, node
        elif effect == "marked" or (effect == "shaded" and node.tag in _SHADEABLE):
            yield "".join(style.lower().split()), node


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
        return node.html or ""
    if not any(name in attributes for name in _SOURCES):  # An icon font or a bar draws into an empty element.
        return " ".join(attributes.sget(name) or "" for name in _PAINTS)
    if attributes.sget("width") in _TINY and attributes.sget("height") in _TINY:  # It only counts visitors.
        return ""
    return " ".join(attributes.sget(name) or "" for name in _SOURCES)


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
