"""Finds a mail's signature and a list's footer. No other mail holds their text, so whatever may be more stays."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

from dedup_assets.text.folding import fold
from dedup_assets.text.mail import wording
from dedup_assets.text.mail.lines import Line, Role

MOST_LINES, MOST_CHARACTERS = 12, 800
"""Of a signature or a footer."""
LONGEST_CARD_LINE = 100

_DELIMITER = "-- "
_WRAPPED = 60
"""A line of this length may go on in the next."""
_ADDRESS = re.compile(r"\w@\w|https?://|www\.")
_CONTACT = re.compile(rf"{_ADDRESS.pattern}|\+\d[\d ()./-]{{7}}|(?i:\b(?:tel|phone|fon|fax|mob)\w*\W+\d)")
_MONEY = re.compile(r"[$€£¥]|\b(?:EUR|USD|GBP|CHF|IBAN)\b|\d[.,]\d\d(?![\d.,])(?<![\d.]{6})")
_DEEP_LINK = re.compile(r"https?://(?![\w.]*(?:linkedin|xing)\.com)[^\s/]+/[^\s/?]*[/?]\w")
_SMALL_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}(?=[.,;:!?]?(?!\S))")
_NAME_PART = re.compile(r"[^\W\d_]{2,}")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


def footer_lines(lines: Sequence[Line], from_list: bool) -> range:
    """Returns the positions of a list's footer: a rule, and then nothing but sentences about the list."""
    start = len(lines)
    for at in range(len(lines) - 1, max(len(lines) - 2 * MOST_LINES, 0), -1):
        if lines[at].depth:
            break
        if lines[at].text == "--" or wording.RULE.fullmatch(lines[at].text):
            if at + 1 < start and not _is_footer(lines[at + 1 : start], from_list):
                break
            start = at
    worded = any(wording.OF_LISTS.search(line.folded) for line in lines[start:])
    return range(start if worded else len(lines), len(lines))


def _is_footer(lines: Sequence[Line], from_list: bool) -> bool:
    text = "".join(line.folded + (" " if _goes_on(line) else "\n") for line in lines)
    if sum(len(line.text) for line in lines) > MOST_CHARACTERS or any(line.text[len(line.folded) :] for line in lines):
        return False
    if any(_MONEY.search(line.text) for line in lines):
        return False
    sentences = [each for line in text.split("\n") for each in _SENTENCE_END.split(line.strip()) if each]
    about_list = (
        wording.OF_LISTS.search(each) or (_ADDRESS.search(each) and len(each.split()) <= 3) for each in sentences
    )
    return all(about_list) and bool((_ADDRESS if from_list else wording.LIST_ADDRESS).search(text))


def _goes_on(line: Line) -> bool:
    return len(line.text) >= _WRAPPED and bool(wording.OF_LISTS.search(line.folded))


def signature_lines(lines: Sequence[Line], sender: str) -> Iterator[int]:
    """Yields the positions of the writer's signature. Only their own lines are looked at, and no postscript."""
    name = set(_NAME_PART.findall(fold(sender.rpartition("@")[0] or sender)))
    written = False
    for own, run in groupby(range(len(lines)), lambda at: lines[at].role is Role.OWN):
        if not own:
            continue
        positions = list(run)
        stretch = [lines[at] for at in positions]
        yield from (at for at in positions[-3:] if wording.SENT_FROM_DEVICE.fullmatch(lines[at].folded))
        # Some people type their whole mail below the delimiter.
        for start in range(0 if written else 1, len(stretch)):
            if length := _signature_at(stretch, start, name):
                yield from positions[start : start + length]
        written = True


def _signature_at(stretch: list[Line], start: int, name: set[str]) -> int:
    """Returns the number of lines of the signature that begins here, if one does."""
    first = stretch[start]
    delimited, closing = first.text == "--", wording.CLOSING.fullmatch(first.folded)
    if not (delimited or closing or wording.THANKS.fullmatch(first.folded)):
        return 0
    rest = list(
        takewhile(lambda line: not wording.POSTSCRIPT.match(line.folded), stretch[start + 1 : start + MOST_LINES + 2])
    )
    if not rest:
        return 0
    if first.raw == _DELIMITER and _is_short(rest) and rest[0].paragraph == rest[-1].paragraph == first.paragraph:
        return 1 + len(rest)
    card = list(takewhile(_is_card_line, rest))
    if not card or not _is_short(card):
        return 0
    # A card ends with its last way to reach the writer, or else with their name and the paragraph that it is in.
    reached = [at for at, line in enumerate(card) if _CONTACT.search(line.text)]
    if _is_name(card[0], name):
        named = sum(line.paragraph == card[0].paragraph for line in card[:3])
        length = reached[-1] + 1 if reached else named
    else:
        length = reached[-1] + 1 if reached and delimited and len(card) == len(rest) else 0
    # "Thanks" may be all that the mail says.
    return 1 + length if length and (delimited or closing or (reached and start > 1)) else 0


def _is_short(lines: list[Line]) -> bool:
    return len(lines) <= MOST_LINES and sum(len(line.text) for line in lines) <= MOST_CHARACTERS


def _is_name(line: Line, name: set[str]) -> bool:
    words = _NAME_PART.findall(line.folded)
    return len(words) <= 5 and not name.isdisjoint(words)


def _is_card_line(line: Line) -> bool:
    """Tells a name, a title, an address or a number from a sentence, a caption or an amount."""
    if len(line.text) > LONGEST_CARD_LINE or line.text.endswith((":", "?", "!", "。", "？", "！")):
        return False
    if _MONEY.search(line.text) or _DEEP_LINK.search(line.folded) or wording.OF_BUSINESS.search(line.folded):
        return False
    small = sum(word.islower() for word in _SMALL_WORD.findall(line.text))
    return small <= (0 if line.text.endswith(".") else 2)
