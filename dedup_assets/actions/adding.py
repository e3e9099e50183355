"""Takes files that a program hands over through the stages at once, and says what became of each."""

import hashlib
import os
import threading
import time
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, cast

from msgspec import Struct
from msgspec.json import decode
from msgspec.structs import replace
from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.actions import decisions
from dedup_assets.feeds import given, redact_name
from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER, PURGED, SAME_BYTES, DocumentState, Item, Outcome, Scope
from dedup_assets.reports.entities import NearDuplicate, find_documents
from dedup_assets.settings import FeedSettings, normalise_owner
from dedup_assets.stages import pipeline
from dedup_assets.stages.deliveries.listed_items import metadata_json
from dedup_assets.stages.deliveries.recording import Intent, Recorder
from dedup_assets.stages.fetched_files import queries
from dedup_assets.store import deliveries, origins, views
from dedup_assets.store.schema import intake
from dedup_assets.store.sql.storable import storable_name

UploadSource = str | os.PathLike[str] | bytes

_MOST_NEAR = 100


class Upload(Struct, frozen=True):
    """A file for `Corpus.add_many`, with what it does not share with the others."""

    source: UploadSource
    owner: str | None = "default"
    metadata: Mapping[str, Any] | None = None
    name: str | None = None
    """Its source id; by default its path or link, or a digest of its bytes and metadata."""


class Verdict(Struct, frozen=True, kw_only=True):
    document_id: str | None = None
    """The document that the file is. None for an archive, a file that was not taken, or a lookup of a new one."""
    duplicate: bool = False
    """The document was there before."""
    proof: str | None = None
    near: list[NearDuplicate] = []
    flags: list[str] = []
    outcome: Outcome = Outcome.NEW
    problem: str | None = None
    delivery_id: str | None = None
    parts: list["Verdict"] = []
    """Of a mail's attachments or an archive's members, at every depth."""


class Uploader:
    """One feed of handed-over files. It may be shared between threads."""

    def __init__(self, home: Home, name: str) -> None:
        self._home = home
        self._settings = FeedSettings(name=name, location=name, kind=given.KIND)
        self._feed = cast(given.GivenFeed, home.feed(home.use_feed(self._settings)))
        self._registered = False
        self._recording = threading.Lock()

    def add(self, uploads: Sequence[Upload], *, force: bool = False, supersedes: str | None = None) -> list[Verdict]:
        """Records and processes the uploads. `supersedes` names a document that the first one replaces."""
        items = [self._item(upload) for upload in uploads]
        with self._recording:
            keys, earlier, recorded = self._record(items, force=force)
        ledger, owners = self._home.ledger, {storable_name(item.owner or NO_OWNER) for item in items}
        scope = Scope(None, tuple(set(recorded)), None if ledger.on_sqlite else tuple(ledger.with_groups(owners)))
        if supersedes:
            # Consumers must hear of the new document and of what it replaces in one load.
            pipeline.process(self._home, scope, end="near_duplicate_groups")
            newer = self._verdicts(keys, earlier)[0].document_id
            with self._home.ledger.read() as connection:
                (older,) = find_documents(connection, [supersedes])
            if newer and newer != supersedes and older.state == DocumentState.LIVE:
                # A program may go back to an earlier version of a text, but an invoice must not be paid again.
                may_return = older.invoices is None
                decisions.supersedes(self._home, newer, supersedes, by=self._settings.name, may_return=may_return)
        if recorded:
            pipeline.process(self._home, scope)
        return self._verdicts(keys, earlier)

    def read(self, source: UploadSource) -> bytes:
        if isinstance(source, bytes):
            return source
        download = self._feed.fetch(self._feed.item_for(source), None)
        return b"".join(download.chunks) if download else b""

    def _item(self, upload: Upload) -> Item:
        metadata = dict(upload.metadata or {})
        name = upload.name and redact_name(upload.name)
        if isinstance(upload.source, bytes):
            name = name or ids.digest(hashlib.sha256(upload.source).hexdigest(), metadata_json(metadata))
            item = Item(source_id=name, location=f"{self._settings.name}:{name}", data=upload.source)
        else:
            item = self._feed.item_for(upload.source)
        owner = normalise_owner(upload.owner or NO_OWNER)
        return replace(item, source_id=name or item.source_id, owner=owner, metadata=metadata)

    def _record(self, items: list[Item], *, force: bool) -> tuple[list[str], set[int], list[int]]:
        """Returns each item's key, the finished deliveries that they had before, and the deliveries with work left."""
        home = self._home
        if not self._registered:
            origins.register_in(home.ledger, self._settings)
            self._registered = True
        recorder = Recorder(home, self._settings, Intent(force=force), time.time())
        with home.ledger.read() as connection:
            named = [
                self._unique_name(connection, recorder, item, force=force) for item in recorder.disambiguate(items)
            ]
        keys = recorder.record([item for item, _ in named])
        earlier = {row.id for _, row in named if row and row.outcome not in (Outcome.PENDING, Outcome.FAILED)}
        if recorder.counts["unchanged"] == len(items) == len(earlier):
            return keys, earlier, []
        with home.ledger.read() as connection:
            recorded = [each.delivery for each in deliveries.last_listed(connection, keys).values()]
        if failed := [row.id for _, row in named if row and row.outcome == Outcome.FAILED]:
            with home.ledger.write_for(intake.deliveries, failed) as connection:
                queries.reset_retries(connection, ids=failed)
        return keys, earlier, recorded

    def _unique_name(self, connection: Connection, recorder: Recorder, item: Item, *, force: bool) -> tuple[Item, Any]:
        """Returns the item under the name that it is recorded by, and the delivery that it repeats.

        A feed that lists a file again is saying nothing new, but a caller that adds it again is. So where the earlier
        delivery's document has ended, or is to get a forced twin, this is another item: `name#2`.
        """
        name = item.source_id
        for number in count(2):
            row = views.last_listed_delivery(connection, recorder.key_of(item))
            ended = row is not None and (row.state not in (None, DocumentState.LIVE) or row.reason == PURGED)
            if not ended and not (force and row and row.outcome == Outcome.NEW and "forced" not in row.flags):
                break
            item = replace(item, source_id=f"{name}#{number}")
        # Saying nothing of the metadata does not erase it.
        return replace(item, metadata=decode(row.metadata)) if row and not item.metadata else item, row

    def _verdicts(self, keys: list[str], earlier: set[int]) -> list[Verdict]:
        verdicts, seen = [], set(earlier)
        with self._home.ledger.read() as connection:
            for key in keys:
                row = views.last_listed_delivery(connection, key)
                again = row.id in seen
                seen.add(row.id)
                parts = views.unpacked_deliveries(connection, row.id) if row.unpacked else []
                verdict = _verdict(connection, row, again=again)
                verdicts.append(replace(verdict, parts=[_verdict(connection, part, again=again) for part in parts]))
        return verdicts


def _verdict(connection: Connection, row: views.JoinedDelivery, *, again: bool) -> Verdict:
    """Describes a delivery. `again` says that this very delivery had been made before the call."""
    repeated = again and row.outcome == Outcome.NEW
    proof = SAME_BYTES if repeated else row.reason if row.outcome == Outcome.DUPLICATE else None
    return Verdict(
        document_id=row.document_id,
        duplicate=proof is not None,
        proof=proof,
        near=neighbours_of(connection, row),
        flags=(row.document_flags or "").split(),
        outcome=Outcome.DUPLICATE if repeated else Outcome(row.outcome),
        problem=row.detail or row.problem or None,
        delivery_id=row.delivery_id,
    )


def neighbours_of(connection: Connection, row: views.JoinedDelivery | views.DocumentRow) -> list[NearDuplicate]:
    """Lists the rest of a document's group: its principal, then its latest members."""
    if row.principal is None or row.principal_id is None:
        return []
    members = views.latest_group_members(connection, row.principal, _MOST_NEAR)
    if row.principal_id == row.document_id:
        return [NearDuplicate(*each) for each in members]
    return [
        NearDuplicate(row.principal_id, row.similarity),
        *(NearDuplicate(key, None) for key, _ in members if key != row.document_id),
    ]
