"""Finds what a mail quotes of the mails that it answers.

Marks and headers only nominate. A paragraph counts as quoted if the other mail has all its words and figures in one
run, so an answer between the lines and a paragraph that has been edited do not.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise, takewhile
from typing import NamedTuple

from dedup_assets.text.dates import MONTHS
from dedup_assets.text.folding import fold
from dedup_assets.text.mail.lines import Line, Role
from dedup_assets.text.mail.wording import INTRODUCING_WORDS
from dedup_assets.text.spelling import UNSPACED, normalise_spelling

FEWEST_UNMARKED = 8
"""In tokens. A shorter paragraph without `>` may be an answer that the other mail happens to hold too."""
FEWEST_OUT_OF_TURN = 3
"""In words. So short a paragraph is a quote only if it is whole lines of the other mail; a shorter one, the next."""
OPENING = 20
"""So many tokens at the start of a mail find it again where no header names it."""

_UNKNOWN_WORDS = 2
"""In each line of an introduction: a weekday, a time zone, or a name from an address book."""
_TOKEN = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+|-(?= ?\d)|[^\w\s*•·|-]")
"""Without the signs by which plain text shows stress, bullets and rules."""
_ADDED_BY_PROGRAMS = re.compile(r"<(?:mailto|tel):[^\s<>]{1,200}>|\[cid:[^\s\[\]]{1,200}\]")
_REPEATED_LINK = re.compile(r"(?<!\S)(?:https?://)?([^\s<>]{4,300}?)/? ?<https?://\1/?>")
_PLAIN = str.maketrans({**dict.fromkeys("‘’´`", "'"), **dict.fromkeys("“”„", '"'), "–": "-", "—": "-", "…": "..."})
_SNIP = re.compile(r"[\[(<] ?(?:\.\.\.|…|snip(?:ped)?) ?[\])>]|^(?:\.\.\.|…)|(?:\.\.\.|…)$", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{2,}")


def tokens_of(text: str) -> list[str]:
    """Returns the words and signs that survive being quoted by any program."""
    if not text.isascii():
        text = normalise_spelling(text).translate(_PLAIN)
    if "<http" in text:
        text = _REPEATED_LINK.sub(lambda found: found[0].partition("<")[0], text)
    return _TOKEN.findall(_ADDED_BY_PROGRAMS.sub("", text))


def _spaced(tokens: Iterable[str]) -> str:
    return "".join([f" {token}" for token in tokens])


class QuotedMail:
    """The text of a mail that another may quote."""

    def __init__(self, lines: Iterable[Line], header_fields: str) -> None:
        by_line = [tokens_of(line.text) for line in lines]
        spaced = list(map(_spaced, by_line))
        self._text = "".join(spaced) + " "
        self.line_ends = set(accumulate(map(len, spaced), initial=0))
        self._pairs = set(pairwise(self._text.split()))
        self.header_words = frozenset(_WORD.findall(fold(header_fields)))

    def end_of_lines(self, tokens: list[str], start: int) -> int | None:
        """Returns where these tokens end, if they begin at `start` and end with a line."""
        end = start + len(run := _spaced(tokens))
        return end if end in self.line_ends and self._text.startswith(run, start) else None

    def end_of_run(self, tokens: list[str], start: int) -> int | None:
        """Returns where these tokens end, if they are anywhere. `start` is where they are expected."""
        if not self._pairs.issuperset(pairwise(tokens)):  # spares reading a long mail for each paragraph
            return None
        run = f"{_spaced(tokens)} "
        found = at if (at := self._text.find(run, start)) >= 0 else self._text.find(run)
        return found + len(run) - 1 if found >= 0 else None


class _Paragraph(NamedTuple):
    positions: list[int]
    role: Role
    text: str
    signed: bool
    """It stands behind `>`. An indent says less, since writers indent their answers too."""
    follows_mark: bool
    """It comes straight after a marked line, as the end of one does that was wrapped on the way."""


def quoted_lines(lines: Sequence[Line], others: Iterable[QuotedMail]) -> set[int]:
    """Returns the positions of the lines that one of the other mails holds, and of those that only introduce them."""
    paragraphs = list(_paragraphs(lines))
    held: set[int] = set()
    known_words = set(INTRODUCING_WORDS)
    wanted = {
        at for at, each in enumerate(paragraphs) if each.role in (Role.MARKED, Role.BELOW) and tokens_of(each.text)
    }
    for other in others if wanted else ():
        held.update(_held_paragraphs(paragraphs, other))
        known_words |= other.header_words
        if held >= wanted:
            break
    found = set()
    for section in _sections(paragraphs):
        if gone := held.intersection(section):
            whole = wanted.intersection(section) <= held and not wanted.isdisjoint(section)
            for at in section:
                each = paragraphs[at]
                if each.role is Role.INTRODUCTION:
                    # It stays with what is left of the quote, to say whose words those are.
                    goes = whole and (at in gone or _only_introduces(each, known_words))
                else:
                    goes = at in gone or (each.role is not Role.OWN and not tokens_of(each.text) and whole)
                if goes or not each.text:
                    found.update(each.positions)
    return found


def opening_of(lines: Iterable[Line]) -> str | None:
    """Returns the first words of some lines, up to anything that they quote; None if that says too little."""
    tokens: list[str] = []
    remaining = (line for line in lines if line.text)
    if first := next(remaining, None):
        tokens += tokens_of(first.text)
        for line in takewhile(lambda each: (each.role, each.depth) == (first.role, first.depth), remaining):
            if len(tokens) >= OPENING:
                break
            tokens += tokens_of(line.text)
    return _spaced(tokens[:OPENING]) if len(tokens) >= FEWEST_UNMARKED else None


def quoted_openings(lines: Sequence[Line]) -> Iterator[str]:
    """Yields the opening of each quote."""
    for (role, _), run in groupby((each for each in lines if each.text), lambda each: (each.role, each.depth)):
        if role in (Role.MARKED, Role.BELOW) and (opening := opening_of(run)):
            yield opening


def _paragraphs(lines: Sequence[Line]) -> Iterator[_Paragraph]:
    def place(at: int) -> tuple[int, int, Role, bool]:
        return lines[at].paragraph, lines[at].depth, lines[at].role, not lines[at].text

    for (paragraph, _, role, _), run in groupby(range(len(lines)), place):
        positions = list(run)
        before = lines[max(positions[0] - 1, 0)]
        text = "\n".join([lines[at].text for at in positions]).strip()
        signed = lines[positions[0]].raw.lstrip().startswith(">")
        yield _Paragraph(positions, role, text, signed, before.paragraph == paragraph and before.depth > 0)


def _sections(paragraphs: list[_Paragraph]) -> Iterator[range]:
    """Splits the mail before each introduction."""
    worded = [at for at, each in enumerate(paragraphs) if each.text]
    introduces = [each.role is Role.INTRODUCTION for each in paragraphs]
    starts = [at for before, at in pairwise(worded) if introduces[at] and not introduces[before]]
    return (range(start, end) for start, end in pairwise([0, *starts, len(paragraphs)]))


def _held_paragraphs(paragraphs: list[_Paragraph], other: QuotedMail) -> Iterator[int]:
    expected, introduced = 0, False
    for at, each in enumerate(paragraphs):
        if (each.role is Role.OWN and not each.follows_mark) or not (tokens := tokens_of(each.text)):
            continue
        end = other.end_of_lines(tokens, expected) or (other.end_of_lines(tokens, 0) if introduced else None)
        if not end and each.role is not Role.OWN:
            if (each.signed and each.role is Role.MARKED) or len(tokens) >= FEWEST_UNMARKED:
                end = other.end_of_run(tokens, expected) or _end_of_snipped(each.text, other, expected)
            elif sum(map(str.isalnum, tokens)) >= FEWEST_OUT_OF_TURN and (found := other.end_of_run(tokens, expected)):
                end = found if {found - len(_spaced(tokens)), found} <= other.line_ends else None
        introduced = each.role is Role.INTRODUCTION
        if end:
            expected = end
            yield at


def _end_of_snipped(text: str, other: QuotedMail, start: int) -> int | None:
    """Matches a quote that says where it was shortened."""
    pieces = _SNIP.split(text)
    ends = [other.end_of_run(tokens, start) for tokens in map(tokens_of, pieces) if tokens] if pieces[1:] else [None]
    return (ends[-1] if ends else max(start, 1)) if all(ends) else None


def _only_introduces(paragraph: _Paragraph, known_words: set[str]) -> bool:
    """Tells whether it has nothing but a date, stock words, and what the other mail's header fields say too."""
    for line in fold(paragraph.text).split("\n"):
        unknown = {word for word in _WORD.findall(line) if word not in known_words and word not in MONTHS}
        if len(unknown) > _UNKNOWN_WORDS:
            return False
    return True
