"""Where an invoice comes from, which decides the order of its dates and what its `$` or `kr` is."""

import re
from collections import Counter
from itertools import combinations

from dedup_assets.invoices.currencies import IN_USE, OF_COUNTRY, find_currencies
from dedup_assets.invoices.page.layout import FieldValue, PageLines, TextLine
from dedup_assets.invoices.page.sums import Amount
from dedup_assets.invoices.page.vocabulary import Meaning
from dedup_assets.invoices.stamps import BOOKED, RECEIVED
from dedup_assets.text.dates import DateOrder, order_of_country

_STATES = """AL AK AZ AR CA CO CT DC FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ NM NY NC ND OH OK
    OR PA RI SC SD TN TX UT VT VA WA WV WI WY"""
_WRITTEN = {
    "US": rf"[A-Za-z],? (?:{'|'.join(_STATES.split())}),? \d{{5}}(?!\d)|, DE \d{{5}}$|\bUSA\b|\bEIN\b",
    "GB": r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|\bUK\b",
    "CA": r"\b[A-Z]\d[A-Z] \d[A-Z]\d\b|\b(?:HST|QST|TVQ)\b",
    "AU": r"\bA[BC]N\b|\b(?:NSW|VIC|QLD|WA|SA|TAS|ACT),? \d{4}\b",
    "IN": r"\bGSTIN\b",
    "SG": r"\bUEN\b",
    "MX": r"\bRFC\b",
    "CL": r"\bR\.?U\.?T\b",
    "AR": r"\bCUIT\b",
    "BR": r"\bCNPJ\b",
    "ES": r"\b[CN]\.?I\.?F\b[.: ]{1,3}(?:[A-Z]-?\d{7}[\dA-J]|\d{8}-?[A-Z])\b",
    "DK": r"\bCVR\b",
    "NO": r"\bMVA\b",
    "CH": r"\bCHE-\d{3}",
}
_NAMED = {
    "US": "united states",
    "GB": "united kingdom|england|scotland",
    "CA": "canada",
    "AU": "australia",
    "NZ": "new zealand",
    "SG": "singapore",
    "HK": "hong kong",
    "MY": r"malaysia|sdn\.? ?bhd|kuala lumpur|selangor|johor|jalan",
    "IN": "india",
    "IE": "ireland",
    "ZA": "south africa",
    "MX": "(?<!new )mexico",
    "CO": "colombia",
    "DE": "deutschland|germany|amtsgericht",
    "AT": "osterreich|austria",
    "CH": "schweiz|suisse|switzerland",
    "FR": "france|siret",
    "BE": "belgie|belgique|belgium",
    "NL": "nederland|netherlands|kvk",
    "ES": "espana|spain",
    "IT": r"italia|italy|partita iva|p\. ?iva",
    "PT": "portugal",
    "PL": "polska|poland",
    "SE": "sverige|sweden|bankgiro|f-skatt",
    "NO": "norge|norway",
    "DK": "danmark|denmark",
    "JP": "japan|tokyo|請求書|領収書",
    "CN": "china|发票",
}
_DIALLED = "44GB 49DE 33FR 34ES 39IT 31NL 32BE 41CH 43AT 45DK 46SE 47NO 48PL 351PT 353IE 358FI 52MX 60MY 61AU 64NZ 65SG"
_DIALLED += " 81JP 86CN 852HK 91IN 92PK 27ZA"
_CODES = {entry[:-2]: entry[-2:] for entry in _DIALLED.split()}
_BY_WRITING = re.compile("|".join(f"(?P<{country}>{pattern})" for country, pattern in _WRITTEN.items()))
_BY_NAME = re.compile(rf"\b(?:{'|'.join(f'(?P<{country}>{pattern})' for country, pattern in _NAMED.items())})\b")
_BY_PHONE = re.compile(rf"\+ ?\(?({'|'.join(_CODES)})[\d ()-]{{7}}")
_BY_PREFIX = re.compile(r"\b([A-Z]{2})(?: ?U?\d{8,12}(?:B\d\d)?\b|\d\d ?[A-Z\d]{4} ?\d{4})")
"""VAT numbers and IBANs."""
_BY_DOMAIN = re.compile(r"(?:@|www\.)[\w.-]{1,60}\.([a-z]{2})\b(?![.\w])")
_NOT_ENGLISH = re.compile(r"rechnung|datum|factu|fattur|fatur|faktur|fecha|\btva\b|\bmwst\b|\bbtw\b|\biva\b")
_NEVER_WORDS = frozenset("EUR USD GBP EURO EUROS CHF CAD AUD NZD SGD SEK NOK DKK PLN MXN".split())
_RECIPIENTS_STAMP = re.compile(rf"(?:date )?(?:{'|'.join(RECEIVED + BOOKED)}|approved)\b")
_DATE_PATTERNS = {
    DateOrder.DAY_FIRST: re.compile(r"\b(?:dd|jj|tt|gg)[./-]mm[./-](?:yy|aa|jj)"),
    DateOrder.MONTH_FIRST: re.compile(r"\bmm[./-](?:dd|jj)[./-](?:yy|aa)"),
    DateOrder.YEAR_FIRST: re.compile(r"\b(?:yy|aa)[./-]mm[./-](?:dd|jj)\b"),
}
_YEAR_FIRST_COUNTRIES = frozenset({"CA", "CN", "HU", "JP", "KR", "SE", "TW"})
_TERMS = re.compile(r"\bnet (\d\d?)\b|\b(\d\d?) days\b")


def countries_in(lines: list[TextLine]) -> set[str]:
    found: set[str | None] = set()
    for line in lines:
        found.update(match.lastgroup for match in _BY_WRITING.finditer(line.text))
        found.update(match.lastgroup for match in _BY_NAME.finditer(line.folded))
        found.update(_CODES[code] for code in _BY_PHONE.findall(line.text))
        found.update(_BY_PREFIX.findall(line.text))
        found.update("GB" if code == "uk" else code.upper() for code in _BY_DOMAIN.findall(line.folded) if code != "co")
    return {country for country in found if country and country in OF_COUNTRY}


def date_order(
    lines: list[TextLine], countries: set[str], currency: str | None, fallback: str | None
) -> DateOrder | None:
    """The order by a printed pattern, other dates, payment terms, the issuer's country, language and currency.

    `fallback` is the country of the feed's locale.
    """
    if stated := _stated_order(lines):
        return stated
    own = (line for line in lines if not _RECIPIENTS_STAMP.match(line.folded))
    if shown := {day.order for line in own for day in line.dates if day.order}:
        return shown.pop() if len(shown) == 1 else None
    if fitting := _order_by_terms(lines):
        return fitting
    if countries:
        orders = {order_of_country(country) for country in countries}
        return orders.pop() if len(orders) == 1 and None not in orders else order_of_country(fallback)
    foreign = any(_NOT_ENGLISH.search(line.folded) for line in lines)
    if foreign or currency not in (None, "USD", "CAD", "PHP"):
        return DateOrder.DAY_FIRST
    return order_of_country(fallback)


def year_may_lead(lines: list[TextLine], countries: set[str]) -> bool:
    """Whether the issuer's country has `26/04/06` for a day in 2026 too, and the page does not say what it means."""
    return not (countries.isdisjoint(_YEAR_FIRST_COUNTRIES) or _stated_order(lines))


def _stated_order(lines: list[TextLine]) -> DateOrder | None:
    stated = {order for line in lines for order, pattern in _DATE_PATTERNS.items() if pattern.search(line.folded)}
    return stated.pop() if len(stated) == 1 else None


def _order_by_terms(lines: list[TextLine]) -> DateOrder | None:
    """The only order in which two dates are as far apart as terms such as `Net 30` say."""
    terms = {int(a or b) for line in lines for a, b in _TERMS.findall(line.folded)} - {0}
    dates = [day for line in lines for day in line.dates][:20]
    fitting = []
    for order in DateOrder.DAY_FIRST, DateOrder.MONTH_FIRST:
        days = [day for each in dates if (day := each.resolve(order))]
        if any((due - issued).days in terms for issued, due in combinations(days, 2)):
            fitting.append(order)
    return fitting[0] if len(fitting) == 1 else None


def read_currency(
    pages: list[PageLines], total: Amount | None, countries: set[str], fallback: str | None
) -> FieldValue[str] | None:
    """The sign at the total, narrowed by the codes on the page and by the country."""
    lines = [line for page in pages for line in page.lines]
    everywhere = [(codes, line) for line in lines for codes in _mentions(line)]
    stated = _stated(pages)
    at_total = [(codes, line) for line in _around(pages, total) for codes in _mentions(line, beside_figure=True)]
    counts = Counter(codes for codes, _ in everywhere)
    commonest = sorted(everywhere, key=lambda mention: -counts[mention[0]])
    if not (mentions := at_total or stated or commonest):
        return _domestic(lines, total.line, countries, fallback) if total else None
    codes, line = mentions[0]
    alone = bool(at_total or stated) or all(set(codes) & set(other) for other in counts)
    named = {other[0] for other, _ in stated or everywhere if len(other) == 1}
    for clues in (set(codes), named, {OF_COUNTRY[country] for country in countries}, {OF_COUNTRY.get(fallback or "")}):
        if len(fitting := set(codes) & clues) == 1:
            return FieldValue(fitting.pop(), line, alone)
    # Tills print `$` whatever they take, and cash is the local money.
    in_cash = "USD" in codes and any(re.match(r"cash\b", each.folded) for each in lines)
    if in_cash and total and (local := _domestic(lines, total.line, countries, fallback)):
        return FieldValue(local.value, line, sure=False)
    if "USD" in codes and not countries and _american_dates(lines):
        return FieldValue("USD", line, sure=False)
    return None


def _domestic(
    lines: list[TextLine], total: TextLine, countries: set[str], fallback: str | None
) -> FieldValue[str] | None:
    """The issuer's currency, which an invoice that stays within its area may not name at all."""
    issuer = {OF_COUNTRY[country] for country in countries or {fallback or ""} if country in OF_COUNTRY}
    anyone = {OF_COUNTRY[country] for country in {*countries_in(lines), fallback or ""} if country in OF_COUNTRY}
    return FieldValue(min(issuer), total, issuer == anyone) if len(issuer) == 1 else None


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
    if re.search(r"\bu\.?s\.? dollars?\b", line.folded):
        found.append(("USD",))
    return found


def _around(pages: list[PageLines], total: Amount | None) -> list[TextLine]:
    if total is None:
        return []
    page = next(page for page in pages if page.number == total.line.page)
    row = [line for line in page.row(total.line) if line.left > total.label.left and len(line.text) <= 4]
    return [total.line, *row, total.label]


def _stated(pages: list[PageLines]) -> list[tuple[tuple[str, ...], TextLine]]:
    return [
        (codes, slot.line)
        for page in pages
        for line, label in page.labelled(Meaning.CURRENCY)
        for slot in page.slots(line, label)
        for start, _, codes in find_currencies(slot.text)
        if start <= 1
    ]


def _american_dates(lines: list[TextLine]) -> bool:
    dates = ((line, day) for line in lines for day in line.dates)
    return any(day.order is DateOrder.MONTH_FIRST or line.text[day.start].isalpha() for line, day in dates)
