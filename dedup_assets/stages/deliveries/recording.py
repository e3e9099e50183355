"""Turns listed items into deliveries: settles their ids and days, and passes over what has not changed."""

import hashlib
import time
from collections.abc import Sequence
from datetime import date

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.feeds import public_form
from dedup_assets.feeds.filters import filters_for, first_refusal
from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER, PURGED, Item, Outcome, Report
from dedup_assets.settings import FeedSettings
from dedup_assets.stages.deliveries.entries import Entry, is_news, may_have_new_bytes, metadata_json, sighting_key
from dedup_assets.stages.fetched_files import queries as fetching
from dedup_assets.stages.fetched_files.revisions import Arrival, settle
from dedup_assets.store import blobs, contents, deliveries
from dedup_assets.store.deliveries import CONFIRMED, NewDelivery, Sighting
from dedup_assets.store.files import Stored
from dedup_assets.store.schema.intake import inline_bytes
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


class Batch(Struct):
    """Listed items, made ready to be written."""

    keys: list[str]
    """Of each item's sighting."""
    news: list[Entry]
    packed: dict[Stored, bytes]


class Recorder:
    """Records one listing of one feed."""

    def __init__(self, home: Home, feed: FeedSettings, intent: Intent, seen_at: float) -> None:
        self.feed, self.intent, self.seen_at = feed, intent, seen_at
        self.name = storable_name(public_form(feed).name)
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
        self._last_news: list[Entry] = []

    def record(self, items: Sequence[Item]) -> list[str]:
        """Returns the key of each item's sighting."""
        batch = self.prepare(items)
        self.write(batch)
        return batch.keys

    def prepare(self, items: Sequence[Item]) -> Batch:
        """It may run while the batch before is being written."""
        listed = [self._entry(item) for item in items]
        entries = {entry.key: entry for entry in listed}
        if len(entries) < len(listed):
            listed = [self._entry(item) for item in self.told_apart(items)]
            entries = {entry.key: entry for entry in listed}
        self.counts["listed"] += len(listed)
        if self.feed.mode == "mirror":
            self.items.update(entry.item_key for entry in listed)
            self.unidentified |= any(item.skip and item.skip[0] == "bad_row" for item in items)
        if self.intent.wait_for_writers:
            entries = {key: entry for key, entry in entries.items() if not self._still_written(entry.item)}
        # Most listings hold no news, and need not wait for their turn to write.
        with self._home.ledger.read() as connection:
            known = deliveries.find_sightings(connection, entries)
        # What the batch before is about to replace says nothing. `_write` looks again.
        for entry in self._last_news if known else ():
            known.pop(entry.key, None)
        news = [entry for key, entry in entries.items() if self.intent.force or is_news(entry, known.get(key))]
        self.counts["unchanged"] += len(entries) - len(news)
        self._last_news = news
        return Batch([entry.key for entry in listed], news, self._store_bytes(news))

    def write(self, batch: Batch) -> None:
        if batch.news:
            with self._home.ledger.write() as connection:
                self._write(connection, batch.news, batch.packed)

    def told_apart(self, items: Sequence[Item]) -> list[Item]:
        """An item with an earlier one's key but other bytes gets an id of its own, lest it take that one's place."""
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
        return sighting_key(self._item_key(item), item)

    def _item_key(self, item: Item) -> str:
        return ids.item_id(self.name, item.owner or NO_OWNER, item.source_id)

    def _entry(self, item: Item) -> Entry:
        owner = storable_name(item.owner or NO_OWNER)
        day = item.day if item.day and FIRST_DAY <= item.day <= self._today else self._today
        skip = item.skip or first_refusal(self._filters, item, item.day or day)
        metadata = metadata_json(item.metadata)
        item_key = self._item_key(item)
        if item.data is not None and not skip:
            stored = Stored(owner, hashlib.sha256(item.data).digest(), len(item.data))
            item.stamp = stored.sha256[:12].hex()
        else:
            stored = None
        item.stamp = storable(item.stamp)
        digest = ids.digest(metadata, item.source_url or "", item.sha256 or "", skip[0] if skip else "")
        return Entry(item, owner, item_key, sighting_key(item_key, item), digest, day, metadata, skip, stored)

    def _still_written(self, item: Item) -> bool:
        if item.modified is None:
            return False
        waiting = abs(time.time() - item.modified) < self._home.settings.fetching.settle_seconds
        self.counts["waiting"] += waiting
        return waiting

    def _store_bytes(self, entries: list[Entry]) -> dict[Stored, bytes]:
        """Puts large bytes that came with the listing into the file store, and packs the small for the ledger."""
        packed = {}
        for entry in entries:
            if entry.stored and (data := entry.item.data) is not None:
                if len(data) <= _INLINE_BYTES:
                    packed[entry.stored] = blobs.pack(data)
                else:
                    self._home.files.put(entry.owner, [data])
        return packed

    def _write(self, connection: Connection, entries: list[Entry], packed: dict[Stored, bytes]) -> None:
        known = deliveries.find_sightings(connection, [entry.key for entry in entries])
        same: list[tuple[Entry, Sighting]] = []
        unfetched: list[tuple[Entry, Sighting]] = []
        fresh: list[Entry] = []
        for entry in entries:
            sighting = known.get(entry.key)
            if sighting is None or not sighting.current or (sighting.reason == PURGED and not entry.skip):
                fresh.append(entry)
            elif sighting.content is None and sighting.reason != PURGED:
                unfetched.append((entry, sighting))
            elif entry.skip or not may_have_new_bytes(entry, sighting):
                same.append((entry, sighting))
            else:
                fresh.append(entry)

        revisions = deliveries.last_revisions(connection, {entry.item_key for entry in fresh})
        encodings = {entry.stored: entry.item.encoding for entry in entries if entry.stored}
        content_of, new = contents.record(connection, encodings.keys(), encodings)
        blobs.save_packed(
            connection, inline_bytes, [(content_of[each], packed[each]) for each in new if each in packed]
        )
        added = []
        for entry, row_id in zip(fresh, deliveries.allocate(connection, len(fresh)), strict=True):
            revision = revisions[entry.item_key] = revisions.get(entry.item_key, 0) + 1
            # A later revision gets its bytes from `settle`, which drops it if they are those of the one before.
            content = content_of[entry.stored] if entry.stored and revision == 1 else None
            added.append(self._row(entry, row_id, revision, content))
        replaced = [self._row(entry, known.delivery, known.revision, None) for entry, known in unfetched]
        deliveries.add(connection, added)
        deliveries.replace_unfetched(connection, replaced)
        written = list(zip([*fresh, *(entry for entry, _ in unfetched)], [*added, *replaced], strict=True))
        self.counts.update("skipped" if entry.skip else "recorded" for entry, _ in written)

        described = {
            known.delivery: (e.item.location, e.item.source_url, e.metadata) for e, known in same if not e.skip
        }
        deliveries.describe(connection, described)
        if self.intent.force:
            deliveries.force(connection, described)
        deliveries.save_sightings(
            connection,
            [(entry.key, row.id, entry.item.stamp, entry.digest) for entry, row in written]
            + [(entry.key, known.delivery, known.stamp, entry.digest) for entry, known in same],
        )
        waiting = {row.id: content_of[entry.stored] for entry, row in written if entry.stored and row.content is None}
        arrivals = [Arrival(row, waiting[row.id]) for row in fetching.unfetched(connection, waiting)]
        settle(connection, arrivals, mirror=self.feed.mode == "mirror")

    def _row(self, entry: Entry, row_id: int, revision: int, content: int | None) -> NewDelivery:
        item = entry.item
        flags = self._flags + item.flags + ("date_out_of_range",) * (item.day not in (None, entry.day))
        confirmed = self.intent.confirm_retirement and self.feed.mode == "mirror" and revision > 1
        reason, detail = entry.skip or (CONFIRMED if confirmed else None, None)
        return NewDelivery(
            id=row_id,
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
            flags=" ".join(sorted(flags)),
            outcome=Outcome.SKIPPED if entry.skip else Outcome.PENDING,
            reason=reason,
            detail=detail,
            content=content,
            stamp=item.stamp,
            stated_sha256=item.sha256,
            source_url=item.source_url,
        )
