"""Judges one batch of deliveries in one transaction: look up in bulk, decide in memory, write in bulk.

New deliveries and the deliveries of documents that are judged again take the same path. That one path merges a
restored document, splits one whose proof no longer holds, and carries out reviewers' decisions.
"""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.invoices import Invoice, Verdict
from dedup_assets.records import INVOICE_COPY, REVIEWER, SAME_BYTES, SAME_INVOICE, Outcome, Report, State
from dedup_assets.settings import FeedSettings
from dedup_assets.stages.unique_documents import queries
from dedup_assets.stages.unique_documents.holdings import (
    MOST_RELATED,
    Holding,
    doubts,
    review,
    same_invoice,
    same_payment,
)
from dedup_assets.stages.unique_documents.queries import Case, Founded
from dedup_assets.stages.unique_documents.rules import Rules
from dedup_assets.store import claims, documents, outbox, reviews
from dedup_assets.store.claims import Key
from dedup_assets.store.deliveries import with_flag
from dedup_assets.store.schema.documents import UNCHECKED
from dedup_assets.store.sql.storable import storable_name


class Judgement:
    def __init__(
        self,
        connection: Connection,
        rules: Rules,
        feeds: Callable[[str], FeedSettings],
        cases: Sequence[Case],
        *,
        blind: bool = False,
    ) -> None:
        """`cases` holds all deliveries of a document or none. `blind` looks nothing up, and checks nothing."""
        self._connection, self._rules, self._feeds, self._blind = connection, rules, feeds, blind
        self._stored = documents.rows(connection, [case.id for case in cases])
        # A document that cannot be checked now stays whole, rather than falling into one for each delivery.
        self._unchecked = {case.document for case in cases if case.document and not self._can_check(case)}
        self._cases = {case.id: case for case in self._in_order(cases) if case.document not in self._unchecked}
        self._again = {case.document for case in self._cases.values() if case.document}
        self._keys = {case.id: rules.keys(case) for case in self._cases.values()}
        earlier = reviews.on(connection, self._again)
        self._open = [row for row in earlier if row.decision is None]
        self._both_stand = {frozenset((row.first, row.second)) for row in earlier if row.decision is not None}
        self._holdings: dict[int, Holding] = {}
        self._holders: dict[Key, int] = {}
        self._filed: dict[bytes, list[int]] = {}
        self._pinned: dict[int, int | None] = {}
        # A review that is open is always looked at again, however crowded its lead has become.
        self._partners: dict[int, set[int]] = {}
        self._readings: dict[int, Invoice] = {}
        self._settled: dict[int, tuple[Holding, str | None]] = {}
        self._taken: dict[Key, int] = {}
        self._leads: list[tuple[bytes, int]] = []
        self._reviews: dict[str, reviews.Review] = {}

    def carry_out(self) -> Report:
        claims.release(self._connection, self._again | self._unchecked)
        self._document_ids = self._name_documents()
        if not self._blind:
            self._look_up()
        for case in self._cases.values():
            self._settle(case)
        self._save()
        pending = (self._settled[case.id][1] for case in self._cases.values() if case.document is None)
        return Report(proof or "new" for proof in pending) + Report(judged_again=len(self._again))

    def foresee(self, case: Case) -> tuple[Holding | None, str | None]:
        """The document that a case would be a duplicate of, and the proof. It writes nothing."""
        self._look_up()
        return self._match(case, self._readings.get(case.id))

    def _can_check(self, case: Case) -> bool:
        return not self._blind and self._rules.can_check(case)

    def _in_order(self, cases: Sequence[Case]) -> Sequence[Case]:
        """Deliveries that have founded a document go before their copies, so that ids survive."""
        if not any(case.document for case in cases):
            return cases
        return sorted(
            cases, key=lambda case: (case.document, case.id != case.document, case.id not in self._stored, case.id)
        )

    def _name_documents(self) -> dict[int, str]:
        """The ids that do not follow from a delivery's: those already given, and the user's own in a baseline."""
        names = {row.id: row.document_id for row in self._stored.values()}
        adopted = [case for case in self._cases.values() if "baseline" in case.flags and case.id not in names]
        choices = {case.id: (case.source_id, f"{case.owner}:{case.source_id}") for case in adopted}
        used = set(
            documents.rows_by_document_id(self._connection, [name for both in choices.values() for name in both])
        )
        for delivery, both in choices.items():
            if name := next((name for name in both if name not in used and name == storable_name(name)), None):
                names[delivery] = name
                used.add(name)
        return names

    def _look_up(self) -> None:
        connection, rules = self._connection, self._rules
        keys = [key for own in self._keys.values() for key in own]
        probes: set[bytes] = set()
        for case in self._cases.values():
            if reading := rules.reading(case, self._feeds(case.origin).locale):
                self._readings[case.id] = reading
                keys += filter(None, [rules.invoice_key(case.owner, reading)])
                probes |= rules.probes(case.owner, reading)
        self._holders = claims.holders(connection, keys)
        self._filed = claims.filed_under(connection, probes, MOST_RELATED)
        pins = {case.same_as for case in self._cases.values() if case.same_as}
        self._pinned = queries.documents_of(connection, pins)
        for row in self._open:
            self._partners.setdefault(row.first, set()).add(row.second)
            self._partners.setdefault(row.second, set()).add(row.first)
        needed = {*self._holders.values(), *self._pinned.values(), *self._partners}
        needed.update(*self._filed.values())
        rows = documents.rows(connection, [each for each in needed if each and each not in self._again])
        self._holdings = {row.id: Holding.stored(row) for row in rows.values() if row.state == State.LIVE}

    def _settle(self, case: Case) -> Holding:
        if case.id in self._settled:
            return self._settled[case.id][0]
        reading = self._readings.get(case.id)
        holding, proof = self._match(case, reading)
        if holding is None:
            document_id = self._document_ids.get(case.id) or ids.document_id(case.delivery_id)
            holding = self._holdings[case.id] = Holding.founded(case, document_id, checked=self._can_check(case))
        self._settled[case.id] = holding, proof
        if "unchecked" not in holding.flags:
            for key in self._keys[case.id]:
                self._claim(key, holding)
                if (rival := self._holdings[self._holders[key]]) is not holding:
                    self._doubt(review("shared_copy", "One holds a copy of the other, by a decision.", holding, rival))
        known = holding.keys(self._rules) if reading else set()
        if reading and holding.add(reading, self._rules):
            self._relate(case, holding, reading, known)
        elif not holding.readings and not case.members and self._feeds(case.origin).expects == "invoices":
            self._doubt(
                review("not_an_invoice", "Its feed expects invoices, and it was not recognised as one.", holding)
            )
        return holding

    def _match(self, case: Case, reading: Invoice | None) -> tuple[Holding | None, str | None]:
        if case.same_as and not self._blind:
            target = self._cases.get(case.same_as)
            if holding := self._settle(target) if target else self._holdings.get(self._pinned.get(case.same_as) or 0):
                return holding, REVIEWER
        for key in self._keys[case.id]:
            if key in self._holders and not self._kept_apart(case, self._holders[key]):
                return self._holdings[
                    self._holders[key]
                ], case.proof if key.proof != SAME_BYTES and case.proof else SAME_BYTES
        provable = self._rules.same_invoice and self._keys[case.id] and self._can_check(case)
        if reading and provable:
            holding = same_invoice(reading, self._related(case, reading), self._rules)
            if holding and not self._kept_apart(case, holding.id):
                return holding, SAME_INVOICE
        if self._stays(case):
            return self._settle(self._cases[case.document or 0]), case.reason
        return None, None

    def _stays(self, case: Case) -> bool:
        """A duplicate that an earlier reader has read stays one until `reprocess`, unless a person has had a say."""
        first = self._cases.get(case.document or 0)
        if first is None or first is case or case.reason == REVIEWER or not self._keys[case.id]:
            return False
        return not (case.corrections or first.corrections) and any(map(self._rules.awaits_reader, (case, first)))

    def _kept_apart(self, case: Case, other: int) -> bool:
        """A person's word that two documents both stand outlasts any later proof."""
        return case.id == case.document and frozenset((case.id, other)) in self._both_stand

    def _related(self, case: Case, reading: Invoice) -> list[Holding]:
        key = self._rules.invoice_key(case.owner, reading)
        found = {self._holders.get(key) if key else None, *self._partners.get(case.document or 0, ())}
        for probe in self._rules.probes(case.owner, reading):
            found.update(self._filed.get(probe, [])[-MOST_RELATED:])
        return [self._holdings[each] for each in sorted(filter(None, found)) if each in self._holdings]

    def _relate(self, case: Case, holding: Holding, reading: Invoice, known: set[Key]) -> None:
        """Settles whether a new reading is paid, opens the reviews that it calls for, and files it for those to come.

        `known` are the invoice keys that the document had without it.
        """
        rules, key = self._rules, self._rules.invoice_key(case.owner, reading)
        related = [each for each in self._related(case, reading) if each is not holding]
        alike = same_payment(holding, reading, related, rules)
        if key and key not in known and self._is_copy(holding, key, alike):
            holding.flags.add(INVOICE_COPY)
        others = [each for each in related if not any(each is one for one in alike)]
        for doubt in doubts(holding, reading, others, rules):
            self._doubt(doubt)
        if not case.same_as and holding.disagrees_with(reading, rules):
            self._doubt(review("fields_disagree", "Its deliveries give different invoice fields.", holding))
        disputed = any(Verdict.REVIEW in other.verdicts(reading, rules) for other in others)
        if key and rules.same_invoice and holding.is_compared and not (disputed or holding.is_copy):
            self._claim(key, holding)
        for lead in rules.leads(case.owner, reading):
            self._filed.setdefault(lead, []).append(holding.id)
            self._leads.append((lead, holding.id))

    def _is_copy(self, holding: Holding, key: Key, alike: list[Holding]) -> bool:
        """Of the documents that are one invoice the first is paid, and judging them again never swaps their roles."""
        alike = [each for each in alike if frozenset((holding.id, each.id)) not in self._both_stand]
        row = self._stored.get(holding.id)
        if row is None or row.state == State.MERGED:
            return bool(alike)
        before = Holding.stored(row)
        if before.is_copy:
            # The document that was paid may have ended, or be waiting its turn in this very batch.
            return bool(alike) or (self._rules.same_invoice and key in before.keys(self._rules))
        restored = row.published is not None and outbox.parse(row.published).state != State.LIVE
        return any(not each.is_copy or (restored and each.released) for each in alike)

    def _claim(self, key: Key, holding: Holding) -> None:
        if key not in self._holders:
            self._holders[key] = self._taken[key] = holding.id

    def _doubt(self, found: reviews.Review) -> None:
        self._reviews.setdefault(found.review_id, found)

    def _save(self) -> None:
        connection = self._connection
        outcomes, founded, merged, joined = [], [], {}, {}
        for delivery, (holding, proof) in self._settled.items():
            case = self._cases[delivery]
            outcomes.append((Outcome.DUPLICATE if proof else Outcome.NEW, proof, holding.id, delivery))
            if proof is None:
                judged = UNCHECKED if "unchecked" in holding.flags else self._rules.version
                flags, readings = holding.spelled_flags(), holding.packed_readings()
                founded.append(
                    Founded(delivery, holding.document_id, case.owner, case.day, case.content, flags, readings, judged)
                )
            elif case.document == delivery:
                merged[delivery] = holding.id
            if holding.id not in self._settled:
                joined[holding.id] = holding.spelled_flags(), holding.packed_readings(), holding.id
        queries.save_outcomes(connection, outcomes)
        returning = [row.id for row in founded if row.id in self._stored and row.id not in self._again]
        documents.revive(connection, returning)
        queries.save_documents(connection, founded)
        queries.save_readings(connection, list(joined.values()))
        documents.end(connection, State.MERGED, merged)
        queries.save_unchecked(
            connection, [(with_flag(self._stored[each].flags, "unchecked"), each) for each in self._unchecked]
        )
        claims.take(connection, self._taken)
        claims.file(connection, self._leads)
        self._save_reviews()

    def _save_reviews(self) -> None:
        # A copy that arrived later in the batch may have brought the fields that were missed.
        due = [
            each
            for each in self._reviews.values()
            if each.kind != "not_an_invoice" or not self._holdings[each.first].readings
        ]
        kept = {each.review_id for each in due} | {
            row.review_id for row in self._open if {row.first, row.second} & self._unchecked
        }
        lapsed = [row for row in self._open if row.review_id not in kept]
        reviews.save(self._connection, due)
        reviews.withdraw(self._connection, [row.review_id for row in lapsed])
        documents.touch(
            self._connection, {side for each in (*due, *lapsed) for side in (each.first, each.second) if side}
        )
