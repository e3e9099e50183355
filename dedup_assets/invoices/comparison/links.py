"""The links of two invoices, and which of them lead to a payment."""

import re
from collections.abc import Iterator

from dedup_assets.invoices.comparison.difference import Difference, only_in
from dedup_assets.invoices.comparison.wording import Wording
from dedup_assets.invoices.spelling import compact, fold

_ADDRESS = re.compile(r"https?://|www\.|\b[a-z][\w-]+\.[a-z]{2,6}/\w")
_PAYING = re.compile(r"pay|checkout|billing|stripe|mollie|zahl|paiement|regle[rm]|pag[aou]|betaa?l")
_SCHEME = re.compile(r"^(?:https?://|mailto:|tel:)(?:www\.)?")


def is_payment_link(text: str) -> bool:
    """Whether a line holds an address and a word for paying, within the address or beside it."""
    folded = fold(text)
    return bool(_ADDRESS.search(folded) and _PAYING.search(folded))


def link_differences(first: Wording, second: Wording, *, both_can_link: bool) -> Iterator[Difference]:
    """A link that was changed may be a payment link, whatever its address. A scan or XML has lost none."""
    own = _own_links(first, second), _own_links(second, first)
    for side, links in enumerate(own):
        for link in links:
            doubted = all(own) or (both_can_link and is_payment_link(link))
            yield only_in(side, "links to", link, "other_payment_link" if doubted else None)


def _own_links(wording: Wording, other: Wording) -> list[str]:
    """Without those whose address the other file prints, which is all that printing leaves of a link."""
    known = set(other.links)
    printed = {
        compact(_SCHEME.sub("", word)) for cell in other.cells for word in fold(cell.text).split() if "." in word
    }
    return [link for link in wording.links if link not in known and compact(_SCHEME.sub("", fold(link))) not in printed]
