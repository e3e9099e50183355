"""How two e-invoices differ, value by value."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from dedup_assets.invoices.comparison.difference import Difference, changed, only_in
from dedup_assets.invoices.comparison.links import is_payment_link
from dedup_assets.invoices.comparison.wording import LINE, Value, Wording, Zone
from dedup_assets.invoices.comparison.words import words_of
from dedup_assets.invoices.stamps import is_notice, is_stamp

# What an element is about, in any syntax. The first that matches its path counts.
_TOPICS = {
    "attribute": "@",
    "start": "StartDate|DataInizio",
    "end": "EndDate|DataFine",
    "due": "DueDate|DataScadenza",
    "delivered": "ActualDeliveryDate|OccurrenceDateTime",
    "address": "Address|^Country/|^Sede/",
    "quantity": "(?:Invoiced|Credited|Billed)Quantity|Quantita",
    "price": "/PriceAmount|^NetPrice.*Amount|PrezzoUnitario",
    "payable": "PayableAmount",
    "order": "^OrderReference/ID|^BuyerOrderReferencedDocument/(?:IssuerAssigned)?ID|^DatiOrdineAcquisto/",
    "text": "(?:Note|Content|Description|Name|Causale|Descrizione|Denominazione)$",
}
_SAID_IN_ONE_SYNTAX = re.compile(
    r"^TaxScheme/ID|TradeTax/TypeCode|TaxRegistration/ID@schemeID|ReferencedDocument/TypeCode|@currencyID"
)
"""Codes that one syntax needs, and another gives by the name or the place of an element."""

Place = tuple[str, str]


def xml_differences(first: Wording, second: Wording, currency: str | None) -> Iterator[Difference]:
    """Values are in the same place if their paths agree, or between two syntaxes their topics."""
    lines = [{value.section for value in each.values if value.section.startswith(LINE)} for each in (first, second)]
    if all(lines) and lines[0] != lines[1]:
        yield Difference("Their line amounts differ.", "other_lines")
    own_values = _own_by_path if first.syntax == second.syntax else _own_by_topic
    ours, theirs = own_values(first, second, currency), own_values(second, first, currency)
    for place in ours | theirs:
        if place in ours and place in theirs:
            one, other = (" ".join(value.text for value in each[place]) for each in (ours, theirs))
            yield changed(one, other, zone_of(ours[place][0]))
        else:
            yield from (added(int(place in theirs), value) for value in ours.get(place) or theirs[place])


def added(side: int, value: Value) -> Difference:
    """For a value that only one side has."""
    if is_notice(value.text):
        return only_in(side, "says", value.text, "other_reference")
    if is_payment_link(value.text):
        return only_in(side, "has the payment link", value.text, "other_payment_link")
    return only_in(side, f"has {value.path}", value.text)


def zone_of(value: Value) -> Zone:
    return Zone.ITEMS if value.section.startswith(LINE) else Zone.BUYER if value.section == "buyer" else Zone.OTHER


@lru_cache(maxsize=1024)
def topic_of(path: str) -> str:
    return next((topic for topic, pattern in _TOPICS.items() if re.search(pattern, path)), "")


def worded(wording: Wording, currency: str | None) -> Iterator[tuple[Value, tuple[str, ...]]]:
    """Each value with its words, but for stamps and the invoice's own currency."""
    for value in wording.values:
        words = tuple(word.value for word in words_of(value.text, currency))
        if words and not is_stamp(words, value.text):
            yield value, words


def _own_by_path(wording: Wording, other: Wording, currency: str | None) -> dict[Place, list[Value]]:
    spare = Counter((value.section, value.path, words) for value, words in worded(other, currency))
    own: dict[Place, list[Value]] = {}
    for value, words in worded(wording, currency):
        spare[value.section, value.path, words] -= 1
        if spare[value.section, value.path, words] < 0:
            own.setdefault((value.section, value.path), []).append(value)
    return own


def _strict_topic(value: Value) -> str:
    """What is a text or an attribute in one syntax may be a code or an element in another."""
    return "" if (topic := topic_of(value.path)) in ("text", "attribute") else topic


def _is_zero(value: Value, words: tuple[str, ...]) -> bool:
    return words == ("0",) and value.path.endswith("Amount")


def _own_by_topic(wording: Wording, other: Wording, currency: str | None) -> dict[Place, list[Value]]:
    """Syntaxes repeat values, leave out sums of zero, and put some codes in a section and some outside any."""
    known = {(value.section, _strict_topic(value), words) for value, words in worded(other, currency)}
    anywhere = {words for _, topic, words in known if not topic}
    own: dict[Place, list[Value]] = {}
    for value, words in worded(wording, currency):
        section, topic = value.section, _strict_topic(value)
        moved = not topic and (("", "", words) in known if section else words in anywhere)
        implied = _SAID_IN_ONE_SYNTAX.search(value.path) or words == ("sepa",) or _is_zero(value, words)
        if not ((section, topic, words) in known or moved or implied):
            own.setdefault((section, topic_of(value.path)), []).append(value)
    return own
