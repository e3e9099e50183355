"""The invoice's number, and that of its order."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from dedup_assets.invoices.invoice import InvoiceKind
from dedup_assets.invoices.numbers import is_iban, normalise_number, skeleton
from dedup_assets.invoices.page.captions import Caption, Place, find_caption
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.names import is_address
from dedup_assets.invoices.page.scoring import Candidate, FieldValue, Weights, choose, clues_that_hold
from dedup_assets.invoices.page.vocabulary import Term

NUMBER_CONFIDENCE = 0.95
"""OCR gives one confidence for a whole line, and a single wrong digit hardly lowers it."""
WEIGHTS = Weights(
    confirming={
        "of_this_document": 7,
        "of_an_invoice": 3,
        "in_title": 3,
        "at_title": 3,
        "by_date": 3,
        "in_file_title": 2,
    },
    circumstantial={
        "called_number": 3,
        "called_reference": 3,
        "of_another_invoice": 1,
        "of_a_receipt": -2,
        "of_some_document": -3,
        "of_something_else": -9,
        "unknown_word": -2,
        "unknown_words": -2,
        "spelled_out": 1,
        "invoice_prefix": 3,
        "repeated": 0.5,
        "large": 1,
        "of_the_order_too": -2,
        "later_page": -3,
        "in_list": -8,
        "words_follow": -3,
        "shaped_otherwise": -6,
    },
    doubting=("faint",),
)
NAMING_CLUES = frozenset({"of_this_document", "of_an_invoice", "of_another_invoice"})
_ORDER_WEIGHTS = Weights({"called_order": 6}, {"called_purchase_order": 2, "in_list": -8}, ("faint",))

_PART = r"[^\W_](?:[\w/.\-‐‑–]*[^\W_])?"
_CODE = re.compile(
    rf"(?<![^\W_])(?:[A-Z]{{1,5}}(?: ?[-/] ?| )(?=\S*\d))?(?=[\w/.\-‐‑–]{{0,40}}\d){_PART}"
    rf"(?:(?: ?[-/] ?| )(?=\d){_PART}| [-/] [A-Z]{{1,4}}\b)*(?: [A-Z](?!\S))?"
    r"(?i:,? (?:bis|ter|(?:rev|revision|version|v|part|teil|corr)\.? ?(?:\d{1,2}|[a-z])|rev)\b(?! \d))?"
    r"|\b(?:N/A|TBD|DRAFT)\b"
)
_INVOICE_PREFIX = re.compile(r"(?:INV|FV|FAC|FACT|FA|FT|FRA|RE|RG|RC|CS|SI|R|F)[-/ _]?\d[\w/-]{2}")
_WANTED = Term.NUMBER, Term.INVOICE, Term.TITLE, Term.DOCUMENT, Term.REFERENCE, Term.ORDER
_NAMING = frozenset(
    {*_WANTED, Term.RECEIPT, Term.NEUTRAL, Term.QUOTING, Term.FILLER, Term.UNKNOWN, Term.YOUR, Term.FROM}
)
"""Without a word for number, a caption has only these: `Invoice total` and `Invoice discount 1` give no number."""
_MAX_LINES = 400


class Code(NamedTuple):
    """A run of letters and digits that could be a number of something."""

    text: str
    line: TextLine
    start: int
    end: int
    caption: Caption | None


def find_codes(page: PageLines) -> list[Code]:
    """The codes near the top and the foot of the page. Between them a long page has only its items."""
    lines = dict.fromkeys(page.lines[:_MAX_LINES] + page.lines[-_MAX_LINES // 4 :])
    return [
        Code(line.text[start:end], line, start, end, find_caption(page, line, start, end, *_WANTED))
        for line in lines
        for start, end in _spans(line)
    ]


def _spans(line: TextLine) -> Iterator[tuple[int, int]]:
    if not line.has_digits and not re.search("N/A|TBD|DRAFT", line.text):
        return
    text = list(line.text)
    for before, word in zip([None, *line.words], line.words, strict=False):
        # A caption in capitals, as in `NO 17`, is no prefix, unless it follows a caption itself.
        announced = before and (before.means(Term.NUMBER) or ":" in line.text[before.end : word.start])
        is_prefix = word.terms <= {Term.UNKNOWN, Term.FILLER, Term.INVOICE, Term.QUOTING, Term.TO}
        end = word.end + line.text.startswith("º", word.end)
        apart = not re.match(r"[-/_]?\w", line.text[end : end + 2]) or line.text[end - 1] in "º#"
        if apart and (word.means(Term.NUMBER) or not (is_prefix or announced)) and _opens_token(line, word.start):
            text[word.start : end] = "\n" * (end - word.start)
    # A date or a price after a number ends it, but `FV 12/06/2026` is a number.
    for start in (*(day.start for day in line.dates), *(price.start for price in line.prices)):
        if re.search(r"\d\S*(?: [-/])? $", line.text[max(start - 12, 0) : start]):
            text[start - 1] = "\n"
    for match in _CODE.finditer("".join(text)):
        start, end = match.span()
        priced = any(start <= price.start < end and end <= price.end for price in line.prices if price.start == start)
        within_date = any(day.start <= start and end <= day.end and (start, end) != day[:2] for day in line.dates)
        within_figure = re.match(r"[,:]\d|\s?[%€$£]", line.text[end:]) or re.match(
            r"(?:\d[,:]|.?[€$£])\d", line.text[max(start - 2, 0) :]
        )
        if not (priced or within_date or within_figure):
            yield start, end


def _opens_token(line: TextLine, offset: int) -> bool:
    return not re.search(r"\d[-/]?$|\w[-/]$", line.text[max(offset - 2, 0) : offset]) or not re.search(
        r"\d", line.text[:offset]
    )


def number_candidates(
    page: PageLines, codes: list[Code], title: FieldValue[InvoiceKind] | None, file_title: str
) -> list[Candidate[Code]]:
    counts = Counter(code.text for code in codes)
    orders = {code.text for code in codes if code.caption and code.caption.means(Term.ORDER)}
    named_ones = {code.text for code in codes if code.caption and code.caption.means(Term.INVOICE)}
    found = []
    for code in codes:
        clues = _caption_clues(code, title.value if title else None)
        prefixed = _INVOICE_PREFIX.match(code.text)
        at_title = bool(title) and _is_at_title(page, code, title.line if title else code.line)
        if "of_something_else" in clues or is_iban(code.text) or not (clues or prefixed or at_title):
            continue
        named = not clues.isdisjoint({"called_number", "of_this_document"})
        vague = "called_number" not in clues and not clues.isdisjoint({"of_a_receipt", "of_some_document"})
        tied = not vague and not clues.isdisjoint(NAMING_CLUES)
        clues |= clues_that_hold(
            at_title=at_title and not tied,
            in_title=title and "called_number" in clues and not tied and code.line in page.row(title.line),
            by_date=(prefixed or (vague and not code.line.words) or "called_number" in clues)
            and not (at_title or tied)
            and _is_by_date(page, code),
            in_file_title=len(code.text) > 3 and code.text in re.split(r"[\s#]", file_title),
            invoice_prefix=prefixed and not named,
            of_the_order_too=code.text in orders and len(named_ones) > 1,
            repeated=counts[code.text] > 1 and len(code.text) > 2,
            large=page.is_large(code.line) and "of_this_document" not in clues,
            in_list=_is_in_list(page, code, "of_this_document" in clues),
            words_follow=_words_follow(code) and not {"called_number", "of_this_document"} <= clues,
            shaped_otherwise=_is_shaped_otherwise(page, code, clues),
            faint=not code.line.confident(NUMBER_CONFIDENCE),
        )
        found.append(Candidate(code, code.line, clues))
    # On a credit note with a number at its title, the invoice's number is that of the one it credits.
    if any({"at_title", "called_number"} <= each.clues and each.clues.isdisjoint(NAMING_CLUES) for each in found):
        quoted = {"of_an_invoice": "of_another_invoice"}
        return [each._replace(clues=frozenset(quoted.get(clue, clue) for clue in each.clues)) for each in found]
    return found


def choose_number(candidates: list[Candidate[Code]]) -> FieldValue[Code] | None:
    return choose(candidates, WEIGHTS, key=lambda code: skeleton(code.text))


def read_order_number(page: PageLines, codes: list[Code]) -> FieldValue[str] | None:
    found = []
    for code in codes:
        caption = code.caption
        if not (caption and caption.means(Term.ORDER)) or caption.means(Term.DATE, Term.TOTAL) or caption.unknown:
            continue
        if (number := normalise_number(code.text)) and not any(day.start == code.start for day in code.line.dates):
            clues = clues_that_hold(
                called_order=True,
                called_purchase_order=caption.means(Term.YOUR, Term.BUYER)
                or re.search(r"\bp(?:\.?o\b|urch)", caption.line.folded),
                in_list=_is_in_list(page, code, named=True),
                faint=not code.line.confident(NUMBER_CONFIDENCE),
            )
            found.append(Candidate(number, code.line, clues))
    return choose(found, _ORDER_WEIGHTS)


def _caption_clues(code: Code, kind: InvoiceKind | None) -> frozenset[str]:
    caption = code.caption
    if caption is None or not caption.means(*_WANTED):
        ends_in_colon = caption and caption.place is not Place.ABOVE and ":" in caption.line.text
        return clues_that_hold(of_something_else=caption and (ends_in_colon or caption.place is Place.BEFORE))
    last = caption.words[-1]
    numbered = caption.means(Term.NUMBER) or code.line.text[: code.start].rstrip().endswith("#")
    clues = caption.subject(kind)
    if numbered:
        captions_more: object = last.means(Term.DUE, Term.TOTAL, Term.AMOUNT, Term.CURRENCY) or caption.terms >= {
            Term.ISSUE,
            Term.DATE,
        }
    else:
        captions_more = not all(word.terms <= _NAMING for word in caption.words) or (
            caption.unknown and caption.place is Place.ABOVE
        )
    if captions_more:
        return frozenset({"of_something_else"})
    if numbered and caption.unknown and not clues & NAMING_CLUES:
        clues |= {"unknown_words"}
    whole_word = any(word.means(Term.NUMBER) and word.end - word.start > 4 for word in caption.words)
    return clues | clues_that_hold(
        called_number=numbered,
        called_reference=caption.means(Term.REFERENCE) and not numbered,
        spelled_out=whole_word and not clues & NAMING_CLUES,
    )


def _is_at_title(page: PageLines, code: Code, title: TextLine) -> bool:
    """Whether the code or its caption stands next to the title, or within the few lines under it."""
    own = {code.line, code.caption.line} if code.caption and code.caption.means(*_WANTED) else {code.line}
    near = [title, *page.right_of(title)[:2], page.above(title), *page.column(title, 2, gap=2.5)]
    return not own.isdisjoint(near)


def _is_by_date(page: PageLines, code: Code) -> bool:
    near = [*page.row(code.line), page.above(code.line), page.below(code.line)]
    return any(line.dates for line in near if line and (line is not code.line or len(line.text) > len(code.text)))


def _is_in_list(page: PageLines, code: Code, named: bool) -> bool:
    """Whether it numbers an item, or is one in a column of other documents' numbers."""
    if code.caption and code.caption.place is not Place.ABOVE and code.caption.means(*_WANTED):
        return False
    following = page.below(code.line, gap=3)
    if following and re.sub(r"\d+", "0", following.text) == re.sub(r"\d+", "0", code.line.text):
        return True
    return not named and any(line.prices for line in page.row(code.line))


def _words_follow(code: Code) -> bool:
    """Whether it is followed by more than a date or another caption, as a house number or a count is."""
    following = next((word for word in code.line.words if word.start >= code.end), None)
    if following is None or code.line.text[code.end : following.start].strip():
        return False
    return following.means(Term.UNKNOWN, Term.COUNT) and ":" not in code.line.text[code.end :]


def _has_called_date(page: PageLines) -> bool:
    return any({Term.DATE, Term.ISSUE} <= {term for word in line.words for term in word.terms} for line in page.lines)


def _is_shaped_otherwise(page: PageLines, code: Code, clues: frozenset[str]) -> bool:
    """Whether it looks like a date, a year, a phone number or part of an address, and no caption says otherwise."""
    line, beside = code.line, code.caption and code.caption.place is not Place.ABOVE
    if "called_number" in clues and "of_this_document" in clues:
        return False
    if any(day.start == code.start and day.end >= code.end for day in line.dates):
        # After a title it is the date, unless another is called so.
        return not (beside and ("called_number" in clues or ("of_this_document" in clues and _has_called_date(page))))
    if "called_number" in clues and beside and len(code.text) > 5:
        return False
    if line.text[code.start - 1 : code.start] == "(" and "called_number" not in clues:
        return True
    if "of_this_document" in clues and beside:
        return bool(re.fullmatch(r"(?:[A-Z]{3,} )?20\d\d", code.text)) and "unknown_word" in clues
    worded = len(line.words) > 1 and any(word.means(Term.UNKNOWN) for word in line.words) and not line.dates
    return line.text.startswith("+") or "@" in line.text or (worded and is_address(line.folded))
