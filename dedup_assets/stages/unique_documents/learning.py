"""Reads invoices by the lessons of their suppliers' earlier ones, and keeps those lessons up to date.

A corrected invoice's lesson is stored. That of an invoice which needed nobody, a precedent, is made when it is wanted.
What lessons give is stored with the delivery, and is changed later only while payables have not had the invoice.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING

import msgspec
from sqlalchemy import Connection
from toolz import groupby

from dedup_assets import ids
from dedup_assets.invoices import FieldOrigin, Invoice, MatchVerdict
from dedup_assets.invoices.corrections import with_corrections
from dedup_assets.invoices.learning.learned import Learned, is_teachable, issuer_key
from dedup_assets.records import INVOICE_COPY, NO_OWNER, DocumentState
from dedup_assets.settings import FeedSettings
from dedup_assets.stages.unique_documents import queries
from dedup_assets.stages.unique_documents.invoice_copies import sent_to_payables
from dedup_assets.stages.unique_documents.queries import DeliveryFacts
from dedup_assets.stages.unique_documents.rules import MatchRules, decode_invoice, decode_invoices, salted
from dedup_assets.stages.unique_documents.working_set import MOST_RELATED, LiveDocument
from dedup_assets.store import blobs, claims, documents, reviews
from dedup_assets.store.documents import StoredDocument
from dedup_assets.store.payables import lessons
from dedup_assets.store.payables.lessons import StoredLesson
from dedup_assets.store.schema.intake import deliveries
from dedup_assets.store.sql import bulk

if TYPE_CHECKING:
    from dedup_assets.invoices.learning.lessons import Lesson
    from dedup_assets.invoices.learning.sheet import Sheet

_MOST_PRECEDENTS = 5
_MOST_WAITING = 200
"""Of one issuer's waiting invoices, only the newest are read again when there is more to learn from."""
_PRECEDENT, _WAITING = "precedent", "waiting"
"""The two roles under which a document is indexed by its issuer, among its blocking keys."""
_SETTLED = FieldOrigin.REVIEWER, FieldOrigin.LEARNED


class Learner:
    """The learning of one batch, inside its transaction: `read` before it is judged, and `update` after."""

    def __init__(
        self,
        connection: Connection,
        rules: MatchRules,
        feeds: Callable[[str], FeedSettings],
        batch: Sequence[DeliveryFacts],
    ) -> None:
        self._connection, self._rules, self._feeds, self._batch = connection, rules, feeds, batch
        self._invoices: dict[int, Invoice] = {}
        """What the reader made of each delivery that lessons concern."""
        self._issuers: dict[int, str] = {}
        self._taught: dict[str, dict[int, Lesson]] = {}
        self._precedents: dict[str, dict[int, Lesson]] = {}
        self._note(batch)

    def read(self, unchecked: Collection[int]) -> None:
        """Sets `learned` on the deliveries that are judged for the first time, which those of `unchecked` are too."""
        first = [each for each in self._batch if each.document is None or each.document in unchecked]
        new = [each for each in first if each.id in self._invoices]
        self._load_taught(new)
        taught = [each for each in new if self._taught[self._issuers[each.id]] and not each.learned]
        # A copy of a known file is read as that one was.
        known = claims.holders(self._connection, [key for each in taught for key in self._rules.file_keys(each)])
        for delivery in taught:
            if known.keys().isdisjoint(self._rules.file_keys(delivery)):
                delivery.learned = self._learn(delivery, with_precedents=False)
        self._save(each for each in new if each.learned)

    def update(self, judged: Collection[LiveDocument]) -> int:
        """Renews the batch's lessons, and marks the documents to be judged again that now read otherwise.

        `judged` are the documents that the batch's deliveries have made or kept. Returns how many it has marked.
        """
        issuers, outdated = self._renew_lessons()
        roles = {each.id: role for each in judged if each.id in self._invoices and (role := self._role(each))}
        claims.add(self._connection, {}, sorted((_lead(role, self._issuers[key]), key) for key, role in roles.items()))
        # Precedents come in after the batch, so that it does not matter whether two invoices were in one.
        new = {each.id for each in self._batch if each.document is None}
        issuers |= {self._issuers[key] for key, role in roles.items() if key in new and role == _PRECEDENT}
        probes = [_lead(_WAITING, issuer) for issuer in issuers]
        waiting = {key for key, role in roles.items() if key in new and role == _WAITING}
        waiting.update(*claims.invoices_with_keys(self._connection, probes, _MOST_WAITING).values())
        return self._read_again(waiting | self._pupils(outdated))

    def _note(self, batch: Iterable[DeliveryFacts]) -> None:
        for each in batch:
            invoice = decode_invoice(each.invoice) if each.invoice and each.owner != NO_OWNER else None
            if invoice and is_teachable(invoice) and self._rules.can_check(each):
                self._invoices[each.id] = invoice
                self._issuers[each.id] = ids.digest(each.owner, issuer_key(invoice))

    def _role(self, document: LiveDocument) -> str | None:
        if INVOICE_COPY in document.flags:
            return None
        if "incomplete" in document.flags:
            return _WAITING
        return _PRECEDENT if self._invoices[document.id].complete else None

    def _renew_lessons(self) -> tuple[set[str], list[StoredLesson]]:
        """Returns the issuers whose lessons have changed, and the lessons whose corrections were undone or amended."""
        again = {each.id: each for each in self._batch if each.document}
        before = {row.document: row for row in lessons.erase(self._connection, again)}
        corrected = [key for key, each in again.items() if each.corrections and key in self._invoices]
        now = {}
        for key, decision in lessons.latest_corrections(self._connection, corrected).items():
            if lesson := self._lesson(again[key]):
                packed = msgspec.msgpack.encode(lesson)
                now[key] = StoredLesson(key, again[key].owner, decision, self._issuers[key], packed)
        lessons.add(self._connection, now.values())
        self._taught.clear()
        kept = {key for key in before.keys() & now.keys() if before[key].decision == now[key].decision}
        outdated = [row for key, row in before.items() if key not in kept]
        return {row.issuer for row in (*outdated, *now.values()) if row.document not in kept}, outdated

    def _pupils(self, outdated: list[StoredLesson]) -> set[int]:
        teachers = {row.document for row in outdated}
        learned = lessons.learned_fields(self._connection, {row.owner for row in outdated})
        return {key for key, stored in learned if key and teachers.intersection(Learned.decode(stored).teachers)}

    def _read_again(self, document_ids: set[int]) -> int:
        rows = documents.rows(self._connection, document_ids).values()
        unpaid = {row.id for row in rows if not row.released and "baseline" not in row.flags.split()}
        unpaid -= sent_to_payables(self._connection, self._rules.settings, unpaid)
        self._note(found := queries.load_of_documents(self._connection, unpaid))
        self._load_taught(found := [each for each in found if each.id in self._invoices])
        changed = []
        for delivery in found:
            if (learned := self._learn(delivery, with_precedents=True)) != delivery.learned:
                delivery.learned = learned
                changed.append(delivery)
        self._save(changed)
        documents.mark_for_judging(self._connection, marked := {each.document for each in changed if each.document})
        return len(marked)

    def _learn(self, delivery: DeliveryFacts, *, with_precedents: bool) -> str | None:
        issuer = self._issuers[delivery.id]
        precedents = self._precedents_of(issuer) if with_precedents else {}
        usable = {key: each for key, each in (self._taught[issuer] | precedents).items() if key != delivery.document}
        if not usable or (sheet := self._sheet(delivery)) is None:
            return None
        from dedup_assets.invoices.learning.reading import read_by_lessons

        learned = read_by_lessons(sheet, usable)
        if learned and self._would_hide_copy(delivery, learned):
            learned = Learned(doubted=tuple(sorted({*learned.doubted, *learned.places})), teachers=learned.teachers)
        return learned.encode() if learned else None

    def _would_hide_copy(self, delivery: DeliveryFacts, learned: Learned) -> bool:
        """Whether it may be an invoice that went out with the reader's mistake, and is known only by that mistake."""
        read, owner = self._invoices[delivery.id], delivery.owner
        changed = [field for field in learned.places if getattr(learned, field) != getattr(read, field)]
        probes = self._rules.lookup_keys(owner, read) if changed else ()
        related = set().union(*claims.invoices_with_keys(self._connection, probes, MOST_RELATED).values())
        for row in documents.rows(self._connection, related - {delivery.document}).values():
            for other in [] if _is_waiting(row) else decode_invoices(row.invoices):
                settled = {field for field, place in other.places.items() if place.origin in _SETTLED}
                # What was misread as the number may be the same on all of a supplier's invoices.
                is_another = "number" in changed and other.total_minor != read.total_minor
                misread = all(getattr(other, field) == getattr(read, field) for field in changed)
                if misread and settled.isdisjoint(changed) and not is_another:
                    result = self._rules.matcher.compare(row.owner, other, read, owner)
                    if result.verdict != MatchVerdict.UNRELATED and not result.unless_in_run:
                        return True
        return False

    def _load_taught(self, batch: Iterable[DeliveryFacts]) -> None:
        missing = {self._issuers[each.id] for each in batch} - self._taught.keys()
        self._taught |= {issuer: {} for issuer in missing}
        for issuer, rows in groupby(lambda row: row.issuer, lessons.of_issuers(self._connection, missing)).items():
            from dedup_assets.invoices.learning.lessons import Lesson

            self._taught[issuer] = {row.document: msgspec.msgpack.decode(row.lesson, type=Lesson) for row in rows}

    def _precedents_of(self, issuer: str) -> dict[int, "Lesson"]:
        """Makes lessons of the issuer's latest invoices that nobody had to correct, and that are not in doubt."""
        if issuer not in self._precedents:
            connection, lead = self._connection, _lead(_PRECEDENT, issuer)
            latest = set(claims.invoices_with_keys(connection, [lead], _MOST_PRECEDENTS).get(lead, ()))
            latest = {row.id for row in documents.rows(connection, latest).values() if row.state == DocumentState.LIVE}
            latest = latest.difference(*(each.documents for each in reviews.open_of_documents(connection, latest)))
            self._note(found := sorted(queries.load(connection, latest), key=lambda each: -each.id))
            plain = (each for each in found if each.id in self._invoices and not (each.corrections or each.learned))
            self._precedents[issuer] = {each.id: lesson for each in plain if (lesson := self._lesson(each))}
        return self._precedents[issuer]

    def _lesson(self, delivery: DeliveryFacts) -> "Lesson | None":
        from dedup_assets.invoices.learning.lessons import make_lesson

        right = self._invoices[delivery.id]
        if delivery.corrections:
            right = with_corrections(right, delivery.corrections, self._feeds(delivery.origin).locale)
        sheet = self._sheet(delivery)
        return make_lesson(sheet, right) if sheet else None

    def _sheet(self, delivery: DeliveryFacts) -> "Sheet | None":
        from dedup_assets.invoices.learning.sheet import Sheet

        structure = blobs.load_structures(self._connection, [delivery.content])[delivery.content]
        return Sheet.of(structure, self._invoices[delivery.id])

    def _save(self, changed: Iterable[DeliveryFacts]) -> None:
        bulk.update(self._connection, deliveries, ("learned",), [(each.learned, each.id) for each in changed])


def _lead(role: str, issuer: str) -> bytes:
    return salted(role, [issuer.encode()]).pop()


def _is_waiting(row: StoredDocument) -> bool:
    return row.state == DocumentState.LIVE and "incomplete" in row.flags.split() and not row.released
