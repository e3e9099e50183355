"""The pieces of text that a page gives, with the type that they are set in, and what their ends say."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from dedup_assets.records import Block, Box

PROSE_WIDTH = 14
"""In multiples of the type's size. Labels, addresses and most cells are narrower."""
LARGER = 1.12
"""Type is larger than other type from this ratio on. Code within prose differs by less."""

BULLETS = "•◦▪▫‣⁃►▸➢\uf0b7\uf0a7\uf0d8"
LIST_MARK = re.compile(
    rf"\s*(?:([{BULLETS}])\s*(?=[^\s{BULLETS}])|(?:[-–∗*·●○■]|\(?(?:\d\d?|[a-z]|[ivx]{{2,4}})[.)])\s+\S)"
)
"""The start of a list item. Its group is the bullet, if it has one."""

SECTION_NUMBER = re.compile(r"\s*\d{1,2}(?:\.\d{1,2})+\.?\s")

_SENTENCE_END = re.compile(r"""(?:[.:!?。：！？]["'”’»)\]）」]*|[^\d\s][.:!?]\s?\[?[\d⁰¹²³⁴-⁹]{1,3}\]?)\s*$""")
_LAST_OF_A_SENTENCE = frozenset(".:!?。：！？")
_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?!um)|-bd|(?:cm|sf|ec)(?:ss)?(?:bx|b\d|sx)|-w[6-9]", re.IGNORECASE)
_ITALIC = re.compile(r"ital|obli|slant|-it$|(?:cm|sf|ec)(?:bx)?(?:ti|sl)\d", re.IGNORECASE)
_MONOSPACED = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|typewriter|nimbusmon|code(?:pro|\b)|tt\d\d?$|xtt", re.I
)
_FIRST_WORD = re.compile(r"\s*[^\s\u3000-\u9fff]*")


class Style(Struct, frozen=True, gc=False, cache_hash=True):
    """A font at one size. MuPDF tells that of each line's first letter."""

    size: float
    """In points, to the nearest half."""
    bold: bool = False
    italic: bool = False
    monospaced: bool = False

    @classmethod
    def of_font(cls, name: str, size: float, bold: bool, italic: bool, monospaced: bool) -> "Style":
        """Goes by the font's name too, since many files set no flags."""
        name = name.rpartition("+")[2]
        return cls(
            max(round(2 * size) / 2, 1),
            bold or bool(_BOLD.search(name)),
            italic or bool(_ITALIC.search(name)),
            monospaced or bool(_MONOSPACED.search(name)),
        )


class Fragment(Block, gc=False):
    """Lines that surely belong together, or the cells on one baseline. It is never stored."""

    style: Style = Style(10)
    """The plainest in which one of its lines begins."""
    left: int = 0
    right: int = 0
    baseline: float = 0
    """Of its first line."""
    last_baseline: float = 0

    @classmethod
    def of_block(cls, block: Block, style: Style) -> "Fragment":
        """For text that has boxes but no type: what OCR has read, a comment or a form's value."""
        fragment = cls(block.kind, block.text, block.page, block.boxes, confidences=block.confidences, style=style)
        if boxes := block.boxes:
            fragment.left, fragment.right = min(box[0] for box in boxes), max(box[2] for box in boxes)
            fragment.baseline, fragment.last_baseline = boxes[0][3], boxes[-1][3]
        return fragment

    def extend(self, other: "Fragment") -> None:
        """Appends the lines of another."""
        self.text += "\n" + other.text
        self.boxes += other.boxes
        self.confidences += other.confidences
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.last_baseline = other.last_baseline
        if other.style is not self.style:
            self.style = plainest((self.style, other.style))


def plainest(styles: Iterable[Style]) -> Style:
    """The style of a paragraph, some of whose lines may begin with code, a bold term or a note's small number."""
    return min(styles, key=_ornament)


@lru_cache(1_024)
def _ornament(style: Style) -> tuple[bool, bool, bool, float]:
    return style.monospaced, style.bold, style.italic, -style.size


def body_style(fragments: Iterable[Fragment]) -> Style:
    """The style of most of the text. It is monospaced only if nearly all is, as on a typed page."""
    letters: defaultdict[Style, int] = defaultdict(int)
    for fragment in fragments:
        letters[fragment.style] += len(fragment.text)
    return max(letters, key=lambda style: letters[style] / (6 if style.monospaced else 1), default=Style(10))


def ends_sentence(text: str) -> bool:
    """A closing quote or a footnote's number may follow the full stop."""
    last = text[-1:]
    return last in _LAST_OF_A_SENTENCE or (not last.isalpha() and bool(_SENTENCE_END.search(text[-12:])))


def runs_up_or_down(text: str, box: Box) -> bool:
    return box[3] - box[1] > 2 * (box[2] - box[0]) and len(text) > 3


def is_full(line: Box, margin: float, following: str, size: float) -> bool:
    """Whether the first word of the following line had no room before the right margin."""
    room = margin - line[2] - 0.08 * (margin - line[0])
    if room < size:
        return True
    word = _FIRST_WORD.match(following)
    return room < 0.55 * size * (word.end() + 1 if word else 1)
