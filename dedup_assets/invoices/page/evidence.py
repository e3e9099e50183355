"""Gathers what a page says beyond the six fields: bank accounts, amounts and references."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from dedup_assets.invoices.amounts import Figure
from dedup_assets.invoices.invoice import Evidence
from dedup_assets.invoices.page.header import NUMBER_CONFIDENCE
from dedup_assets.invoices.page.labels import Meaning
from dedup_assets.invoices.page.layout import Line, Page
from dedup_assets.invoices.spelling import compact

_LENGTHS = """AD24 AE23 AT20 BE16 BG22 BH22 BR29 CH21 CY28 CZ24 DE22 DK18 EE20 ES24 FI18 FR27 GB22 GR27 HR21 HU28 IE22
    IL23 IS26 IT27 JO30 KW30 LI21 LT20 LU20 LV21 MC27 MT31 NL18 NO15 PK24 PL28 PT25 QA29 RO24 RS22 SA24 SE24 SI19 SK24
    SM27 TN24 TR26 UA29"""
_IBAN_LENGTH = {entry[:2]: int(entry[2:]) for entry in _LENGTHS.split()}
_IBAN = re.compile(r"(?=((?<![A-Z\d])(?:IBAN)?([A-Z]{2}) ?[\dO]{2}(?:[ .-]?[A-Z\d]){11,30}))")
_ACCOUNT = re.compile(r"[A-Z]{0,2}\d(?:[ .-]?\d){4,33}")
_REFERENCE = re.compile(r"([^\W\d_](?:[^\W\d_]|[ ./-]){0,30})[:#][ :#]*(\S*\d\S*(?: (?:/ )?\S*\d\S*){0,3})")
STAMPS = re.compile(
    r"print|copy|copi|kopi|scan|receiv|eingang|druck|recu|imprim|stamp|page|seite|pagina|fax|post|book(?!ing)"
)
_TIME = re.compile(r"(?<![\d:])[012]?\d:[0-5]\d(?!\d)")
_POSTED = re.compile(r"\b(?:posted|booked|gebucht|geboekt|ledger|nominal|gl)\b")
"""The account in a bookkeeper's stamp is not at a bank."""
_MAX_REFERENCES = 40


def gather(
    pages: list[Page], total: Decimal | None, decimals: int, mark: str | None, buyer: str | None, time: str | None
) -> Evidence:
    lines = [line for page in pages for line in page.lines]
    values = (each.value(decimals, mark) for line in lines if line.confident() for each in _money(line))
    # Zero and repeats are left out, because a `PAID` stamp repeats the total and leaves a balance of nothing.
    amounts = {int(abs(value) * 100) for value in (*values, total) if value}
    times = {time} if time else _times(lines)
    references = {"time of sale": times} if times else {}
    for name, code in islice((each for page in pages for each in _references(page)), _MAX_REFERENCES):
        references.setdefault(name, set()).add(code)
    return Evidence(
        accounts=_accounts(pages),
        printed_amounts=tuple(sorted(amounts)),
        priced_pages=len({line.page for line in lines if any(_money(line))}),
        pages=pages[-1].number - pages[0].number + 1 if pages[0].number else 0,
        buyer=buyer,
        references={name: tuple(sorted(codes)) for name, codes in references.items()},
        ocr=any(line.scanned for line in lines),
    )


def _money(line: Line) -> Iterator[Figure]:
    for figure in line.figures:
        grouped = not figure.digits.isdigit() and " " not in figure.digits and line.text == figure.digits
        if grouped or line.is_priced(figure):
            yield figure


def _times(lines: list[Line]) -> set[str]:
    """Times of day that stand apart from any date, as some tills print them."""
    own = (line for line in lines if line.confident() and not line.dates and not STAMPS.search(line.folded))
    return {time.zfill(5) for line in own for time in _TIME.findall(line.text)[:1]}


def _accounts(pages: list[Page]) -> tuple[str, ...]:
    """Check digits are not tested: an account that was misread or mistyped is still not the known one."""
    ibans: set[str] = set()
    others: set[str] = set()
    for page in pages:
        for line in page.lines:
            ibans.update(_ibans(page, line))
        for line, label in page.labelled(Meaning.ACCOUNT):
            if _POSTED.search(line.folded):
                continue
            matches = (_ACCOUNT.match(spot.text) for spot in page.spots(line, label))
            others.update([compact(match[0]).upper() for match in matches if match][:1])
    known = " ".join(ibans)
    return tuple(sorted(ibans | {each for each in others if each not in known}))


def _ibans(page: Page, line: Line) -> Iterator[str]:
    text = line.text.upper() if "iban" in line.folded else line.text
    if re.search(r"\b[A-Z]{2}\d\d(?: [A-Z\d]{4}){0,6}$", text[-40:]) and (following := page.below(line, gap=0.6)):
        text = f"{text} {following.text}"
    for written, country in _IBAN.findall(text):
        iban = compact(written).upper().removeprefix("IBAN")[: _IBAN_LENGTH.get(country, 0)]
        if len(iban) >= max(_IBAN_LENGTH.get(country, 0) - 2, 13) and sum(map(str.isdigit, iban)) > 9:
            yield iban


def _references(page: Page) -> Iterator[tuple[str, str]]:
    """Each `label: code` but those of stamps. The same label with another code shows another sale."""
    for line in page.lines:
        text = line.text[:200]
        is_label = text.endswith(":") or any(len(text) - (label.end - label.start) < 3 for label in line.labels)
        beside = [each for each in page.right_of(line)[:1] if is_label or each.text.startswith(":")]
        if beside and not any(map(str.isdigit, text)):
            text = f"{text.rstrip(':')}: {beside[0].text[:100]}"
        if not all(each.confident(NUMBER_CONFIDENCE) and not each.dates for each in (line, *beside)):
            continue
        ordered = any(label.meaning is Meaning.ORDER for label in line.labels[:1])
        for label, code in _REFERENCE.findall(text):
            if not STAMPS.search(compact(label)) and not re.search(r"[.,]\d\d\b|\d:\d|[%€$£]|\d[.,]\d{3}\b", code):
                yield "order number" if ordered and text.startswith(label) else label.strip(" .").lower(), code
