"""Finds the words that say what a value is: before it in its line, in the cell to its left, or above it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from dedup_assets.invoices.invoice import PAYABLE, InvoiceKind
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.scoring import clues_that_hold
from dedup_assets.invoices.page.vocabulary import Term
from dedup_assets.invoices.page.words import Word

_BREAK = re.compile(r"[\d:;,·•|@]| [-–—] ")
_FIELD_CODE = re.compile(r"\(bt-\d+\)")
"""Viewers of e-invoices put the standard's name for a field after its caption."""
_MAX_WORDS = 8
_OTHERS = [Term.ORDER, Term.OTHER, Term.BUYER, Term.SELLER, Term.ACCOUNT, Term.BANK, Term.BANK_CODE, Term.TAX]
_OTHERS += [Term.TAX_ID, Term.REGISTER, Term.CONTACT, Term.NAME, Term.HANDLED, Term.ADDRESS, Term.COUNT, Term.YOUR]


class Place(Enum):
    BEFORE = auto()
    LEFT = auto()
    ABOVE = auto()


@dataclass
class Caption:
    words: Sequence[Word]
    line: TextLine
    place: Place = Place.BEFORE

    @cached_property
    def terms(self) -> frozenset[Term]:
        return frozenset().union(*(word.terms for word in self.words))

    def means(self, *terms: Term) -> bool:
        return not self.terms.isdisjoint(terms)

    @property
    def unknown(self) -> int:
        """How many of its words are unknown. Those of a translation, as in `Številka / Number`, do not count."""
        halves = [0]
        for before, word in zip([None, *self.words], self.words, strict=False):
            if before and re.search("[/(]", self.line.text[before.end : word.start]):
                halves.append(0)
            halves[-1] += word.means(Term.UNKNOWN)
        return min(halves)

    def subject(self, kind: InvoiceKind | None) -> frozenset[str]:
        """Clues to whose number or date it announces, on a document of that kind."""
        named = [at for at, word in enumerate(self.words) if word.kind or word.means(Term.DOCUMENT)]
        # The last noun counts: `Customer invoice no.` is the invoice's, and `Invoice for order no.` is not.
        other = any(word.means(*_OTHERS) for word in self.words[named[-1] + 1 if named else 0 :])
        at = next((at for at in reversed(named) if self.words[at].kind), named[-1] if named else None)
        unknown = clues_that_hold(unknown_word=self.unknown > 0, unknown_words=self.unknown > 1)
        if other or at is None:
            return unknown | clues_that_hold(of_something_else=other)
        document = self.words[at]
        own = document.kind in (None, kind) or (kind is None and document.kind in PAYABLE)
        if document.kind is InvoiceKind.CREDIT_NOTE and self.words[-1].means(Term.QUOTING):
            return unknown | {"of_another_invoice"}
        if own and not self.is_quoting(at):
            vague = clues_that_hold(of_a_receipt=document.means(Term.RECEIPT), of_some_document=not document.kind)
            return unknown | vague | {"of_this_document"}
        if document.kind != InvoiceKind.INVOICE:
            return unknown | {"of_something_else"}
        # On a credit note, `Invoice no.` may be its own or that of the invoice that it credits.
        return unknown | {"of_another_invoice" if self.is_quoting(at) else "of_an_invoice"}

    def is_quoting(self, at: int) -> bool:
        """Whether that title follows a word like `for` or `original`, but not as in `Date of invoice`."""
        joined = any(word.means(Term.NUMBER, Term.DATE) for word in self.words[max(at - 3, 0) : at])
        return at > 0 and self.words[at - 1].means(Term.QUOTING) and not joined


def find_caption(page: PageLines, line: TextLine, start: int, end: int, *wanted: Term) -> Caption | None:
    """The caption of the value in that span: the nearest that has one of the `wanted` terms, or else any before it."""
    found = list(_captions(page, line, start, end))
    fitting = [each for each in found if each.means(*wanted)]
    return min(fitting, key=lambda each: each.unknown > 1, default=found[0] if found else None)


def words_before(line: TextLine, offset: int) -> list[Word]:
    """The words that lead up to the offset, back to the last value or separator."""
    text = _FIELD_CODE.sub(lambda match: " " * len(match[0]), line.folded)
    words: list[Word] = []
    for word in reversed(line.words):
        if word.end > offset or text[word.start] == " ":
            continue
        gap = text[word.end : words[0].start if words else offset]
        in_code = (
            re.search(r"\d[-/]?$", text[max(word.start - 2, 0) : word.start])
            and text[word.start : word.end].isalpha()
            and word.end - word.start < 3
        )
        if in_code or len(words) == _MAX_WORDS or (_BREAK.search(gap) if words else re.search(r"\d", gap)):
            break
        words.insert(0, word)
    # What follows an earlier caption's colon is first of all its value: `Terms: net Date: 3 May`.
    if words and ":" in text[: words[0].start]:
        known = [at for at, word in enumerate(words[:-1]) if word.means(Term.UNKNOWN)]
        return words[known[-1] + 1 :] if known else words
    return words


def _captions(page: PageLines, line: TextLine, start: int, end: int) -> Iterator[Caption]:
    before = line.text[:start]
    if words := words_before(line, start):
        yield Caption(words, line)
    if before.count(":") == 1 and before.rstrip().endswith(":") and line.words and line.words[0] not in words:
        # A long caption, such as one that cites a law, says what it is at its start.
        opening = _BREAK.search(before)
        yield Caption([word for word in line.words if opening and word.end <= opening.start()], line)
    if re.search(r"[^\W\d]{2}.*:", before) or len(words) > 1:
        return
    left = None if re.search(r"\d", before) else page.left_of(line)
    if (
        left
        and (left.text.endswith(":") or not left.text[0].isdigit())
        and (found := words_before(left, len(left.text)))
        and not _is_answered(left, found)
    ):
        caption = Caption(found, left, Place.LEFT)
        if left.text.endswith(":") or not caption.unknown or line.left - left.right < 8 * line.height:
            yield caption
    if any(not word.means(Term.FILLER) for word in words):
        return
    above = page.above(line, 2, span=(line.x_at(start), line.x_at(end)))
    if (
        above
        and not re.search(r"\d(?![\d.,]* ?%)", above.text)
        and (found := _words_over(page, above, line, start, end))
    ):
        yield Caption(found, above, Place.ABOVE)


def _is_answered(line: TextLine, words: list[Word]) -> bool:
    """Whether the line's last words are the value of a caption of its own, as in `Terms: on delivery`."""
    return ":" in line.text[: words[0].start] and not line.text.endswith((":", "#", "."))


def _words_over(page: PageLines, above: TextLine, line: TextLine, start: int, end: int) -> list[Word]:
    """The words of the line above that head this value. Headings that stand close have been run into one line."""
    shared = [
        each for each in page.row(line) if each is not line and each.left < above.right and above.left < each.right
    ]
    if not shared and not re.search(r"\d", line.text[:start]) and not re.search(r" \S*\d", line.text[end:]):
        words = words_before(above, len(above.text))
        return [] if words and _is_answered(above, words) else words
    slack = line.height
    following = [each.left for each in shared if each.left > line.left]
    following += [line.x_at(end) + 2 * slack] if line.text[end:].strip() else []
    left, right = line.x_at(start) - slack, min(following, default=above.right + slack) - slack
    return [word for word in above.words if above.x_at(word.end) > left + slack and above.x_at(word.start) < right]
