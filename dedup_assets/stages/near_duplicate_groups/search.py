"""Finds the stored documents that some texts are near to: LSH candidates, filtered by sketch and then verified."""

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import Connection

from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER, NormalisedText, Structure
from dedup_assets.stages.jobs import map_texts
from dedup_assets.stages.near_duplicate_groups import contains, queries
from dedup_assets.stages.near_duplicate_groups.band_index import KEY, add_fingerprints, open_index, open_sample_index
from dedup_assets.stages.near_duplicate_groups.inputs import (
    grouping_version,
    live_inputs,
    load_grouping_inputs,
    text_digest,
    unstored_input,
)
from dedup_assets.stages.threads import thread_map
from dedup_assets.store.sql.bulk import batched
from dedup_assets.text.similarity import containment, groups, lsh
from dedup_assets.text.similarity.fingerprints import (
    Fingerprints,
    concatenate,
    could_reach_threshold,
    fingerprint,
    key_count,
    owner_salts,
)
from dedup_assets.text.similarity.groups import Membership, ShingledDocument
from dedup_assets.text.similarity.minhash import lean_minhash
from dedup_assets.text.similarity.thresholds import GroupingInput, lowest_threshold

if TYPE_CHECKING:
    from datasketch import LeanMinHash

_TEXTS_A_TASK, _TEXTS_A_THREAD = 256, 32
_VERIFIED_FOR_EACH = 4
"""Of the neighbours asked for: so many candidates of each index are compared on their texts."""


class NeighbourSearch:
    """Fingerprints some texts, and looks them up in a home's index. Results name the texts by position."""

    def __init__(self, home: Home, subjects: list[GroupingInput]) -> None:
        self._subjects, self._grouping, self._version = (
            subjects,
            home.settings.grouping,
            grouping_version(home.settings),
        )
        self._threshold = lowest_threshold(self._grouping)
        rows = lsh.rows_per_band(self._threshold)
        self._prints = _fingerprint(home, subjects, rows)
        self._samples = containment.sample(self._prints.signed, owner_salts(subjects))
        self._bands, self._sampled = open_index(home.cache, key_count(rows)), open_sample_index(home.cache)

    def prepare(self, connection: Connection) -> None:
        """Builds the segments that are missing, so that this need not be done under the write lock."""
        self._bands.buckets(connection)
        self._sampled.buckets(connection)

    def principals(self, connection: Connection) -> dict[int, list[ShingledDocument]]:
        """Returns the lone documents that are candidates for each text, and the principals of its other candidates."""
        candidates = self._candidates(connection)
        found = self._load(connection, {principal for each in candidates.values() for _, principal in each})
        return {at: [found[key] for _, key in each if key in found] for at, each in candidates.items()}

    def group(self, connection: Connection, ids: list[int]) -> dict[int, Membership]:
        """Groups the texts, which are those of the documents `ids`, with each other and with the stored ones."""
        return groups.group(ids, self._subjects, self._prints, self.principals(connection), self._grouping)

    def relate(self, connection: Connection, ids: list[int]) -> None:
        """Stores what the texts, which are those of the documents `ids`, contain and are contained in."""
        owners = {key: subject.owner for key, subject in zip(ids, self._subjects, strict=True)}
        nominated = contains.nominate(connection, self._sampled, ids, self._samples)
        contains.relate(connection, owners, self._prints.signed, nominated)

    def add_to_index(self, connection: Connection, ids: list[int]) -> None:
        positions = np.flatnonzero(self._prints.comparable)
        keys, sketches = self._prints.keys[positions].astype(KEY), self._prints.sketches(positions)
        sampled, lengths = self._samples.hashes.astype(KEY).tobytes(), self._samples.lengths.tolist()
        ends = [0, *(KEY.itemsize * self._samples.sizes.cumsum()).tolist()]
        rows = []
        for at, key, sketch in zip(positions.tolist(), keys, sketches, strict=True):
            digest, sample = text_digest(self._subjects[at].text), sampled[ends[at] : ends[at + 1]]
            rows.append((ids[at], key.tobytes(), sketch.tobytes(), digest, lengths[at], sample))
        add_fingerprints(connection, rows)

    def nearest(self, connection: Connection) -> list[tuple[int, float]]:
        """Returns the documents that the first text is near to, with their similarities, the nearest first."""
        asked = ShingledDocument(0, self._subjects[0], self._prints.signed.shingle_set(0))
        found = self._load(connection, set().union(*self._candidates(connection)[0]))
        matches = groups.near_duplicates(asked, found.values(), self._grouping)
        return sorted(((each.id, alike) for alike, each in matches), key=lambda each: (-each[1], each[0]))

    def neighbours(self, connection: Connection, limit: int, itself: int | None) -> list[tuple[int, float]]:
        """Returns the documents most like the only text, at any similarity. Bands find the near, samples the far."""
        (subject,), most = self._subjects, _VERIFIED_FOR_EACH * limit + lsh.MOST_CANDIDATES
        own = containment.entries(self._samples.hashes, self._samples.sizes, np.zeros(1, np.int64))
        ids = lsh.candidates_among(self._prints.buckets, self._bands.buckets(connection))[1][:most].tolist()
        ids += containment.most_shared(own, self._sampled.buckets(connection), most)
        # Of many look-alikes the indexes offer only a few, and their groups have more.
        ids += queries.group_members(connection, ids, most)
        asked, scores = ShingledDocument(0, subject, self._prints.signed.shingle_set(0)), {}
        for rows, inputs in live_inputs(connection, set(ids) - {itself}):
            for other in groups.shingle_documents([each.id for each in rows], inputs):
                if other.subject.owner == subject.owner and (alike := groups.similarity(asked, other)):
                    scores[other.id] = alike
        return sorted(scores.items(), key=lambda each: (-each[1], each[0]))[:limit]

    def _candidates(self, connection: Connection) -> defaultdict[int, list[tuple[int, int]]]:
        """Returns the likeliest stored documents for each text, each with its principal, or else with itself."""
        found: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        texts, ids = lsh.candidates_among(self._prints.buckets, self._bands.buckets(connection))
        if not (stored := queries.sketches(connection, set(ids.tolist()), self._version)):
            return found
        stored_ids = np.array([key for key, _, _ in stored])
        # Documents that have gone, or are waiting themselves, must not use up a text's candidates.
        kept = np.isin(ids, stored_ids)
        texts, rows = lsh.top_candidates(texts[kept], stored_ids.searchsorted(ids[kept]))
        sketches = np.frombuffer(b"".join(sketch for _, _, sketch in stored), np.uint8).reshape(len(stored), -1)
        kept = could_reach_threshold(self._prints.sketches(texts), sketches[rows], self._threshold)
        for at, row in zip(texts[kept].tolist(), rows[kept].tolist(), strict=True):
            found[at].append(stored[row][:2])
        return found

    def _load(self, connection: Connection, ids: set[int]) -> dict[int, ShingledDocument]:
        documents = [each for each in queries.load(connection, ids) if each.grouped == self._version]
        found = (
            groups.shingle_documents([each.id for each in documents], load_grouping_inputs(connection, documents))
            if documents
            else []
        )
        for peer, document in zip(found, documents, strict=True):
            peer.ungrouped = document.principal is None
        return {peer.id: peer for peer in found}


def _fingerprint(home: Home, subjects: list[GroupingInput], rows: int) -> Fingerprints:
    """Works on the cluster, if there is one. Else on threads: sending text to a process costs more than signing it."""
    work, threads = partial(fingerprint, rows=rows), home.settings.workers
    if not home.settings.dask_scheduler or len(subjects) < 2:
        shares = list(batched(subjects, max(_TEXTS_A_THREAD, -(-len(subjects) // threads))))
        return concatenate(thread_map(work, shares, threads))
    characters = sum(len(subject.text) for subject in subjects)
    return concatenate(list(map_texts(home, work, batched(subjects, _TEXTS_A_TASK), characters, least=0)))


def find_near_duplicates(
    home: Home, owner: str, structure: Structure, text: NormalisedText, feed: str = ""
) -> list[tuple[int, float]]:
    """Returns the owner's documents that a file is near to, with their similarities, the nearest first.

    The text goes without the boilerplate of `feed`. Of a large group, only the principal and the likeliest members
    are named.
    """
    if owner == NO_OWNER or not home.settings.grouping.enabled:
        return []
    with home.ledger.read() as connection:
        return NeighbourSearch(home, [unstored_input(connection, owner, structure, text, feed)]).nearest(connection)


def signature(home: Home, document: int) -> "LeanMinHash":
    """Returns the MinHash of the text that a stored document is compared on."""
    with home.ledger.read() as connection:
        [subject] = load_grouping_inputs(connection, queries.load(connection, [document]))
    return lean_minhash(subject.text)
