"""Gives the contents of a batch their variants. Files are compared between transactions, and checked inside one."""

from collections.abc import Sequence

import msgspec
from sqlalchemy import Connection

from dedup_assets.home import Home
from dedup_assets.stages.jobs import FileTask
from dedup_assets.stages.unique_documents.comparing import Comparer, Unproved
from dedup_assets.stages.unique_documents.copies import Joined, Nominee, Sorting
from dedup_assets.stages.unique_documents.leads import leads_of
from dedup_assets.stages.unique_documents.queries import Case
from dedup_assets.stages.unique_documents.rules import Rules
from dedup_assets.store import copies


class Variants:
    def __init__(self, home: Home, rules: Rules, unstored: FileTask | None = None) -> None:
        self._rules, self._comparer = rules, Comparer(home, unstored)
        self._newcomers: list[Nominee] = []
        self._peers: list[Nominee] = []
        self._sorted: tuple[object, ...] | None = None
        """The contents and variants of which `_outcomes` speaks."""
        self._outcomes: dict[Nominee, Joined | Unproved] = {}
        self._summaries: dict[int, dict[str, bytes]] = {}
        self._unsaved: set[int] = set()

    def are_known(self, connection: Connection, cases: Sequence[Case]) -> bool:
        """False if `compare` has to be called first. Another process may have stored further peers since it was."""
        waiting = {case.content: case for case in cases if self._rules.awaits_variant(case)}
        newcomers = [
            Nominee(key, case.media_type, leads_of(case.leads or b"", case.owner)) for key, case in waiting.items()
        ]
        leads = [lead for each in newcomers for own in each.leads.values() for lead in own]
        peers = copies.peers(connection, copies.filed_under(connection, leads), self._rules.normaliser)
        state = (*waiting, *((peer.id, peer.variant) for peer in peers))
        if state != self._sorted:
            self._newcomers, self._peers, self._sorted = newcomers, list(map(Nominee.stored, peers)), state
            self._outcomes = dict.fromkeys(newcomers, Unproved.DIFFERENT)
            return not peers and len(set(leads)) == len(leads)
        return True

    def compare(self) -> None:
        for each in (*self._peers, *self._newcomers):
            each.summaries = self._summaries.setdefault(each.content, each.summaries)
        sorting = Sorting(self._comparer, self._rules.proofs, self._peers, self._newcomers)
        self._outcomes = sorting.run()
        self._unsaved |= {each.content for each in sorting.summarised}

    def joined(self) -> Joined | None:
        """For a single file."""
        return next((each for each in self._outcomes.values() if isinstance(each, Joined)), None)

    def save(self, connection: Connection, cases: Sequence[Case]) -> None:
        """A content whose comparison broke gets no variant, which leaves its document `unchecked`."""
        firsts = [each for each, outcome in self._outcomes.items() if outcome is Unproved.DIFFERENT]
        for nominee, variant in zip(firsts, copies.new_variants(connection, len(firsts)), strict=True):
            nominee.variant = variant
        joins = {each: outcome for each, outcome in self._outcomes.items() if isinstance(outcome, Joined)}
        proofs = {outcome.first.content: outcome.proof for outcome in reversed(joins.values())}
        rows = [(each.variant or 0, proofs.get(each.content), each.content) for each in firsts]
        rows += [(outcome.first.variant or 0, outcome.proof, each.content) for each, outcome in joins.items()]
        leads = [(lead, each.content) for each in (*firsts, *joins) for own in each.leads.values() for lead in own]
        copies.save(connection, rows, leads)
        copies.save_joined(connection, proofs)
        copies.save_summaries(connection, {key: msgspec.msgpack.encode(self._summaries[key]) for key in self._unsaved})
        found = {content: (variant, proof) for variant, proof, content in rows}
        for case in cases:
            case.variant, case.proof = found.get(case.content, (case.variant, case.proof or proofs.get(case.content)))
