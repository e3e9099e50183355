"""A PDF's headings and their levels: from its outline, and from type and numbering."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from dedup_assets.formats.pdf.fragments import BULLETS, LARGER, PROSE_WIDTH, Fragment, Style, runs_up_or_down
from dedup_assets.records import Kind

MAX_LINES, MAX_CHARACTERS = 5, 400
MAX_REPEATS = 3
"""Words in the body's size that stand alone more often than this are a label, such as `Note`."""
PAGES_FOR_A_HEADING = 3
"""Where a heading is numbered or large every so many pages, bold words right above their text are terms."""

_PARAGRAPH = Kind.PARAGRAPH
_MARGINS = (Kind.HEADER, Kind.FOOTER)
_NUMBER = re.compile(r"\s*((?:\d{1,2}|[A-Z](?=\.)|[IVX]{2,4}(?=\.))(?:\.\d{1,3})*)\.?\s+(?=\S)")
_LABEL = re.compile(r"\s*(?:[^\W\d]+\s*)?(?:\d{1,3}|[A-Z]|[IVX]+)(?:\.\d+)*[A-Z]?\.?\s*[章部]?\s*")
"""Such as `2.1`, `Chapter 3` or `Item 1A.`"""
_CAPTION = re.compile(r"\s*(?:fig|tab|abb|listing|exam?ple|рис|табл|[图図表])\w*\.?\s*[A-Z]?[\d.-]*\d", re.IGNORECASE)
_NO_HEADING = re.compile(rf"^\s*[{BULLETS}–-]|\. ?\. ?\. ?\. ?\.|\w@\w+\.|[,;，]\s*$|^\s*(?i:page|seite|p[aá]gina) \d")
_WORD = re.compile(r"[^\W\d_]\S*[^\W_]|[\u3040-\u9fff]")
_NOT_IN_A_KEY = re.compile(r"[\W_]+")


class Bookmark(NamedTuple):
    level: int
    title: str
    page: int


class _Rank(NamedTuple):
    """How a heading is set. The lesser of two is the more important."""

    smallness: float
    depth: int
    """Of its number."""
    plainness: int


def find_headings(
    fragments: Sequence[Fragment], body: Style, page_sizes: Sequence[tuple[int, int]], bookmarks: Sequence[Bookmark]
) -> dict[int, int]:
    """Marks the headings, and returns their levels by position. A lower level is a more important heading."""
    short = [
        at
        for at, each in enumerate(fragments)
        if len(each.text) <= MAX_CHARACTERS
        and (len(each.boxes) <= MAX_LINES if each.kind is _PARAGRAPH else _is_number_and_title(each))
    ]
    found = _by_type(fragments, short, body, page_sizes)
    kickers = _kickers(fragments, found)
    found -= kickers
    found -= _bylines(fragments, found)
    listed = _in_outline(fragments, short, found, bookmarks)
    ranks = _ranks(fragments, sorted({*found, *listed}), kickers)
    # A heading that the outline leaves out is on the level of those that are set like it, or else below them all.
    deepest = max(listed.values(), default=0)
    level_of = {rank: deepest + 1 + order for order, rank in enumerate(sorted(set(ranks.values())))}
    for (rank, level), _ in reversed(Counter((ranks[at], level) for at, level in listed.items()).most_common()):
        level_of[rank] = level
    for at in ranks:
        fragments[at].kind = Kind.HEADING
    return {at: level_of[rank] for at, rank in ranks.items()} | listed


def _is_number_and_title(row: Fragment) -> bool:
    """A wide tab after a heading's number makes it look like a row of a table."""
    if row.kind is not Kind.TABLE_ROW or len(row.boxes) != 2:
        return False
    return row.boxes[1][0] - row.boxes[0][2] < 6 * row.style.size and bool(
        _LABEL.fullmatch(row.text.partition("\n")[0])
    )


def _by_type(
    fragments: Sequence[Fragment], short: list[int], body: Style, sizes: Sequence[tuple[int, int]]
) -> set[int]:
    sure, likely = [], []
    for at in short:
        each = fragments[at]
        style, text = each.style, each.text
        large = style.size >= LARGER * body.size
        marked = (style.bold and not body.bold) or text.isupper()
        if not (large or marked or (style.italic and text[0].isdigit())) or style.size < 0.85 * body.size:
            continue
        if (
            not _WORD.search(text)
            or _NO_HEADING.search(text)
            or _CAPTION.match(text)
            or runs_up_or_down(text, each.boxes[0])
        ):
            continue
        number = _NUMBER.match(text)
        is_sentence = text.rstrip().endswith((".", "。")) and len(text) > 40
        if number:
            is_sure = large or ("." in number[1] and (style.bold or not is_sentence))
        else:
            is_sure = large and len(each.boxes) < MAX_LINES - 1 and (style.bold or not is_sentence)
        if is_sure:
            sure.append(at)
        elif marked and not is_sentence and not style.monospaced and _heads_text(fragments, at, sizes):
            likely.append(at)
    repeats = Counter(fragments[at].text for at in likely)
    has_enough = len(sure) >= max(3, len(sizes) / PAGES_FOR_A_HEADING)
    likely = [
        at
        for at in likely
        if repeats[fragments[at].text] <= MAX_REPEATS
        and not (has_enough and _is_term(fragments[at], fragments[at + 1]))
    ]
    return {*sure, *likely}


def _heads_text(fragments: Sequence[Fragment], at: int, page_sizes: Sequence[tuple[int, int]]) -> bool:
    """Whether words in the body's size stand as a heading does: apart from what is above, and over prose."""
    each, size = fragments[at], fragments[at].style.size
    if (
        len(each.boxes) > 2
        or (": " in each.text.rstrip() and not each.text.isupper())
        or each.text.lstrip()[0].islower()
    ):
        return False
    if (
        at
        and fragments[at - 1].page == each.page
        and 0 <= each.first_baseline - fragments[at - 1].last_baseline < 1.4 * size
    ):
        return False
    below = [other for other in fragments[at + 1 : at + 5] if other.kind not in _MARGINS]
    if not any(other.right - other.left >= PROSE_WIDTH * size for other in below):
        return False
    centred = abs(each.left + each.right - page_sizes[each.page - 1][0]) < 4 * size
    return centred or each.left <= min(other.left for other in below[:2]) + 2 * size


def _is_term(fragment: Fragment, below: Fragment) -> bool:
    tight = 0 < below.first_baseline - fragment.last_baseline < 1.4 * fragment.style.size
    return tight or not fragment.style.bold or fragment.text.rstrip().endswith((":", ".", "："))


def _kickers(fragments: Sequence[Fragment], found: set[int]) -> set[int]:
    """The words that only announce the title under them: `Chapter 3`, or `CHAPTER` and `THREE` on two lines."""
    kickers = set()
    for at in sorted(found):
        if at + 1 not in found or fragments[at].page != fragments[at + 1].page:
            continue
        each, title = fragments[at], fragments[at + 1]
        words = len(each.text.split())
        is_label = _LABEL.fullmatch(each.text) or (words == 1 and at - 1 in kickers)
        if (words <= 3 and each.style.size < title.style.size) or (
            is_label and each.style.size <= title.style.size and not _NUMBER.match(title.text)
        ):
            kickers.add(at)
    return kickers


def _bylines(fragments: Sequence[Fragment], found: set[int]) -> set[int]:
    """The authors and dates around a title: before the first prose, out of line with it, in a type of their own."""
    prose = next((at for at, each in enumerate(fragments) if len(each.text) > 150 or each.kind is Kind.TABLE_ROW), None)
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


def _in_outline(
    fragments: Sequence[Fragment], short: list[int], found: set[int], bookmarks: Sequence[Bookmark]
) -> dict[int, int]:
    """Finds each bookmark's title on its page, with or without a number. Returns the levels by position."""
    pages = {bookmark.page for bookmark in bookmarks}
    by_key: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
    # What is set as a heading comes first, since a table of contents on the page has the same words.
    for at in sorted((at for at in short if fragments[at].page in pages), key=lambda at: at not in found):
        for key in _keys(fragments[at].text):
            by_key[fragments[at].page, key].append(at)
    levels: dict[int, int] = {}
    for level, title, page in bookmarks:
        places = (at for key in _keys(title) for at in by_key.get((page, key), ()) if at not in levels)
        if (place := next(places, None)) is not None:
            levels[place] = level
    return levels


def _keys(title: str) -> list[str]:
    """A title's letters and digits, and the same without its number."""
    label = _LABEL.match(title)
    bare = [title[label.end() :]] if label and not label[0][-1].isalpha() else []
    return [key for each in (title, *bare) if (key := _NOT_IN_A_KEY.sub("", each).casefold())]


def _ranks(fragments: Sequence[Fragment], headings: list[int], kickers: set[int]) -> dict[int, _Rank]:
    """A heading without a number is as deep as the least deep that are set like it and have one."""
    depths = {at: number[1].count(".") for at in headings if (number := _NUMBER.match(fragments[at].text))}
    least = {fragments[at].style: depth for at, depth in sorted(depths.items(), key=lambda each: -each[1])}
    ranks = {}
    for at in headings:
        style, text = fragments[at].style, fragments[at].text
        labelled = (label := _LABEL.match(text)) and not label[0][-1].isalpha()
        plainness = (
            0 if style in least else 4 * (not labelled) + 2 * (not text.isupper()) + (style.italic or not style.bold)
        )
        ranks[at] = _Rank(-style.size, depths.get(at, 0 if at - 1 in kickers else least.get(style, 9)), plainness)
    return ranks
