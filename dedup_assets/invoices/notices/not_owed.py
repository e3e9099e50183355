"""Finds why a file that is headed as an invoice asks for no payment.

Three things count: a mark that stands alone, such as a stamp; a sentence that states it as a fact, and not as a
condition, an offer or a term of sale; and sums that leave nothing to pay.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from dedup_assets.invoices.amounts import find_figures
from dedup_assets.invoices.currencies import decimals_of
from dedup_assets.invoices.invoice import Invoice, InvoiceKind, NotOwed
from dedup_assets.invoices.notices import phrases
from dedup_assets.invoices.notices.wording import Sentence, has_digit, labelled_values, prices_in, without_dates
from dedup_assets.invoices.spelling import restore_letters

_Row = Sequence[Sentence]
_PARTS = re.compile(r" [-/] |[()*!]")
_WORDS = re.compile(r"[^\W\d_]+")
_CLAUSE_END = re.compile(r"[,;] | - ")
_MAX_MARK = 60


def find_not_owed(
    invoice: Invoice, sentences: Sequence[Sentence], rows: Sequence[_Row], own_pages: set[int]
) -> tuple[NotOwed, ...]:
    """The reasons that the invoice has already, and those in its text.

    Other pages than its own may be terms of sale or receipts for expenses, so they count only where they speak of
    "this invoice".
    """
    said = [each for each in sentences if each.page in own_pages or phrases.THIS_INVOICE.search(each.folded)]
    rows = [row for row in rows if row[0].page in own_pages]
    total = Decimal(abs(invoice.total_minor or 0)).scaleb(-decimals_of(invoice.currency))
    marked = set(_marks(rows, total))
    if any(phrases.WAYS_TO_PAY.search(each.folded) for each in said):
        marked.discard(NotOwed.DIRECT_DEBIT)
    if invoice.kind is InvoiceKind.CREDIT_NOTE or (invoice.total_minor or 0) < 0:
        # It rightly says "do not pay", and what it says of cancelling or paying is about the invoice that it credits.
        found = marked & {NotOwed.PRO_FORMA, NotOwed.CANCELLED, NotOwed.CUSTOMS_ONLY}
        found.update(NotOwed.PAID for each in said if _states(phrases.REFUNDED, each))
    else:
        values = list(labelled_values(rows))
        found = marked | {why for why, claim in phrases.STATEMENTS.items() for each in said if _states(claim, each)}
        found.update(why for why, way in phrases.METHODS.items() if _is_method(way, values))
        if _is_paid(invoice, total, said, values):
            found.add(NotOwed.PAID)
    if found - {NotOwed.ADVICE}:
        found.discard(NotOwed.ADVICE)  # "Do not pay" only repeats the other reason.
    return tuple(why for why in NotOwed if why in found or why in invoice.not_owed)


def _marks(rows: Sequence[_Row], total: Decimal) -> Iterator[NotOwed]:
    """Yields the reason of each stamp or heading, but not of a word that labels a value or gives a line's state."""
    for row, below in zip(rows, [*rows[1:], []], strict=False):
        for at, cell in enumerate(row):
            if len(cell.text) > _MAX_MARK or not (reasons := _marked_as(cell)):
                continue
            beside = row[at + 1].folded if at + 1 < len(row) else ""
            is_label = bool(phrases.EMPTY_VALUE.fullmatch(beside) or _is_amount(beside))
            heads_column = len(row) > 1 and len(below) >= len(row) and any(_is_amount(each.folded) for each in below)
            heads_column = heads_column and not any(has_digit(each.text) for each in row)
            is_form = any(phrases.OFFICE_USE.search(each.folded) for each in row)
            if not (is_label or heads_column or is_form or _is_of_line(cell, row, total)):
                yield from reasons


def _marked_as(cell: Sentence) -> list[NotOwed]:
    """The reasons for which the cell, or a part of it between dashes or brackets, is a mark and no more."""
    text = without_dates(cell.folded)
    if text.endswith(":") or phrases.UNTICKED.search(text):
        return []
    parts = _PARTS.split(restore_letters(text))
    words = [" ".join(_WORDS.findall(part)) for part in parts]
    if len(parts) > 1 and not has_digit(parts[0]) and phrases.MARKS[NotOwed.CANCELLED].fullmatch(words[0]):
        return [NotOwed.CANCELLED]  # The rest says why.
    if any(map(has_digit, parts)) and not re.search(r"\d:\d\d", text) and not phrases.TITLE.match(words[0]):
        return []
    # `Deposit (paid)` is about something else. Upper case makes a stamp of it, whatever it stands beside.
    alone = cell.text.isupper() and not phrases.OTHER_PAYMENT.search(text)
    found = {part: why for part in words for why, mark in phrases.MARKS.items() if mark.fullmatch(part)}
    rest = (part for part in words if part and part not in found)
    return list(found.values()) if alone or all(map(phrases.TITLE.fullmatch, rest)) else []


def _is_of_line(cell: Sentence, row: _Row, total: Decimal) -> bool:
    """Whether the mark gives the state of one item or earlier invoice. A stamp in capitals may land on any row."""
    amounts = {abs(price.value()) for each in row for price in prices_in(each.folded)}
    if not amounts or total in amounts:
        return False
    dated = any(without_dates(each.folded) != each.folded for each in row if each is not cell)
    return dated or 0 in amounts or not cell.text.isupper()


def _is_amount(folded: str) -> bool:
    text = without_dates(folded)
    return bool(find_figures(text)) and sum(map(str.isalpha, text)) <= 3


def _states(claim: re.Pattern[str], sentence: Sentence) -> bool:
    """Whether the sentence makes the claim, and not under a condition, as an offer or to deny it."""
    text = restore_letters(sentence.folded)
    return any(not _is_hedged(text[: match.start()], text[match.end() :]) for match in claim.finditer(text))


def _is_hedged(before: str, after: str) -> bool:
    leading, trailing = _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after)[0]
    return bool(
        phrases.CONDITION.search(f"{before} | {trailing.partition('unless')[0]}")
        or phrases.OFFER.search(f"{leading} | {trailing}")
        or phrases.DENIAL.search(" ".join(leading.split()[-3:]))
    )


def _is_method(way: re.Pattern[str], values: Sequence[Sentence]) -> bool:
    """Whether a label names this as the one way of payment."""
    named = (each.folded[label.end() :] for each in values if (label := phrases.METHOD_LABEL.match(each.folded)))
    return any((match := way.match(value)) and not phrases.CHOICE.search(value, match.end()) for value in named)


def _is_paid(invoice: Invoice, total: Decimal, sentences: Sequence[Sentence], values: Sequence[Sentence]) -> bool:
    """Whether all of it is paid, going by its title, its sums or its sentences."""
    due = _amounts(phrases.DUE_LABEL, values)
    if invoice.receipt or (total and (invoice.details.amount_due_minor == 0 or due[-1:] == [0])):
        return True
    # A running account shows the payment of the last bill, which is often for the same amount as this one.
    if any(phrases.EARLIER_BALANCE.search(each.folded) for each in values):
        sentences, values = [each for each in sentences if phrases.THIS_INVOICE.search(each.folded)], []
    payments = _amounts(phrases.PAYMENT_LABEL, values)
    if payments:
        return bool(total) and (total in payments or sum(set(payments)) == total)
    if any(0 < amount < total for amount in due[-1:]):
        return False
    claims = (each for each in sentences if _states(phrases.PAID, each))
    return any(_is_about_total(each, total) for each in claims)


def _is_about_total(sentence: Sentence, total: Decimal) -> bool:
    amounts = {abs(price.value()) for price in prices_in(sentence.folded)}
    is_other = phrases.OTHER_PAYMENT.search(sentence.folded) or phrases.TERMS.search(sentence.folded)
    return not is_other and (not amounts or total in amounts)


def _amounts(label: re.Pattern[str], values: Sequence[Sentence]) -> list[Decimal]:
    """The amounts under such a label, without their signs, from the top down."""
    found = []
    for each in values:
        if (match := label.match(each.folded)) and not phrases.NO_PAYMENT.search(rest := each.folded[match.end() :]):
            figures = prices_in(rest) or (find_figures(without_dates(rest)) if _is_amount(rest) else [])
            found += [abs(figure.value()) for figure in figures[-1:]]
            found += [Decimal(0)] * bool(phrases.NOTHING.fullmatch(rest.strip(" :.")))
    return found
