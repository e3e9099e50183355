"""Finds the names on a page, the address under each, and the heading that says whose they are."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from dedup_assets.invoices.page.captions import words_before
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.names import (
    CONTACT,
    SEPARATOR,
    has_legal_form,
    is_address,
    is_legal_form,
    is_street,
    name_in,
)
from dedup_assets.invoices.page.sums import is_amount_cell
from dedup_assets.invoices.page.vocabulary import Term
from dedup_assets.invoices.page.words import Word
from dedup_assets.invoices.spelling import compact

_MAX_BLOCK, _MAX_HEADINGS, _MAX_LETTERHEAD = 9, 12, 25
_QUALIFYING = Term.FILLER, Term.NAME, Term.ADDRESS, Term.YOUR, Term.FROM, Term.TO
_OF_PAPERS = Term.INVOICE, Term.DOCUMENT, Term.SUPPLY, Term.ISSUE
_OF_COLUMNS = Term.COUNT, Term.AMOUNT, Term.DESCRIPTION, Term.TOTAL, Term.TAX
_PARTIES = Term.SELLER, Term.BUYER, Term.CONSIGNEE, Term.PAYEE


class Party(Enum):
    SELLER = auto()
    BUYER = auto()
    CONSIGNEE = auto()
    PAYEE = auto()


@dataclass(eq=False)
class Name:
    text: str
    line: TextLine
    start: int = 0

    @property
    def words(self) -> list[Word]:
        return [word for word in self.line.words if self.start <= word.start < self.start + len(self.text)]


class HeadedBlock(NamedTuple):
    party: Party
    name: Name | None
    lines: list[TextLine]


def headed_blocks(page: PageLines) -> list[HeadedBlock]:
    """The blocks under headings such as `Bill to` and `Lieferant`."""
    starts: list[tuple[Party, TextLine | None, int]] = []
    for line in page.lines:
        for party, end in headings(line):
            start = _past_filler(line, end)
            party = Party.PAYEE if party is Party.BUYER and _heads_a_slip(page, line, end) else party
            starts.append((party, line, start) if start < len(line.text) else (party, _first_of_block(page, line), 0))
    starts += [(Party.BUYER, first, 0) for first in _in_window(page)]
    return [
        block for party, first, at in starts[:_MAX_HEADINGS] if first and (block := _headed(page, party, first, at))
    ]


def _heads_a_slip(page: PageLines, line: TextLine, end: int) -> bool:
    """Whether it is a bare `To` after the sums. There it says where the payment goes."""
    after_sums = sum(top < line.top for top in page.price_tops) > 2
    return after_sums and all(word.means(Term.TO) for word in words_before(line, end))


def _headed(page: PageLines, party: Party, first: TextLine, start: int) -> HeadedBlock | None:
    lines = block_from(page, first, spacing=2)
    names = _names_in_block(page, lines, start)
    if first.dates and not names:
        return None  # `From` and `To` also head the ends of a period.
    # A department or a person may come before the line with the legal form.
    firm = next((each for each in names[:2] if has_legal_form(each.text)), None)
    if party is Party.SELLER and firm and firm is not names[0] and " " not in names[0].text:
        firm = Name(f"{names[0].text} {firm.text}", names[0].line, names[0].start)  # The name is wrapped.
    return HeadedBlock(party, firm or next(iter(names), None), lines)


def _in_window(page: PageLines) -> Iterator[TextLine]:
    """The first line of a letter's recipient, who stands under `Mrs` or under the sender's address in one line."""
    for line in page.lines[:_MAX_LETTERHEAD]:
        greets = len(line.words) == 1 and (line.words[0].means(Term.SALUTATION) or line.folded == "firma")
        if (greets and not line.has_digits) or is_return_address(page, line):
            under = page.below(line, gap=2.5)
            block = block_from(page, under) if under and name_in(under.text) and not any(headings(under)) else []
            own = block and compact(block[0].text) in compact(line.text)
            contact = any(CONTACT.search(each.folded) for each in block[:3])
            if not (own or contact) and any(is_address(each.folded) for each in block[1:]):
                yield block[0]


def is_return_address(page: PageLines, line: TextLine) -> bool:
    """Whether a name is followed by its address in the same line, or in cells close beside it."""
    parts, last = SEPARATOR.split(line.folded), line
    for cell in page.right_of(line):
        if cell.left - last.right > 1.5 * line.height:
            break
        parts, last = [*parts, cell.folded], cell
    is_whole = len(parts) > 2 or (len(parts) == 2 and has_legal_form(parts[0]))
    return is_whole and not parts[0][:1].isdigit() and not is_street(parts[0]) and any(map(is_address, parts[1:]))


def headings(line: TextLine) -> Iterator[tuple[Party, int]]:
    """The parties that the line announces, each with the end of its heading."""
    if not any(word.means(*_PARTIES, Term.FROM, Term.TO, Term.ADDRESS, Term.NAME) for word in line.words):
        return
    colons = [match.start() for match in re.finditer(":", line.text)]
    for end in colons or ([] if line.has_digits or has_legal_form(line.text) else [len(line.text)]):
        if party := _party(line, words_before(line, end)):
            yield party, end
            return
    for at, word in enumerate(line.words[:-1]):
        # Without a colon, only a phrase that can mean nothing else leads straight to a name.
        phrase = line.words[max(at - 1, 0) : at + 1]
        party = (
            _party(line, phrase)
            if word.means(Term.TO, Term.FROM) and at and not phrase[0].means(Term.FILLER, Term.NAME)
            else None
        )
        if re.match(r"spett|a l'ordre|t\.n\.v|ten name|intestato|in favou?r|payable a", line.folded[word.start :]):
            party = _party(line, [word])
        named = line.text[line.words[at + 1].start].isupper() and not line.words[at + 1].means(Term.DATE)
        if party and named and (at < 2 or party is Party.PAYEE):
            yield party, word.end
            return


def _party(line: TextLine, words: Sequence[Word]) -> Party | None:
    for half in _translations(line, words):
        terms = frozenset().union(*(word.terms for word in half))
        last, plain = half[-1], all(word.means(*_QUALIFYING, *_OF_PAPERS, *_PARTIES) for word in half)
        if last.means(Term.PAYEE) or (
            len(half) > 1 and last.means(Term.TO) and any(each.means(Term.DUE, Term.PAID) for each in half[-3:-1])
        ):
            return Party.PAYEE
        if len(half) == 2 and line.folded[half[0].start :].startswith("prepared"):
            plain = True
        if not plain or len(half) > 4 or not terms.isdisjoint({Term.NUMBER, Term.REFERENCE, Term.DATE}):
            continue
        shipped = Term.SUPPLY in terms and not re.search(r"sold|vend|verk|sale", line.folded[half[0].start : last.end])
        for term, party in (Term.SELLER, Party.SELLER), (Term.BUYER, Party.BUYER), (Term.CONSIGNEE, Party.CONSIGNEE):
            if term in terms:
                return party
        if last.means(Term.TO) or (Term.ADDRESS in terms and terms & {Term.INVOICE, Term.SUPPLY}):
            return Party.CONSIGNEE if shipped else Party.BUYER
        if last.means(Term.FROM) and not shipped:
            return Party.SELLER
        if len(half) > 1 and Term.NAME in terms and re.search("detail|info|dat[oi]|dados", line.folded):
            return Party.SELLER
    return None


def _translations(line: TextLine, words: Sequence[Word]) -> list[list[Word]]:
    halves: list[list[Word]] = []
    for word in words:
        if halves and not re.search("[/(]", line.text[halves[-1][-1].end : word.start]):
            halves[-1].append(word)
        else:
            halves.append([word])
    return halves


def _past_filler(line: TextLine, offset: int) -> int:
    return len(line.text) - len(line.text[offset:].lstrip(" :.)-"))


def _first_of_block(page: PageLines, heading: TextLine) -> TextLine | None:
    """The line beside a heading or the one under it, whichever belongs to it."""
    beside = next(
        (each for each in page.right_of(heading)[:1] if not any(headings(each)) and not is_caption(each)), None
    )
    # A heading that has its row to itself may be centred over a block that is not.
    under = page.below(heading, gap=2.5) or (
        page.below(heading, span=(0, heading.right)) if len(page.row(heading)) == 1 else None
    )
    if under is None or any(headings(under)):
        return beside
    if beside is None:
        return under
    close = beside.left - heading.right < 6 * heading.height
    if heading.on_grid:
        close = heading.text.endswith(":")
    return (
        beside
        if name_in(beside.text.lstrip(": ")) and (close or is_caption(under) or under.text.endswith(":"))
        else under
    )


def block_from(page: PageLines, first: TextLine, spacing: float = 1.2) -> list[TextLine]:
    """A line and those under it, up to a wider gap, another heading, or the invoice's own fields."""
    lines, gaps = [first], [0.0]
    for line in page.column(first, _MAX_BLOCK, gap=spacing):
        gap = line.top - lines[-1].bottom
        headed = any(party is not Party.CONSIGNEE or len(lines) > 2 for party, _ in headings(line))
        captioned = any(word.means(Term.TITLE, Term.DATE, Term.DESCRIPTION) for word in line.words[:2])
        ends = headed or bool(line.prices) or (captioned and (line.has_digits or is_caption(line)))
        if ends or (len(lines) > 1 and gap > max(gaps) + 0.7 * line.height):
            break
        lines.append(line)
        gaps.append(gap)
    return lines


def _names_in_block(page: PageLines, lines: list[TextLine], start: int) -> list[Name]:
    names = []
    for line in lines[:5]:
        name = name_at(page, line, start if line is lines[0] else 0)
        if name is None or (is_caption(line) and not name.start and not _is_placeholder(name)):
            name = _after_caption(page, line)
        if name:
            names.append(name)
        elif (
            is_address(line.folded)
            or (names and line.has_digits)
            or [each.terms for each in line.words] == [{Term.ADDRESS}]
        ):
            break
    return names


def _after_caption(page: PageLines, line: TextLine) -> Name | None:
    """The name after `Name:` or `Supplier:`."""
    colon = line.text.find(":")
    words = words_before(line, colon if colon >= 0 else len(line.text))
    if not (words and is_caption(line) and all(word.means(Term.NAME, Term.FILLER, *_PARTIES) for word in words)):
        return None
    start = _past_filler(line, words[-1].end)
    if start < len(line.text):
        return name_at(page, line, start)
    return next((name_at(page, each, _past_filler(each, 0)) for each in page.right_of(line)[:1]), None)


def is_caption(line: TextLine) -> bool:
    """Whether the line is or opens with words of the vocabulary alone."""
    words = words_before(line, line.text.index(":")) if ":" in line.text else line.words
    return (
        bool(words)
        and not any(word.means(Term.UNKNOWN) for word in words)
        and not all(word.means(Term.FILLER) for word in words)
    )


def _is_placeholder(name: Name) -> bool:
    """Whether a name of ordinary words is still a firm's, such as `Service Company` or `Total Services Ltd`."""
    return has_legal_form(name.text) or (len(name.words) > 1 and any(word.means(Term.NAME) for word in name.words))


def name_at(page: PageLines, line: TextLine, start: int = 0) -> Name | None:
    """The name that starts there. A long one may be wrapped, with its legal form in the second line."""
    colon = line.text.find(":", start + 1)
    caption = [word for word in words_before(line, colon) if word.start >= start] if colon > 0 else []
    known = [word for at, word in enumerate(caption) if not any(each.means(Term.UNKNOWN) for each in caption[at:])]
    text = name_in(line.text[start : known[0].start if known else None])
    if text and known and " " not in text:
        return None  # It is the first word of the caption.
    if text is None or (CONTACT.search(text.lower()) and not has_legal_form(text)):
        return None
    following = page.below(line, gap=0.5)
    if following and text == line.text[start:] and not has_legal_form(text):
        ending = name_in(following.text) or following.text
        is_tail = is_legal_form(ending) or line.text.endswith(("&", "-", " und", " and"))
        # A caption that is centred on two lines belongs to both.
        if is_tail or (has_legal_form(ending) and (left := page.left_of(line)) and left is page.left_of(following)):
            text = f"{text} {ending}"
    return Name(text, line, start)


def free_names(page: PageLines, lines: Sequence[TextLine]) -> Iterator[Name]:
    """The names among these lines that are no caption, no caption's value and no item."""
    for line in lines:
        left, right = page.left_of(line), page.right_of(line)
        is_value = left and left.text.endswith(":") and line.left - left.right < 10 * line.height
        is_item = any(each.prices and len(each.text) < 16 for each in right) and not page.is_large(line)
        if is_value or is_item or any(each.text.startswith(":") for each in right[:1]):
            continue
        name = name_at(page, line) or (_after_caption(page, line) if ":" in line.text else None)
        if name is None or any(end <= name.start + len(name.text) for _, end in headings(line)):
            continue
        has_own_words = any(word.means(Term.UNKNOWN) for word in name.words) or _is_placeholder(name)
        is_name = has_own_words or all(word.means(Term.FILLER) for word in name.words)
        if is_name and (has_legal_form(name.text) or not (line.dates or _heads_a_column(page, line))):
            yield name


def _heads_a_column(page: PageLines, line: TextLine) -> bool:
    """Whether it stands in the row above the items, whatever its language."""
    row = page.row(line)
    if len(row) < 2 or page.is_large(line) or any(each.has_digits and "%" not in each.text for each in row):
        return False
    if (street := page.below(line)) and is_street(street.folded) and street.top - line.bottom < line.height / 2:
        return False
    under = [below for each in row if (below := page.below(each, gap=2.5)) and is_amount_cell(below)]
    known = any(word.means(*_OF_COLUMNS) for each in row if each is not line for word in each.words)
    return len(under) >= 2 or (known and len(row) > 2 and bool(under))
