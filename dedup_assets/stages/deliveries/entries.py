"""What a listing says of an item, and whether that is news beside what the last one said."""

from datetime import date
from typing import Any

import msgspec
from msgspec import Struct

from dedup_assets import ids
from dedup_assets.feeds import redact_values
from dedup_assets.records import PURGED, Item, Outcome
from dedup_assets.store.deliveries import GONE, Sighting
from dedup_assets.store.files import Stored
from dedup_assets.store.sql.storable import storable

_JSON = msgspec.json.Encoder(enc_hook=str, order="sorted")


class Entry(Struct, gc=False):
    """A listed item, with all that follows from the listing alone."""

    item: Item
    owner: str
    item_key: str
    key: str
    """Of the item at this location, on this stated day."""
    digest: str
    """Of all else that the listing says of it, but for the stamp."""
    day: date
    metadata: str
    skip: tuple[str, str] | None
    stored: Stored | None = None


def metadata_json(metadata: dict[str, Any]) -> str:
    """The metadata as it is stored, with every link in it redacted."""
    encoded = _encoded(metadata)
    return _encoded(redact_values(msgspec.json.decode(encoded))) if "://" in encoded else encoded


def _encoded(metadata: dict[str, Any]) -> str:
    try:
        return _JSON.encode(metadata).decode()
    except UnicodeEncodeError:
        return _JSON.encode(storable(metadata)).decode()


def sighting_key(item_key: str, item: Item) -> str:
    return ids.digest(item_key, item.location, str(item.day))


def is_news(entry: Entry, sighting: Sighting | None) -> bool:
    if sighting and sighting.current and sighting.reason == PURGED:
        return not entry.skip and may_have_new_bytes(entry, sighting)
    if sighting is None or not sighting.current or entry.digest != sighting.entry:
        return True
    if entry.skip:
        return False
    if sighting.reason == GONE and sighting.outcome == Outcome.SKIPPED:
        return True  # a link whose document was retired may come back
    if sighting.content is None:
        # It is on its way, or being retried at its own pace.
        return entry.item.stamp not in (None, sighting.stamp)
    return may_have_new_bytes(entry, sighting)


def may_have_new_bytes(entry: Entry, sighting: Sighting) -> bool:
    """A file that has been moved away since it was fetched has no stamp, and is not asked for again."""
    item = entry.item
    never_stamped = item.stamp is None and sighting.stamp is None
    return (
        item.recheck or item.stamp not in (None, sighting.stamp) or (never_stamped and entry.digest != sighting.entry)
    )
