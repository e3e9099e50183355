"""Turns listed items into deliveries: gives them their ids and days, and passes over what has not changed."""

import hashlib
import time
from collections import Counter
from collections.abc import Sequence
from datetime import date
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.feeds import redact_settings
from dedup_assets.feeds.filters import filters_for, first_failed_filter
from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER, PURGED, Item, Outcome, Report
from dedup_assets.settings import FeedSettings
from dedup_assets.stages.deliveries.listed_items import (
    ListedItem,
    has_changed,
    inline_stamp,
    item_key,
    listing_key,
    may_have_new_bytes,
    metadata_json,
)
from dedup_assets.stages.fetched_files.revisions import save_revisions
from dedup_assets.store import blobs, contents, deliveries
from dedup_assets.store.deliveries import CONFIRMED, DeliveryRecord, LastListed
from dedup_assets.store.files import StoredFile
from dedup_assets.store.schema.intake import inline_bytes, sightings
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.storable import storable, storable_name

FIRST_DAY = date(2000, 1, 1)

_INLINE_BYTES = 256 << 10
"""Up to this size, bytes that came without a file are kept in the ledger: a file each would cost far more."""


class Intent(Struct, frozen=True):
    """What the caller asks of a listing. Unlike a feed's settings, it holds for this listing alone."""

    force: bool = False
    baseline: bool = False
    confirm_retirement: bool = False
    wait_for_writers: bool = False


class ListedBatch(Struct):
    """Listed items, made ready to be written."""

    keys: list[str]
    """Of each item, in `sightings`."""
    changed: list[ListedItem]
    packed: dict[StoredFile, bytes]


class Recorder:
    """Records one listing of one feed."""

    def __init__(self, home: Home, feed: FeedSettings, intent: Intent, seen_at: float) -> None:
        self.feed, self.intent, self.seen_at = feed, intent, seen_at
        self.mirror = feed.mode == "mirror"
        self.name = storable_name(redact_settings(feed).name)
        self.origin = home.use_feed(feed)
        self.counts = Report()
        self.items: set[str] = set()
        """The items that a mirror has listed."""
        self.unidentified = False
        """Some row could not be read, so any item that seems to have gone may be that one."""
        self._home = home
        self._filters = filters_for(feed)
        self._today = home.settings.today()
        self._flags = ("forced",) * intent.force + ("baseline",) * intent.baseline
        self._last_changed: list[ListedItem] = []

    def record(self, items: Sequence[Item]) -> list[str]:
        """Prepares and writes the items, and returns the key of each in `sightings`."""
        batch = self.prepare(items)
        self.write(batch)
        return batch.keys

    def prepare(self, items: Sequence[Item]) -> ListedBatch:
        """Finds the items that are new or changed. It may run while the batch before is being written."""
        listed = [self._entry(item) for item in items]
        if len({entry.key for entry in listed}) < len(listed):
            listed = [self._entry(item) for item in self.disambiguate(items)]
        entries = {entry.key: entry for entry in listed}
        if self._home.reservations:
            self._home.reservations.want({entry.owner for entry in listed})
        self.counts["listed"] += len(listed)
        if self.mirror:
            self.items.update(entry.item_key for entry in listed)
            self.unidentified |= any(item.skip and item.skip[0] == "bad_row" for item in items)
        if self.intent.wait_for_writers:
            entries = {key: entry for key, entry in entries.items() if not self._still_written(entry.item)}
        # Most listings hold no news, and need not wait for their turn to write.
        with self._home.ledger.read() as connection:
            known = deliveries.last_listed(connection, entries)
        # What the batch before is about to replace says nothing. `_write` looks again.
        for entry in self._last_changed if known else ():
            known.pop(entry.key, None)
        changed = [entry for key, entry in entries.items() if self.intent.force or has_changed(entry, known.get(key))]
        self.counts["unchanged"] += len(entries) - len(changed)
        self._last_changed = changed
        return ListedBatch([entry.key for entry in listed], changed, self._store_bytes(changed))

    def write(self, batch: ListedBatch) -> None:
        if batch.changed:
            with self._home.ledger.write(entry.owner for entry in batch.changed) as connection:
                self._write(connection, batch.changed, batch.packed)

    def disambiguate(self, items: Sequence[Item]) -> list[Item]:
        """Gives an item with an earlier one's key but other bytes an id of its own, lest it take that one's place."""
        firsts: dict[str, Item] = {}
        named = []
        for item in items:
            first = firsts.setdefault(self.key_of(item), item)
            if (first.data, first.skip) == (item.data, item.skip):
                named.append(item)
            else:
                suffix = hashlib.sha256(item.data or b"").hexdigest()[:12]
                named.append(replace(item, source_id=f"{item.source_id}#{suffix}"))
        return named

    def key_of(self, item: Item) -> str:
        return listing_key(item_key(self.name, item), item)

    def _entry(self, item: Item) -> ListedItem:
        owner = storable_name(item.owner or NO_OWNER)
        day = item.day if item.day and FIRST_DAY <= item.day <= self._today else self._today
        skip = item.skip or first_failed_filter(self._filters, item, item.day or day)
        metadata = metadata_json(item.metadata)
        key = item_key(self.name, item)
        stored = None
        if item.data is not None and not skip:
            stored = StoredFile(owner, hashlib.sha256(item.data).digest(), len(item.data))
            item.stamp = inline_stamp(stored.sha256)
        item.stamp = storable(item.stamp)
        digest = ids.digest(metadata, item.source_url or "", item.sha256 or "", skip[0] if skip else "")
        return ListedItem(item, owner, key, listing_key(key, item), digest, day, metadata, skip, stored)

    def _still_written(self, item: Item) -> bool:
        if item.modified is None:
            return False
        waiting = abs(time.time() - item.modified) < self._home.settings.fetching.settle_seconds
        self.counts["waiting"] += waiting
        return waiting

    def _store_bytes(self, entries: list[ListedItem]) -> dict[StoredFile, bytes]:
        """Puts large bytes that came with the listing into the file store, and packs the small for the ledger."""
        packed = {}
        for entry in entries:
            if entry.stored and (data := entry.item.data) is not None:
                if len(data) <= _INLINE_BYTES:
                    packed[entry.stored] = blobs.pack(data)
                else:
                    self._home.files.put(entry.owner, [data])
        return packed

    def _write(self, connection: Connection, entries: list[ListedItem], packed: dict[StoredFile, bytes]) -> None:
        known = deliveries.last_listed(connection, [entry.key for entry in entries])
        same: list[tuple[ListedItem, LastListed]] = []
        unfetched: list[tuple[ListedItem, DeliveryRecord]] = []
        fresh: list[ListedItem] = []
        for entry in entries:
            last = known.get(entry.key)
            if last is None or not last.current or (last.reason == PURGED and not entry.skip):
                fresh.append(entry)
            elif last.content is None and last.reason != PURGED:
                # Its delivery starts afresh, without its failures.
                unfetched.append((entry, replace(self._row(entry, last.revision), id=last.delivery)))
            elif entry.skip or not may_have_new_bytes(entry, last):
                same.append((entry, last))
            else:
                fresh.append(entry)

        encodings = {entry.stored: entry.item.encoding for entry in entries if entry.stored}
        content_of, new = contents.get_or_create(connection, encodings.keys(), encodings)
        inline = [(content_of[file], packed[file]) for file in new if file in packed]
        blobs.save_packed(connection, inline_bytes, inline)
        written = [*self._insert(connection, fresh, content_of), *unfetched]
        deliveries.save(connection, [row for _, row in unfetched])
        self.counts.update("skipped" if entry.skip else "recorded" for entry, _ in written)
        described = {last.delivery: (e.item.location, e.item.source_url, e.metadata) for e, last in same if not e.skip}
        deliveries.update_metadata(connection, described)
        if self.intent.force:
            deliveries.force(connection, described)
        rows = [(entry.key, row.id, entry.item.stamp, entry.digest) for entry, row in written]
        rows += [(entry.key, last.delivery, last.stamp, entry.digest) for entry, last in same]
        bulk.insert(connection, sightings, ("key", "delivery", "stamp", "entry"), rows, on_conflict="update")
        arrivals = [replace(row, content=content_of[e.stored]) for e, row in written if e.stored and not row.content]
        if arrivals:
            save_revisions(connection, sorted(arrivals, key=attrgetter("id")), mirror=self.mirror)

    def _insert(
        self, connection: Connection, entries: list[ListedItem], content_of: dict[StoredFile, int]
    ) -> list[tuple[ListedItem, DeliveryRecord]]:
        """Inserts the next revision of each entry's item."""
        histories = deliveries.histories(connection, {entry.item_key for entry in entries})
        revisions = Counter({item: history[-1].revision for item, history in histories.items()})
        rows = []
        for entry in entries:
            revisions[entry.item_key] += 1
            rows.append(row := self._row(entry, revisions[entry.item_key]))
            # A later revision gets its bytes from `save_revisions`, which drops it if they are those of the one before.
            row.content = content_of[entry.stored] if entry.stored and row.revision == 1 else None
        deliveries.insert(connection, rows)
        return list(zip(entries, rows, strict=True))

    def _row(self, entry: ListedItem, revision: int) -> DeliveryRecord:
        item = entry.item
        flags = self._flags + item.flags + ("date_out_of_range",) * (item.day not in (None, entry.day))
        confirmed = self.intent.confirm_retirement and self.mirror and revision > 1
        reason, detail = entry.skip or (CONFIRMED if confirmed else None, None)
        return DeliveryRecord(
            delivery_id=ids.delivery_id(entry.item_key, revision),
            item=entry.item_key,
            revision=revision,
            feed=self.name,
            origin=self.origin,
            owner=entry.owner,
            source_id=item.source_id,
            location=item.location,
            day=entry.day.isoformat(),
            seen_at=self.seen_at,
            metadata=entry.metadata,
            flags=" ".join(sorted(set(flags))),
            outcome=Outcome.SKIPPED if entry.skip else Outcome.PENDING,
            reason=reason,
            detail=detail,
            stamp=item.stamp,
            stated_sha256=item.sha256,
            source_url=item.source_url,
        )
