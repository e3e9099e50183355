"""Screens a file that was not read as a payable invoice for signs that it is a bill all the same."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import Enum, auto
from itertools import combinations, groupby, pairwise

from dedup_assets.invoices.amounts import find_figures
from dedup_assets.invoices.invoice import InvoiceKind
from dedup_assets.invoices.kinds import KIND_OF_TITLE
from dedup_assets.invoices.notices import bill_phrases, phrases
from dedup_assets.invoices.notices.announcements import sign_in_mail
from dedup_assets.invoices.notices.signs import BillSign
from dedup_assets.invoices.notices.wording import Sentence, prices_in, sentences_of, without_dates
from dedup_assets.invoices.spelling import compact, restore_letters
from dedup_assets.records import Block, Structure

_SHORT_PAGES = 6
"""A longer file is a bill only where a page is headed as one: reports and contracts speak of payments too."""
_LETTER_PAGES = 2
_NOTE_CHARACTERS = 2_000
"""A longer text or a web page speaks of many things, so only what stands around an amount counts, and it takes more."""
_PAGE_CHARACTERS = 4_000
_CELL_LENGTH = 16
_HEADING_LENGTH = 70
_TITLE_SENTENCES = 15
_MAX_AMOUNTS = 40
_PAPER_SHAPES = (297 / 210, 11 / 8.5, 14 / 8.5)
_NEVER_BILLS = ("audio/", "video/", "font/")
_MAILS = ("message/", "application/vnd.ms-outlook")
_PAPERWORK = frozenset({InvoiceKind.QUOTE, InvoiceKind.ORDER, InvoiceKind.DELIVERY_NOTE})


class _Topic(Enum):
    PAYING = auto()
    CHARGE = auto()
    DEADLINE = auto()
    TOTAL = auto()
    BANK = auto()


_TOPICS = {
    _Topic.PAYING: bill_phrases.PAYING,
    _Topic.CHARGE: bill_phrases.CHARGE,
    _Topic.DEADLINE: bill_phrases.DEADLINE,
}


def screen(structure: Structure, kind: InvoiceKind | None = None) -> BillSign | None:
    """Why the file may be a bill, if it may. `kind` is what the invoice reader took it for."""
    if unread := _unread(structure):
        return unread
    if kind in (InvoiceKind.REMINDER, InvoiceKind.PRO_FORMA):
        return BillSign.REMINDER if kind is InvoiceKind.REMINDER else BillSign.PRO_FORMA
    if priced := {
        at: sentences_of(page) for at, page in enumerate(_pages(structure.blocks)) if _has_money(_text(page))
    }:
        titles, length = list(_titles(next(_pages(structure.blocks)))), sum(1 for _ in _pages(structure.blocks))
        kind = kind or next(filter(None, (KIND_OF_TITLE.get(compact(title)) for title in titles)), None)
        is_other = kind in _PAPERWORK or any(map(bill_phrases.OTHER_TITLE.fullmatch, titles))
        is_short = kind not in _PAPERWORK and (length <= _SHORT_PAGES or is_mail(structure))
        is_web_page = "html" in structure.media_type
        for at, page in priced.items():
            headed = _is_headed_as_bill(page, by_invoice=at > 0 or not is_other)
            is_like = is_short and not is_other and _is_like_bill(page, kind, length, is_web_page=is_web_page)
            if headed or is_like or (is_short and _requests(page)):
                return _sort_of_bill(list(priced.values()), kind)
    return sign_in_mail(structure) if is_mail(structure) else None


def _sort_of_bill(pages: Sequence[Sequence[Sentence]], kind: InvoiceKind | None) -> BillSign:
    """Tells what charges something itself from what only asks for the payment of other invoices."""
    if any(map(_adds_tax, pages)):
        return BillSign.CHARGES if kind is InvoiceKind.STATEMENT else BillSign.DEMAND
    if kind is InvoiceKind.STATEMENT:
        return BillSign.STATEMENT
    is_demand = any(map(bill_phrases.DEMAND_TITLE.fullmatch, _short(pages[0])))
    return BillSign.REMINDER if kind is InvoiceKind.REMINDER or (_duns(pages[0]) and not is_demand) else BillSign.DEMAND


def is_mail(structure: Structure) -> bool:
    return structure.media_type.startswith(_MAILS)


def _unread(structure: Structure) -> BillSign | None:
    flags, media_type = structure.flags, structure.media_type
    if "no_text" in flags and media_type.startswith("image/") and media_type != "image/tiff":
        return BillSign.NO_TEXT if _may_show_paper(structure) else None
    if "no_text" in flags or ("needs_ocr" in flags and len(structure.page_sizes) <= _SHORT_PAGES):
        return BillSign.NO_TEXT
    return BillSign.UNREADABLE if "unreadable" in flags and not media_type.startswith(_NEVER_BILLS) else None


def _may_show_paper(picture: Structure) -> bool:
    """Where OCR found nothing, only the shape of a sheet counts. Without OCR, all but a logo's or a banner's does."""
    shapes = [height / max(width, 1) for width, height in picture.page_sizes]
    if picture.ocr_pages:
        return any(abs(shape - paper) < 0.02 for shape in shapes for paper in _PAPER_SHAPES)
    return any(shape > 1.1 or 0.68 < shape < 0.8 for shape in shapes)


def _pages(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    """The blocks of each page. A format without pages is cut into runs of about a page's length."""
    for number, run in groupby(blocks, lambda block: block.page):
        page: list[Block] = []
        length = 0
        for block in run:
            if not number and length > _PAGE_CHARACTERS:
                yield page
                page, length = [], 0
            page.append(block)
            length += len(block.text)
        yield page


def _text(page: Sequence[Block]) -> str:
    return "\n".join([block.text for block in page])


def _has_money(text: str) -> bool:
    return any(sign in text for sign in bill_phrases.CURRENCY_SIGNS) or bool(bill_phrases.AMOUNT.search(text))


def _short(sentences: Sequence[Sentence]) -> Iterator[str]:
    return (restore_letters(each.folded) for each in sentences if len(each.text) <= _HEADING_LENGTH)


def _titles(first_page: Sequence[Block]) -> Iterator[str]:
    """Yields what could be the file's title. `Lease: 12` and `Contract` before a number label a bill's subject."""
    opening = sentences_of(first_page)[:_TITLE_SENTENCES]
    for each, following in pairwise([*opening, Sentence.of("", 0)]):
        text = each.folded.removeprefix("subject: ")
        is_label = ":" in text or (following.text[:1].isdigit() and not each.text.isupper())
        if len(text) <= _HEADING_LENGTH and not is_label:
            yield text


def _is_headed_as_bill(page: Sequence[Sentence], *, by_invoice: bool) -> bool:
    """Whether it has a bill's title and a sum. `Invoice` counts only `by_invoice`: on an order it is a way to pay."""
    if any(map(bill_phrases.DEMAND_TITLE.fullmatch, _short(page))):
        return True
    if not (by_invoice and any(map(bill_phrases.INVOICE_TITLE.fullmatch, _short(page)))):
        return False
    return _has_sum_due(page) or _requests(page) or bool(_topics(page) & {_Topic.PAYING, _Topic.TOTAL, _Topic.BANK})


def _has_sum_due(page: Sequence[Sentence]) -> bool:
    return _has_label(phrases.DUE_LABEL, page) or _has_label(bill_phrases.DUE_LABEL, page)


def _requests(page: Sequence[Sentence]) -> bool:
    """Whether it asks the reader to pay. A contract does not: it says what falls due."""
    return any(bill_phrases.REQUEST.search(each.folded) for each in page)


def _is_like_bill(page: Sequence[Sentence], kind: InvoiceKind | None, pages: int, *, is_web_page: bool) -> bool:
    """Whether its sums are those of a bill, in whatever language, or it is a letter with the topics of one."""
    if _has_sum_due(page) or _adds_tax(page):
        return True
    if kind is InvoiceKind.STATEMENT and _has_label(bill_phrases.BALANCE_LABEL, page):
        return True
    if pages > _LETTER_PAGES or Decimal() in _amounts_after(phrases.DUE_LABEL, page):
        return False
    priced = {at for at, each in enumerate(page) if _is_price(each)}
    near = _topics([each for at, each in enumerate(page) if priced & {at - 1, at, at + 1}])
    if is_web_page or sum(len(each.text) for each in page) > _NOTE_CHARACTERS:
        return len(near) >= 3 or {_Topic.PAYING, _Topic.DEADLINE} <= near
    topics = _topics(page)
    if len(topics) >= 2 and not topics.isdisjoint({_Topic.PAYING, _Topic.BANK}):
        return True
    is_table = any(len(page[at].text) <= _CELL_LENGTH for at in priced)
    return not (topics if is_table else near).isdisjoint({_Topic.PAYING, _Topic.CHARGE})


def _is_price(sentence: Sentence) -> bool:
    """Whether it has an amount with a currency, or is nothing but an amount. `Version 2.10` is neither."""
    text = sentence.text
    has_currency = "$" in text or any(sign in text for sign in bill_phrases.CURRENCY_SIGNS)
    return _has_money(text) and (has_currency or not any(map(str.isalpha, text)))


def _topics(page: Sequence[Sentence]) -> set[_Topic]:
    claims = [each.folded for each in page if not bill_phrases.NO_CLAIM.search(each.folded)]
    found = {topic for topic, words in _TOPICS.items() if any(map(words.search, claims))}
    if _has_label(bill_phrases.TOTAL_LABEL, page):
        found.add(_Topic.TOTAL)
    # Many a letterhead has an account, so that counts only beside a charge or a total.
    if found - {_Topic.DEADLINE} and any(bill_phrases.BANK_DETAILS.search(each.folded) for each in page):
        found.add(_Topic.BANK)
    return found


def _has_label(label: re.Pattern[str], page: Sequence[Sentence]) -> bool:
    return any(amount != 0 for amount in _amounts_after(label, page))


def _amounts_after(label: re.Pattern[str], page: Sequence[Sentence]) -> Iterator[Decimal | None]:
    """Yields the amount after each such label, or None where the label stands alone, as in a column."""
    for each, following in pairwise([*page, Sentence.of("", 0)]):
        if len(each.text) <= _HEADING_LENGTH and (match := label.match(restore_letters(each.folded))):
            rest = re.sub(r"\(.*?\)", "", without_dates(each.folded[match.end() :]))
            if sum(map(str.isalpha, rest)) <= 3:
                figures = find_figures(rest) or find_figures(without_dates(following.folded))
                yield figures[0].value() if figures else None


def _adds_tax(page: Sequence[Sentence]) -> bool:
    """Whether two amounts add up to a third, and the smaller is a percentage of the larger that the page prints."""
    rates = {
        Decimal(rate.replace(",", ".")) for each in page for rate in re.findall(r"(\d\d?(?:[.,]\d+)?) ?%", each.text)
    }
    if any(bill_phrases.TAX_LABEL.match(text) for text in _short(page)):
        rates.update(Decimal(half) / 2 for half in range(8, 55))
    found = (abs(price.value()) for each in page for price in prices_in(each.folded)) if rates else ()
    amounts = set(list(dict.fromkeys(filter(None, found)))[-_MAX_AMOUNTS:])
    sums = ((tax, net) for tax, net in combinations(sorted(amounts), 2) if tax + net in amounts)
    return any(abs(net * rate / 100 - tax) <= Decimal("0.02") for tax, net in sums for rate in rates)


def _duns(sentences: Sequence[Sentence]) -> bool:
    """Whether it says that an invoice is overdue."""
    patterns = bill_phrases.DUNNING, bill_phrases.ANY_BILL
    return all(any(pattern.search(each.folded) for each in sentences) for pattern in patterns)
