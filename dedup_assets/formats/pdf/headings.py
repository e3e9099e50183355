"""The headings that a PDF's type and numbering show."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from dedup_assets.formats.pdf.fragments import BULLETS, LARGER, PROSE_WIDTH, Fragment, Style, runs_up_or_down
from dedup_assets.records import Kind

MAX_LINES, MAX_CHARACTERS = 5, 400
"""Of a numbered heading, such as a question. Any other has at most MAX_PLAIN_LINES."""
MAX_PLAIN_LINES = 3
MAX_REPEATS = 3
"""Words in the body's size that stand alone more often than this are a label, such as `Note`."""
PAGES_FOR_A_HEADING = 3
"""Where a heading is numbered or large every so many pages, bold words right above their text are terms."""

NUMBER = re.compile(r"\s*((?:\d{1,2}|[A-Z](?=\.)|[IVX]{2,4}(?=\.))(?:\.\d{1,3})*)\.?\s+(?=\S)")
LABEL = re.compile(r"\s*(?:[^\W\d]++\s+|第\s*)?(?:\d{1,3}[A-Z]?|[A-Z]|[IVX]+)(?:\.\d+)*(?:\s*[章部]|\b\.?)\s*")
"""Such as `2.1`, `Chapter 3` or `Item 1A.`"""

_PARAGRAPH, _TABLE_ROW = Kind.PARAGRAPH, Kind.TABLE_ROW
_MARGINS = (Kind.HEADER, Kind.FOOTER)
_PROSE = 150
"""Characters."""
_TIGHT = 1.4
"""In multiples of the type's size. Lines that are closer have no space between them."""
_OPENS_NO_HEADING = re.compile(
    rf"\s*(?:[{BULLETS}–−-]|\(\w+\)\s+(?-i:[a-z])"
    r"|(?:(?:fig|tab|abb|listing|рис|табл)\w*|[图図表]|page|seite|p[aá]gina)\.?\s*[A-Z]?[.-]?\d)",
    re.IGNORECASE,
)
"""A list item, a caption or a page number."""
_WORD = re.compile(r"[^\W\d_](?:\w|\S[^\d\s])|[\u3040-\u9fff]")


class Headings(NamedTuple):
    """By position among the fragments."""

    found: set[int]
    kickers: set[int]
    """What announces the heading after it."""
    short: list[int]
    """All that could be a heading by its length."""


def find_headings(fragments: Sequence[Fragment], body: Style, page_sizes: Sequence[tuple[int, int]]) -> Headings:
    short = [
        at
        for at, each in enumerate(fragments)
        if (each.kind is _PARAGRAPH and len(each.text) <= MAX_CHARACTERS and len(each.boxes) <= MAX_LINES)
        or (each.kind is _TABLE_ROW and len(each.boxes) == 2 and _is_number_and_title(each))
    ]
    found = _by_type(fragments, short, body, page_sizes)
    kickers = _kickers(fragments, found)
    found -= kickers
    return Headings(found - _bylines(fragments, found), kickers, short)


def _is_number_and_title(row: Fragment) -> bool:
    """A wide tab after a heading's number makes it look like a row of a table."""
    near = row.boxes[1][0] - row.boxes[0][2] < 6 * row.style.size
    return near and len(row.text) <= MAX_CHARACTERS and bool(LABEL.fullmatch(row.text.partition("\n")[0]))


def _by_type(
    fragments: Sequence[Fragment], short: list[int], body: Style, page_sizes: Sequence[tuple[int, int]]
) -> set[int]:
    """Large type, or a section's number in bold, is sure. With a slighter sign, words must stand as headings do."""
    # An exhibit or a preface may be set larger than the body.
    prose = {body} | {each.style for each in fragments if len(each.text) > MAX_CHARACTERS and not each.style.bold}
    sure, likely = set(), []
    for at in short:
        each = fragments[at]
        style, text = each.style, each.text.strip()
        distinct = (style.bold or style.size >= body.size + 1) and style not in prose
        if not (distinct or text[:1].isdigit() or text.isupper()) or style.size < 0.85 * body.size:
            continue
        number = NUMBER.match(text)
        section = number and "." in number[1]
        if not (distinct or section or text.isupper()) or not _is_worded_as_heading(each, text):
            continue
        large = distinct and style.size >= LARGER * body.size
        is_sentence = text.endswith((".", "。")) and len(text) > 40
        is_title = len(each.boxes) <= MAX_PLAIN_LINES and (style.bold or not is_sentence)
        if (large and (number or is_title)) or (section and (style.bold or (style.italic and not is_sentence))):
            sure.add(at)
        elif not (is_sentence or style.monospaced) and _heads_text(fragments, at, page_sizes, plain=not distinct):
            likely.append(at)
    repeats = Counter(fragments[at].text for at in likely)
    likely = [at for at in likely if repeats[fragments[at].text] <= MAX_REPEATS]
    if len(sure) >= max(3, len(page_sizes) / PAGES_FOR_A_HEADING):
        likely = [at for at in likely if not _is_term(fragments[at], fragments[at + 1])]
    return sure.union(likely)


def _is_worded_as_heading(fragment: Fragment, text: str) -> bool:
    if not _WORD.search(text) or _OPENS_NO_HEADING.match(text) or text.endswith((",", ";", "，")):
        return False
    return ". . . ." not in text and not runs_up_or_down(text, fragment.boxes[0])


def _heads_text(fragments: Sequence[Fragment], at: int, page_sizes: Sequence[tuple[int, int]], plain: bool) -> bool:
    """Whether it stands apart from what is above, and over wide text; in `plain` type, right over a paragraph."""
    each, above = fragments[at], fragments[max(at - 1, 0)]
    size, text = each.style.size, each.text.strip()
    if len(each.boxes) > 2 or (": " in text and not text.isupper()) or text[0].islower() or "@" in text:
        return False
    if at and above.page == each.page and 0 <= each.baseline - above.last_baseline < _TIGHT * size:
        return False
    below = [other for other in fragments[at + 1 : at + 5] if other.kind not in _MARGINS]
    if not any(other.right - other.left >= PROSE_WIDTH * size for other in below):
        return False
    if plain and (below[0].kind is not _PARAGRAPH or len(below[0].text) < _PROSE / 2 or text.endswith((".", ":"))):
        return False
    centred = abs(each.left + each.right - page_sizes[each.page - 1][0]) < 4 * size
    return centred or each.left <= min(other.left for other in below[:2]) + 2 * size


def _is_term(fragment: Fragment, below: Fragment) -> bool:
    tight = 0 < below.baseline - fragment.last_baseline < _TIGHT * fragment.style.size
    return (
        tight
        or (fragment.text.isupper() and not fragment.style.bold)
        or fragment.text.rstrip().endswith((":", ".", "："))
    )


def _kickers(fragments: Sequence[Fragment], found: set[int]) -> set[int]:
    """The words that only announce the title under them: `Chapter 3`, or `CHAPTER` and `THREE` on two lines."""
    kickers = set()
    for at in sorted(found):
        if at + 1 not in found or fragments[at].page != fragments[at + 1].page:
            continue
        each, title = fragments[at], fragments[at + 1]
        words = len(each.text.split())
        is_label = LABEL.fullmatch(each.text) or (words == 1 and at - 1 in kickers)
        if (words <= 3 and each.style.size < title.style.size) or (
            is_label and each.style.size <= title.style.size and not NUMBER.match(title.text)
        ):
            kickers.add(at)
    return kickers


def _bylines(fragments: Sequence[Fragment], found: set[int]) -> set[int]:
    """The authors and dates around a title: before the first prose, out of line with it, in a type of their own."""
    prose = next((at for at, each in enumerate(fragments) if len(each.text) > _PROSE or each.kind is _TABLE_ROW), None)
    if prose is None or not (front := [at for at in sorted(found) if at < prose]):
        return set()
    title = max(front, key=lambda at: fragments[at].style.size)
    later = {fragments[at].style for at in found if at > prose}
    text = fragments[prose]
    return {
        at
        for at in front
        if (each := fragments[at]).page == fragments[title].page
        and each.style not in later
        and each.style.size < fragments[title].style.size
        and (each.page != text.page or each.left > text.left + 2 * each.style.size)
        and not (each.style.bold and at + 1 == prose and each.page == text.page)
    }
