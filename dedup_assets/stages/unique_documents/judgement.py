"""Decides which deliveries of a batch are new documents and which are duplicates, in one transaction.

New deliveries and the deliveries of documents that are judged again take the same path. That one path merges a
restored document, splits one whose proof no longer holds, and applies reviewers' decisions.
"""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.records import NO_OWNER, REVIEWER, SAME_BYTES, DocumentState, Outcome, Report
from dedup_assets.settings import FeedSettings
from dedup_assets.stages.unique_documents import withdrawn
from dedup_assets.stages.unique_documents.inheritance import inherit_marks
from dedup_assets.stages.unique_documents.invoice_matching import find_same_invoice
from dedup_assets.stages.unique_documents.learning import Learner
from dedup_assets.stages.unique_documents.queries import DeliveryFacts
from dedup_assets.stages.unique_documents.rules import KeyedInvoice, MatchRules, is_exempt
from dedup_assets.stages.unique_documents.working_set import LiveDocument, WorkingSet
from dedup_assets.store import claims, documents, schema
from dedup_assets.store.deliveries import with_flags
from dedup_assets.store.schema.documents import UNCHECKED
from dedup_assets.store.sql import bulk, write_locks
from dedup_assets.store.sql.storable import storable_name

_FeedOfOrigin = Callable[[str], FeedSettings]

_NEW_DOCUMENT = ("id", "document_id", "owner", "day", "content", "flags", "invoices", "judged", "state", "dirty")


class BatchJudge:
    """Looks up what a batch can meet in bulk, decides on each delivery in memory, and writes in bulk."""

    def __init__(
        self,
        connection: Connection,
        rules: MatchRules,
        feeds: _FeedOfOrigin,
        batch: Sequence[DeliveryFacts],
        *,
        check: bool = True,
    ) -> None:
        """`batch` has all deliveries of a document or none. Without `check`, each is left or made `unchecked`."""
        self._connection, self._rules, self._feeds, self._check = connection, rules, feeds, check
        self._before = documents.rows(connection, [each.id for each in batch])
        inherit_marks(connection, batch)
        self._learner = Learner(connection, rules, feeds, batch) if check else None
        ended = {row.id for row in self._before.values() if row.is_withdrawn}
        self._of_withdrawn = [each for each in batch if each.document in ended]
        batch = [each for each in batch if each.document not in ended]
        # A document that cannot be checked now stays whole, rather than falling into one for each delivery.
        self._unchecked = {each.document for each in batch if each.document and not self._can_check(each)}
        if any(each.document for each in batch):
            # Deliveries that have made a document go before their copies, so that ids survive.
            batch = sorted(batch, key=lambda d: (d.document, d.id != d.document, d.id not in self._before, d.id))
        self._batch = {each.id: each for each in batch if each.document not in self._unchecked}
        self._state = WorkingSet(connection, rules, {each.document for each in self._batch.values() if each.document})
        self._keys = {each.id: rules.file_keys(each) for each in self._batch.values()}
        self._given_ids = self._choose_given_ids()
        self._invoices: dict[int, KeyedInvoice] = {}
        self._results: dict[int, tuple[LiveDocument, str | None]] = {}
        """Each judged delivery's document, and its proof if it is a duplicate."""

    def run(self) -> Report:
        """Judges and saves the batch, and counts its new deliveries by proof."""
        claims.release(self._connection, self._state.rejudged | self._unchecked)
        if self._learner:
            self._learner.read(
                {row.id for row in self._before.values() if "unchecked" in row.flags and not row.released}
            )
        withdrawn.index_invoices(self._connection, self._rules, self._of_withdrawn, self._read_invoice)
        self._look_up()
        for delivery in self._batch.values():
            self._judge(delivery)
        self._save()
        withdrawn.claim_files(self._connection, self._rules, self._of_withdrawn)
        proofs = (self._results[each.id][1] for each in self._batch.values() if each.document is None)
        standing = [document for document, proof in self._results.values() if proof is None]
        taught = self._learner.update(standing) if self._learner else 0
        return Report(proof or "new" for proof in proofs) + Report(
            judged_again=len(self._state.rejudged), taught=taught
        )

    def find_duplicate(self, delivery: DeliveryFacts) -> tuple[LiveDocument | None, str | None]:
        """Returns the document that a delivery would be a duplicate of, and the proof. It writes nothing."""
        self._look_up()
        return self._match(delivery)

    def _can_check(self, delivery: DeliveryFacts) -> bool:
        return self._check and self._rules.can_check(delivery)

    def _choose_given_ids(self) -> dict[int, str]:
        """Returns the document ids that are not derived: those given earlier, and the user's own in a baseline."""
        given = {row.id: row.document_id for row in self._before.values()}
        adopted = [each for each in self._batch.values() if "baseline" in each.flags and each.id not in given]
        choices = {each.id: (each.source_id, f"{each.owner}:{each.source_id}") for each in adopted}
        if adopted:  # Another owner may want the same id.
            write_locks.lock_shared_rows(self._connection)
        used = set(documents.rows_by_document_id(self._connection, set().union(*choices.values())))
        for delivery, names in choices.items():
            if name := next((name for name in names if name not in used and name == storable_name(name)), None):
                given[delivery] = name
                used.add(name)
        return given

    def _read_invoice(self, delivery: DeliveryFacts) -> KeyedInvoice | None:
        return self._rules.invoice_of(delivery, self._feeds(delivery.origin).locale) if self._check else None

    def _look_up(self) -> None:
        keys = [key for own in self._keys.values() for key in own] if self._check else []
        probes: set[bytes] = set()
        for delivery in self._batch.values():
            if invoice := self._read_invoice(delivery):
                self._invoices[delivery.id] = invoice
                keys += filter(None, [invoice.key])
                probes |= self._rules.lookup_keys(delivery.owner, invoice.fields)
        self._state.load(keys, probes, filter(None, (each.same_as_document for each in self._batch.values())))
        self._withdrawn = withdrawn.Withdrawn(self._connection, self._state)

    def _judge(self, delivery: DeliveryFacts) -> LiveDocument:
        """Returns the delivery's document, which is made if none matches, and gives that the delivery's keys."""
        if delivery.id in self._results:
            return self._results[delivery.id][0]
        state = self._state
        document, proof = self._match(delivery)
        if document is None:
            document = state.live[delivery.id] = self._new_document(delivery)
        self._results[delivery.id] = document, proof
        if document.id in self._withdrawn.documents:
            return document
        self._claim_file(delivery, document)
        if invoice := self._invoices.get(delivery.id):
            self._withdrawn.add_invoice(delivery, invoice, document, self._before.get(document.id))
        return document

    def _claim_file(self, delivery: DeliveryFacts, document: LiveDocument) -> None:
        keys = [] if "unchecked" in document.flags else self._keys[delivery.id]
        # A document that was split off holds its bytes at most. Its variant is that of the one that it has left.
        for key in keys[:1] if "split" in document.flags else keys:
            if self._state.holders.get(key) in self._withdrawn.documents:
                continue
            if (holder := self._state.claim(key, document)) is not document:
                detail = "One holds a copy of the other, by a decision."
                self._state.open_review("shared_copy", detail, document, holder)

    def _match(self, delivery: DeliveryFacts) -> tuple[LiveDocument | None, str | None]:
        """Returns the document that the delivery is a copy of, by a reviewer's word, its file or its invoice."""
        state = self._state
        if delivery.same_as in self._batch:
            return self._judge(self._batch[delivery.same_as]), REVIEWER
        if delivery.same_as_document in state.live:
            return state.live[delivery.same_as_document], REVIEWER
        if is_exempt(delivery.owner, delivery.flags):
            return None, None
        for key in self._keys[delivery.id]:
            if (holder := state.holders.get(key)) and not self._kept_apart(delivery, holder):
                proof = SAME_BYTES if key.proof == SAME_BYTES else delivery.proof or SAME_BYTES
                return state.live.get(holder) or self._withdrawn.documents[holder], proof
        if (invoice := self._invoices.get(delivery.id)) and invoice.key and self._can_check(delivery):
            document = find_same_invoice(state, delivery, invoice)
            document = document or self._withdrawn.find_same_invoice(delivery, invoice)
            if document and not self._kept_apart(delivery, document.id):
                return document, invoice.key.proof
        first = self._batch.get(delivery.document or 0)
        if first and first is not delivery and self._keeps_old_proof(delivery, first):
            return self._judge(first), delivery.reason
        return None, None

    def _kept_apart(self, delivery: DeliveryFacts, other: int) -> bool:
        """A person's word that two documents both stand outlasts any later proof."""
        return delivery.id == delivery.document and frozenset((delivery.id, other)) in self._state.both_stand

    def _keeps_old_proof(self, duplicate: DeliveryFacts, first: DeliveryFacts) -> bool:
        """A duplicate that an earlier reader has read stays one until `reprocess`, unless a person has had a say."""
        decided = duplicate.reason == REVIEWER or duplicate.corrections or first.corrections
        return not decided and any(map(self._rules.awaits_reader, (duplicate, first)))

    def _new_document(self, delivery: DeliveryFacts) -> LiveDocument:
        flags = {*delivery.flags.split(), *delivery.content_flags.split()}
        flags.update(["no_owner"] * (delivery.owner == NO_OWNER), ["unchecked"] * (not self._can_check(delivery)))
        document_id = self._given_ids.get(delivery.id) or ids.document_id(delivery.delivery_id)
        return LiveDocument(delivery.id, document_id, delivery.owner, flags)

    def _save(self) -> None:
        connection = self._connection
        outcomes, made, merged, joined = [], [], {}, {}
        for key, (document, proof) in self._results.items():
            delivery = self._batch[key]
            outcomes.append((Outcome.DUPLICATE if proof else Outcome.NEW, proof, document.id, key))
            if proof is None:
                judged = UNCHECKED if "unchecked" in document.flags else self._rules.version
                identity = key, document.document_id, delivery.owner, delivery.day, delivery.content
                made.append((*identity, *document.encoded(), judged, DocumentState.LIVE, True))
            elif delivery.document == key:
                merged[key] = document.id
            if document.id not in self._results:
                joined[document.id] = document
        bulk.update(connection, schema.intake.deliveries, ("outcome", "reason", "document"), outcomes)
        returning = [key for key in self._before.keys() & self._results.keys() if self._results[key][1] is None]
        documents.revive(connection, set(returning) - self._state.rejudged)
        bulk.insert(connection, schema.documents.documents, _NEW_DOCUMENT, made, on_conflict="update")
        documents.change(connection, ("flags", "invoices"), [(*each.encoded(), each.id) for each in joined.values()])
        documents.end(connection, DocumentState.MERGED, merged)
        flagged = [(UNCHECKED, with_flags(self._before[key].flags, "unchecked"), key) for key in self._unchecked]
        documents.change(connection, ("judged", "flags"), flagged)
        self._state.save(self._unchecked)
