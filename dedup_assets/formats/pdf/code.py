"""Listings: text in a monospaced font, in a document that is set in another or is all code."""

from collections import defaultdict
from itertools import pairwise
from statistics import median

from dedup_assets.formats.pdf.fragments import LARGER, Fragment, Style, ends_sentence
from dedup_assets.records import Box, Kind

_WIDEST_PITCH = 0.75
"""As a share of the size. Fonts for Chinese and Japanese are monospaced too, and wider."""
_MAX_BLANK_LINES = 2
_MAX_SPACES = 160
_SAMPLE = 800
_READ = (Kind.PARAGRAPH, Kind.TABLE_ROW)


def with_code(fragments: list[Fragment], body: Style) -> list[Fragment]:
    """Makes one fragment of each listing on a page, with spaces for its indents and gaps, and its blank lines."""
    if body.monospaced and not _is_a_program(fragments):
        return fragments
    typed = [
        at
        for at, each in enumerate(fragments)
        if each.style.monospaced and each.kind in _READ and each.style.size < LARGER * body.size
    ]
    pitches = _pitches([fragments[at] for at in typed])
    listings: list[list[int]] = []
    for at in typed:
        each = fragments[at]
        if not (pitch := pitches.get(each.style)):
            continue
        if listings and listings[-1][-1] == at - 1 and _is_below(each, fragments[at - 1]):
            if _has_pitch(each, pitch):
                listings[-1].append(at)
        elif _has_pitch(each, pitch) and not _is_in_a_table_or_sentence(fragments, at):
            listings.append([at])
    result, done = [], 0
    for listing in listings:
        parts = fragments[listing[0] : listing[-1] + 1]
        result += [*fragments[done : listing[0]], _listing(parts, pitches[parts[0].style])]
        done = listing[-1] + 1
    return result + fragments[done:]


def _is_a_program(fragments: list[Fragment]) -> bool:
    """Tells printed source code from a typed letter, by how its lines end."""
    lines = [line.rstrip() for each in fragments for line in each.text.split("\n")]
    return 5 * sum(line.endswith((";", "{", "}", "):", "()")) for line in lines) >= len(lines)


def _pitches(fragments: list[Fragment]) -> dict[Style, float]:
    """The width of a letter in each style."""
    widths: defaultdict[Style, list[float]] = defaultdict(list)
    for each in fragments:
        if len(widths[each.style]) > _SAMPLE:
            continue
        for line, box in zip(each.text.split("\n"), each.boxes, strict=True):
            # Boxes are cut to whole points.
            widths[each.style] += [(box[2] - box[0] + 0.5) / max(len(line), 1)] * (1 if len(line) < 10 else 4)
    pitches = {style: median(found) for style, found in widths.items()}
    return {style: pitch for style, pitch in pitches.items() if 0.45 < pitch / style.size < _WIDEST_PITCH}


def _has_pitch(fragment: Fragment, pitch: float) -> bool:
    """Whether all of it is monospaced. Prose that only begins with a word of code is narrower."""
    if len(fragment.boxes) > 2 and fragment.kind is Kind.PARAGRAPH:
        return True
    letters = len(fragment.text) - len(fragment.boxes) + 1
    return sum([box[2] - box[0] + 1 for box in fragment.boxes]) >= 0.96 * pitch * letters


def _is_below(fragment: Fragment, above: Fragment) -> bool:
    step = (fragment.baseline - above.last_baseline) / above.style.size
    return fragment.page == above.page and -0.3 < step < 1.4 * (_MAX_BLANK_LINES + 1)


def _is_in_a_table_or_sentence(fragments: list[Fragment], at: int) -> bool:
    """Whether other text stands beside it, or runs on into it."""
    each = fragments[at]
    top, bottom, size = each.boxes[0][1], each.boxes[-1][3], each.style.size
    for other in fragments[max(at - 1, 0) : at + 2]:
        if other.page != each.page or other.style.monospaced or not other.boxes:
            continue
        if other.boxes[0][1] < bottom - size / 3 and other.boxes[-1][3] > top + size / 3:
            return True
        if 0 < each.baseline - other.last_baseline < 1.35 * other.style.size and len(each.boxes) == 1:
            return other.kind is Kind.TABLE_ROW or (other.boxes[-1][2] > each.right and not ends_sentence(other.text))
    return False


def _listing(parts: list[Fragment], pitch: float) -> Fragment:
    """Each line's box begins at the listing's left edge, so that it spans the spaces too."""
    first, left = parts[0], min([part.left for part in parts])
    first.kind = Kind.CODE
    if len(parts) == len(first.boxes) == 1:
        return first
    pieces = [piece for part in parts for piece in zip(part.text.split("\n"), part.boxes, strict=True)]
    rows: list[tuple[str, Box]] = []
    for text, box in pieces:
        beside = rows and abs(box[3] - rows[-1][1][3]) < first.style.size / 2 and box[0] >= rows[-1][1][2]
        before = rows.pop()[0].rstrip() + " " if beside else ""
        column = min(round((box[0] - left) / pitch), _MAX_SPACES)
        rows.append((before.ljust(column) + text, (left, *box[1:])))
    steps = [below[1][3] - above[1][3] for above, below in pairwise(rows)]
    leading = min([step for step in steps if step >= first.style.size] + [1.5 * first.style.size])
    lines = rows[:1]
    for step, row in zip(steps, rows[1:], strict=True):
        lines += [("", (left, row[1][1], left, row[1][1]))] * min(round(step / leading) - 1, _MAX_BLANK_LINES) + [row]
    first.text, first.boxes = "\n".join([text for text, _ in lines]), tuple([box for _, box in lines])
    first.left, first.right, first.last_baseline = left, max([part.right for part in parts]), parts[-1].last_baseline
    return first
