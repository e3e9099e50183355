"""Finds the bank accounts that pages name."""

import re
from collections.abc import Iterator

from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.vocabulary import Meaning
from dedup_assets.invoices.spelling import compact
from dedup_assets.invoices.stamps import BOOKED

_LENGTHS = """AD24 AE23 AT20 BE16 BG22 BH22 BR29 CH21 CY28 CZ24 DE22 DK18 EE20 ES24 FI18 FR27 GB22 GR27 HR21 HU28 IE22
    IL23 IS26 IT27 JO30 KW30 LI21 LT20 LU20 LV21 MC27 MT31 NL18 NO15 PK24 PL28 PT25 QA29 RO24 RS22 SA24 SE24 SI19 SK24
    SM27 TN24 TR26 UA29"""
_IBAN_LENGTH = {entry[:2]: int(entry[2:]) for entry in _LENGTHS.split()}
_IBAN = re.compile(r"(?=((?<![A-Z\d])(?:IBAN)?([A-Z]{2}) ?[\dO]{2}(?:[ .-]?[A-Z\d]){11,30}))")
_ACCOUNT = re.compile(r"[A-Z]{0,2}\d(?:[ .-]?\d){4,33}")
_POSTED = re.compile(rf"\b(?:{'|'.join(BOOKED)}|ledger|nominal|gl)\b")
"""The account in a bookkeeper's stamp is not at a bank."""


def read_accounts(pages: list[PageLines]) -> tuple[str, ...]:
    """The accounts, with check digits untested: one that was misread or mistyped is still not the known one."""
    ibans = {iban for page in pages for line in page.lines for iban in _ibans(page, line)}
    others: set[str] = set()
    for page in pages:
        for line, label in page.labelled(Meaning.ACCOUNT):
            matches = (_ACCOUNT.match(slot.text) for slot in page.slots(line, label))
            if not _POSTED.search(line.folded) and (match := next(filter(None, matches), None)):
                others.add(compact(match[0]).upper())
    known = " ".join(ibans)
    return tuple(sorted(ibans | {each for each in others if each not in known}))


def _ibans(page: PageLines, line: TextLine) -> Iterator[str]:
    text = line.text.upper() if "iban" in line.folded else line.text
    if re.search(r"\b[A-Z]{2}\d\d(?: [A-Z\d]{4}){0,6}$", text[-40:]) and (following := page.below(line, gap=0.6)):
        text = f"{text} {following.text}"
    for written, country in _IBAN.findall(text):
        iban = compact(written).upper().removeprefix("IBAN")[: _IBAN_LENGTH.get(country, 0)]
        if len(iban) >= max(_IBAN_LENGTH.get(country, 0) - 2, 13) and sum(map(str.isdigit, iban)) > 9:
            yield iban
