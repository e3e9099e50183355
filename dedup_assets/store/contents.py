"""Contents: each owner's distinct bytes, their members and their normalised texts."""

from collections.abc import Collection, Mapping
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct
from sqlalchemy import Connection, delete, select

from dedup_assets.store import blobs, blocking_index, documents
from dedup_assets.store.files import StoredFile
from dedup_assets.store.schema.intake import contents, deliveries, members, texts
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys, scalars_for_keys


class ContentJob(NamedTuple):
    """A content to work on, with a feed that delivered it: the feed's settings give passwords and the locale."""

    content: int
    owner: str
    sha256: bytes
    size: int
    encoding: str | None
    origin: str


class StoredMember(NamedTuple):
    """A member of a mail or an archive: its stored file, or why it is skipped."""

    name: str
    stored: StoredFile | None
    reason: str | None
    detail: str | None


class StructureSummary(NamedTuple):
    """The columns of `contents` that tell of a structure without opening it."""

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


class StoredText(Struct, gc=False):
    """What normalising makes of a content. The defaults stand for one that has yet to be normalised."""

    normaliser: str | None = None
    length: int = 0
    text_hash: bytes | None = None
    invoice: bytes | None = None
    leads: bytes | None = None
    packed: bytes = b""


JOBS = select(*contents.c["id", "owner", "sha256", "size", "encoding"], deliveries.c.origin).join_from(
    deliveries, contents, contents.c.id == deliveries.c.content
)
_ORIGINS = JOBS.where(deliveries.c.content.in_(KEYS)).distinct()
_BY_SHA256 = select(*contents.c["owner", "sha256", "id"]).where(contents.c.sha256.in_(KEYS))
_INVOICES = select(*contents.c["id", "invoice"]).where(contents.c.id.in_(KEYS), contents.c.invoice.is_not(None))
_DOCUMENTS = select(deliveries.c.document).where(deliveries.c.content.in_(KEYS))


def find(connection: Connection, hashes: Collection[bytes]) -> dict[tuple[str, bytes], int]:
    """Finds the contents with these SHA-256 hashes, by owner and hash."""
    return {(owner, sha256): content for owner, sha256, content in for_keys(connection, _BY_SHA256, hashes)}


def get_or_create(
    connection: Connection, files: Collection[StoredFile], encodings: Mapping[StoredFile, str | None] = {}
) -> tuple[dict[StoredFile, int], list[StoredFile]]:
    """Returns the content of each file, and the files that were not known before."""
    known = find(connection, {file.sha256 for file in files})
    ids = {file: known.get((file.owner, file.sha256), 0) for file in files}
    new = [file for file, content in ids.items() if not content]
    ids.update(zip(new, bulk.allocate_ids(connection, contents, len(new)), strict=True))
    rows = [(ids[file], *file, encodings.get(file)) for file in new]
    bulk.insert(connection, contents, ("id", *StoredFile._fields, "encoding"), rows)
    return ids, new


def save_texts(
    connection: Connection, results: Mapping[int, StoredText], summaries: Mapping[int, StructureSummary] = {}
) -> None:
    """Stores each content's text, with its summary if it has just been read, and has its documents judged again."""
    of_text = ("normaliser", "length", "text_hash", "invoice", "leads")
    columns = ("variant", "proof", "summaries", *of_text, *(StructureSummary._fields if summaries else ()))
    values = attrgetter(*of_text)
    rows = [(None, None, None, *values(text), *summaries.get(key, ()), key) for key, text in results.items()]
    bulk.update(connection, contents, columns, rows)
    blobs.save_packed(connection, texts, [(content, text.packed) for content, text in results.items() if text.packed])
    blocking_index.remove_contents(connection, results)
    documents.mark_for_judging(connection, scalars_for_keys(connection, _DOCUMENTS, results), regroup=True)


def save_members(connection: Connection, containers: Mapping[int, list[StoredMember]]) -> None:
    """Replaces what these contents are known to hold."""
    files = [member.stored for held in containers.values() for member in held if member.stored]
    ids, _ = get_or_create(connection, files)
    rows = [
        (container, member.name, position, ids[member.stored] if member.stored else None, member.reason, member.detail)
        for container, held in containers.items()
        for position, member in enumerate(held)
    ]
    for_keys(connection, delete(members).where(members.c.container.in_(KEYS)), containers)
    bulk.insert(connection, members, members.c.keys(), rows)


def save_as_containers(connection: Connection, ids: Collection[int], held: list[StoredMember], flag: str) -> None:
    """Makes these contents nothing but those members, as an archive is."""
    rows = [(True, len(held), flag, content) for content in ids]
    bulk.update(connection, contents, ("container", "members", "flags"), rows)
    save_members(connection, dict.fromkeys(ids, held))


def flags_of(connection: Connection, ids: Collection[int]) -> dict[int, str]:
    return dict(for_keys(connection, select(*contents.c["id", "flags"]).where(contents.c.id.in_(KEYS)), ids))


def save_as_files(connection: Connection, flagged: Collection[tuple[str, int]]) -> None:
    """Undoes `save_as_containers`, given the flags that each content had."""
    bulk.update(connection, contents, ("container", "members", "flags"), [(False, 0, *each) for each in flagged])
    save_members(connection, {content: [] for _, content in flagged})


def jobs_for(connection: Connection, ids: Collection[int]) -> list[ContentJob]:
    """Returns a job for each feed that has delivered one of these contents."""
    return [ContentJob(*row) for row in for_keys(connection, _ORIGINS, ids)]


def invoices_of(connection: Connection, ids: Collection[int]) -> dict[int, bytes]:
    """Returns the packed invoice of each of these contents that is one."""
    return dict(for_keys(connection, _INVOICES, ids))
