"""Finds which documents a batch contains or is contained in, among itself and its owners' whole history."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial

import numpy as np
from sqlalchemy import Connection

from dedup_assets.stages.near_duplicate_groups import queries
from dedup_assets.stages.near_duplicate_groups.band_index import KEY, SampleIndex
from dedup_assets.stages.near_duplicate_groups.inputs import live_inputs
from dedup_assets.store import relations
from dedup_assets.store.relations import CONTAINS, StoredRelation
from dedup_assets.text.similarity import containment
from dedup_assets.text.similarity.containment import Samples, ShingleSet
from dedup_assets.text.similarity.minhash import MinHashes, minhash_texts


def nominate(connection: Connection, index: SampleIndex, ids: list[int], samples: Samples) -> set[tuple[int, int]]:
    """Returns the likely pairs of container and part. `samples` are those of the documents `ids`, not yet indexed."""
    own = containment.entries(samples.hashes, samples.sizes, np.array(ids, np.int64))
    newcomers, others = containment.candidates(own, [*index.buckets(connection), own])
    stored, stored_samples = _load_samples(connection, set(others.tolist()).difference(ids))
    known = np.array([*ids, *stored], np.int64)
    order, kept = known.argsort(), np.isin(others, known)
    positions = (order[known.searchsorted(side[kept], sorter=order)] for side in (newcomers, others))
    likely = containment.likeliest(samples + stored_samples, *positions)
    return {(int(known[whole]), int(known[part])) for whole, part in likely}


def _load_samples(connection: Connection, ids: set[int]) -> tuple[list[int], Samples]:
    """Returns those of the documents that have a sample, and their samples."""
    rows = queries.samples(connection, ids)
    hashes = np.frombuffer(b"".join(sample for _, _, sample in rows), KEY)
    sizes = np.array([len(sample) // KEY.itemsize for _, _, sample in rows], np.int64)
    return [key for key, _, _ in rows], Samples(hashes, sizes, np.array([each for _, each, _ in rows], np.int64))


def relate(connection: Connection, owners: dict[int, str], signed: MinHashes, nominated: set[tuple[int, int]]) -> None:
    """Verifies pairs on their whole texts, and stores the result. `owners` has the batch, in the order of `signed`.

    What the batch was known to contain, or be contained in, is verified too. The index offers only a few of many.
    """
    before = {(row.document, row.other): row for row in relations.of_documents(connection, owners, CONTAINS)}
    found = set(_verify(connection, owners, signed, nominated | before.keys()))
    relations.remove(connection, set(before.values()) - found)
    relations.add(connection, found.difference(before.values()))


def _verify(
    connection: Connection, owners: dict[int, str], signed: MinHashes, pairs: Iterable[tuple[int, int]]
) -> Iterator[StoredRelation]:
    positions = {key: at for at, key in enumerate(owners)}
    in_batch = cache(partial(ShingleSet.of, signed))
    # Each pair goes by its stored document if it has one, so that no text is loaded twice.
    pairs_of = defaultdict(list)
    for whole, part in pairs:
        pairs_of[part if whole in owners else whole].append((whole, part))

    def compare(key: int, owner: str, text: ShingleSet) -> Iterator[StoredRelation]:
        for whole, part in pairs_of[key]:
            newcomer = whole if part == key else part
            sides = {key: text, newcomer: in_batch(positions[newcomer])}
            if owners[newcomer] == owner and (share := containment.share_contained(sides[whole], sides[part])):
                yield StoredRelation(whole, CONTAINS, part, share)

    for key in pairs_of.keys() & owners.keys():
        yield from compare(key, owners[key], in_batch(positions[key]))
    for rows, inputs in live_inputs(connection, pairs_of.keys() - owners):
        shingled = minhash_texts([each.text for each in inputs], shingles_only=True)
        for at, row in enumerate(rows):
            yield from compare(row.id, row.owner, ShingleSet.of(shingled, at))
