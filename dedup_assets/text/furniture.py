"""Tells which of the paragraphs that a source repeats are furniture: its menus, and its notices about itself.

Repetition and position cannot tell a footer from a warning that ends every page. So a paragraph is furniture only
if its wording shows it to be. Whatever is not recognised is stock text, and stays in the body.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby

from dedup_assets.text.site_wording import NAVIGATION_LABELS, SITE_LABELS, is_notice

LABELS_AT_AN_EDGE, LABELS_INSIDE = 2, 3
"""So many different navigation labels make a menu, at a document's start or end and in mid-text."""
LONGEST_LABEL = 4
"""In words."""
LONGEST_PARAGRAPH = 500
"""In characters. A longer one is neither a line of a menu nor a notice."""
MENU_SHARE = 2 / 3
"""An entry of a menu is held by about as many documents as the menu is. A rarer one is a heading or a status."""

_SEPARATOR = re.compile(r"[|·•»›«‹]|\s[-–—/>]\s")
_SEPARATOR_OR_SENTENCE_END = re.compile(rf"{_SEPARATOR.pattern}|(?<=[.!?])\s")
_LABEL = re.compile(r"[^\W\d_][^\d.,:;!?\t]*")


def learned_furniture(paragraphs: Sequence[str], frequencies: Mapping[str, int]) -> set[int]:
    """Returns the positions of the furniture. `frequencies` has the document frequency of each repeated paragraph."""
    found: set[int] = set()
    if frequencies.keys().isdisjoint(paragraphs):
        return found
    for repeated, positions in groupby(range(len(paragraphs)), lambda at: paragraphs[at] in frequencies):
        if not repeated:
            continue
        run = list(positions)
        at_an_edge = run[0] == 0 or run[-1] == len(paragraphs) - 1
        found.update(_menus(paragraphs, run, frequencies, LABELS_AT_AN_EDGE if at_an_edge else LABELS_INSIDE))
        if at_an_edge:
            found.update(at for at in run if _is_only_notices(paragraphs[at]))
    return found


def _menus(paragraphs: Sequence[str], run: list[int], frequencies: Mapping[str, int], fewest: int) -> Iterator[int]:
    """Yields the positions of menus: from the first navigation label to the last, and the single words beside them."""
    for _, positions in groupby(run, lambda at: bool(_labels(paragraphs[at]))):
        lines = list(positions)
        named = {at: known for at in lines if (known := NAVIGATION_LABELS.intersection(_labels(paragraphs[at])))}
        found = {label for known in named.values() for label in known}
        if len(found) < fewest or found.isdisjoint(SITE_LABELS):
            continue
        first, last = min(named), max(named)
        while first > lines[0] and " " not in paragraphs[first - 1]:
            first -= 1
        while last < lines[-1] and " " not in paragraphs[last + 1]:
            last += 1
        least = MENU_SHARE * min(frequencies[paragraphs[at]] for at in named)
        yield from (at for at in range(first, last + 1) if frequencies[paragraphs[at]] >= least)


@lru_cache(4_096)
def _labels(paragraph: str) -> tuple[str, ...]:
    """Returns the labels that a paragraph consists of, in lower case; none if it has a figure or a sentence in it."""
    if len(paragraph) > LONGEST_PARAGRAPH:
        return ()
    labels = _parts(_SEPARATOR, paragraph.casefold())
    if not all(map(_LABEL.fullmatch, labels)):
        return ()
    if len(labels) == 1 and labels[0] not in NAVIGATION_LABELS:
        # Links in a row often have nothing but spaces between them.
        words = labels[0].split()
        known = len(NAVIGATION_LABELS.intersection(words))
        if known >= LABELS_AT_AN_EDGE and 2 * known > len(words):
            return tuple(words)
    return tuple(labels) if all(len(label.split()) <= LONGEST_LABEL for label in labels) else ()


@lru_cache(4_096)
def _is_only_notices(paragraph: str) -> bool:
    """Tells whether a paragraph is notices, with nothing but names and navigation labels between them."""
    if len(paragraph) > LONGEST_PARAGRAPH:
        return False
    parts = [part.rstrip(".!") for part in _parts(_SEPARATOR_OR_SENTENCE_END, paragraph)]
    others = [part for part in parts if not is_notice(part)]
    return len(others) < len(parts) and all(part.casefold() in NAVIGATION_LABELS or _is_name(part) for part in others)


def _is_name(text: str) -> bool:
    return bool(_LABEL.fullmatch(text)) and text.istitle() and 2 <= len(text.split()) <= LONGEST_LABEL


def _parts(separator: re.Pattern[str], paragraph: str) -> list[str]:
    return list(filter(None, map(str.strip, separator.split(paragraph))))
