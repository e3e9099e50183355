"""The currency: the sign at the total, narrowed by the codes on the page and by the issuer's country."""

import re

from dedup_assets.invoices.currencies import IN_USE, OF_COUNTRY
from dedup_assets.invoices.page.captions import find_caption
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.region import countries_in
from dedup_assets.invoices.page.scoring import Candidate, FieldValue, Weights, choose, clues_that_hold
from dedup_assets.invoices.page.sums import Amount
from dedup_assets.invoices.page.vocabulary import Term
from dedup_assets.text.dates import DateOrder

WEIGHTS = Weights(
    confirming={"at_total": 14, "stated": 9, "only_one_named": 6, "issuer": 4, "locale": 4, "no_other_dollar": 3},
    circumstantial={"fits_sign": 2, "commonest_use": 1, "named": 3, "commonest": 1, "domestic": 2, "paid_in_cash": 4},
)

_NEVER_WORDS = frozenset("EUR USD GBP EURO EUROS CHF CAD AUD NZD SGD SEK NOK DKK PLN MXN CZK HUF INR JPY".split())
_STATING = re.compile(
    r"(?:amounts?|prices?|betrage|preise|montants?|prix|importes|bedragen|importi)\b.{0,25} (?:in|en) $"
)
_Mention = tuple[tuple[str, ...], TextLine]


def read_currency(
    pages: list[PageLines], total: Amount | None, countries: set[str], locale_country: str | None
) -> FieldValue[str] | None:
    """`countries` are the issuer's."""
    lines = [line for page in pages for line in page.lines]
    everywhere = [(codes, line) for line in lines for codes in _mentions(line)]
    at_total = [(codes, line) for line in _around(pages, total) for codes in _mentions(line, beside_figure=True)]
    stated = _stated(pages)
    written = [codes for codes, _ in everywhere]
    commonest = (
        max(everywhere, key=lambda mention: written.count(mention[0]), default=None)
        if len(written) < 500
        else everywhere[0]
    )
    sign, line = (at_total or stated or [commonest or ((), total.line if total else lines[0])])[0]
    issuer, local = {OF_COUNTRY[country] for country in countries}, OF_COUNTRY.get(locale_country or "")
    is_shared = len(sign) != 1
    anyone = {OF_COUNTRY[country] for country in countries_in(lines)} | {local or ""} - {""} if is_shared else set()
    # Tills print `$` whatever they take, and cash is the local money.
    in_cash = "USD" in sign and is_shared and any(re.match(r"cash\b", each.folded) for each in lines)
    possible = (
        {*sign, *(issuer if in_cash else ())} if at_total else {code for codes in (sign, *written) for code in codes}
    )
    named = {codes[0] for codes in written if len(codes) == 1}
    fitting = issuer & set(sign) if sign else issuer
    candidates = []
    for code in sorted(possible or (issuer or {local or ""} - {""} if total else ())):
        fits = code in sign or not sign
        clues = clues_that_hold(
            at_total=any(codes == (code,) for codes, _ in at_total),
            stated=any(codes == (code,) for codes, _ in stated),
            only_one_named=named == {code} and all(code in codes for codes in written) and not fitting - {code},
            issuer=is_shared and fitting == {code},
            locale=is_shared and fits and code == local and len(fitting) != 1,
            no_other_dollar=is_shared
            and code == "USD"
            and anyone & set(sign) <= {code}
            and not in_cash
            and (countries or _is_american(lines)),
            fits_sign=is_shared and code in sign,
            commonest_use=is_shared and sign[:1] == (code,) and not named & set(sign),
            named=code in named,
            commonest=commonest and commonest[0] == (code,),
            domestic=not sign and anyone == {code},
            paid_in_cash=in_cash and code in issuer and code not in sign,
        )
        candidates.append(Candidate(code, line, clues))
    return choose(candidates, WEIGHTS)


def _mentions(line: TextLine, beside_figure: bool = False) -> list[tuple[str, ...]]:
    """The line's currencies. One that may be a word (`ALL`, `TOP`, `kr`) counts only in the company of money."""
    found = []
    for start, end, codes in line.currencies:
        written = line.text[start:end]
        priced = any(each.touches(start, end) for each in line.prices)
        marked = line.text[start - 1 : start] == "(" or len(line.text) < end - start + 3
        if codes[0] in IN_USE:
            is_money = priced or marked or beside_figure
        else:
            is_money = priced and (beside_figure or len(line.text) < 20)
        if is_money or not written.isalpha() or written.upper() in _NEVER_WORDS:
            found.append(codes)
    if "dollar" in line.folded and re.search(r"\bu\.?s\.? dollars?\b", line.folded):
        found.append(("USD",))
    return found


def _around(pages: list[PageLines], total: Amount | None) -> list[TextLine]:
    if total is None:
        return []
    page = next(page for page in pages if page.number == total.line.page)
    row = [line for line in page.row(total.line) if line.left > total.caption.left and len(line.text) <= 4]
    return [total.line, *row, total.caption]


def _stated(pages: list[PageLines]) -> list[_Mention]:
    """The currencies that follow `Currency:` or `All amounts are in`."""
    return [
        (codes, line)
        for page in pages
        for line in page.lines
        for start, end, codes in line.currencies
        if not line.figures or start
        if _STATING.search(line.folded, 0, start)
        or (
            (caption := find_caption(page, line, start, end, Term.CURRENCY))
            and caption.means(Term.CURRENCY)
            and not caption.means(Term.TAX, Term.UNKNOWN)
        )
    ]


def _is_american(lines: list[TextLine]) -> bool:
    """Whether dates, a phone number, a tax or a legal form are written as in the United States."""
    dates = ((line, day) for line in lines for day in line.dates)
    if any(day.order is DateOrder.MONTH_FIRST or line.text[day.start].isalpha() for line, day in dates):
        return True
    return any(
        re.search(r"sales tax|\bllc\b|\(\d{3}\) ?\d{3}-\d{4}|\b\d{3}-\d{3}-\d{4}\b|routing", line.folded)
        for line in lines
    )
