"""Tells a mail that stands for a bill, without giving its sums, from one that only speaks of bills."""

import re
from collections.abc import Sequence

from dedup_assets.invoices.notices import bill_phrases
from dedup_assets.invoices.notices.signs import BillSign
from dedup_assets.invoices.notices.wording import Sentence, sentences_of, without_dates
from dedup_assets.records import Structure

_HEADERS = 4
"""The sentences that a mail's own sender, recipient, subject and date make."""


def sign_in_mail(mail: Structure) -> BillSign | None:
    """A reply quotes the mail that brought an invoice, so only what it says before the quotation counts."""
    sentences, subject = sentences_of(mail.blocks), _folded(mail.title)
    if is_reply := bool(bill_phrases.REPLY.match(subject)):
        sentences = _before_quotation(sentences)
    texts = [_folded(each.text) for each in sentences]
    about_bills = [text for text in texts if bill_phrases.BILL.search(text)]
    # A reply has the subject of the mail that brought the invoice, and its signature's home page leads to no bill.
    has_link = any(
        bill_phrases.LINK.search(bill_phrases.HOME_PAGE.sub("", text) if is_reply else text) for text in texts
    )
    is_news = any(map(bill_phrases.NOT_YET.search, about_bills))
    for text in about_bills:
        if bill_phrases.ANY_TIME.search(text):
            continue
        if bill_phrases.DUNNING.search(text):
            return BillSign.REMINDER
        if bill_phrases.ELSEWHERE.search(text) or bill_phrases.ATTACHED.search(text):
            return BillSign.ANNOUNCEMENT
        if not is_news and (bill_phrases.BILL_FILE.search(text) or (has_link and bill_phrases.ONE_BILL.search(text))):
            return BillSign.ANNOUNCEMENT
    has_button = any(bill_phrases.PAY_BUTTON.fullmatch(_without_link(text)) for text in texts)
    return BillSign.ANNOUNCEMENT if has_button or _is_title_of_bill(subject) else None


def _folded(text: str) -> str:
    """The folded text, with `invoice` for each `bill` that is one."""
    return Sentence.of(bill_phrases.BILL_AS_NOUN.sub("invoice", text), 0).folded


def _before_quotation(sentences: Sequence[Sentence]) -> list[Sentence]:
    quoted = (at for at, each in enumerate(sentences) if at >= _HEADERS and bill_phrases.QUOTATION.search(each.folded))
    return list(sentences[: next(quoted, None)])


def _without_link(text: str) -> str:
    return re.sub(r"https?://\S+", "", text).strip(" .!:<>[]()")


def _is_title_of_bill(subject: str) -> bool:
    title = " ".join(bill_phrases.MONTH.sub(" ", without_dates(subject)).split())
    is_title = bill_phrases.BILL_SUBJECT.fullmatch(title) or bill_phrases.DEMAND_TITLE.fullmatch(title)
    return bool(is_title) and not bill_phrases.NOT_YET.search(title)
