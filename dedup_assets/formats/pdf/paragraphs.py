"""Paragraphs, list items and footnotes, and where they go on in the next column or on the next page."""

import re

from dedup_assets.formats.pdf.fragments import (
    LARGER,
    LIST_MARK,
    PROSE_WIDTH,
    SECTION_NUMBER,
    Fragment,
    Style,
    ends_sentence,
    is_full,
    runs_up_or_down,
)
from dedup_assets.records import Kind
from dedup_assets.text.running_heads import NARROW_MARGIN

SINGLE_SPACING, WIDE_SPACING, DOUBLE_SPACING = 1.3, 1.9, 2.6
"""The most from baseline to baseline, in multiples of the type's size."""

_PARAGRAPH, _LIST_ITEM, _CODE = Kind.PARAGRAPH, Kind.LIST_ITEM, Kind.CODE
_ASIDE = frozenset({Kind.HEADER, Kind.FOOTER, Kind.NOTE, Kind.FIELD, Kind.COMMENT})
_NOTE_MARK = re.compile(r"\s*[\d⁰¹²³⁴-⁹*∗†‡§®™]")


def join_lines(fragments: list[Fragment]) -> list[Fragment]:
    """Joins the parts of a paragraph that stand under each other. MuPDF parts them at wide spacing and at indents."""
    result: list[Fragment] = []
    leading: dict[float, float] = {}
    above = None
    for each in fragments:
        if each.kind is not _PARAGRAPH:
            above = None
        elif above and above.page == each.page and _wraps_into(above, each, leading):
            above.extend(each)
            continue
        else:
            above = each
        result.append(each)
    return result


def _wraps_into(above: Fragment, below: Fragment, leading: dict[float, float]) -> bool:
    """`leading` has, by size, the step at which a sentence last went on. It is kept up to date here."""
    size, step, last = below.style.size, below.baseline - above.last_baseline, above.boxes[-1]
    if not 0.5 * size < step < DOUBLE_SPACING * size:
        return False
    usual = step <= leading.get(size, SINGLE_SPACING * size) + 1
    finished = ends_sentence(above.text)
    if (finished and not usual) or below.left > last[2] or below.right < last[0] or not _may_run_on(above, below):
        return False
    first = below.boxes[0]
    indent = first[0] - last[0]
    centred = abs(indent + first[2] - last[2]) <= 3 < abs(indent)
    if centred and above.style == below.style and step < 1.35 * size and not finished:
        return True  # A title, or the head of a column.
    margin = max(above.right, below.right)
    if margin - above.left < PROSE_WIDTH * size or not is_full(last, margin, below.text, size):
        return False
    if finished:
        hangs = len(above.boxes) == 1 and indent < 4 * size and LIST_MARK.match(above.text)
        return bool(hangs and indent > 0) or (abs(indent) < size / 2 and size in leading)
    if below.text.lstrip()[:1].islower() and (usual or abs(indent) < 4 * size):
        if step < WIDE_SPACING * size or len(above.boxes) == 1:
            leading[size] = step
        return True
    if above.style.bold and below.style.bold and step < 1.5 * size:
        return True
    # Until the spacing is known, only a line across the page shows that it is wide.
    across = size not in leading and last[2] >= margin - size and last[2] - last[0] > 2 * PROSE_WIDTH * size
    return indent < 4 * size and (usual or (across and step < WIDE_SPACING * size))


def _may_run_on(before: Fragment, after: Fragment) -> bool:
    """Whether type and wording allow that two fragments are one paragraph."""
    one, other = before.style, after.style
    if max(one.size, other.size) >= LARGER * min(one.size, other.size) and not (one.monospaced or other.monospaced):
        return False
    if one.bold != other.bold:
        first = after.text.lstrip()[:1]
        if not (first.islower() or (one.bold and first in "(“”\"'‘")):
            return False
    return not (LIST_MARK.match(after.text) or (other.bold and SECTION_NUMBER.match(after.text)))


def mark_notes(fragments: list[Fragment], body: Style) -> None:
    """Marks the small type that ends a page or a column, from a footnote's mark on; and what runs up the margin."""
    small: list[Fragment] = []
    after_text, limit = 0, 0.92 * body.size
    for each in [*fragments, Fragment(_PARAGRAPH, "")]:
        if each.kind is _PARAGRAPH and 0 < each.right < NARROW_MARGIN and runs_up_or_down(each.text, each.boxes[0]):
            each.kind = Kind.NOTE
        if each.kind in _ASIDE:
            continue
        is_small = each.style.size <= limit and each.kind in (_PARAGRAPH, _CODE)
        if small and (each.page != small[0].page or not is_small):
            if each.page != small[0].page or each.baseline < small[0].baseline:
                for note in small:
                    note.kind = Kind.NOTE if note.kind is _PARAGRAPH else note.kind
            small = []
        if not is_small:
            after_text = each.page
        elif small or (after_text == each.page and each.kind is _PARAGRAPH and _NOTE_MARK.match(each.text)):
            small.append(each)


def mark_list_items(fragments: list[Fragment]) -> None:
    """A bullet leaves the text, as in formats with markup; a number or a dash stays. Indents are within the list."""
    edge = None
    for each in fragments:
        if each.kind is _PARAGRAPH and (mark := LIST_MARK.match(each.text)) and "\n" not in mark[0]:
            edge = each.left if edge is None or not 0 <= each.left - edge < 10 * each.style.size else edge
            each.kind, each.indent = _LIST_ITEM, each.left - edge
            if mark[1]:
                each.text, each.bullet = each.text[mark.end() :], True
        elif edge is not None and each.left <= edge and each.kind not in _ASIDE:
            edge = None


def mark_continuations(fragments: list[Fragment]) -> None:
    """Marks what goes on from the foot of a page or a column."""
    before = None
    for each in fragments:
        if each.kind in _ASIDE:
            continue
        if before and (
            each.page != before.page or (each.left >= before.right and each.baseline < before.last_baseline)
        ):
            each.continues = each.page - before.page <= 1 and _goes_on(before, each)
            if each.continues and before.kind is _LIST_ITEM:
                each.kind = before.kind
        before = each


def _goes_on(before: Fragment, after: Fragment) -> bool:
    if before.kind is _CODE:
        return after.kind is _CODE and before.style == after.style
    if (
        before.kind not in (_PARAGRAPH, _LIST_ITEM, Kind.CELL)
        or after.kind is not _PARAGRAPH
        or not _may_run_on(before, after)
    ):
        return False
    size, last = before.style.size, before.boxes[-1]
    if before.right - before.left < PROSE_WIDTH * size or ends_sentence(before.text):
        return False
    if after.text.lstrip()[:1].islower():
        return True
    margin = max(before.right, before.left + after.right - after.left - 3 * size)
    return after.boxes[0][0] - after.left < size and is_full(last, margin, after.text, size)
