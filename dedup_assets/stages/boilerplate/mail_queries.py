"""Mails, and the index by which a mail finds those that it answers and those that answer it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from msgspec import Struct, json
from sqlalchemy import Connection, delete, func, select

from dedup_assets.formats.registry import READERS
from dedup_assets.ids import digest
from dedup_assets.records import NO_OWNER, DocumentState, MailHeaders, Span
from dedup_assets.store.relations import StoredRelation
from dedup_assets.store.schema.documents import documents, relations
from dedup_assets.store.schema.intake import contents
from dedup_assets.store.schema.mail import mail_keys, mails
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys, scalars_for_keys

VERSION = "1"
"""Part of each row's version. Raise it, and BOILERPLATE_VERSION, when text.mail would find other furniture."""
REPLIES_TO = "replies_to"
MOST_WITH_ONE_KEY = 4
"""A mail may come by itself and through a list. Faulty programs give thousands one Message-ID."""
MAIL_TYPES = sorted(media_type for media_type, reader in READERS.items() if reader.name == "mail")


class MailDocument(NamedTuple):
    """A document that is a mail, or was one when its row was made."""

    id: int
    owner: str
    state: str
    content: int
    media_type: str | None
    length: int
    reader: str | None
    normaliser: str | None
    version: str | None
    """This and the rest are from its row in `mails`."""
    headers: str | None
    thread: str | None
    omitted: str | None

    @property
    def current_version(self) -> str:
        return digest(VERSION, self.state, str(self.content), self.reader or "", self.normaliser or "")

    @property
    def matchable(self) -> bool:
        return self.state == DocumentState.LIVE and self.owner != NO_OWNER and self.media_type in MAIL_TYPES

    def stored_headers(self) -> MailHeaders:
        return json.decode(self.headers or "{}", type=MailHeaders)


class Omitted(Struct, array_like=True):
    text_digest: str
    spans: list[Span]


_DOCUMENTS = (
    select(*documents.c[MailDocument._fields[:4]], *contents.c[MailDocument._fields[4:8]])
    .add_columns(*mails.c[MailDocument._fields[8:]])
    .join_from(documents, contents, contents.c.id == documents.c.content)
    .outerjoin(mails, mails.c.document == documents.c.id)
    .where(documents.c.id.in_(KEYS), contents.c.media_type.in_(MAIL_TYPES) | mails.c.document.is_not(None))
)
_OMITTED = select(mails.c.content, mails.c.omitted).where(mails.c.content.in_(KEYS), mails.c.omitted.is_not(None))
_THREADS = select(*mails.c["document", "headers", "thread"]).where(mails.c.document.in_(KEYS))
_KEYS_OF = select(mail_keys).where(mail_keys.c.document.in_(KEYS))
_NAMING = select(mail_keys.c.document).where(mail_keys.c.key.in_(KEYS), ~mail_keys.c.own)
_rank = func.row_number().over(partition_by=mail_keys.c.key, order_by=mail_keys.c.document).label("rank")
_having = select(*mail_keys.c["key", "document"], _rank).where(mail_keys.c.key.in_(KEYS), mail_keys.c.own).subquery()
_HAVING = select(_having.c.key, _having.c.document).where(_having.c.rank <= MOST_WITH_ONE_KEY)
_REPLIES = select(relations).where(relations.c.document.in_(KEYS), relations.c.kind == REPLIES_TO)


def key_of(owner: str, name: str) -> bytes:
    return bytes.fromhex(digest(owner, name))


def load(connection: Connection, ids: Collection[int]) -> dict[int, MailDocument]:
    """Loads those of the documents that are mails."""
    return {row.id: row for row in map(MailDocument._make, for_keys(connection, _DOCUMENTS, ids))}


def outdated(connection: Connection, ids: Collection[int]) -> list[MailDocument]:
    """Returns the mails among these documents that are new, or have ended, come back or been read again."""
    return sorted(each for each in load(connection, ids).values() if each.version != each.current_version)


def threads(connection: Connection, ids: Collection[int]) -> dict[int, tuple[MailHeaders, str | None]]:
    """Returns the headers and the thread of the mails among these documents."""
    rows = for_keys(connection, _THREADS, ids)
    return {key: (json.decode(headers, type=MailHeaders), thread) for key, headers, thread in rows}


def omitted_spans(connection: Connection, content_ids: Collection[int]) -> dict[int, Omitted]:
    return {key: json.decode(packed, type=Omitted) for key, packed in for_keys(connection, _OMITTED, content_ids)}


def save(connection: Connection, found: Mapping[MailDocument, MailHeaders]) -> None:
    rows = [(each.id, each.content, each.current_version, json.encode(found[each]).decode()) for each in found]
    bulk.insert(connection, mails, ("document", "content", "version", "headers"), rows, on_conflict="update")


def remove(connection: Connection, ids: Collection[int]) -> None:
    for_keys(connection, delete(mails).where(mails.c.document.in_(KEYS)), ids)


def replace_keys(connection: Connection, ids: Collection[int], rows: Collection[tuple[bytes, bool, int]]) -> None:
    for_keys(connection, delete(mail_keys).where(mail_keys.c.document.in_(KEYS)), ids)
    bulk.insert(connection, mail_keys, mail_keys.c.keys(), sorted(rows))


def naming(connection: Connection, ids: Collection[int]) -> set[int]:
    """Returns the mails that answer or quote one of these."""
    return scalars_for_keys(connection, _NAMING, {row.key for row in for_keys(connection, _KEYS_OF, ids) if row.own})


def named_by(connection: Connection, ids: Collection[int]) -> dict[int, dict[bytes, list[int]]]:
    """Returns, for each of these mails, those that it answers or quotes, by the key that it names them with."""
    wanted = [row for row in for_keys(connection, _KEYS_OF, ids) if not row.own]
    having = defaultdict(list)
    for key, document in sorted(map(tuple, for_keys(connection, _HAVING, {row.key for row in wanted}))):
        having[key].append(document)
    found: dict[int, dict[bytes, list[int]]] = {key: {} for key in ids}
    for row in wanted:
        found[row.document][row.key] = having.get(row.key, [])
    return found


def replies(connection: Connection, ids: Collection[int]) -> set[StoredRelation]:
    """Returns what these mails are known to reply to."""
    return set(map(StoredRelation._make, for_keys(connection, _REPLIES, ids)))
