"""Where the models of two files differ."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import merge
from itertools import accumulate, chain, groupby, islice, pairwise, zip_longest
from typing import TypeVar

from dedup_assets.formats.model import (
    ANY,
    BREAK,
    GAP,
    HYPHENATION,
    JUMP,
    PROSE_BREAK,
    TIGHT_WRAP,
    TOLERANCE,
    WRAP,
    CellSpan,
    MarkCursor,
    MarkSpan,
    MarkValue,
    Model,
    count_letters,
)
from dedup_assets.proofs import printed
from dedup_assets.proofs.base import FileDifference, Mismatch
from dedup_assets.text.long_texts import stretches, words_of

T = TypeVar("T")

_WORDS_ALIGNED = 5_000
"""From the first that differs."""
_MAX_BREAKS = 4
"""In one gap. More come from lines of hyphens, and stand for themselves."""
_SAME_DEPTH = 2.5
"""Points by which lines of one depth may be out of line."""
_STANDS_FOR = {
    WRAP: (" ", BREAK),
    TIGHT_WRAP: ("", " ", BREAK),
    HYPHENATION: ("", "-", "- ", "-" + BREAK),
    PROSE_BREAK: (BREAK,),
}
_END_OF_GAP = re.compile(r"[\s\-\xad](?=[^\s\-\xad])")
_GAP_NAMES = {"": "nothing", " ": "a space", "-": "a hyphen", JUMP: "a jump across the page"}


def differences(first: Model, second: Model) -> Iterator[FileDifference]:
    """Yields where two models differ. If their letters do, nothing else is compared, as positions then disagree."""
    if first.text != second.text and _letters(first.text) != _letters(second.text):
        yield from word_differences(first, second)
        return
    unknown = first.unknown or second.unknown
    # A PDF that holds anything unknown has no marks, and its remainder is a digest. Its look says more.
    in_a_pdf = any(each.unknown and each.family == "pdf" for each in (first, second))
    for what, start, end, one, other in () if in_a_pdf else _mismatches(first, second):
        words = first.excerpt(start, end)
        yield FileDifference(what, f"{first.place(start)}, at “{words}”" if words else first.place(start), one, other)
    if first.remainder == second.remainder:
        return
    if unknown and (in_a_pdf or first.family != second.family or not (first.remainder and second.remainder)):
        which = "Each" if first.unknown == second.unknown else "The first" if first.unknown else "The second"
        yield FileDifference(f"{which} file holds {unknown}, which its text leaves out.")
    else:
        yield from remainder_differences(first.remainder, second.remainder)


def remainder_differences(first: dict[str, bytes], second: dict[str, bytes]) -> Iterator[FileDifference]:
    """Each part that is written otherwise, with what stands around the first byte that differs."""
    for part in sorted(first.keys() | second.keys()):
        if first.get(part) != second.get(part):
            both = [first.get(part, b""), second.get(part, b"")]
            shared = _common_start(*both)
            sides = (each[max(shared - 30, 0) : shared + 30].decode(errors="replace").split() for each in both)
            yield FileDifference(
                "written otherwise", part, *(_quoted(each) * "".join(each).isprintable() for each in sides)
            )


def word_differences(first: Model, second: Model) -> Iterator[FileDifference]:
    from rapidfuzz.distance import Levenshtein  # slow to import

    words = [iter(words_of(each.text.replace(HYPHENATION, ""))) for each in (first, second)]
    position = 0
    while True:
        one, other = (list(islice(each, _WORDS_ALIGNED)) for each in words)
        shared = len(one) if one == other else _common_start(one, other)
        position += count_letters(" ".join(one[:shared]))
        if shared < _WORDS_ALIGNED:
            break
    one, other = one[shared:] + list(islice(words[0], shared)), other[shared:] + list(islice(words[1], shared))
    positions = list(accumulate(map(count_letters, one), initial=position))
    for tag, start, end, other_start, other_end in Levenshtein.opcodes(one, other).as_list():
        if tag != "equal":
            sides = one[start:end], other[other_start:other_end]
            yield FileDifference("text", first.place(positions[start]), *map(_quoted, sides))


def _letters(text: str) -> str:
    return "".join(["".join(each.split()).replace("-", "").replace(HYPHENATION, "") for each in stretches(text)])


def _common_start(one: Sequence[object], other: Sequence[object]) -> int:
    """The length of the common prefix. It bisects, since comparing slices is far quicker than comparing items."""
    return bisect_left(range(min(len(one), len(other))), True, key=lambda at: one[: at + 1] != other[: at + 1])


def _quoted(words: list[str]) -> str:
    return f"“{' '.join(words[:12])[:120]}{' …' * (len(words) > 12)}”" if words else ""


def _mismatches(first: Model, second: Model) -> Iterator[Mismatch]:
    against_print = bool(first.pages) != bool(second.pages)
    tables = (first.tables or second.tables) if against_print else []
    in_cells = [(cell.start, cell.end) for table in tables for cell in table]
    tabs = (first.tabs or second.tabs) if against_print else []
    yield from _gap_mismatches(first, second, [*in_cells, *((each.position, each.position) for each in tabs)])
    tabbed = {tab.line for tab in tabs}  # The pages bear out their spacing, or do not.
    optional = first.styles ^ second.styles
    for kind in sorted((first.marks.keys() | second.marks.keys()) - optional):
        both = [each.marks.get(kind, []) for each in (first, second)]
        if kind == "spacing" and tabbed:
            both = [[mark for mark in marks if mark.start not in tabbed] for marks in both]
        yield from _mark_mismatches(kind, *both)
    if against_print:
        marked_up, pdf = (second, first) if first.pages else (first, second)
        yield from printed.mismatches(marked_up, pdf)
    else:
        yield from _cell_mismatches(first, second)
    yield from _indent_mismatches(first, second, in_cells)
    yield from _picture_mismatches(first, second)


def _covering(ranges: list[tuple[int, int]]) -> Callable[[int], bool]:
    """Returns a test of whether a position lies in one of the ranges, which include both their ends."""
    starts, ends = sorted(start for start, _ in ranges), sorted(end for _, end in ranges)
    return lambda position: bisect_right(starts, position) > bisect_left(ends, position)


def _by_position(
    first: Iterable[tuple[int, T]], second: Iterable[tuple[int, T]]
) -> Iterator[tuple[int, T | None, T | None]]:
    """Joins two sequences whose positions rise. Yields each position with what either has there."""
    others = iter(second)
    other = next(others, None)
    for position, value in first:
        while other and other[0] < position:
            yield other[0], None, other[1]
            other = next(others, None)
        if other and other[0] == position:
            yield position, value, other[1]
            other = next(others, None)
        else:
            yield position, value, None
    yield from ((position, None, value) for position, value in chain([other] if other else [], others))


def _gap_mismatches(first: Model, second: Model, cells: list[tuple[int, int]]) -> Iterator[Mismatch]:
    if first.text == second.text:
        return
    # A text in one piece, as a database holds it, has lost the breaks between its paragraphs of prose.
    run_on = PROSE_BREAK not in first.text or PROSE_BREAK not in second.text
    is_in_cell = _covering(cells)
    for position, one, other in _by_position(_gaps(first.text), _gaps(second.text)):
        if one == other:
            continue
        gaps, in_cell = (one or "", other or ""), is_in_cell(position)
        if _meanings(gaps[0], run_on, in_cell).isdisjoint(_meanings(gaps[1], run_on, in_cell)):
            names = (_GAP_NAMES.get(gap, repr(gap) if gap.strip() else "a line break") for gap in gaps)
            yield Mismatch("what stands between the words", position, position, *names)


def _gaps(text: str) -> Iterator[tuple[int, str]]:
    position = 0
    for pieces in map(GAP.split, stretches(text, _END_OF_GAP)):
        _, *positions = accumulate(map(len, pieces[::2]), initial=position)
        yield from zip(positions, pieces[1::2], strict=False)
        position = positions[-1]


def _meanings(gap: str, run_on: bool, in_cell: bool) -> set[str]:
    """The gaps that a gap may stand for. In a printed cell, lines break wherever the cell ends."""
    if len(gap) - gap.count("-") > _MAX_BREAKS or len(gap) > 1_000:
        return {gap}
    readings = {""}
    for sign in gap:
        meanings = _STANDS_FOR.get(sign, (sign,))
        if (run_on and sign == PROSE_BREAK) or (in_cell and sign.isspace()):
            meanings = (*meanings, " ")
        readings = {before + meaning for before in readings for meaning in meanings}
    return readings


def _spans(marks: Iterable[MarkSpan]) -> Iterator[MarkSpan]:
    return (mark for mark in marks if mark.end > mark.start)


def _points(marks: Iterable[MarkSpan]) -> Iterator[MarkSpan]:
    return (mark for mark in marks if mark.end == mark.start)


def _mark_mismatches(kind: str, first: Sequence[MarkSpan], second: Sequence[MarkSpan]) -> Iterator[Mismatch]:
    if first == second:
        return
    rising = (chain.from_iterable(m[:2] for m in some(each)) for each in (first, second) for some in (_spans, _points))
    cursors = MarkCursor(_spans(first)), MarkCursor(_spans(second))
    for start, end in pairwise(position for position, _ in groupby(merge(*rising))):
        one, other = cursors[0].value_at(start), cursors[1].value_at(start)
        if not _agree(one, other):
            yield Mismatch(kind, start, end, _shown(one), _shown(other))
    for marks in zip_longest(_points(first), _points(second)):
        one, other = (mark and mark.value for mark in marks)
        if None in marks or marks[0].start != marks[1].start or not _agree(one, other):
            start = min(mark.start for mark in marks if mark)
            shown = (_shown(mark.value) if mark and mark.start == start else "" for mark in marks)
            yield Mismatch(kind, start, start, *shown)
            return


def _agree(one: MarkValue | None, other: MarkValue | None) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return abs(one - other) <= TOLERANCE
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(abs(a - b) <= TOLERANCE for a, b in zip(one, other, strict=True))
    return one == other or ANY in (one, other)


def _shown(value: MarkValue | None) -> str:
    if isinstance(value, float | tuple):
        return ", ".join(f"{each:.4g}" for each in (value if isinstance(value, tuple) else (value,)))
    return (value or "")[:120]


def _cell_mismatches(first: Model, second: Model) -> Iterator[Mismatch]:
    if first.tables == second.tables:
        return
    cells = (((at, cell) for at, table in enumerate(each.tables) for cell in table) for each in (first, second))
    for both in zip_longest(*cells):
        if both[0] != both[1]:
            start, end = min((cell.start, cell.end) for _, cell in filter(None, both))
            names = (_cell_name(each[1]) if each and each[1].start == start else "" for each in both)
            yield Mismatch("table cell", start, end, *names)
            return


def _cell_name(cell: CellSpan) -> str:
    span = f", over {cell.rows} by {cell.columns}" if cell.rows * cell.columns > 1 else ""
    return f"row {cell.row + 1}, column {cell.column + 1}{span}"


def _indent_mismatches(first: Model, second: Model, cells: list[tuple[int, int]]) -> Iterator[Mismatch]:
    """Compares indents: exactly within a family of formats, and else only by which line is deeper."""
    if first.indents == second.indents:
        return
    if first.family == second.family:
        least = [math.inf, math.inf]
        for _, one, other in _shared_lines(first, second):
            least = [min(least[0], one), min(least[1], other)]
        for position, one, other in _shared_lines(first, second):
            if abs(one - other - (least[0] - least[1])) > TOLERANCE:
                yield Mismatch("how far the line is indented", position, position + 1)
        return
    is_in_cell = _covering([(start, end - 1) for start, end in cells])
    aligned = [MarkCursor(_spans(each.marks.get("alignment", ()))) for each in (first, second)]
    items = MarkCursor(MarkSpan(each, each + 1, ANY) for each in merge(first.items, second.items))
    # Some formats indent a list as a whole, so items are compared with items. Of lines that are alike, the first tells.
    earliest: dict[bool, dict[tuple[float, float], int]] = {True: {}, False: {}}
    for position, one, other in _shared_lines(first, second):
        if not is_in_cell(position) and all(each.value_at(position) is None for each in aligned):
            earliest[items.value_at(position) is not None].setdefault((one, other), position)
    for lines in earliest.values():
        depths = sorted((*both, position) for both, position in lines.items())
        for (one, other, _), (next_one, next_other, position) in pairwise(depths):
            deeper = next_one - one > _SAME_DEPTH
            if next_other - other <= _SAME_DEPTH if deeper else abs(next_other - other) > _SAME_DEPTH:
                yield Mismatch("how far the line is indented", position, position + 1)


def _shared_lines(first: Model, second: Model) -> Iterator[tuple[int, float, float]]:
    """Yields each position at which both begin a line, with its two indents."""
    for position, one, other in _by_position(first.indents, second.indents):
        if one is not None and other is not None:
            yield position, one, other


def _picture_mismatches(first: Model, second: Model) -> Iterator[Mismatch]:
    for mark, one, other in zip(first.marks.get("picture", ()), first.pictures, second.pictures, strict=False):
        if one != other:
            from dedup_assets.proofs.pixels import pictures_alike  # slow to import

            if not pictures_alike(one, other, mark.value[0] if isinstance(mark.value, tuple) else math.inf):
                yield Mismatch("what the picture shows", mark.start, mark.start)
