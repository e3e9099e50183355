"""What a web page's scripts may show. None is run, so whatever may be content has to agree as it is written."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from dedup_assets.formats.base import digest

_FILLED_BY_SCRIPT = (
    "canvas, app-root, [ng-app], :is(main, #root, #app, #__next, #__nuxt, #content):not(:has(p, td, li))"
)
_PROGRAM_TYPE = re.compile(r"|module|importmap|speculationrules|.*(?:java|ecma)script.*", re.IGNORECASE)
_WRITES_CONTENT = re.compile(
    r"document\.write(?:ln)?\((?!.{0,20}scr)|\.(?:innerHTML|outerHTML|innerText|textContent)\s*\+?=[^=]"
    r"|\.(?:insertAdjacent(?:HTML|Text)|createTextNode|html|text)\([^)]"
)
_HOLDS_DATA = re.compile(
    r"__[A-Za-z_]{1,40}__\s*=[^=]|__next_f|JSON\.parse\(['\"`]|=(?<!Layer=)(?<!Layer =)\s*\[\s*[{\[]"
)
"""The state that a framework renders, or rows of values. A `dataLayer` only serves analytics."""
_SENTENCE = re.compile(r"[\"'`][^\W\d_]{1,40}+,? \w{1,40}+,? \w")
_NAME = re.compile(r"[\"']#?([\w-]{1,100})[\"']")
_TOKEN = re.compile(
    r"(?:\b(?:csp[_-]?)?nonce|[cx]srf[_-]?(?:token)?|\bbuild[_-]?id(?!\W++\d++[\"']))"
    r"[\"']?\s?[:=]\s?[\"'][\w+/=.-]*+[\"']",
    re.IGNORECASE,
)
"""What changes with each visit or release, and is never shown. A build's plain number may be a page's subject."""


def is_filled_by_script(page: LexborHTMLParser) -> bool:
    return page.css_first("script") is not None and page.css_first(_FILLED_BY_SCRIPT) is not None


def scripted_content(page: LexborHTMLParser) -> list[str]:
    """Entries for `Structure.unseen`."""
    return [f"script {digest(_TOKEN.sub('', source.strip()))}" for source in _sources(page)]


def _sources(page: LexborHTMLParser) -> Iterator[str]:
    yield from (template.html or "" for template in page.css("template"))
    scripts = page.css("script")
    if not scripts:
        return
    slots = page.css(":is(div, span, p, table, tbody, td, ul, ol):empty")
    for slot in slots:
        data = (value for name, value in slot.attributes.items() if value and name.startswith("data-"))
        yield from (value for value in data if value.startswith(("{", "[")))
    ids = {slot.id for slot in slots if slot.id}
    for script in scripts:
        source = script.text()
        is_program = _PROGRAM_TYPE.fullmatch((script.attrs.sget("type") or "").strip())
        if source.strip() and (not is_program or _may_show_something(source, ids)):
            yield source


def _may_show_something(program: str, empty_ids: set[str]) -> bool:
    if any(sign.search(program) for sign in (_WRITES_CONTENT, _HOLDS_DATA, _SENTENCE)):
        return True
    return bool(empty_ids) and not empty_ids.isdisjoint(_NAME.findall(program))
