"""Tombstones stand in for purged bytes, so that the file is known if its feed lists it again.

A tombstone is a content like any other. Its bytes are a digest of the purged file's SHA-256, from which the file
can be recognised but not recovered.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select, update
from toolz import groupby

from dedup_assets.ids import digest
from dedup_assets.records import PURGED, NormalisedText, Scope, Structure
from dedup_assets.store import blobs, blocking_index
from dedup_assets.store.files import StoredFile
from dedup_assets.store.schema.intake import contents, deliveries, erasures, inline_bytes, members, structures, texts
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys, scalars_for_keys
from dedup_assets.store.sql.scope import owned

DETAIL = "It has been purged."

_NOTHING = Structure(media_type="application/octet-stream", partial=True)
_ROWS = select(*contents.c["id", "owner", "sha256", "purged"]).where(contents.c.id.in_(KEYS))
_OF_ITEMS = (
    select(deliveries.c.item, deliveries.c.reason, *contents.c["id", "sha256"])
    .join_from(deliveries, contents, contents.c.id == deliveries.c.content)
    .where(deliveries.c.item.in_(KEYS), contents.c.purged)
)
_DELIVERED = select(deliveries.c.content).where(deliveries.c.content.in_(KEYS))
_HELD = select(members).where(members.c.content.in_(KEYS))
_DERIVED = ("picture_hash", "text_hash", "invoice", "leads", "variant", "proof", "summaries")
_BLANK = update(contents).where(contents.c.id.in_(KEYS)).values(title="", problem="", flags="", length=0, pages=0)


class Tombstone(NamedTuple):
    content: int
    whole: bool
    """False for a mail or an archive that only held something that was purged."""


def create_for(connection: Connection, ids: Collection[int]) -> dict[int, int]:
    """Makes an empty tombstone for each content. The content stays as it is, for any other document that has it."""
    originals = for_keys(connection, _ROWS, ids)
    made = dict(zip(bulk.allocate_ids(connection, contents, len(originals)), originals, strict=True))
    stubs = _save_stubs(connection, {tombstone: row.sha256 for tombstone, row in made.items()})
    columns = ("id", "owner", "sha256", "size", "purged", "reader", "media_type")
    rows = [(key, row.owner, *stubs[key], True, PURGED, _NOTHING.media_type) for key, row in made.items()]
    bulk.insert(connection, contents, columns, rows)
    erase_readings(connection, made)
    return {row.id: tombstone for tombstone, row in made.items()}


def erase_readings(connection: Connection, ids: Collection[int]) -> None:
    """Erases all that was read from these contents."""
    for_keys(connection, _BLANK.values(dict.fromkeys(_DERIVED)), ids)
    blocking_index.remove_contents(connection, ids)
    for table, packed in ((structures, blobs.pack(_NOTHING)), (texts, blobs.pack(NormalisedText("")))):
        blobs.save_packed(connection, table, [(content, packed) for content in ids])


def erase_container_bytes(connection: Connection, containers: Collection[int]) -> None:
    """Erases the bytes of mails and archives, and of those that they lie in. Their text and other members stay."""
    while rows := [row for row in for_keys(connection, _ROWS, containers) if not row.purged]:
        queue_erasures(connection, rows)
        stubs = _save_stubs(connection, {row.id: row.sha256 for row in rows})
        bulk.update(connection, contents, ("sha256", "size", "purged"), [(*stubs[key], True, key) for key in stubs])
        containers = {member.container for member in for_keys(connection, _HELD, stubs)}


def erase_undelivered(connection: Connection, stand_ins: Mapping[int, int]) -> None:
    """Erases those of the contents that no delivery has any more, also inside every container that holds them."""
    gone = stand_ins.keys() - scalars_for_keys(connection, _DELIVERED, stand_ins)
    held = for_keys(connection, _HELD, gone)
    replace_members(connection, {member: Tombstone(stand_ins[member.content], whole=True) for member in held})
    erase_container_bytes(connection, {member.container for member in held} - gone)
    erase_unused(connection, gone)


def erase_unused(connection: Connection, ids: Collection[int]) -> None:
    """Erases those of the contents that no delivery has and no container holds, and their members likewise."""
    while ids:
        held = {member.content for member in for_keys(connection, _HELD, ids)}
        unused = set(ids) - scalars_for_keys(connection, _DELIVERED, ids) - held
        queue_erasures(connection, for_keys(connection, _ROWS, unused))
        for column in (contents.c.id, inline_bytes.c.content, structures.c.content, texts.c.content):
            for_keys(connection, delete(column.table).where(column.in_(KEYS)), unused)
        blocking_index.remove_contents(connection, unused)
        inside = delete(members).where(members.c.container.in_(KEYS)).returning(members.c.content)
        ids = scalars_for_keys(connection, inside, unused)


def recognise(connection: Connection, arrivals: Collection[tuple[str, Any]]) -> dict[tuple[str, Any], Tombstone]:
    """Finds the tombstone for each pair of item and content whose item has had the same bytes purged."""
    purged = groupby(attrgetter("item"), for_keys(connection, _OF_ITEMS, {item for item, _ in arrivals}))
    suspects = [(item, content) for item, content in arrivals if item in purged]
    hashes = {row.id: row.sha256 for row in for_keys(connection, _ROWS, {content for _, content in suspects})}
    return {
        (item, content): Tombstone(row.id, whole=row.reason == PURGED)
        for item, content in suspects
        for row in purged[item]
        if content in hashes and hashlib.sha256(_stub(row.id, hashes[content])).digest() == row.sha256
    }


def standing_for(connection: Connection, sha256: bytes, owner: str | None) -> list[int]:
    """Finds the tombstones of these bytes, among one owner's or everyone's. It has to try each."""
    rows = select(*contents.c["id", "owner", "sha256"]).where(contents.c.purged)
    return [
        row.id
        for row in connection.execute(rows)
        if owner in (None, row.owner) and hashlib.sha256(_stub(row.id, sha256)).digest() == row.sha256
    ]


def replace_members(connection: Connection, tombstones: Mapping[Any, Tombstone]) -> None:
    """Points rows of `members` at tombstones. One that was purged whole also loses its name."""
    rows = [
        (f"{PURGED}-{member.position}", PURGED, DETAIL, tombstone.content, member.container, member.position)
        if tombstone.whole
        else (member.name, member.reason, member.detail, tombstone.content, member.container, member.position)
        for member, tombstone in tombstones.items()
    ]
    bulk.update(connection, members, ("name", "reason", "detail", "content"), rows)


def queue_erasures(connection: Connection, files: Iterable[StoredFile]) -> None:
    """Has these files removed from the file store, unless a content needs them by then."""
    rows = [(file.sha256, file.owner) for file in files]
    bulk.insert(connection, erasures, ("sha256", "owner"), rows, on_conflict="ignore")


def queued_erasures(connection: Connection, scope: Scope, limit: int) -> list[tuple[bytes, str]]:
    """Returns the SHA-256 and owner of files that are still to be removed from the file store."""
    queued = select(erasures).where(owned(erasures, scope)).limit(limit)
    return [(sha256, owner) for sha256, owner in connection.execute(queued)]


def dequeue_erasures(connection: Connection, files: Collection[tuple[bytes, str]]) -> None:
    """Takes files that have been removed off the queue of erasures."""
    for owner, of_owner in groupby(itemgetter(1), files).items():
        statement = delete(erasures).where(erasures.c.sha256.in_(KEYS), erasures.c.owner == owner)
        for_keys(connection, statement, [sha256 for sha256, _ in of_owner])


def _save_stubs(connection: Connection, purged_hashes: Mapping[int, bytes]) -> dict[int, tuple[bytes, int]]:
    """Stores the bytes of each tombstone, and returns their SHA-256 and size."""
    stubs = {tombstone: _stub(tombstone, sha256) for tombstone, sha256 in purged_hashes.items()}
    blobs.save_packed(connection, inline_bytes, [(tombstone, blobs.pack(stub)) for tombstone, stub in stubs.items()])
    return {tombstone: (hashlib.sha256(stub).digest(), len(stub)) for tombstone, stub in stubs.items()}


def _stub(tombstone: int, sha256: bytes) -> bytes:
    return f"{DETAIL} {digest(str(tombstone), sha256.hex())}\n".encode()
