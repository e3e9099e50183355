"""Writes into a web page's text what it shows other than by words: ticks, values, numbers, raised and struck text."""

import re
from collections.abc import Iterator
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from dedup_assets.formats.inline import inserted, struck_out, subscript, superscript

LINE_BREAK = "\u2028"

_RESPELT = {"sup": superscript, "sub": subscript, "ins": inserted} | dict.fromkeys(("s", "del", "strike"), struck_out)
_STYLED_AS = re.compile(r"(?P<s>line-through)|vertical-align\s*:\s*(?:(?P<sup>super)|(?P<sub>sub))", re.IGNORECASE)
_COMMENT = re.compile(r"/\*(?:(?!\*/).)*+(?:\*/)?", re.DOTALL)
_MAX_RULES = 200
_MAX_RESPELT = 50_000
"""Pieces of text. Each level of nesting goes through all the text below it again."""


def spell_out(page: LexborHTMLParser) -> bool:
    """Rewrites the page in place. Returns False if it nests too deep for all of it to be spelled out."""
    effects = [*_styled(page), *((node.tag or "", node) for node in page.css(", ".join(_RESPELT)))]
    for node in page.css("script, style, template, datalist"):
        node.decompose(recursive=False)
    for node in page.css("input, select, progress, meter"):
        node.insert_before(_value(node))
        node.decompose(recursive=False)
    for node in page.css("q"):
        node.insert_before("“")
        node.insert_after("”")
    for node in page.css("br"):
        node.insert_before(LINE_BREAK)
    for items in page.css("ol"):
        _number(items)
    return _respell(effects)


def rules_of(sheet: str) -> Iterator[tuple[str, str]]:
    """The selector and the declarations of each rule of a style sheet."""
    for rule in _COMMENT.sub("", sheet).split("}"):
        if rule.strip():
            selector, _, declarations = rule.rpartition("{")
            yield selector, declarations


def _styled(page: LexborHTMLParser) -> Iterator[tuple[str, LexborNode]]:
    """The elements that the page's own styles strike out, raise or lower. Linked sheets are not fetched."""
    for node in page.css("[style*=line-through i], [style*=vertical-align i]"):
        if found := _STYLED_AS.search(node.attrs.sget("style")):
            yield found.lastgroup or "", node
    sheet = "".join(node.text() for node in page.css("style"))
    # A sheet has thousands of rules, and a plain search is many times faster than the pattern.
    likely = (rule for rule in rules_of(sheet) if "line-thr" in (lower := rule[1].lower()) or "vertical-al" in lower)
    rules = [(selector, found) for selector, stated in likely if (found := _STYLED_AS.search(stated))]
    for selector, found in rules[:_MAX_RULES]:
        with suppress(SelectolaxError):  # A browser, too, skips a rule that it does not understand.
            yield from ((found.lastgroup or "", node) for node in page.css(selector) if node.tag not in _RESPELT)


def _respell(effects: list[tuple[str, LexborNode]]) -> bool:
    left = _MAX_RESPELT
    for effect, node in effects:
        inside = list(node.traverse(include_text=True))
        if (left := left - len(inside)) < 0:
            return False
        for piece in inside:
            if piece.is_text_node:
                piece.replace_with(_RESPELT[effect](piece.text()))
    return True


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
    """Writes the items' numbers into an ordered list, since other text refers to them."""
    children = [child for child in items.iter() if child.tag == "li"]
    step = -1 if "reversed" in items.attrs else 1
    number = whole_number(items, "start", len(children) if step < 0 else 1)
    for item in children:
        number = whole_number(item, "value", number)
        texts = (each for each in item.traverse(include_text=True) if each.is_text_node and each.text().strip())
        if first := next(texts, None):
            first.insert_before(f"{number}. ")
        number += step


def whole_number(node: LexborNode, attribute: str, default: int) -> int:
    value = (node.attrs.sget(attribute) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default
