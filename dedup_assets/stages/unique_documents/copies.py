"""Sorts contents into variants: the contents of one variant are proved to be copies of each other.

Leads nominate, and proofs decide. A newcomer is compared with a few earlier contents at most, however many share its
lead, so the work grows with the number of files and not of pairs.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from dedup_assets.proofs import Proof
from dedup_assets.stages.unique_documents.comparing import Comparer, Summary, Unproved
from dedup_assets.stages.unique_documents.leads import Leads, leads_of
from dedup_assets.store.copies import Peer

MOST_CANDIDATES = 4
"""For each lead. Where more distinct files share it, sketches choose among them."""
MOST_SKETCHES = 1_000
"""The latest so many are searched for near ones. An equal one is found among all."""


class Nominee(Struct, eq=False):
    content: int
    media_type: str
    leads: Leads
    variant: int | None = None
    """None for a newcomer."""
    summaries: dict[str, bytes] = {}
    """By proof and kind."""

    @classmethod
    def stored(cls, peer: Peer) -> "Nominee":
        summaries = msgspec.msgpack.decode(peer.summaries) if peer.summaries else {}
        return cls(peer.id, peer.media_type, leads_of(peer.leads, peer.owner), peer.variant, summaries)


class Joined(NamedTuple):
    first: Nominee
    """The earliest of the variant, as far as it is known here."""
    proof: str


class Sorting:
    """Of some newcomers, in their order, among the stored contents that share a lead with any of them."""

    def __init__(
        self, comparer: Comparer, proofs: Sequence[Proof], peers: list[Nominee], newcomers: list[Nominee]
    ) -> None:
        self.summarised: set[Nominee] = set()
        """Those that have gained a summary."""
        self._comparer, self._proofs, self._peers, self._newcomers = comparer, proofs, peers, newcomers
        self._twins: dict[Nominee, Joined] = {}
        self._candidates: defaultdict[Nominee, list[Nominee]] = defaultdict(list)

    def run(self) -> dict[Nominee, Joined | Unproved]:
        """What each newcomer joins. A `DIFFERENT` one is the first of a variant."""
        for proof in self._proofs:
            crowds = self._crowds(proof)
            self._summarise(proof, "fingerprint", crowds)
            for crowd in crowds:
                self._find_twins(proof, crowd)
        for proof in self._proofs:
            crowds = [[each for each in crowd if each not in self._twins] for crowd in self._crowds(proof)]
            crowds = [crowd for crowd in crowds if len(crowd) > 1 and crowd[-1].variant is None]
            self._summarise(proof, "sketch", [crowd for crowd in crowds if len(crowd) > MOST_CANDIDATES + 1])
            for crowd in crowds:
                self._shortlist(proof, crowd)
        while True:
            wanted: dict[tuple[int, int], list[Proof]] = {}
            outcomes = self._decide(wanted)
            if not wanted:
                return outcomes
            self._comparer.compare(wanted)

    def _crowds(self, proof: Proof) -> list[list[Nominee]]:
        """Those that share a lead, the earliest first. Several leads may give one crowd."""
        by_lead = defaultdict(list)
        for nominee in (*self._peers, *self._newcomers):
            for lead in nominee.leads.get(proof.name, ()):
                by_lead[lead].append(nominee)
        crowds = dict.fromkeys(
            tuple(crowd) for crowd in by_lead.values() if len(crowd) > 1 and crowd[-1].variant is None
        )
        return list(map(list, crowds))

    def _summarise(self, proof: Proof, kind: Summary, crowds: list[list[Nominee]]) -> None:
        key = f"{proof.name} {kind}"
        lacking = {each.content: each for crowd in crowds for each in crowd if key not in each.summaries}
        if lacking and getattr(type(proof), kind) is not getattr(Proof, kind):
            for content, summary in self._comparer.summarise(proof, kind, lacking).items():
                lacking[content].summaries[key] = summary
            self.summarised.update(lacking.values())

    def _find_twins(self, proof: Proof, crowd: list[Nominee]) -> None:
        firsts: dict[bytes, Nominee] = {}
        for nominee in crowd:
            fingerprint = nominee.summaries.get(f"{proof.name} fingerprint")
            if fingerprint and (first := firsts.setdefault(fingerprint, nominee)) is not nominee:
                self._twins.setdefault(nominee, Joined(first, proof.name))

    def _shortlist(self, proof: Proof, crowd: list[Nominee]) -> None:
        sketches = [each.summaries.get(f"{proof.name} sketch", b"") for each in crowd]
        by_sketch: defaultdict[bytes, list[Nominee]] = defaultdict(list)
        for at, (nominee, sketch) in enumerate(zip(crowd, sketches, strict=True)):
            if nominee.variant is None and len(crowd) <= MOST_CANDIDATES + 1:
                self._candidates[nominee] += crowd[:at]
            elif nominee.variant is None:
                start = max(at - MOST_SKETCHES, 0)
                near = proof.nearest(sketch, sketches[start:at]) if sketch and at else []
                likeliest = [
                    *by_sketch[sketch][:MOST_CANDIDATES],
                    *(crowd[start + each] for each in near[:MOST_CANDIDATES]),
                ]
                self._candidates[nominee] += list(dict.fromkeys(likeliest))[:MOST_CANDIDATES]
            by_sketch[sketch].append(nominee)

    def _decide(self, wanted: dict[tuple[int, int], list[Proof]]) -> dict[Nominee, Joined | Unproved]:
        """Adds to `wanted` the comparisons that it lacks. While it lacks any, its answer is a guess."""
        stored: dict[int | None, Nominee] = {}
        firsts = {peer: stored.setdefault(peer.variant, peer) for peer in self._peers}
        members: defaultdict[Nominee, list[Nominee]] = defaultdict(list)
        for peer in self._peers:
            members[firsts[peer]] += [peer] * (peer not in self._twins or not members[firsts[peer]])
        outcomes: dict[Nominee, Joined | Unproved] = {}
        for newcomer in self._newcomers:
            if twin := self._twins.get(newcomer):
                outcome = Joined(firsts[twin.first], twin.proof) if twin.first in firsts else Unproved.BROKEN
            else:
                variants = dict.fromkeys(firsts[each] for each in self._candidates.get(newcomer, ()) if each in firsts)
                outcome = self._match(newcomer, ((first, members[first]) for first in variants), wanted)
            outcomes[newcomer] = outcome
            if outcome is not Unproved.BROKEN:
                firsts[newcomer] = outcome.first if isinstance(outcome, Joined) else newcomer
                members[firsts[newcomer]] += [] if twin else [newcomer]
        return outcomes

    def _match(
        self,
        newcomer: Nominee,
        variants: Iterator[tuple[Nominee, list[Nominee]]],
        wanted: dict[tuple[int, int], list[Proof]],
    ) -> Joined | Unproved:
        outcome = Unproved.DIFFERENT
        for first, members in variants:
            proved = []
            for witness in _witnesses(newcomer, members):
                shared = [each for each in self._proofs if _meet(newcomer, witness, each)]
                result = (
                    self._comparer.results.get((witness.content, newcomer.content)) if shared else Unproved.DIFFERENT
                )
                if result is None:
                    wanted[witness.content, newcomer.content] = shared
                    return Unproved.DIFFERENT
                if isinstance(result, Unproved):
                    outcome = result if result is Unproved.BROKEN else outcome
                    break
                proved.append(result)
            else:
                return Joined(first, proved[0])
        return outcome


def _witnesses(newcomer: Nominee, members: list[Nominee]) -> list[Nominee]:
    """The members of a variant that it has to agree with.

    One is not enough. A text file agrees with two web pages that have other words in bold, and must not join them.
    """
    if alike := [each for each in members if each.media_type == newcomer.media_type]:
        return list(dict.fromkeys([*alike[:2], *alike[-2:]]))
    return list({each.media_type: each for each in reversed(members)}.values())[::-1]


def _meet(one: Nominee, other: Nominee, proof: Proof) -> bool:
    return not set(one.leads.get(proof.name, ())).isdisjoint(other.leads.get(proof.name, ()))
