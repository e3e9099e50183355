"""The dates of issue and of payment, and whether the writer puts the day or the month first."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from dedup_assets.invoices.invoice import InvoiceKind
from dedup_assets.invoices.page.captions import Caption, Place, find_caption
from dedup_assets.invoices.page.fields.number import Code
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.scoring import Candidate, FieldValue, Weights, choose, clues_that_hold
from dedup_assets.invoices.page.vocabulary import Term
from dedup_assets.text.dates import DateMatch, DateOrder, find_dates, order_of_country

WEIGHTS = Weights(
    confirming={
        "of_this_document": 4,
        "called_issue": 8,
        "called_date": 6,
        "follows_number": 8,
        "dateline": 5,
        "fits_terms": 3,
    },
    circumstantial={
        "of_an_invoice": -1,
        "of_another_invoice": -3,
        "of_a_receipt": -2,
        "of_some_document": -2,
        "of_something_else": -9,
        "unknown_word": -3,
        "unknown_words": -1,
        "called_supply": 1,
        "by_number": 2,
        "only_date": 2,
        "only_dateline": 1,
        "repeated": 0.5,
        "later_page": -3,
        "in_list": -5,
        "in_period": -5,
    },
    doubting=("faint", "order_unknown"),
)
_DUE_WEIGHTS = Weights(
    {"called_due": 6, "fits_terms": 3}, {"called_date": 2, "discount": -5}, ("faint", "order_unknown")
)
_ORDER_WEIGHTS = Weights(
    confirming={
        "stated": 40,
        "other_date": 20,
        "fits_terms": 14,
        "usual_term": 9,
        "issuer_country": 7,
        "language": 6,
        "currency": 6,
        "locale": 6,
    },
    circumstantial={"dollars": 3, "commonest": 2},
)

_WANTED = Term.DATE, Term.ISSUE, Term.DUE, Term.SUPPLY, Term.ORDER, Term.OTHER, Term.HANDLED, Term.PAID, Term.INVOICE
_RUN_TOGETHER = re.compile(r"(?<!\S)(?:(20\d\d)(\d\d)(\d\d)|(\d\d) (\d\d) (20\d\d))$")
_DATED = re.compile(
    r"[\s,(/–-]*(?:vo[mn]|am|du|le|en date du|del?|de fecha|dated|of|on|van|d\.?d\.?|z dnia|ze dne|em|den|il|от)?\W*"
)
_WEEKDAY = re.compile(
    r"\b(?:[a-z]{3,6}(?:day|tag|dag)|mittwoch|[a-z]{3,6}di|mon|tue|wed|thu|fri|sat|sun)\b[.,]* ?(?:den |the )?$"
)
_PLACE = re.compile(r"[^\d:,]{2,30}, ?(?:den|le|am|il|li|a|dnia|dne|op)? ?|(?:fait )?a [^\d:,]{2,30} le |le |\W*")
_TIME = re.compile(r"[ ,t-]{0,3}(?:(?:a|at|um|om|ore) )?\d\d?[:h]\d\d")
_RANGE = re.compile(r" ?(?:[-–]|to|bis|au|al|t/m|until) ?")
_TERMS = re.compile(r"\bnet ?(\d\d?)\b|\b(\d\d?) (?:days?|tagen?|jours|dias|dagen|giorni|gg|dni|dagar|dage|pv)\b")
_USUAL_TERMS = frozenset({7, 10, 14, 15, 20, 21, 28, 30, 31, 45, 60})
_PATTERNS = {
    DateOrder.DAY_FIRST: re.compile(r"\b(?:dd|jj|tt|gg)[./-]mm[./-](?:yy|aa|jj)"),
    DateOrder.MONTH_FIRST: re.compile(r"\bmm[./-](?:dd|jj)[./-](?:yy|aa)"),
    DateOrder.YEAR_FIRST: re.compile(r"\b(?:yy|aa)[./-]mm[./-](?:dd|jj)\b"),
}
_NOT_ENGLISH = re.compile(r"rechnung|datum|factu[ru]|fattur|fatur|faktur|fecha|lasku|\b(?:tva|mwst|btw|iva)\b")
_YEAR_FIRST_COUNTRIES = frozenset({"CA", "CN", "HU", "JP", "KR", "SE", "TW"})
_OLDEST_YEAR = 2015
"""A reading with the year first is a rival only if it is recent enough for an invoice."""
_MAX_DATES = 60


class PrintedDate(NamedTuple):
    written: DateMatch
    line: TextLine
    caption: Caption | None

    def means(self, *terms: Term) -> bool:
        return self.caption is not None and self.caption.means(*terms)

    @property
    def is_due(self) -> bool:
        # Without its accent, `dû` is also the `du` of `Facture du 3 mai`.
        words = self.caption.words if self.caption else ()
        asks = any(word.means(Term.DUE) and not word.means(Term.FILLER) for word in words)
        return asks and not self.means(Term.ISSUE)


class Dates(NamedTuple):
    issued: FieldValue[date] | None
    due: FieldValue[date] | None
    order: DateOrder | None


def printed_dates(page: PageLines) -> list[PrintedDate]:
    found = []
    for line, written in list(_written(page))[:_MAX_DATES]:
        weekday = _WEEKDAY.search(line.folded, 0, written.start)
        caption = find_caption(page, line, weekday.start() if weekday else written.start, written.end, *_WANTED)
        if written in line.dates or (
            caption and caption.means(Term.DATE, Term.ISSUE) and not caption.means(Term.NUMBER)
        ):
            found.append(PrintedDate(written, line, caption))
    return found


def _written(page: PageLines) -> Iterator[tuple[TextLine, DateMatch]]:
    for line in page.lines:
        yield from ((line, written) for written in line.dates)
        if line.has_digits and not line.dates and (digits := _RUN_TOGETHER.search(line.text)):
            for written in find_dates("/".join(filter(None, digits.groups()))):
                yield line, written._replace(start=digits.start(), end=digits.end())


def issue_candidates(
    page: PageLines, dates: list[PrintedDate], title: FieldValue[InvoiceKind] | None, number: FieldValue[Code] | None
) -> list[Candidate[DateMatch]]:
    """The dates that may be that of issue, with the clues that do not depend on the order of day and month."""
    anchors = [each.line for each in (number, title) if each]
    found = []
    for each in dates:
        line, written = each.line, each.written
        clues = _caption_clues(each, title.value if title else None)
        if title and "receipt" in title.clues and each.means(Term.PAID):
            clues = frozenset({"dateline"})
        if number and _follows(page, number.value, each):
            clues = frozenset({"follows_number"}) | number.clues & {"of_an_invoice", "of_another_invoice"}
        is_number = number and number.line is line and number.value.start <= written.start < number.value.end
        if each.is_due or is_number or "of_something_else" in clues:
            continue
        clues |= clues_that_hold(
            dateline=not clues - {"unknown_word", "unknown_words"} and _is_dateline(page, each),
            by_number=any(
                abs(anchor.middle - line.middle) < 2.2 * max(line.height, anchor.height) for anchor in anchors
            ),
            in_list=clues.isdisjoint({"of_this_document", "called_issue"}) and _is_in_list(page, each),
            in_period=_is_in_period(each),
            faint=not line.confident(),
        )
        found.append(
            Candidate(written, line, clues - {"unknown_word", "unknown_words"} if "dateline" in clues else clues)
        )
    days = [each.value.readings for each in found if "in_period" not in each.clues]
    confirmed = {each.value.readings for each in found if not each.clues.isdisjoint(WEIGHTS.confirming)}
    return [
        each._replace(
            clues=each.clues
            | clues_that_hold(
                only_date=set(days) == {each.value.readings},
                only_dateline="dateline" in each.clues and len(confirmed) == 1 < len(set(days)),
                repeated=days.count(each.value.readings) > 1,
            )
        )
        for each in found
    ]


def _caption_clues(printed: PrintedDate, kind: InvoiceKind | None) -> frozenset[str]:
    caption = printed.caption
    if caption is None or not caption.means(*_WANTED):
        unknown = caption and caption.place is not Place.ABOVE and caption.line.text.count(":")
        return clues_that_hold(unknown_word=unknown and caption and caption.unknown)
    subject = caption.subject(kind)
    if caption.means(Term.ISSUE):
        return subject - {"of_this_document", "of_some_document", "of_something_else", "unknown_word"} | {
            "called_issue"
        }
    if caption.means(Term.SUPPLY, Term.PAID, Term.ORDER) and not subject & {"of_this_document"}:
        return clues_that_hold(called_supply=caption.place is not Place.ABOVE or caption.means(Term.DATE))
    if not caption.means(Term.DATE):
        # After `Invoice` or `Invoice of`, a date is the invoice's; after `Invoice no.` it is a number.
        return (
            frozenset({"of_something_else"})
            if caption.means(Term.NUMBER) and caption.place is not Place.ABOVE
            else subject
        )
    return subject | {"called_date"}


def _follows(page: PageLines, number: Code, printed: PrintedDate) -> bool:
    """Whether it is the date of the number, as in `No. 7 of 3 April 2026`, which may run on into the next cell."""
    between = ""
    following = page.right_of(number.line)[:2] or page.column(number.line, 1)
    for line, offset in (number.line, number.end), *((each, 0) for each in following):
        if line is printed.line and offset <= printed.written.start:
            between += line.folded[offset : printed.written.start]
            return bool(_DATED.fullmatch(between) and (line is number.line or between.strip()))
        between += line.folded[offset:]
    return False


def _is_dateline(page: PageLines, printed: PrintedDate) -> bool:
    """Whether it has nothing but a place before it or a time after it, as in letters and on till receipts."""
    line, written = printed.line, printed.written
    before, rest = _WEEKDAY.sub("", line.folded[: written.start]), line.folded[written.end :]
    timed = _TIME.match(rest) or re.search(r"\d:\d\d ?(?:[ap]m)?\W+$", before)
    if rest.strip(" .r") and not timed:
        return False
    left = page.left_of(line)
    if (left and left.text.endswith(":")) or any(each.prices for each in page.row(line)):
        return False
    town = len(before) > 4 and any(each.folded.endswith(f" {before.strip()}") for each in page.lines)
    return bool(town or _PLACE.fullmatch(before) or (timed and re.search(r"\d ?(?:[ap]m)?\W+$", before)))


def _is_in_list(page: PageLines, printed: PrintedDate) -> bool:
    if printed.caption and printed.caption.place is not Place.ABOVE and printed.means(Term.DATE, Term.ISSUE):
        return False
    row, following = page.row(printed.line), page.below(printed.line, gap=3)
    priced = sum(len(each.prices) for each in row)
    described = any(len(each.text) > 8 and not each.figures and not each.dates for each in row)
    continued = following and following.dates and following.dates[0].start == printed.written.start
    return bool(priced > 1 or (priced and (described or continued)))


def _is_in_period(printed: PrintedDate) -> bool:
    days, text = printed.line.dates, printed.line.folded
    pairs = ((a, b) for a, b in pairwise(days) if printed.written in (a, b))
    return any(_RANGE.fullmatch(text, a.end, b.start) for a, b in pairs)


def read_dates(
    lines: list[TextLine],
    dates: list[PrintedDate],
    candidates: list[Candidate[DateMatch]],
    countries: set[str],
    currency: str | None,
    locale_country: str | None,
) -> Dates:
    """Chooses the order of day and month, and then both dates: the payment terms tie the three together."""
    terms = {int(a or b) for line in lines if line.has_digits for a, b in _TERMS.findall(line.folded)} - {0}
    due = [each for each in dates if each.is_due]
    rough = choose(candidates, WEIGHTS)
    gaps = {order: _gaps(rough.value, due, order) if rough else set() for order in DateOrder}
    chosen = choose(_orders(lines, dates, gaps, terms, countries, currency, locale_country), _ORDER_WEIGHTS)
    order, settled = (chosen.value, chosen.sure) if chosen else (DateOrder.DAY_FIRST, False)
    year_may_lead = not countries.isdisjoint(_YEAR_FIRST_COUNTRIES) and not (chosen and "stated" in chosen.clues)

    def resolved(written: DateMatch, line: TextLine, clues: frozenset[str]) -> Candidate[date]:
        other = written.year_first if year_may_lead else None
        clear = not other or other.year < _OLDEST_YEAR or other in written.readings
        plain = written.resolve(None)
        day = (plain if plain and not settled else written.resolve(order)) or min(written.readings)
        return Candidate(day, line, clues | clues_that_hold(order_unknown=not (clear and (settled or plain))))

    issued = choose(
        (
            resolved(written, line, clues | clues_that_hold(fits_terms=terms & _gaps(written, due, order)))
            for written, line, clues in candidates
        ),
        WEIGHTS,
    )
    deadlines = [resolved(each.written, each.line, _due_clues(each)) for each in due]
    start = issued.value if issued else date.min
    deadline = choose(
        (
            each._replace(clues=each.clues | clues_that_hold(fits_terms=(each.value - start).days in terms))
            for each in deadlines
            if each.value >= start
        ),
        _DUE_WEIGHTS,
    )
    return Dates(issued, deadline, order if settled else None)


def _due_clues(printed: PrintedDate) -> frozenset[str]:
    return clues_that_hold(
        called_due=True,
        called_date=printed.means(Term.DATE),
        discount=re.search("skonto|discount|escompte", printed.line.folded),
        faint=not printed.line.confident(),
    )


def _gaps(issued: DateMatch, due: list[PrintedDate], order: DateOrder) -> set[int]:
    """The days from a date to each due date."""
    start = issued.resolve(order)
    return {(end - start).days for each in due if start and (end := each.written.resolve(order))}


def _orders(
    lines: list[TextLine],
    dates: list[PrintedDate],
    gaps: dict[DateOrder, set[int]],
    terms: set[int],
    countries: set[str],
    currency: str | None,
    locale_country: str | None,
) -> Iterator[Candidate[DateOrder]]:
    """Each order with its clues. Language, currency and locale count only where the issuer's country is unknown."""
    shown = {each.written.order for each in dates if not each.means(Term.HANDLED)}
    by_country = {order_of_country(country) for country in countries}
    foreign = not countries and any(_NOT_ENGLISH.search(line.folded) for line in lines)
    local_money = not countries and currency not in (None, "USD", "CAD", "PHP")
    one_way = len(by_country) == 1 and None not in by_country
    patterned = [line.folded for line in lines if "mm" in line.folded]
    for order, pattern in _PATTERNS.items():
        day_first, usual = order is DateOrder.DAY_FIRST, order is not DateOrder.YEAR_FIRST
        clues = clues_that_hold(
            stated=any(map(pattern.search, patterned)),
            other_date=order in shown,
            fits_terms=usual and gaps[order] & terms,
            usual_term=usual
            and gaps[order] & _USUAL_TERMS
            and gaps[DateOrder.DAY_FIRST] != gaps[DateOrder.MONTH_FIRST],
            issuer_country=by_country == {order},
            language=day_first and foreign,
            currency=day_first and local_money,
            locale=order is order_of_country(locale_country) and not (foreign or local_money or one_way),
            dollars=order is DateOrder.MONTH_FIRST and currency == "USD",
            commonest=day_first and currency != "USD",
        )
        yield Candidate(order, lines[0], clues)
