"""Sorts a web page's markup into the modelled, the inert and the unknown.

No script is run and no style sheet applied. A page that has either, or any other markup that is not listed here,
therefore equals only a page that is written the same way, but for what is inert.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from dedup_assets.formats.html.blocks import NAVIGATION
from dedup_assets.formats.html.spelling import rules_of
from dedup_assets.formats.inline import TRACKING

_BLOCKS = (
    "html head title body div p h1 h2 h3 h4 h5 h6 ul ol li dl dt dd blockquote pre table caption thead tbody tfoot tr "
    "td th main article section header footer nav aside figure figcaption"
).split()
_MODELLED = {
    tag: set[str]() for tag in (*_BLOCKS, *"span br q b strong i em code u mark s del strike ins sup sub".split())
}
_MODELLED |= {"a": {"href"}, "img": {"src", "alt", "width", "height"}, "ol": {"start", "reversed"}, "li": {"value"}}
_MODELLED |= {tag: {"colspan", "rowspan"} for tag in ("td", "th")}
"""Each element with its attributes."""
_COUNTS, _COUNT = {"start", "value", "colspan", "rowspan"}, re.compile(r"[1-9]\d{0,2}")
_NAMES = {"class", "id", "name"}
"""Without a style sheet or a script they show nothing, but tell one page from another."""
_INERT_ATTRIBUTES = {"lang", "xml:lang", "xmlns", "target", "rel", "border", "cellpadding", "cellspacing"}

_TOKEN_NAME = re.compile(
    r"csrf|xsrf|(?<![a-z])(?:wp)?nonce|authenticity_token|verificationtoken|^_token$|^__(?:viewstate|eventvalid)", re.I
)
_PRODUCER_NAME = re.compile(r"generator|viewport|robots|content-type|x-ua-compatible|theme-color|request-id", re.I)
_INERT_LINKS = ", ".join(
    f"link[rel~={each} i]" for each in "icon preload prefetch preconnect dns-prefetch prev next up".split()
)
_SIGNPOSTS = ", ".join(f"{each} a[title]" for each in NAVIGATION.split(", "))
"""The tooltip of a link in the navigation only names another page, and changes with it."""
_PIXELS = ":is(img, iframe):is([width='0'], [width='1']):is([height='0'], [height='1'])"
_COUNTERS = re.compile(
    r"//[\w.-]*(?:googletagmanager\.com|google-analytics\.com|plausible\.io|cloudflareinsights\.com)/"
)
_COUNTING = re.compile(
    r"(?:window\.)?dataLayer ?= ?(?:window\.)?dataLayer ?\|\| ?\[\];?"
    r"|function gtag\(\) ?\{ ?dataLayer\.push\(arguments\);? ?\}"
    r"|\b(?:gtag|ga|fbq|(?:dataLayer|_paq|_gaq)\.push)\((?:[^()]|\(\))*+\);?"
)
_OF_THE_VISIT = re.compile(
    r"(?:(?<![a-z])nonce|[cx]srf[_-]?(?:token)?|\bbuild[_-]?id(?!\W++\d++[\"'])"
    r"|(?:request|trace)[_-]?id(?=\W++[\da-f-]{16}))"
    r"[\"']? ?[:=] ?[\"'][\w+/=.-]*+[\"']",
    re.IGNORECASE,
)
"""Values in a script that change with each visit or release. A short number may be a page's subject."""
_DEFAULT_STYLE = re.compile(r"font-family|line-height|(?:margin|padding)[a-z-]*|max-width|box-sizing|border-collapse")
_NOT_DEFAULT = re.compile(r"(?<![\w-])-\.?\d|font(?:-family)?\s*:[^,;]*(?:symbol|dings)|url\(", re.IGNORECASE)
"""A negative length, a symbol font or a picture."""
_PAGE_STYLE = re.compile(r"font|font-size|color|background|background-color")
_BLOCK_TAG = f"</?(?:{'|'.join(_BLOCKS)}|meta|link|script|style|form|hr)\\b"
_BETWEEN_BLOCKS = re.compile(rf"({_BLOCK_TAG}[^<>]*+>)\s++(?={_BLOCK_TAG})")


def remove_inert(page: LexborHTMLParser) -> None:
    inert = [node for node in page.css("meta, input[type=hidden i], style") if _is_inert(node)]
    inert += page.css(f"{_INERT_LINKS}, {_PIXELS}")
    if page.root:
        # Outlook shows what a conditional comment holds.
        inert += [node for node in page.root.traverse() if node.is_comment_node and "[if " not in (node.html or "")]
    for script in page.css("script"):
        source = script.text()
        if _COUNTERS.search(script.attrs.sget("src")) or (
            "src" not in script.attrs and not _COUNTING.sub("", source).strip()
        ):
            inert.append(script)
        elif script.first_child:
            script.first_child.replace_with(_OF_THE_VISIT.sub("", source))
    for node in {each.mem_id: each for each in inert}.values():
        node.decompose(recursive=False)
    for node in page.css("noscript:not(:has(*))"):
        if not node.text().strip():
            node.decompose()
    for query, attribute in (("[nonce]", "nonce"), (_SIGNPOSTS, "title")):
        for node in {each.mem_id: each for each in page.css(query)}.values():
            del node.attrs[attribute]


def _is_inert(node: LexborNode) -> bool:
    if node.tag == "style":
        return all(_is_default_style(*rule) for rule in rules_of(node.text()))
    name = node.attrs.sget("name") or node.attrs.sget("http-equiv")
    return "charset" in node.attrs or bool(
        _TOKEN_NAME.search(name) or (node.tag == "meta" and _PRODUCER_NAME.fullmatch(name))
    )


def _is_default_style(selector: str, declarations: str) -> bool:
    """Whether a rule only spaces all blocks of a kind, or sets the type and colours of the whole page."""
    tags = {each.strip().lower() for each in selector.split(",")}
    names = [each.partition(":")[0].strip().lower() for each in declarations.split(";") if each.strip()]
    whole_page = tags <= {"html", "body"}
    known = all(_DEFAULT_STYLE.fullmatch(name) or (whole_page and _PAGE_STYLE.fullmatch(name)) for name in names)
    return known and tags <= {"*", *_BLOCKS} and not _NOT_DEFAULT.search(declarations)


def first_unknown(page: LexborHTMLParser) -> str:
    """Names the first element or attribute that is not modelled; empty if there is none."""
    for node in page.root.traverse() if page.root else ():
        if node.tag not in _MODELLED:
            return f"the element {node.tag}"
        odd = {name for name in node.attributes.keys() & _COUNTS if not _COUNT.fullmatch(node.attrs.sget(name))}
        if unknown := odd | node.attributes.keys() - _MODELLED[node.tag] - _NAMES - _INERT_ATTRIBUTES:
            return f"the attribute {min(unknown)}"
    return ""


def names_in(node: LexborNode) -> str:
    return " ".join(filter(None, (node.attrs.sget(name) for name in sorted(_NAMES))))


def remainder_of(page: LexborHTMLParser) -> dict[str, bytes]:
    markup = _BETWEEN_BLOCKS.sub(r"\1", TRACKING.sub("", (page.root and page.root.html) or ""))
    return {"the markup": markup.removesuffix("</body></html>").rstrip().encode(errors="backslashreplace")}
