"""Verifies candidates and forms groups. A group is a star: each member is similar to its principal."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct

from dedup_assets.settings import GroupingSettings
from dedup_assets.text.similarity import lsh
from dedup_assets.text.similarity.fingerprints import PICTURE_DISTANCE, Fingerprints, could_reach_threshold, fingerprint
from dedup_assets.text.similarity.minhash import Hashes, jaccard, minhash_texts
from dedup_assets.text.similarity.thresholds import GroupingInput, lowest_threshold, threshold_between


class ShingledDocument(Struct, gc=False):
    """A document that is ready to be compared."""

    id: int
    subject: GroupingInput
    shingles: Hashes
    ungrouped: bool = True
    """Whether the document is in no group."""


class Membership(Struct, gc=False):
    principal: int
    similarity: float


def shingle_documents(ids: Sequence[int], subjects: Sequence[GroupingInput]) -> list[ShingledDocument]:
    """Shingles stored documents, so that newcomers can be compared with them."""
    signed = minhash_texts([subject.text for subject in subjects], shingles_only=True)
    return [ShingledDocument(ids[at], subject, signed.shingle_set(at)) for at, subject in enumerate(subjects)]


def similarity(one: ShingledDocument, other: ShingledDocument, grouping: GroupingSettings) -> float | None:
    """Returns the Jaccard similarity, or for pictures the share of equal bits; None if they are no near-duplicates."""
    first, second = one.subject, other.subject
    if first.owner != second.owner:
        return None
    if first.picture_hash is not None and second.picture_hash is not None and not (first.text or second.text):
        distance = ((first.picture_hash ^ second.picture_hash) % 2**64).bit_count()
        return 1 - distance / 64 if distance <= PICTURE_DISTANCE else None
    alike = jaccard(one.shingles, other.shingles)
    return alike if alike >= threshold_between(first, second, grouping) else None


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
    matches = [(alike, leader) for leader in leaders if (alike := similarity(newcomer, leader, grouping)) is not None]
    if not matches:
        return
    alike, best = max(matches, key=lambda match: (match[0], -match[1].id))
    lone = [match for match in matches if match[1].ungrouped]
    links = [(newcomer, best, alike)]
    if best.ungrouped and len(lone) > 1:
        links = [(leader, newcomer, alike) for alike, leader in lone]
    for member, principal, alike in links:
        joined[member.id] = Membership(principal.id, alike)
        member.ungrouped = principal.ungrouped = False
