"""Compares an e-invoice, value by value, with another one or with a page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal

from dedup_assets.invoices.comparison.alignment import Hunk, by_cell, by_row, find_hunks, letters, mark_stamps
from dedup_assets.invoices.comparison.sides import InvoiceSide
from dedup_assets.invoices.comparison.words import WordToken
from dedup_assets.invoices.contents import LINE, XmlValue, Zone
from dedup_assets.invoices.invoice import Discrepancy
from dedup_assets.invoices.page.words import is_known
from dedup_assets.invoices.spelling import ocr_key
from dedup_assets.invoices.stamps import ISO_DATE

_SAID_IN_ONE_SYNTAX = re.compile(
    r"^TaxScheme/ID|TradeTax/TypeCode|TaxRegistration/ID@schemeID|ReferencedDocument/TypeCode|@currencyID"
)
"""Codes that one syntax needs, and another gives by the name or the place of an element."""
_CODE = re.compile(r"@|Code$|Indicator$|^Tax(?:Scheme|Category)/ID|TaxCategory/ID|Line/ID|LineID|^Tipo|/Tipo")


def compare_xml(a: InvoiceSide, b: InvoiceSide) -> Iterator[Discrepancy]:
    """Pairs the values that differ by their section and path, or between two syntaxes by their section and topic."""
    lines = [{value.section for value in side.contents.values if value.zone is Zone.ITEMS} for side in (a, b)]
    if all(lines) and lines[0] != lines[1]:
        yield Discrepancy("Their line amounts differ.", "other_lines")
    same_syntax = a.contents.syntax == b.contents.syntax
    places: dict[tuple[str, str], tuple[list[XmlValue], list[XmlValue]]] = defaultdict(lambda: ([], []))
    for side, other in (a, b), (b, a):
        for value in _extra_by_path(side, other) if same_syntax else _extra_by_topic(side, other):
            places[value.section, value.path if same_syntax else value.topic][side.is_second].append(value)
    for ours, theirs in places.values():
        if ours and theirs:
            yield a.changed(" ".join(each.text for each in ours), " ".join(each.text for each in theirs), ours[0].zone)
        else:
            yield from (*map(a.extra_value, ours), *map(b.extra_value, theirs))


def _extra_by_path(ours: InvoiceSide, theirs: InvoiceSide) -> Iterator[XmlValue]:
    spare = Counter((value.section, value.path, words) for value, words in theirs.values)
    for value, words in ours.values:
        spare[value.section, value.path, words] -= 1
        if spare[value.section, value.path, words] < 0:
            yield value


def _extra_by_topic(ours: InvoiceSide, theirs: InvoiceSide) -> Iterator[XmlValue]:
    """Allows for syntaxes that repeat values, leave out sums of zero, or put a code outside its section."""
    known = {(value.section, _strict_topic(value), words) for value, words in theirs.values}
    anywhere = {words for _, topic, words in known if not topic}
    for value, words in ours.values:
        section, topic = value.section, _strict_topic(value)
        moved = not topic and (("", "", words) in known if section else words in anywhere)
        zero = words == ("0",) and value.path.endswith("Amount")
        implied = zero or words == ("sepa",) or _SAID_IN_ONE_SYNTAX.search(value.path)
        if not ((section, topic, words) in known or moved or implied):
            yield value


def _strict_topic(value: XmlValue) -> str:
    """The topic, but none for a text or an attribute, which another syntax may have as a code or an element."""
    return "" if (topic := value.topic) in ("text", "attribute") else topic


def compare_page_with_xml(page: InvoiceSide, xml: InvoiceSide) -> Iterator[Discrepancy]:
    """Reports what only one of them says. XML has no labels and a page no codes, so the known ones are ignored."""
    hunks = _unstated_hunks(page, xml)
    places = {place: hunk for hunk in hunks for token in hunk.tokens for place in _places_of_word(token)}
    for value in () if page.contents.syntax else unprinted_values(page, xml):
        if value.zone is Zone.ITEMS and value.path.endswith(("LineExtensionAmount", "LineTotalAmount", "Totale")):
            yield xml.only("has the line amount", value.text, "other_lines")
        elif hunk := places.get(_place_of_value(value)):
            yield xml.changed(value.text, hunk.text, value.zone, hunk.start.page)
        else:
            yield xml.extra_value(value)
    yield from (page.extra_cells(hunk.cells) for hunk in hunks)


def unprinted_values(page: InvoiceSide, xml: InvoiceSide) -> Iterator[XmlValue]:
    """The values with a word that the page lacks. Spaces may be put in or left out, as in an IBAN."""
    spell = ocr_key if page.scanned else str
    shown = {spell(each) for token in page.tokens for each in (token.value, token.value.lstrip("-"))}
    shown.update(spell(letters(ending)) for ending in _cell_endings(page.tokens))
    for value, words in xml.values:
        found = spell("".join(words)) in shown or all(spell(word.lstrip("-")) in shown for word in words)
        if not (found or words == ("0",) or _CODE.search(value.path)):
            yield value


def _unstated_hunks(page: InvoiceSide, xml: InvoiceSide) -> list[Hunk]:
    """The page's words that the XML lacks. In the row of a line's amount, the words of other lines do not serve."""
    spell = ocr_key if page.scanned else str
    mark_stamps(page.tokens)
    sections: dict[str, set[str]] = {}
    for value, words in xml.values:
        for word in (*words, "".join(words)):
            sections.setdefault(spell(word.lstrip("-")), set()).add(value.section)
    lines = {value.section for value, _ in xml.values if value.zone is Zone.ITEMS}
    for row in by_row(page.tokens):
        amounts = (token.value for token in row if re.fullmatch(r"-?[0-9]{1,15}(?:\.[0-9]{1,2})?", token.value))
        priced = lines.intersection(f"{LINE}{abs(int(Decimal(amount) * 100))}" for amount in amounts)
        for token in row:
            found = sections.get(spell(token.value.lstrip("-")), set())
            stated = found & {*priced, "", "seller", "buyer"} if priced else found
            token.shared = bool(stated) or token.value == "%" or is_known(token.value)
    for ending in _cell_endings(page.tokens):
        for token in ending if spell(letters(ending)) in sections else ():
            token.shared = True
    return find_hunks(page.tokens)


def _cell_endings(tokens: list[WordToken]) -> Iterator[list[WordToken]]:
    """The endings of each cell that have several words: a spaced code stands there, after its label."""
    return (cell[at:] for cell in by_cell(tokens) for at in range(min(len(cell) - 1, 4)))


def _places_of_word(token: WordToken) -> list[str]:
    """What a word on the page may contradict: a date, the buyer or an item."""
    zone = token.cell.zone
    holds = {
        "date": zone is not Zone.ENCLOSURE and ISO_DATE.fullmatch(token.value),
        "buyer": zone is Zone.BUYER,
        "item": zone is Zone.ITEMS and token.value.isalpha(),
    }
    return [place for place, held in holds.items() if held and token.cell.sure]


def _place_of_value(value: XmlValue) -> str:
    if value.zone is Zone.BUYER and value.topic in ("address", "text"):
        return "buyer"
    if value.zone is Zone.ITEMS and value.topic == "text":
        return "item"
    return "date" if value.topic in ("start", "end", "due", "delivered") else ""
