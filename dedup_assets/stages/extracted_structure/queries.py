"""Queries on contents that have yet to be read, and on mails and archives that have yet to be unpacked."""

from collections.abc import Collection, Mapping
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct
from sqlalchemy import Connection, func, select
from toolz import groupby

from dedup_assets.records import DocumentState, Outcome, Scope
from dedup_assets.store import blobs, documents, tombstones
from dedup_assets.store.contents import (
    JOBS,
    ContentJob,
    StoredMember,
    StoredText,
    StructureSummary,
    save_members,
    save_texts,
)
from dedup_assets.store.deliveries import BY_ID, DeliveryRecord, assign, load
from dedup_assets.store.schema.intake import contents, deliveries, members, structures
from dedup_assets.store.sql.bulk import KEYS, for_keys, scalars_for_keys
from dedup_assets.store.sql.scope import rows_in


class Extraction(Struct, gc=False):
    """What a worker hands back for one file."""

    summary: StructureSummary
    packed: bytes
    members: list[StoredMember]
    text: StoredText


class MemberRecord(NamedTuple):
    container: int
    name: str
    position: int
    content: int | None
    reason: str | None
    detail: str | None
    size: int | None


_OF_CONTENT = contents.c.id == deliveries.c.content
_PENDING = deliveries.c.outcome == Outcome.PENDING
_HAS_MEMBERS_LEFT = (contents.c.members > 0) & ~deliveries.c.unpacked
_UNREAD = JOBS.where(_PENDING, contents.c.reader.is_(None))
_UNPURGED = select(contents.c.id).where(contents.c.id.in_(KEYS), ~contents.c.purged)
_ARCHIVES = select(contents.c.id).where(contents.c.id.in_(KEYS), contents.c.container)
_PACKED = select(deliveries.c.id).join(contents, _OF_CONTENT).where(_PENDING, _HAS_MEMBERS_LEFT)
_MEMBERS = (
    select(members, contents.c.size)
    .outerjoin(contents, contents.c.id == members.c.content)
    .where(members.c.container.in_(KEYS))
    .order_by(members.c.position)
)
_TOTALS = (
    select(deliveries.c.root, func.count(), func.coalesce(func.sum(contents.c.size), 0))
    .outerjoin(contents, _OF_CONTENT)
    .where(deliveries.c.root.in_(KEYS))
    .group_by(deliveries.c.root)
)


def unread(connection: Connection, scope: Scope) -> list[ContentJob]:
    """Returns a job for each pending delivery whose content has not been read, so a content may have several."""
    return [ContentJob(*row) for row in rows_in(connection, _UNREAD, scope)]


def save_extractions(connection: Connection, results: Mapping[int, Extraction]) -> None:
    """Stores what was read. A content that was purged meanwhile stays as the purge left it."""
    unpurged = scalars_for_keys(connection, _UNPURGED, results)
    too_late = [member for content in results.keys() - unpurged for member in results[content].members]
    tombstones.queue_erasures(connection, [member.stored for member in too_late if member.stored])
    results = {content: each for content, each in results.items() if content in unpurged}
    blobs.save_packed(connection, structures, [(content, each.packed) for content, each in results.items()])
    save_members(connection, {content: each.members for content, each in results.items() if each.members})
    summaries = {content: each.summary for content, each in results.items()}
    save_texts(connection, {content: each.text for content, each in results.items()}, summaries)


def still_packed(connection: Connection, scope: Scope) -> list[int]:
    """Finds the pending mails and archives whose members have not become deliveries."""
    return sorted(row.id for row in rows_in(connection, _PACKED, scope))


def load_packed(connection: Connection, ids: Collection[int]) -> list[DeliveryRecord]:
    """Reads those of the deliveries that are still packed; another process may have unpacked the rest."""
    return load(connection, DeliveryRecord, BY_ID, ~deliveries.c.unpacked, keys=ids)


def members_of(connection: Connection, parents: Collection[DeliveryRecord]) -> dict[int | None, list[MemberRecord]]:
    """Reads what these deliveries hold, by their content."""
    rows = for_keys(connection, _MEMBERS, {parent.content for parent in parents})
    return groupby(attrgetter("container"), map(MemberRecord._make, rows))


def totals(connection: Connection, roots: Collection[int]) -> dict[int, tuple[int, int]]:
    """Counts the parts, and their bytes, that each outermost delivery has been unpacked into."""
    return {root: (count, int(size)) for root, count, size in for_keys(connection, _TOTALS, roots)}


def mark_unpacked(connection: Connection, parents: Collection[DeliveryRecord]) -> None:
    """Leaves a mail pending, for its own text. An archive is done; if it stood as an unreadable document, that ends."""
    assign(connection, [row.id for row in parents], unpacked=True)
    archives = scalars_for_keys(connection, _ARCHIVES, {row.content for row in parents})
    done = [row for row in parents if row.content in archives]
    assign(connection, [row.id for row in done], outcome=Outcome.UNPACKED, reason=None, document=None)
    documents.end(connection, DocumentState.RETIRED, {row.document: None for row in done if row.document})
