"""What stands in for purged bytes, so that the file is known if its feed lists it again.

A tombstone is a content like any other. Its bytes are a digest of the purged file's SHA-256, from which the file
can be recognised but not recovered.
"""

import hashlib
from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import Connection, delete, select, update

from dedup_assets.ids import digest
from dedup_assets.records import PURGED, Normalised, Structure
from dedup_assets.store import blobs, copies
from dedup_assets.store.schema.intake import contents, deliveries, erasures, inline_bytes, members, structures, texts
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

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
_BLANK = (
    update(contents)
    .where(contents.c.id.in_(KEYS))
    .values(title="", problem="", flags="", length=0, pages=0)
    .values(
        dict.fromkeys(("picture_hash", "text_hash", "invoice", "leads", "variant", "proof", "summaries", "corrections"))
    )
)


def stand_in_for(connection: Connection, ids: Collection[int]) -> dict[int, int]:
    """A new, empty tombstone for each content, which stays as it is for any other document that has it."""
    rows = for_keys(connection, _ROWS, ids)
    made = dict(zip([row.id for row in rows], bulk.allocate(connection, contents, len(rows)), strict=True))
    stubs = {made[row.id]: _stub(made[row.id], row.sha256) for row in rows}
    columns = ("id", "owner", "sha256", "size", "purged", "reader", "media_type")
    values = [
        (made[row.id], row.owner, *_identity(stubs[made[row.id]]), True, PURGED, _NOTHING.media_type) for row in rows
    ]
    bulk.insert(connection, contents, columns, values)
    blobs.save_packed(connection, inline_bytes, [(content, blobs.pack(stub)) for content, stub in stubs.items()])
    blank(connection, stubs)
    return made


def blank(connection: Connection, ids: Collection[int]) -> None:
    """Erases all that was read from these contents."""
    for_keys(connection, _BLANK, ids)
    copies.unfile(connection, ids)
    for table, packed in ((structures, blobs.pack(_NOTHING)), (texts, blobs.pack(Normalised("")))):
        blobs.save_packed(connection, table, [(content, packed) for content in ids])


def hollow_out(connection: Connection, containers: Collection[int]) -> None:
    """Erases the bytes of mails and archives, and of those that they lie in. Their text and other members stay."""
    while rows := [row for row in for_keys(connection, _ROWS, containers) if not row.purged]:
        owe(connection, rows)
        stubs = {row.id: _stub(row.id, row.sha256) for row in rows}
        values = [(*_identity(stub), True, content) for content, stub in stubs.items()]
        bulk.update(connection, contents, ("sha256", "size", "purged"), values)
        blobs.save_packed(connection, inline_bytes, [(content, blobs.pack(stub)) for content, stub in stubs.items()])
        containers = {member.container for member in for_keys(connection, _HELD, stubs)}


def erase_undelivered(connection: Connection, stand_ins: Mapping[int, int]) -> None:
    """Erases those of the contents that no delivery has any more, also inside every container that holds them."""
    gone = stand_ins.keys() - _found(connection, _DELIVERED, stand_ins)
    held = for_keys(connection, _HELD, gone)
    values = [
        (f"{PURGED}-{row.position}", stand_ins[row.content], PURGED, DETAIL, row.container, row.position)
        for row in held
    ]
    bulk.update(connection, members, ("name", "content", "reason", "detail"), values)
    hollow_out(connection, {row.container for row in held} - gone)
    erase_unused(connection, gone)


def erase_unused(connection: Connection, ids: Collection[int]) -> None:
    """Erases those of the contents that no delivery has and no container holds, and their members likewise."""
    while ids:
        unused = (
            set(ids) - _found(connection, _DELIVERED, ids) - {row.content for row in for_keys(connection, _HELD, ids)}
        )
        owe(connection, for_keys(connection, _ROWS, unused))
        for column in (contents.c.id, inline_bytes.c.content, structures.c.content, texts.c.content):
            for_keys(connection, delete(column.table).where(column.in_(KEYS)), unused)
        copies.unfile(connection, unused)
        inside = delete(members).where(members.c.container.in_(KEYS)).returning(members.c.content)
        ids = _found(connection, inside, unused) - {None}


def recognise(connection: Connection, arrivals: Collection[tuple[str, int]]) -> dict[tuple[str, int], Any]:
    """Of pairs of item and content, those whose item has had the same bytes purged.

    Each with the tombstone's `id`, and the `reason` of the delivery that has it.
    """
    buried: dict[str, list[Any]] = {}
    for row in for_keys(connection, _OF_ITEMS, {item for item, _ in arrivals}):
        buried.setdefault(row.item, []).append(row)
    suspects = [(item, content) for item, content in arrivals if item in buried]
    hashes = {row.id: row.sha256 for row in for_keys(connection, _ROWS, {content for _, content in suspects})}
    return {
        (item, content): row
        for item, content in suspects
        for row in buried[item]
        if content in hashes and _identity(_stub(row.id, hashes[content]))[0] == row.sha256
    }


def replace_members(connection: Connection, found: Mapping[tuple[int, int], Any]) -> None:
    """Takes what `recognise` has found, by container and position."""
    containers = {container for container, _ in found}
    held = for_keys(connection, select(members).where(members.c.container.in_(KEYS)), containers)
    rows = [(row, found[row.container, row.position]) for row in held if (row.container, row.position) in found]
    columns = ("name", "content", "reason", "detail")
    values = [
        (f"{PURGED}-{row.position}", stone.id, PURGED, DETAIL, row.container, row.position)
        if stone.reason == PURGED
        else (row.name, stone.id, row.reason, row.detail, row.container, row.position)
        for row, stone in rows
    ]
    bulk.update(connection, members, columns, values)
    hollow_out(connection, containers)
    erase_unused(connection, {row.content for row, _ in rows})


def untouched(connection: Connection, ids: Collection[int]) -> set[int]:
    """Those of the contents that no purge has erased or hollowed out."""
    return {content for content, _, _, purged in for_keys(connection, _ROWS, ids) if not purged}


def owed(connection: Connection, limit: int) -> list[tuple[bytes, str]]:
    """The SHA-256 and owner of files that are still to be removed from the file store."""
    return [(sha256, owner) for sha256, owner in connection.execute(select(erasures).limit(limit))]


def settle_owed(connection: Connection, files: Collection[tuple[bytes, str]]) -> None:
    for owner in {owner for _, owner in files}:
        statement = delete(erasures).where(erasures.c.sha256.in_(KEYS), erasures.c.owner == owner)
        for_keys(connection, statement, [sha256 for sha256, its_owner in files if its_owner == owner])


def owe(connection: Connection, rows: Collection[Any]) -> None:
    """Has the files with each row's `owner` and `sha256` removed, unless a content needs them by then."""
    bulk.insert(
        connection, erasures, ("sha256", "owner"), [(row.sha256, row.owner) for row in rows], on_conflict="ignore"
    )


def _found(connection: Connection, statement: Any, ids: Collection[int]) -> set[Any]:
    return {value for (value,) in for_keys(connection, statement, ids)}


def _stub(tombstone: int, sha256: bytes) -> bytes:
    return f"{DETAIL} {digest(str(tombstone), sha256.hex())}\n".encode()


def _identity(stub: bytes) -> tuple[bytes, int]:
    return hashlib.sha256(stub).digest(), len(stub)
