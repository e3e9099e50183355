"""Evidence in a first page's words: what heads it, whether it is called off, and what each item costs."""

import re

from dedup_assets.invoices.page.evidence import STAMPS
from dedup_assets.invoices.page.labels import NEUTRAL, Meaning
from dedup_assets.invoices.page.layout import Line
from dedup_assets.invoices.page.parties import Parties
from dedup_assets.invoices.page.parts import Sheet
from dedup_assets.invoices.page.titles import OPENING
from dedup_assets.invoices.spelling import compact

# These are sought without spaces, which OCR loses.
_NOTICES = {
    "cancelled": re.compile(r"(?:been|is|was|now)(?:cancell?ed|void)|storniert|annulee|geannuleerd|annullata|anulada"),
    "replacing": re.compile(
        r"(?:replaces|replacing|supersedes|corrects)(?:the|our|all|any|prev|earl|orig|inv)|"
        r"ersetzt(?:die|unsere|rechn)|etremplace|sustituyea|vervangt(?:de|onze|fact)|sostituisce"
    ),
    "no invoice": re.compile(r"notan?(?:tax|vat|valid)?invoice|keinerechnung|pasunefacture|geenfactuur|noesunafactura"),
    "overdue": re.compile(r"(?:invoice|payment)is(?:now)?(?:overdue|pastdue)|remainsunpaid"),
}
_HEAD_LINES = 12
_MAX_ITEMS = 60


def marks(sheet: Sheet, parties: Parties) -> dict[str, tuple[str, ...]]:
    """References that copies share. A page without a notice says so, since a notice on one alone parts the two."""
    text = compact(" ".join(line.text for line in sheet.page.lines))
    notices = " and ".join(name for name, pattern in _NOTICES.items() if pattern.search(text))
    found = {"note on its standing": (notices or "none",), "heading": tuple(sorted(_headings(sheet, parties)))}
    return {name: values for name, values in found.items() if values}


def items(sheet: Sheet) -> dict[str, tuple[int, ...]]:
    """Shows amounts that changed places, and whole ones, which nothing else marks as money."""
    if not (sheet.number and sheet.amounts):
        return {}
    page = sheet.page
    between = (line for line in page.lines if sheet.number.line.bottom <= line.middle < sheet.amounts[-1].line.top)
    found: dict[str, set[int]] = {}
    for line in between:
        row = page.row(line)
        if line is not row[-1] or not line.figures or any(each.dates for each in row):
            continue
        figure = line.figures[-1]
        if line.scanned and not (figure.decimal_mark and line.confident()):
            continue
        wording = compact("".join(each.text for each in row[:-1]) + line.text[: figure.start])[:80]
        value = None if compact(line.text[figure.end :]) else figure.value()
        if value and sum(map(str.isalpha, wording)) > 2 and not STAMPS.search(wording) and len(found) < _MAX_ITEMS:
            found.setdefault(wording, set()).add(int(abs(value) * 100))
    return {wording: tuple(sorted(values)) for wording, values in found.items()}


def _headings(sheet: Sheet, parties: Parties) -> set[str]:
    """The sort of title, or where there is none that we know, whatever stands in its place."""
    if sheet.titled:
        lines = {title.line for title in sheet.titles if title.weight >= OPENING}
        return {
            "receipt" if label.receipt else "debit note" if "debit" in line.folded else "invoice"
            for line in lines
            for label in line.labels
            if label.kind and label.meaning in (Meaning.TITLE, Meaning.NUMBER)
        }
    if any(label.meaning is Meaning.TITLE for title in sheet.titles for label in title.line.labels):
        return set()
    supplier = compact(parties.supplier.value) if parties.supplier else ""
    addresses = {*parties.supplier_lines, *parties.buyer_lines}
    # A title that OCR garbled is no other title.
    head = (line for line in sheet.page.lines[:_HEAD_LINES] if line.confident())
    words = {compact(line.text) for line in head if _stands_out(line, sheet, addresses) and not _is_stamp(line)}
    return {each for each in words if each not in supplier}


def _stands_out(line: Line, sheet: Sheet, addresses: set[Line]) -> bool:
    large = line.heading or line.height >= 1.25 * sheet.page.line_height
    capitals = line.text.isupper() and line not in addresses
    return (large or capitals) and line.text.replace(" ", "").isalpha() and len(line.text) < 40


def _is_stamp(line: Line) -> bool:
    return NEUTRAL.issuperset(line.folded.split()) or line.folded in ("paid", "received", "approved")
