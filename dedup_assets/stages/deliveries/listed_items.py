"""What a listing says of an item, and whether that differs from what the last one said."""

from datetime import date
from typing import Any

import msgspec
from msgspec import Struct

from dedup_assets import ids
from dedup_assets.feeds import redact_values
from dedup_assets.records import NO_OWNER, PURGED, Item, Outcome
from dedup_assets.store.deliveries import GONE, LastListed
from dedup_assets.store.files import StoredFile
from dedup_assets.store.sql.storable import storable_json


class ListedItem(Struct, gc=False):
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
    stored: StoredFile | None = None


def metadata_json(metadata: dict[str, Any]) -> str:
    """Encodes metadata as it is stored, with every link in it redacted."""
    encoded = storable_json(metadata)
    return storable_json(redact_values(msgspec.json.decode(encoded))) if "://" in encoded else encoded


def item_key(feed: str, item: Item) -> str:
    key = ids.item_id(feed, item.owner or NO_OWNER, item.source_id)
    return ids.digest(key, item.shard) if item.shard else key


def inline_stamp(sha256: bytes) -> str:
    """Returns the stamp of an item that carries its bytes."""
    return sha256[:12].hex()


def listing_key(item_key: str, item: Item) -> str:
    return ids.digest(item_key, item.location, str(item.day))


def has_changed(entry: ListedItem, last: LastListed | None) -> bool:
    """Says whether a listed item differs from what the ledger has, so that something has to be written."""
    if last and last.current and last.reason == PURGED:
        return not entry.skip and may_have_new_bytes(entry, last)
    if last is None or not last.current or entry.digest != last.entry:
        return True
    if entry.skip:
        return False
    if last.reason == GONE and last.outcome == Outcome.SKIPPED:
        return True  # a link whose document was retired may come back
    if last.content is None:
        # It is on its way, or being retried at its own pace.
        return entry.item.stamp not in (None, last.stamp)
    return may_have_new_bytes(entry, last)


def may_have_new_bytes(entry: ListedItem, last: LastListed) -> bool:
    """Says whether to fetch an item again. A file that was moved away after its fetch has no stamp, and is not."""
    item = entry.item
    never_stamped = item.stamp is None and last.stamp is None
    return item.recheck or item.stamp not in (None, last.stamp) or (never_stamped and entry.digest != last.entry)
