"""Where the models of two files differ."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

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
    Mark,
    Model,
    Value,
    count_letters,
)
from dedup_assets.proofs import printed
from dedup_assets.proofs.base import Difference

_WORDS_ALIGNED = 5_000
"""From the first that differs."""
_MOST_BREAKS = 4
"""In one gap. More come from lines of hyphens, and stand for themselves."""
_SAME_DEPTH = 2.5
"""Points by which lines of one depth may be out of line."""
_STANDS_FOR = {
    WRAP: (" ", BREAK),
    TIGHT_WRAP: ("", " ", BREAK),
    HYPHENATION: ("", "-", "- ", "-" + BREAK),
    PROSE_BREAK: (BREAK,),
}
_GAP_NAMES = {"": "nothing", " ": "a space", "-": "a hyphen", JUMP: "a jump across the page"}


class Mismatch(NamedTuple):
    what: str
    start: int
    end: int
    first: str = ""
    second: str = ""


def differences(first: Model, second: Model) -> Iterator[Difference]:
    """Positions mean the same in both only if their letters agree, so nothing else is compared unless they do."""
    if first.text != second.text and GAP.sub("", first.text) != GAP.sub("", second.text):
        yield from other_words(first, second)
        return
    unknown = first.unknown or second.unknown
    # A PDF that holds anything unknown has no marks, and its remainder is a digest. Its look says more.
    in_a_pdf = any(each.unknown and each.family == "pdf" for each in (first, second))
    for what, start, end, one, other in () if in_a_pdf else _mismatches(first, second):
        words = first.excerpt(start, end)
        yield Difference(what, f"{first.place(start)}, at “{words}”" if words else first.place(start), one, other)
    if first.remainder == second.remainder:
        return
    if unknown and (in_a_pdf or first.family != second.family or not (first.remainder and second.remainder)):
        which = "Each" if first.unknown == second.unknown else "The first" if first.unknown else "The second"
        yield Difference(f"{which} file holds {unknown}, which its text leaves out.")
    else:
        yield from other_parts(first.remainder, second.remainder)


def other_parts(first: dict[str, bytes], second: dict[str, bytes]) -> Iterator[Difference]:
    """Each part that is written otherwise, with what stands around the first byte that differs."""
    for part in sorted(first.keys() | second.keys()):
        if first.get(part) != second.get(part):
            both = [first.get(part, b""), second.get(part, b"")]
            shared = _common_start(*both)
            sides = (each[max(shared - 30, 0) : shared + 30].decode(errors="replace").split() for each in both)
            yield Difference(
                "written otherwise", part, *(_quoted(each) * "".join(each).isprintable() for each in sides)
            )


def other_words(first: Model, second: Model) -> Iterator[Difference]:
    from rapidfuzz.distance import Levenshtein

    one, other = (each.text.replace(HYPHENATION, "").split() for each in (first, second))
    shared = _common_start(one, other)
    window = slice(shared, shared + _WORDS_ALIGNED)
    positions = [0, *accumulate(map(count_letters, one))]
    for tag, start, end, other_start, other_end in Levenshtein.opcodes(one[window], other[window]).as_list():
        if tag != "equal":
            sides = one[window][start:end], other[window][other_start:other_end]
            yield Difference("text", first.place(positions[shared + start]), *map(_quoted, sides))


def _common_start(one: Sequence[object], other: Sequence[object]) -> int:
    """Found by halving, since comparing slices is far quicker than comparing their items."""
    return bisect_left(range(min(len(one), len(other))), True, key=lambda at: one[: at + 1] != other[: at + 1])


def _quoted(words: list[str]) -> str:
    return f"“{' '.join(words[:12])[:120]}{' …' * (len(words) > 12)}”" if words else ""


def _mismatches(first: Model, second: Model) -> Iterator[Mismatch]:
    against_print = bool(first.pages) != bool(second.pages)
    tables = (first.tables or second.tables) if against_print else []
    in_cells = sorted((cell.start, cell.end) for table in tables for cell in table)
    tabs = (first.tabs or second.tabs) if against_print else {}
    yield from _other_gaps(first, second, _Ranges(sorted([*in_cells, *((each, each) for each in tabs)])))
    tabbed = {tab.line for tab in tabs.values()}  # The pages bear out their spacing, or do not.
    optional = first.styles ^ second.styles
    for kind in sorted((first.marks.keys() | second.marks.keys()) - optional):
        both = [each.marks.get(kind, []) for each in (first, second)]
        if kind == "spacing":
            both = [[mark for mark in marks if mark.start not in tabbed] for marks in both]
        yield from _other_marks(kind, *both)
    if against_print:
        marked_up, pdf = (second, first) if first.pages else (first, second)
        yield from (Mismatch(*each) for each in printed.mismatches(marked_up, pdf))
    else:
        yield from _other_cells(first, second)
    yield from _other_indents(first, second, in_cells)
    yield from _other_pictures(first, second)


class _Ranges:
    """Whether positions, which are asked for in rising order, lie within one of some ranges or at its border."""

    def __init__(self, ranges: list[tuple[int, int]]) -> None:
        self._ranges = ranges[::-1]

    def holds(self, position: int, *, at_end: bool = True) -> bool:
        while self._ranges and self._ranges[-1][1] < position + (not at_end):
            self._ranges.pop()
        return bool(self._ranges) and self._ranges[-1][0] <= position


def _other_gaps(first: Model, second: Model, cells: _Ranges) -> Iterator[Mismatch]:
    if first.text == second.text:
        return
    one, other = _gaps(first.text), _gaps(second.text)
    # A text in one piece, as a database holds it, has lost the breaks between its paragraphs of prose.
    run_on = PROSE_BREAK not in first.text or PROSE_BREAK not in second.text
    for position in sorted({position for position, _ in one.items() ^ other.items()}):
        gaps = one.get(position, ""), other.get(position, "")
        in_cell = cells.holds(position)
        if _readings(gaps[0], run_on, in_cell).isdisjoint(_readings(gaps[1], run_on, in_cell)):
            names = (_GAP_NAMES.get(gap, repr(gap) if gap.strip() else "a line break") for gap in gaps)
            yield Mismatch("what stands between the words", position, position, *names)


def _gaps(text: str) -> dict[int, str]:
    pieces = GAP.split(text)
    return dict(zip(accumulate(map(len, pieces[::2])), pieces[1::2], strict=False))


def _readings(gap: str, run_on: bool, in_cell: bool) -> set[str]:
    """What the gap may stand for. In a printed cell, lines break wherever the cell ends."""
    if len(gap) - gap.count("-") > _MOST_BREAKS or len(gap) > 1_000:
        return {gap}
    readings = {""}
    for sign in gap:
        meanings = _STANDS_FOR.get(sign, (sign,))
        if (run_on and sign == PROSE_BREAK) or (in_cell and sign.isspace()):
            meanings = (*meanings, " ")
        readings = {before + meaning for before in readings for meaning in meanings}
    return readings


def _other_marks(kind: str, first: list[Mark], second: list[Mark]) -> Iterator[Mismatch]:
    if first == second:
        return
    borders = sorted({position for mark in (*first, *second) for position in mark[:2]})
    values = zip(_values(first, borders), _values(second, borders), strict=True)
    for (start, end), (one, other) in zip(pairwise(borders), values, strict=True):
        if not _agree(one, other):
            yield Mismatch(kind, start, end, _shown(one), _shown(other))
    for marks in zip_longest(*([mark for mark in each if mark.start == mark.end] for each in (first, second))):
        one, other = (mark and mark.value for mark in marks)
        if None in marks or marks[0].start != marks[1].start or not _agree(one, other):
            start = min(mark.start for mark in marks if mark)
            shown = (_shown(mark.value) if mark and mark.start == start else "" for mark in marks)
            yield Mismatch(kind, start, start, *shown)
            return


def _values(marks: list[Mark], borders: list[int]) -> Iterator[Value | None]:
    """For each stretch between two borders."""
    left = [mark for mark in reversed(marks) if mark.end > mark.start]
    for start in borders[:-1]:
        while left and left[-1].end <= start:
            left.pop()
        yield left[-1].value if left and left[-1].start <= start else None


def _agree(one: Value | None, other: Value | None) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return abs(one - other) <= TOLERANCE
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(abs(a - b) <= TOLERANCE for a, b in zip(one, other, strict=True))
    return one == other or ANY in (one, other)


def _shown(value: Value | None) -> str:
    if isinstance(value, float | tuple):
        return ", ".join(f"{each:.4g}" for each in (value if isinstance(value, tuple) else (value,)))
    return (value or "")[:120]


def _other_cells(first: Model, second: Model) -> Iterator[Mismatch]:
    cells = ([(number, cell) for number, table in enumerate(each.tables) for cell in table] for each in (first, second))
    for both in zip_longest(*cells):
        if both[0] != both[1]:
            start, end = min(each[1][:2] for each in both if each)
            names = (
                f"row {cell.row + 1}, column {cell.column + 1}"
                + f", over {cell.rows} by {cell.columns}" * (cell[4:] != (1, 1))
                if each and (cell := each[1]).start == start
                else ""
                for each in both
            )
            yield Mismatch("table cell", start, end, *names)
            return


def _other_indents(first: Model, second: Model, cells: list[tuple[int, int]]) -> Iterator[Mismatch]:
    """Within a family of formats they must be equal. Others measure otherwise, and must agree on which is deeper."""
    positions = sorted(first.indents.keys() & second.indents.keys())
    if first.family == second.family:
        shift = min((first.indents[each] for each in positions), default=0) - min(
            (second.indents[each] for each in positions), default=0
        )
        moved = (each for each in positions if abs(first.indents[each] - second.indents[each] - shift) > TOLERANCE)
        yield from (Mismatch("how far the line is indented", each, each + 1) for each in moved)
        return
    aligned = [mark[:2] for each in (first, second) for mark in each.marks.get("alignment", ())]
    placed_otherwise = _Ranges(sorted(cells + aligned))
    positions = [each for each in positions if not placed_otherwise.holds(each, at_end=False)]
    items = first.items | second.items
    # Some formats indent a list as a whole, so items are compared with items.
    for lines in ([each for each in positions if each in items], [each for each in positions if each not in items]):
        depths = sorted((first.indents[each], second.indents[each], each) for each in lines)
        for (one, other, _), (next_one, next_other, position) in pairwise(depths):
            deeper = next_one - one > _SAME_DEPTH
            if next_other - other <= _SAME_DEPTH if deeper else abs(next_other - other) > _SAME_DEPTH:
                yield Mismatch("how far the line is indented", position, position + 1)


def _other_pictures(first: Model, second: Model) -> Iterator[Mismatch]:
    for mark, one, other in zip(first.marks.get("picture", ()), first.pictures, second.pictures, strict=False):
        if one != other:
            from dedup_assets.proofs.pixels import pictures_alike

            if not pictures_alike(one, other, mark.value[0] if isinstance(mark.value, tuple) else math.inf):
                yield Mismatch("what the picture shows", mark.start, mark.start)
