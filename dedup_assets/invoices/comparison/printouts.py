"""How a page differs from an e-invoice. XML has no labels and a page no codes, so those that are known are ignored."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import groupby

from dedup_assets.invoices.comparison.alignment import Run, Token, mark_stamps, runs_of, tokens_of
from dedup_assets.invoices.comparison.difference import Difference, changed, only_in
from dedup_assets.invoices.comparison.einvoices import added, topic_of, worded, zone_of
from dedup_assets.invoices.comparison.pages import addition, warning
from dedup_assets.invoices.comparison.wording import LINE, Value, Wording, Zone
from dedup_assets.invoices.comparison.words import shape
from dedup_assets.invoices.invoice import Invoice
from dedup_assets.invoices.kinds import TITLES
from dedup_assets.invoices.page import vocabulary
from dedup_assets.invoices.page.amount_labels import KNOWN_WORDS
from dedup_assets.invoices.spelling import fold
from dedup_assets.invoices.stamps import is_full_date

_LABELS = frozenset(
    word.replace("l", "i")
    for phrases in (*vocabulary.FIELD_LABELS, vocabulary.COLUMN_HEADS, *TITLES.values(), " ".join(KNOWN_WORDS))
    for word in re.findall(r"[^\W\d_]+|%", fold(phrases))
)
_CODE = re.compile(r"@|Code$|Indicator$|^Tax(?:Scheme|Category)/ID|TaxCategory/ID|Line/ID|LineID|^Tipo|/Tipo")
_DATED = "start", "end", "due", "delivered"


def printout_differences(stated: Wording, invoice: Invoice, printed: Wording, side: int) -> Iterator[Difference]:
    """`printed` are the pages of `invoice`, which is on that `side` of the comparison."""
    tokens = tokens_of(printed, invoice.currency)
    values = list(worded(stated, invoice.currency))
    runs = _own_runs(tokens, values, shape if invoice.evidence.ocr else str)
    unprinted = [] if printed.syntax else list(unprinted_values(stated, invoice, tokens))
    places = {place: run for run in runs for place in _places(run)}
    for value in unprinted:
        if value.section.startswith(LINE) and value.path.endswith(("LineExtensionAmount", "LineTotalAmount", "Totale")):
            yield only_in(1 - side, "has the line amount", value.text, "other_lines")
        elif run := places.get(_place(value)):
            texts = (value.text, run.text) if side else (run.text, value.text)
            yield changed(*texts, zone_of(value), run.tokens[0].cell.page)
        else:
            yield added(1 - side, value)
    yield from (warning(side, run) or addition(side, run) for run in runs)


def unprinted_values(stated: Wording, invoice: Invoice, tokens: list[Token]) -> Iterator[Value]:
    """Those with a word that the pages of `invoice` lack. Spaces may be put in or left out, as in an IBAN."""
    spell = shape if invoice.evidence.ocr else str
    shown = {spell(each) for token in tokens for each in (token.value, token.value.lstrip("-"))}
    shown.update(spell("".join(token.written for token in joined)) for joined in _cell_ends(tokens))
    for value, words in worded(stated, invoice.currency):
        found = spell("".join(words)) in shown or all(spell(word.lstrip("-")) in shown for word in words)
        if not (found or words == ("0",) or _CODE.search(value.path)):
            yield value


def _own_runs(
    tokens: list[Token], values: list[tuple[Value, tuple[str, ...]]], spell: Callable[[str], str]
) -> list[Run]:
    """In the row of a line's amount, the words of other lines are not known."""
    mark_stamps(tokens)
    sections: dict[str, set[str]] = {}
    for value, words in values:
        for word in (*words, "".join(words)):
            sections.setdefault(spell(word.lstrip("-")), set()).add(value.section)
    lines = {value.section for value, _ in values if value.section.startswith(LINE)}
    for _, group in groupby(tokens, lambda token: token.cell.row):
        row = list(group)
        priced = lines.intersection(_line_of(token) for token in row)
        for token in row:
            found = sections.get(spell(token.value.lstrip("-")), set())
            in_place = not priced or bool(priced & found) or any(each in found for each in ("", "seller", "buyer"))
            token.shared = (bool(found) and in_place) or token.value.replace("l", "i") in _LABELS
    for joined in _cell_ends(tokens):
        if spell("".join(token.written for token in joined)) in sections:
            for token in joined:
                token.shared = True
    return runs_of(tokens)


def _cell_ends(tokens: list[Token]) -> Iterator[list[Token]]:
    """The ends of each cell that have several words: a spaced code stands there, after its label."""
    for _, group in groupby(tokens, lambda token: id(token.cell)):
        cell = list(group)
        yield from (cell[at:] for at in range(min(len(cell) - 1, 4)))


def _line_of(token: Token) -> str:
    """The section of the line that would have this word as its amount."""
    is_amount = re.fullmatch(r"-?[0-9]{1,15}(?:\.[0-9]{1,2})?", token.value)
    return f"{LINE}{abs(int(Decimal(token.value) * 100))}" if is_amount else ""


def _places(run: Run) -> set[str]:
    sure = [token for token in run.tokens if token.cell.sure and token.cell.zone is not Zone.ENCLOSURE]
    places = {"date" for token in sure if is_full_date(token.value)}
    places |= {"buyer" for token in sure if token.cell.zone is Zone.BUYER}
    return places | {"item" for token in sure if token.cell.zone is Zone.ITEMS and token.value.isalpha()}


def _place(value: Value) -> str:
    topic = topic_of(value.path)
    if value.section == "buyer" and topic in ("address", "text"):
        return "buyer"
    return "date" if topic in _DATED else "item" if value.section.startswith(LINE) and topic == "text" else ""
