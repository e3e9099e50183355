"""Contents: each owner's distinct bytes, and what extraction and normalising make of them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple
from sqlalchemy import Connection, bindparam, delete, select

from dedup_assets.records import Outcome, Scope
from dedup_assets.store import blobs, copies, documents, tombstones
from dedup_assets.store.files import Stored
from dedup_assets.store.schema.intake import contents, deliveries, members, structures, texts
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.sql.scope import rows_in


class Job(NamedTuple):
    """A content to work on, with a feed that delivered it: the feed's settings give passwords and the locale."""

    content: int
    owner: str
    sha256: bytes
    size: int
    encoding: str | None
    origin: str


class Summary(Struct, gc=False):
    """What the ledger knows of a structure without opening it."""

    reader: str
    media_type: str
    title: str
    flags: str
    problem: str
    pages: int
    seconds: float
    container: bool
    members: int
    picture_hash: int | None


class StoredMember(NamedTuple):
    name: str
    stored: Stored | None
    reason: str | None
    detail: str | None


class Text(Struct, gc=False):
    normaliser: str
    length: int
    text_hash: bytes | None
    invoice: bytes | None
    leads: bytes | None
    packed: bytes


class Extraction(Struct, gc=False):
    summary: Summary
    packed: bytes
    members: list[StoredMember]
    text: Text | None = None


_NO_TEXT = Text("", 0, None, None, None, b"")
_OF_TEXT = ("normaliser", "length", "text_hash", "invoice", "leads", "variant", "proof", "summaries")

JOBS = select(*contents.c["id", "owner", "sha256", "size", "encoding"], deliveries.c.origin).join_from(
    deliveries, contents, contents.c.id == deliveries.c.content
)
_PENDING = JOBS.where(deliveries.c.outcome == Outcome.PENDING)
_UNREAD = _PENDING.where(contents.c.reader.is_(None))
_UNNORMALISED = _PENDING.where(
    contents.c.reader.is_not(None), contents.c.normaliser.is_distinct_from(bindparam("version"))
)
_BY_SHA256 = select(*contents.c["owner", "sha256", "id"]).where(contents.c.sha256.in_(KEYS))
_STORED = select(contents.c.id).where(contents.c.id.in_(KEYS))
_DOCUMENTS = select(deliveries.c.document).where(deliveries.c.content.in_(KEYS), deliveries.c.document.is_not(None))
_FORGET_MEMBERS = delete(members).where(members.c.container.in_(KEYS))


def find(connection: Connection, hashes: Collection[bytes]) -> dict[tuple[str, bytes], int]:
    """By owner and SHA-256."""
    return {(owner, sha256): content for owner, sha256, content in for_keys(connection, _BY_SHA256, hashes)}


def record(
    connection: Connection, files: Collection[Stored], encodings: Mapping[Stored, str | None] = {}
) -> tuple[dict[Stored, int], list[Stored]]:
    """The content of each file, and the files that were not known before."""
    known = find(connection, {file.sha256 for file in files})
    ids = {file: known.get(file[:2], 0) for file in files}
    new = [file for file, content in ids.items() if not content]
    ids.update(zip(new, bulk.allocate(connection, contents, len(new)), strict=True))
    rows = [(ids[file], *file, encodings.get(file)) for file in new]
    bulk.insert(connection, contents, ("id", *Stored._fields, "encoding"), rows)
    return ids, new


def unread(connection: Connection, scope: Scope) -> list[Job]:
    """One job for each pending delivery, so a content may have several."""
    return [Job(*row) for row in rows_in(connection, _UNREAD, scope)]


def unnormalised(connection: Connection, scope: Scope, version: str) -> list[Job]:
    return [Job(*row) for row in rows_in(connection, _UNNORMALISED, scope, version=version)]


def save_extractions(connection: Connection, results: dict[int, Extraction]) -> None:
    # What was purged while it was being read stays purged, and a hollowed mail keeps what was read before.
    untouched = tombstones.untouched(connection, results)
    too_late = [member for content in results.keys() - untouched for member in results[content].members]
    tombstones.owe(connection, [member.stored for member in too_late if member.stored])
    results = {content: result for content, result in results.items() if content in untouched}
    rows = [(*astuple(each.summary), *_columns_of(each.text or _NO_TEXT), content) for content, each in results.items()]
    bulk.update(connection, contents, (*Summary.__struct_fields__, *_OF_TEXT), rows)
    blobs.save_packed(
        connection, texts, [(content, each.text.packed) for content, each in results.items() if each.text]
    )
    blobs.save_packed(connection, structures, [(content, result.packed) for content, result in results.items()])
    if containers := {content: result.members for content, result in results.items() if result.members}:
        _save_members(connection, containers)
    _start_over(connection, results)


def save_texts(connection: Connection, results: dict[int, Text]) -> None:
    """But for contents that have been purged meanwhile."""
    results = {content: results[content] for (content,) in for_keys(connection, _STORED, results)}
    bulk.update(connection, contents, _OF_TEXT, [(*_columns_of(text), content) for content, text in results.items()])
    blobs.save_packed(connection, texts, [(content, result.packed) for content, result in results.items()])
    _start_over(connection, results)


def _columns_of(text: Text) -> tuple[object, ...]:
    """A new text has no variant yet."""
    return text.normaliser or None, text.length, text.text_hash, text.invoice, text.leads, None, None, None


def _start_over(connection: Connection, ids: Collection[int]) -> None:
    """Whatever was decided on their earlier text is decided again."""
    copies.unfile(connection, ids)
    documents.reopen(connection, {document for (document,) in for_keys(connection, _DOCUMENTS, ids)}, regroup=True)


def _save_members(connection: Connection, containers: dict[int, list[StoredMember]]) -> None:
    ids, _ = record(connection, [member.stored for held in containers.values() for member in held if member.stored])
    rows = [
        (container, member.name, position, ids[member.stored] if member.stored else None, member.reason, member.detail)
        for container, held in containers.items()
        for position, member in enumerate(held)
    ]
    for_keys(connection, _FORGET_MEMBERS, containers)
    bulk.insert(connection, members, members.c.keys(), rows)


def save_as_containers(connection: Connection, ids: Collection[int], held: list[StoredMember], flag: str) -> None:
    """From now on these contents are nothing but those members, as an archive is."""
    rows = [(True, len(held), flag, content) for content in ids]
    bulk.update(connection, contents, ("container", "members", "flags"), rows)
    _save_members(connection, dict.fromkeys(ids, held))


def origins_of(connection: Connection, ids: Collection[int]) -> list[Job]:
    """A job for each feed that has delivered one of these contents."""
    return [Job(*row) for row in for_keys(connection, _ORIGINS, ids)]


_ORIGINS = JOBS.where(deliveries.c.content.in_(KEYS)).distinct()


def invoices_of(connection: Connection, ids: Collection[int]) -> dict[int, bytes]:
    """The packed invoices of those of the contents that are one."""
    statement = select(contents.c.id, contents.c.invoice).where(
        contents.c.id.in_(KEYS), contents.c.invoice.is_not(None)
    )
    return dict(for_keys(connection, statement, ids))
