"""What a page's markup says about its parts: by tags, roles, and the words in class names and ids."""

import re
from enum import IntEnum
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode


class Hint(IntEnum):
    """Of several hints on one element, the highest counts."""

    NONE = 0
    ASIDE = 1
    """Furniture beside an article, but content on other pages: a caption, a byline, a hidden tab."""
    FRAME = 2
    """A part of the site: a menu, a sidebar, teasers."""
    COMMENTS = 3
    OVERLAY = 4
    """Shown over the page, as a cookie banner is."""


# Each is a whole word of a name, and * stands for any letters.
_WORDS = {
    Hint.OVERLAY: "cookie* consent gdpr modal popup",
    Hint.COMMENTS: "comment comments commentlist disqus respond replies",
    Hint.FRAME: """
        nav navbar navigation menu breadcrumb* pagination pager sidebar* rail footer masthead toolbar skip
        newsletter* subscribe subscription signup login share* sharing social* follow
        related* recommend* popular trending teaser* promo* recirc* outbrain taboola
        ad ads advert* adsense sponsor* banner cta
    """,
    Hint.ASIDE: """
        *caption* credit* byline* author* bio meta metadata date dateline timestamp time published updated
        tags topics categories *gallery slideshow carousel player widget* print copyright disclaimer
        header headline subtitle standfirst dek excerpt more next prev previous button btn rating hidden sr
    """,
}
_PATTERNS = {hint: re.compile("|".join(words.replace("*", r"\w*").split())) for hint, words in _WORDS.items()}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ABOUT_SOMETHING_ELSE = re.compile(r"(?<![^-_ ])(?:has|with|no|non|not|tag|category|is)[-_]|[:\[]")
"""`has-sidebar` is no sidebar, `tag-cookies` is a post's subject, and `md:hidden` holds for one size of screen."""
_TAGS = dict.fromkeys(("aside", "figcaption", "footer", "header", "form", "button", "noscript"), Hint.ASIDE)
_OVERLAYS = ("dialog", "alertdialog")
_ROLES = dict.fromkeys(("complementary", "toolbar"), Hint.FRAME) | dict.fromkeys(_OVERLAYS, Hint.OVERLAY)
_PARTS_OF_CONTENT = frozenset({"td", "th", "tr", "thead", "tbody", "tfoot", "pre", "code"})
"""A cell of the class `date` is a date, and no dateline."""
_NOTE = re.compile(r"footnote|admonition|callout|\b(?:note|tip|warning|caution)\b")
_NAMED_AFTER_THEIR_TEXT = frozenset({"section", "dt", "h1", "h2", "h3", "h4", "h5", "h6"})
_NOT_SHOWN = re.compile(r"display\s*:\s*none")

INLINE_ASIDES = (
    ", ".join(
        f"span[class*={word} i]"
        for word in ("caption", "credit", "byline", "author", "date", "sr-only", "screen-reader")
    )
    + ", time, label"
)

_ARTICLE = (
    'meta[property="og:type"][content=article i], meta[property="article:published_time"], [itemprop=datePublished], '
    ".hentry, .h-entry, .entry-content, .article-body"
)
_ARTICLE_TYPE = re.compile(r'(?:"@type"\s*:\s*\[?\s*"|schema\.org/)(?:\w*NewsArticle|Article|BlogPosting)\b')
_THREAD = (
    "body:is([class*=forum], [class*=bbpress], [class*=thread], #phpbb), html#XF, .postprofile, #answers > .answer"
)
_THREAD_ADDRESS = re.compile(r"/(?:forum|discuss|community\.|threads/|questions/|viewtopic|showthread)")
_ADDRESSES = 'link[rel=canonical], meta[property="og:url"]'
_OTHER_TYPE = re.compile(r"DiscussionForumPosting|QAPage|TechArticle|APIReference")
_OTHER_GENERATOR = re.compile(r"discourse|bulletin|forum|flarum|bb\b|doc|sphinx|wiki|(?:git|md)book", re.IGNORECASE)
"""Programs that make forums and manuals: Docutils, MkDocs, Docusaurus, DocBook, MediaWiki, GitBook and so on."""
_ANCHORS = ':is(h1, h2, h3, h4, h5, h6, dt) > a[href^="#"], a[href^="#"]:is([class*=link], [class*=anchor], .pilcrow)'
_PERMALINK_SIGNS = frozenset("¶#§🔗⚓\uf0c1")
_TOGGLES = "input[type=checkbox]:is([role=button], [aria-controls], [hidden], [class*=toggle]):not([name], form *)"


def hint_of(tag: str, attributes: dict[str, str | None]) -> Hint:
    hint = _TAGS.get(tag) or _ROLES.get(tag, Hint.NONE)
    if not attributes or tag in _PARTS_OF_CONTENT:
        return hint
    classes = attributes.get("class") or ""
    if tag == "aside" and _NOTE.search(classes):
        return Hint.NONE
    if classes:
        hint = max(hint, _hint_in(classes))
    if role := attributes.get("role"):
        hint = max(hint, _ROLES.get(role, hint))
    if (name := attributes.get("id")) and tag not in _NAMED_AFTER_THEIR_TEXT and not classes.startswith("sect"):
        hint = max(hint, _hint_in(name))
    if "hidden" in attributes or ((style := attributes.get("style")) and _NOT_SHOWN.search(style)):
        return max(hint, Hint.ASIDE)
    return hint


@lru_cache(4_096)
def _hint_in(names: str) -> Hint:
    if _ABOUT_SOMETHING_ELSE.search(names := names[:500]):
        names = " ".join(name for name in names.split() if not _ABOUT_SOMETHING_ELSE.search(name))
    return max(map(_hint_of_word, _WORD.findall(names)), default=Hint.NONE)


@lru_cache(4_096)
def _hint_of_word(word: str) -> Hint:
    return next((hint for hint, pattern in _PATTERNS.items() if pattern.fullmatch(word.lower())), Hint.NONE)


def declares_an_article(page: LexborHTMLParser) -> bool:
    """Whether the page's metadata calls it an article or a blog's post, and not a forum's thread or a manual."""
    stated = [node.text() for node in page.css('script[type="application/ld+json"]')]
    types = " ".join([*stated, *(node.attrs.sget("itemtype") for node in page.css("[itemtype]"))])
    generators = " ".join(node.attrs.sget("content") for node in page.css("head > meta[name=generator]"))
    if _OTHER_TYPE.search(types) or _OTHER_GENERATOR.search(generators) or page.css_first(_THREAD):
        return False
    if any(
        _THREAD_ADDRESS.search(node.attrs.sget("href") or node.attrs.sget("content")) for node in page.css(_ADDRESSES)
    ):
        return False
    return bool(_ARTICLE_TYPE.search(types) or page.css_first(_ARTICLE))


def remove_theme_marks(page: LexborHTMLParser) -> None:
    """Removes what a theme adds and nobody reads: a heading's permalink sign, and a checkbox that opens a menu."""
    for node in [*filter(_is_permalink, page.css(_ANCHORS)), *page.css(_TOGGLES)]:
        node.decompose(recursive=False)


def _is_permalink(link: LexborNode) -> bool:
    return link.text().strip() in _PERMALINK_SIGNS
