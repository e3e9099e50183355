"""Ties each mail to those that it answers, and finds what its body can do without.

A mail's furniture, thread and relations follow from its owner's live mails alone. Whenever one comes or goes, those
that name it are looked at again in the same transaction, so the order of arrival does not matter.
"""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from operator import attrgetter

from msgspec import json
from sqlalchemy import Connection

from dedup_assets.home import Home
from dedup_assets.ids import digest
from dedup_assets.records import DocumentState, MailHeaders, Report
from dedup_assets.stages.boilerplate import mail_queries as queries
from dedup_assets.stages.boilerplate.mail_queries import MAIL_TYPES, REPLIES_TO, MailDocument, Omitted, key_of
from dedup_assets.stages.near_duplicate_groups.queries import mark_for_regrouping
from dedup_assets.store import blobs, relations
from dedup_assets.store.documents import mark_dirty
from dedup_assets.store.relations import StoredRelation
from dedup_assets.store.schema.mail import mails
from dedup_assets.store.sql import bulk
from dedup_assets.text.mail.furniture import MailText
from dedup_assets.text.mail.quotes import QuotedMail

BATCH, BATCH_CHARACTERS = 256, 1_000_000
_NO_DATE = datetime.max.replace(tzinfo=UTC)


def link_mails(home: Home, ids: Collection[int]) -> Report:
    """Takes in the mails among these documents that have changed."""
    report = Report()
    with home.ledger.read() as connection:
        waiting = queries.outdated(connection, ids)
    for batch in bulk.batched_by_weight(waiting, attrgetter("length"), BATCH, BATCH_CHARACTERS):
        with home.ledger.write(each.owner for each in batch) as connection:
            update_mails(connection, [each.id for each in batch])
        report["mails"] += len(batch)
    return report


def update_mails(connection: Connection, ids: Collection[int]) -> None:
    """Brings the mails among these documents up to date, and those that name them. It erases a purged one's rows."""
    if changed := queries.outdated(connection, ids):
        _Linker(connection).update(changed)


class _Linker:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._text = lru_cache(2 * BATCH)(self._load_text)

    def update(self, changed: list[MailDocument]) -> None:
        connection, ids = self._connection, {each.id for each in changed}
        affected = ids | queries.naming(connection, ids)
        found = {each: self._text(each.content) for each in changed if each.media_type in MAIL_TYPES}
        queries.remove(connection, ids - {each.id for each in found})
        queries.save(connection, {each: text.headers for each, text in found.items()})
        keys = {row for each, text in found.items() if each.matchable for row in _keys(each, text)}
        queries.replace_keys(connection, ids, keys)
        affected |= queries.naming(connection, ids)
        for batch in bulk.batched(sorted(affected), BATCH):
            self._link(batch)
        while affected:
            moved = [key for batch in bulk.batched(sorted(affected), BATCH) for key in self._inherit_threads(batch)]
            affected = queries.naming(connection, moved)

    def _load_text(self, content: int) -> MailText:
        return MailText(blobs.load_structures(self._connection, [content])[content])

    def _with_others(self, ids: list[int]) -> Iterator[tuple[MailDocument, list[MailDocument], list[int]]]:
        """Yields each mail with those that it names, the nearest first, and the ids of those that it replies to."""
        named = queries.named_by(self._connection, ids)
        others = {other for by_key in named.values() for having in by_key.values() for other in having}
        rows = queries.load(self._connection, others.union(ids))
        for mail in sorted((rows[key] for key in ids if key in rows), key=_age):
            by_key = named[mail.id]
            ancestors = [key_of(mail.owner, each) for each in reversed(mail.stored_headers().ancestors)]
            in_order = dict.fromkeys(other for key in [*ancestors, *sorted(by_key)] for other in by_key.get(key, ()))
            found = [rows[key] for key in in_order if rows[key].content != mail.content]
            parents = by_key.get(ancestors[0], ()) if ancestors else ()
            yield mail, found, [each.id for each in found if each.id in parents]

    def _link(self, ids: list[int]) -> None:
        connection, reworded, replies = self._connection, [], set[StoredRelation]()
        for mail, others, parents in self._with_others(ids):
            replies.update(StoredRelation(mail.id, REPLIES_TO, parent) for parent in parents)
            if (omitted := self._omitted(mail, others)) != mail.omitted:
                reworded.append((omitted, mail.id))
        bulk.update(connection, mails, ("omitted",), reworded)
        mark_for_regrouping(connection, [key for _, key in reworded])
        mark_dirty(connection, [key for _, key in reworded])
        known = queries.replies(connection, ids)
        relations.remove(connection, known - replies)
        relations.add(connection, replies - known)

    def _omitted(self, mail: MailDocument, others: list[MailDocument]) -> str | None:
        if mail.state != DocumentState.LIVE:
            return None
        stored = blobs.load_texts(self._connection, [mail.content]).get(mail.content)
        spans = stored and self._text(mail.content).furniture(stored.text, (self._held(mail, each) for each in others))
        return json.encode(Omitted(digest(stored.text), spans)).decode() if stored and spans else None

    def _held(self, mail: MailDocument, other: MailDocument) -> QuotedMail:
        """Only an older mail answers for what it quotes itself. Else two could each leave a text to the other."""
        text = self._text(other.content)
        return text.whole if _age(other) < _age(mail) else text.own_part

    def _inherit_threads(self, ids: list[int]) -> list[int]:
        """Gives each mail the thread of its nearest older ancestor, and returns those whose thread has changed."""
        moved: dict[int, str | None] = {}
        for mail, others, _ in self._with_others(ids):
            headers = mail.stored_headers()
            older = (
                moved.get(each.id, each.thread) for each in others if headers.ancestors and _age(each) < _age(mail)
            )
            if (thread := next(filter(None, older), _first_id(headers))) != mail.thread:
                moved[mail.id] = thread
        bulk.update(self._connection, mails, ("thread",), [(thread, key) for key, thread in moved.items()])
        mark_dirty(self._connection, moved)
        return list(moved)


def _keys(mail: MailDocument, text: MailText) -> Iterator[tuple[bytes, bool, int]]:
    """Yields its rows of the index. A mail whose headers name no other looks for the first words of its quotes."""
    own, named = (text.headers.message_id, text.opening), text.headers.ancestors or text.quoted_openings
    yield from ((key_of(mail.owner, name), True, mail.id) for name in own if name)
    yield from ((key_of(mail.owner, name), False, mail.id) for name in named)


def _age(mail: MailDocument) -> tuple[datetime, int, int]:
    """Sorts a mail after those that it answers, unless a clock was wrong."""
    headers = mail.stored_headers()
    return headers.date or _NO_DATE, len(headers.ancestors), mail.length


def _first_id(headers: MailHeaders) -> str | None:
    return headers.ancestors[0] if headers.ancestors else headers.message_id
