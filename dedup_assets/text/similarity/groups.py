"""Verifies candidates and forms groups. A group is a star: each member is similar to its principal."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from dedup_assets.settings import GroupingSettings
from dedup_assets.text.similarity import letters, lsh
from dedup_assets.text.similarity.fingerprints import PICTURE_DISTANCE, Fingerprints, could_reach_threshold, fingerprint
from dedup_assets.text.similarity.minhash import Hashes, jaccard, minhash_texts
from dedup_assets.text.similarity.thresholds import (
    GroupingInput,
    lowest_threshold,
    stricter_threshold,
    threshold_between,
)

_CLOSEST = 2
"""Letters cost far more than shingles, so a newcomer without a match compares them with only so many candidates."""


class ShingledDocument(Struct, dict=True):
    """A document that is ready to be compared."""

    id: int
    subject: GroupingInput
    shingles: Hashes
    ungrouped: bool = True
    """Whether the document is in no group."""

    @cached_property
    def letters(self) -> str:
        return letters.letters(self.subject.text)


class Membership(Struct, gc=False):
    principal: int
    similarity: float


def shingle_documents(ids: Sequence[int], subjects: Sequence[GroupingInput]) -> list[ShingledDocument]:
    """Shingles stored documents, so that newcomers can be compared with them."""
    signed = minhash_texts([subject.text for subject in subjects], shingles_only=True)
    return [ShingledDocument(ids[at], subject, signed.shingle_set(at)) for at, subject in enumerate(subjects)]


def similarity(one: ShingledDocument, other: ShingledDocument) -> float:
    """Returns the Jaccard similarity of any two documents, or the share of equal bits if they are taken as pictures."""
    distance = _picture_distance(one, other)
    return jaccard(one.shingles, other.shingles) if distance is None else 1 - distance / 64


def near_duplicates(
    newcomer: ShingledDocument, candidates: Iterable[ShingledDocument], grouping: GroupingSettings
) -> list[tuple[float, ShingledDocument]]:
    """Returns the candidates that are near-duplicates of the newcomer, each with its similarity."""
    matches, close = [], []
    for other in candidates:
        if newcomer.subject.owner != other.subject.owner:
            continue
        alike, threshold = similarity(newcomer, other), threshold_between(newcomer.subject, other.subject, grouping)
        if (distance := _picture_distance(newcomer, other)) is not None:
            if distance <= PICTURE_DISTANCE and letters.captions_agree(newcomer.letters, other.letters):
                matches.append((alike, other))
        elif alike >= threshold:
            matches.append((alike, other))
        elif _compared_by_letter(newcomer.subject) and _compared_by_letter(other.subject):
            # Letters allow for a conversion by themselves.
            threshold = stricter_threshold(newcomer.subject, other.subject, grouping)
            if 1 - alike <= 2 * (1 - threshold) and alike > 0:
                close.append((alike, threshold, other))
    if matches or not close:
        return matches
    closest = sorted(close, key=lambda each: (-each[0], each[2].id))[:_CLOSEST]
    return [
        (alike, other)
        for alike, threshold, other in closest
        if letters.begins_alike(newcomer.letters, other.letters, threshold)
        and not letters.swaps_terms(newcomer.subject.text, other.subject.text, threshold)
    ]


def _compared_by_letter(subject: GroupingInput) -> bool:
    """Not an invoice: a supplier's next one differs in a few letters too."""
    return len(subject.text) <= letters.LONGEST and not subject.invoice


def _picture_distance(one: ShingledDocument, other: ShingledDocument) -> int | None:
    """Returns the bits in which two pictures differ; None unless both are pictures, or if their words say more."""
    first, second = one.subject.picture_hash, other.subject.picture_hash
    if first is None or second is None:
        return None
    distance = ((first ^ second) % 2**64).bit_count()
    worded = min(len(one.shingles), len(other.shingles)) > 1
    if worded and (distance > PICTURE_DISTANCE or not letters.captions_agree(one.letters, other.letters)):
        return None
    return distance


def group(
    ids: Sequence[int],
    subjects: Sequence[GroupingInput],
    prints: Fingerprints,
    stored: Mapping[int, Sequence[ShingledDocument]],
    grouping: GroupingSettings,
) -> dict[int, Membership]:
    """Takes newcomers in order, and returns the membership of each document that has become a member.

    `stored` gives, by a newcomer's position, the earlier principals and lone documents that it may be near to.
    """
    earlier = _candidates_within(prints, lowest_threshold(grouping))
    known: dict[int, ShingledDocument] = {}
    joined: dict[int, Membership] = {}

    def peer(at: int) -> ShingledDocument:
        if ids[at] not in known:
            known[ids[at]] = ShingledDocument(ids[at], subjects[at], prints.signed.shingle_set(at))
        return known[ids[at]]

    for at in sorted(earlier.keys() | stored.keys()):
        candidates = [known.setdefault(each.id, each) for each in stored.get(at, ())]
        candidates += map(peer, earlier.get(at, ()))
        leaders = dict.fromkeys(joined[each.id].principal if each.id in joined else each.id for each in candidates)
        _assign(peer(at), [known[leader] for leader in leaders], joined, grouping)
    return joined


def group_in_memory(subjects: Sequence[GroupingInput], grouping: GroupingSettings) -> dict[int, Membership]:
    """Groups subjects among themselves, with their positions as ids."""
    rows = lsh.rows_per_band(lowest_threshold(grouping))
    return group(range(len(subjects)), subjects, fingerprint(subjects, rows), {}, grouping)


def warm_up() -> None:
    """Loads the kernels, or compiles them the first time, so that this can overlap other work."""
    group_in_memory([GroupingInput("", "warm")] * 2, GroupingSettings())
    lsh.candidates_among(nothing := np.zeros((1, 0), np.uint64), [nothing])


def _candidates_within(prints: Fingerprints, threshold: float) -> dict[int, list[int]]:
    found = defaultdict(list)
    if len(prints.keys) > 1:
        later, earlier = lsh.top_candidates(*lsh.candidates_within(prints.buckets))
        kept = could_reach_threshold(prints.sketches(later), prints.sketches(earlier), threshold)
        for at, candidate in zip(later[kept].tolist(), earlier[kept].tolist(), strict=True):
            found[at].append(candidate)
    return found


def _assign(
    newcomer: ShingledDocument,
    leaders: list[ShingledDocument],
    joined: dict[int, Membership],
    grouping: GroupingSettings,
) -> None:
    """Adds the newcomer to the most similar leader's group, the earliest among equals.

    If that is one of several lone documents, they join the newcomer instead, as they would had it come first.
    """
    if not (matches := near_duplicates(newcomer, leaders, grouping)):
        return
    alike, best = max(matches, key=lambda match: (match[0], -match[1].id))
    lone = [match for match in matches if match[1].ungrouped]
    links = [(newcomer, best, alike)]
    if best.ungrouped and len(lone) > 1:
        links = [(leader, newcomer, alike) for alike, leader in lone]
    for member, principal, alike in links:
        joined[member.id] = Membership(principal.id, alike)
        member.ungrouped = principal.ungrouped = False
