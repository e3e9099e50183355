"""What a list can be narrowed by."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from dedup_assets.formats import type_name
from dedup_assets.records import PURGED
from dedup_assets.store.tallies import Traits
from dedup_assets.store.views import Selection

TRAITS = ("type", "outcome", "reason", "state", "flag", "hold")
"""The filters besides owner, days and feed."""
ANY = "any"
"""As a filter's value, it takes the rows that have any value."""
INVOICE = "invoice"
"""A type that a document has beside its format's."""

_TRAITS = msgspec.json.Decoder(Traits)


class Filters(Struct, frozen=True):
    """A row has to pass all of them."""

    documents: bool = False
    """Only the deliveries that became documents. Each has its document's row id."""
    selection: Selection = Selection()
    feed: str | None = None
    traits: dict[str, str] = {}
    """The wanted value, by a name in TRAITS."""

    def values_of(self, subject: str) -> dict[str, set[str]] | None:
        """Returns what a cohort has for each of TRAITS, or None if it never belongs in this kind of list."""
        traits = _TRAITS.decode(subject)
        if self.documents and (traits.state is None or PURGED in traits.flags):
            return None
        types = [traits.media_type and type_name(traits.media_type), INVOICE if traits.is_invoice else None]
        values: list[Iterable[str | None]] = [types, [traits.outcome], [traits.reason], [traits.state]]
        values += traits.flags, traits.holds
        return {name: {value for value in each if value} for name, each in zip(TRAITS, values, strict=True)}

    def takes(self, values: dict[str, set[str]]) -> bool:
        return all(values[name] if wanted == ANY else wanted in values[name] for name, wanted in self.traits.items())
