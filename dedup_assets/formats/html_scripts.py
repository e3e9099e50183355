"""What a web page's scripts may show. None is run, so whatever may be content has to agree as it is written."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from dedup_assets.formats.base import digest
from dedup_assets.formats.inline import TRACKING

_FILLED_BY_SCRIPT = (
    "canvas, app-root, [ng-app], :is(main, #root, #app, #__next, #__nuxt, #content):not(:has(p, td, li))"
)
_PROGRAM_TYPE = re.compile(r"|module|importmap|speculationrules|.*(?:java|ecma)script.*", re.IGNORECASE)
_WRITES_CONTENT = re.compile(
    r"document\.write(?:ln)?\((?!.{0,20}scr)|\.(?:innerHTML|outerHTML|innerText|textContent)\s*\+?=[^=]"
    r"|\.(?:insertAdjacent(?:HTML|Text)|createTextNode|html|text)\([^)]"
)
_HOLDS_DATA = re.compile(r"__[A-Za-z_]{1,40}__\s*=[^=]|__next_f|JSON\.parse\(['\"`]|=\s*\[\s*[{\[]")
"""The state that a framework renders, or rows of values."""
_SENTENCE = re.compile(r"[\"'`][^\W\d_]{1,40}+,? \w{1,40}+,? \w")
_NAME = re.compile(r"[\"']#?([\w-]{1,100})[\"']")
_TOKEN = re.compile(
    r"(?:(?:(?<![a-z])|csp)nonce|[cx]srf[_-]?(?:token)?|\bbuild[_-]?id(?!\W++\d++[\"'])"
    r"|(?:request|trace|correlation)[_-]?id(?=\W++[\da-f-]{16}))"
    r"[\"']?[:=][\"'][\w+/=.-]*+[\"']|\.(?:js|css)\?v(?:er)?=[\w.]++",
    re.IGNORECASE,
)
"""What changes with each visit or release, and is never shown. A short number may be a page's subject."""
_CLOCK = re.compile(
    r"\b(?:ts|now|timestamp|server_?time|(?:render|generat)ed_?at)[\"']?[:=][\"']?\d[\d:.TZ+-]*+", re.IGNORECASE
)
_ANALYTICS = re.compile(
    r"\b(?:(?:gtag|ga|fbq|Error|(?:dataLayer|_paq|_gaq)\.push|(?:analytics|console|googletag)\.\w++)\([^()]*+\)"
    r"|(?:dataLayer|digitalData|utag_data|_gaq|__CF\$cv\$params)=[\[{][^;()=]*+);?"
)
"""What is handed to a counter or a log."""
_LAYOUT = re.compile(
    r"""("(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`[^`]*+`?)"""
    r"|(?<!\S)//[^\n]*+|(?<![^\s;,(){}])/\*.*?(?:\*/|\Z)|(?<!\w)\s++|\s++(?!\w)",
    re.DOTALL,
)
"""A string, which stays; or a comment or spaces that a minifier takes away."""


def is_filled_by_script(page: LexborHTMLParser) -> bool:
    return page.css_first("script") is not None and page.css_first(_FILLED_BY_SCRIPT) is not None


def scripted_content(page: LexborHTMLParser) -> list[str]:
    """Entries for `Structure.unseen`."""
    return [f"script {digest(source)}" for source in _sources(page) if source]


def without_layout(markup: str) -> str:
    return " ".join(markup.split()).replace("> <", "><")


def _sources(page: LexborHTMLParser) -> Iterator[str]:
    yield from (without_layout(template.html or "") for template in page.css("template"))
    scripts = page.css("script")
    if not scripts:
        return
    slots = page.css(":is(div, span, p, table, tbody, td, ul, ol):empty")
    for slot in slots:
        data = (value for name, value in slot.attributes.items() if value and name.startswith("data-"))
        yield from (_lasting(value) for value in data if value.startswith(("{", "[")))
    ids = {slot.id for slot in slots if slot.id}
    for script in scripts:
        source, kind = script.text(), (script.attrs.sget("type") or "").strip()
        if not _PROGRAM_TYPE.fullmatch(kind):
            yield _lasting(source) if "json" in kind else _ANALYTICS.sub("", without_layout(source))
        elif _may_show_something(source, ids) and _may_show_something(program := _lasting(source), ids):
            yield program


def _lasting(source: str) -> str:
    """The script without what the next visit may change. Several times are data; one is that of the visit."""
    source = _ANALYTICS.sub("", _LAYOUT.sub(r"\1", source))
    source = TRACKING.sub("", _TOKEN.sub("", source)).rstrip(";")
    timeless, times = _CLOCK.subn("", source)
    return timeless if times == 1 else source


def _may_show_something(program: str, empty_ids: set[str]) -> bool:
    if any(sign.search(program) for sign in (_WRITES_CONTENT, _HOLDS_DATA, _SENTENCE)):
        return True
    return bool(empty_ids) and not empty_ids.isdisjoint(_NAME.findall(program))
