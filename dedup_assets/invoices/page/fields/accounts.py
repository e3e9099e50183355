"""The bank accounts into which the supplier asks to be paid."""

import re
from collections.abc import Iterator

from dedup_assets.invoices.page.captions import find_caption
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.vocabulary import Term
from dedup_assets.invoices.spelling import compact

_LENGTHS = """AD24 AE23 AT20 BE16 BG22 BH22 BR29 CH21 CY28 CZ24 DE22 DK18 EE20 ES24 FI18 FR27 GB22 GR27 HR21 HU28 IE22
    IL23 IS26 IT27 JO30 KW30 LI21 LT20 LU20 LV21 MC27 MT31 NL18 NO15 PK24 PL28 PT25 QA29 RO24 RS22 SA24 SE24 SI19 SK24
    SM27 TN24 TR26 UA29"""
_IBAN_LENGTH = {entry[:2]: int(entry[2:]) for entry in _LENGTHS.split()}
_IBAN = re.compile(r"(?=((?<![A-Z\d])(?:IBAN)?([A-Z]{2}) ?[\dO]{2}(?:[ .-]?[A-Z\d]){11,30}))")
_ACCOUNT = re.compile(r"(?<![\w./-])(?:[A-Z]{2}(?=\d))?\d(?:[ ./-]?\d){4,33}(?![\w,])")
_DEBITED = re.compile(
    r"(?:from|debit(?:ed)?(?: to)?) your (?:bank )?account|(?:von|vom) (?:ihrem|dem|folgendem) konto|ihre iban|"
    r"abgebucht|buchen wir|eingezogen|ziehen wir|(?:prelev|debit)\w+ sur|van uw rekening|afgeschreven|"
    r"(?:cargo|cargara|domiciliad\w) en|addebit\w+ su"
)
"""The account that a direct debit draws on is the buyer's."""
_REACH = 4
"""How many rows apart the parts of one set of bank details may stand."""


def read_accounts(pages: list[PageLines], buyer_lines: set[TextLine]) -> list[str]:
    """The accounts in the order in which they are named, IBANs first. A bank's code and a number make one account.

    Check digits are not tested: an account that was misread or mistyped is still not the known one.
    """
    ibans = [
        (iban, _is_buyers(page, line, buyer_lines))
        for page in pages
        for line in page.lines
        for iban in _ibans(page, line)
    ]
    accounts = [iban for iban, buyers in ibans if not buyers]
    for page in pages:
        for line, code, number in _domestic(page):
            within_iban = any((code in iban and number in iban) or iban in number for iban, _ in ibans)
            if not (within_iban or _is_buyers(page, line, buyer_lines)):
                accounts.append(code + number)
    return list(dict.fromkeys(accounts))


def _is_buyers(page: PageLines, line: TextLine, buyer_lines: set[TextLine]) -> bool:
    before = page.left_of(line) or page.above(line, gap=0.6)
    text = (
        f"{before.folded} {line.folded}" if before and not re.search(r"\d{4} ?\d{4}|\.$", before.text) else line.folded
    )
    return line in buyer_lines or bool(_DEBITED.search(text))


def _domestic(page: PageLines) -> Iterator[tuple[TextLine, str, str]]:
    """Account numbers, each with the sort code, routing number or the like that stands nearest."""
    codes, numbers = [], []
    for line in page.lines:
        for match in _ACCOUNT.finditer(line.text) if line.has_digits else ():
            caption = find_caption(page, line, *match.span(), Term.ACCOUNT, Term.BANK, Term.BANK_CODE)
            is_date = any(day[:2] == match.span() for day in line.dates)
            if not caption or (is_date and not caption.means(Term.BANK_CODE)):
                continue
            nouns = [word for word in caption.words if not word.means(Term.NUMBER, Term.FILLER, Term.UNKNOWN)]
            if (
                not nouns
                or caption.means(Term.HANDLED, Term.BUYER, Term.YOUR)
                or "swift" in caption.line.folded[nouns[-1].start :][:5]
            ):
                continue
            digits = compact(match[0]).upper()
            if nouns[-1].means(Term.BANK_CODE):
                codes.append((line, digits))
            elif nouns[-1].means(Term.ACCOUNT, Term.BANK) and not line.folded.startswith("bic", nouns[-1].start):
                numbers.append((line, digits, caption.means(Term.BANK)))
    for line, number, at_bank in numbers:
        near = [each for each in page.lines if abs(each.middle - line.middle) <= _REACH * 1.5 * line.height]
        code = min(
            (each for each in codes if each[0] in near),
            key=lambda each: abs(each[0].middle - line.middle),
            default=None,
        )
        # A bare `Account no.` is the buyer's account with the supplier, unless it stands among details for paying.
        if code or at_bank or len(number) > 19 or any(_is_about_paying(each) for each in near):
            yield line, code[1] if code else "", number


def _is_about_paying(line: TextLine) -> bool:
    return any(word.means(Term.BANK, Term.PAYEE) for word in line.words) or bool(
        re.search(r"pay(?:able)? (?:in)?to|transfer|remit", line.folded)
    )


def _ibans(page: PageLines, line: TextLine) -> Iterator[str]:
    text = line.text.upper() if "iban" in line.folded else line.text
    if re.search(r"\b[A-Z]{2}\d\d(?: [A-Z\d]{4}){0,6}$", text[-40:]) and (following := page.below(line, gap=0.6)):
        text = f"{text} {following.text}"
    for written, country in _IBAN.findall(text):
        iban = compact(written).upper().removeprefix("IBAN")[: _IBAN_LENGTH.get(country, 0)]
        if len(iban) >= max(_IBAN_LENGTH.get(country, 0) - 2, 13) and sum(map(str.isdigit, iban)) > 9:
            yield iban
