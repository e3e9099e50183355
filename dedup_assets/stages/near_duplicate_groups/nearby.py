"""Searches the stored documents for those that some texts are near to. Nothing here writes to the ledger."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import Connection

from dedup_assets.formats import type_name
from dedup_assets.home import Home
from dedup_assets.invoices import read_invoice
from dedup_assets.records import NO_OWNER, Normalised, Structure
from dedup_assets.stages.boilerplate import queries as boilerplate
from dedup_assets.stages.boilerplate.bodies import source_id, source_name
from dedup_assets.stages.near_duplicate_groups import queries
from dedup_assets.stages.near_duplicate_groups.band_index import KEY, BandIndex, band_index
from dedup_assets.stages.near_duplicate_groups.fingerprints import Segment, load_plan
from dedup_assets.stages.near_duplicate_groups.subjects import (
    EINVOICE,
    einvoice_text,
    load_subjects,
    text_digest,
    version,
)
from dedup_assets.stages.threads import side_by_side
from dedup_assets.store.sql import bulk
from dedup_assets.text import lsh
from dedup_assets.text.boilerplate import compared_text
from dedup_assets.text.fingerprints import Fingerprints, fingerprint, joined, plausible, width
from dedup_assets.text.groups import Peer, peers, similarity
from dedup_assets.text.minhash import lean_minhash
from dedup_assets.text.subject import Subject, lowest_threshold
from dedup_assets.workers import Failure

if TYPE_CHECKING:
    from datasketch import LeanMinHash

_SUBJECTS_A_TASK, _SUBJECTS_A_THREAD = 256, 32


class Search:
    """One home's index, under its settings."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.grouping = home.settings.grouping
        self._version = version(home.settings)
        self._threshold = lowest_threshold(self.grouping)
        self._rows = lsh.rows_per_band(self._threshold)
        self.index: BandIndex = band_index(home.cache, width(self._rows))

    def fingerprint(self, subjects: list[Subject]) -> Fingerprints:
        """On the cluster, if there is one. Else on threads: sending text to a process costs more than signing it."""
        work = partial(fingerprint, rows=self._rows)
        settings = self._home.settings
        if len(subjects) < 2:
            return work(subjects)
        if not settings.dask_scheduler:
            shares = list(bulk.batched(subjects, max(_SUBJECTS_A_THREAD, -(-len(subjects) // settings.workers))))
            return joined(side_by_side(work, shares, settings.workers))
        tasks = list(bulk.batched(subjects, _SUBJECTS_A_TASK))
        sizes = [sum(len(subject.text) for subject in task) for task in tasks]
        done = {id(task): result for task, result in self._home.workers.map(work, tasks, sizes)}
        return joined([work(task) if isinstance(result := done[id(task)], Failure) else result for task in tasks])

    def leaders(self, connection: Connection, plan: list[Segment], prints: Fingerprints) -> dict[int, list[Peer]]:
        """By position: the principals and lone documents that each subject, or a member like it, met in a bucket."""
        met = self._met(connection, plan, prints)
        found = self._peers(connection, {leader for each in met.values() for _, leader in each})
        return {at: [found[leader] for _, leader in each if leader in found] for at, each in met.items()}

    def near(self, connection: Connection, subject: Subject) -> list[tuple[int, float]]:
        prints = fingerprint([subject], self._rows)
        met = self._met(connection, load_plan(connection), prints).get(0, [])
        asked = Peer(0, subject, prints.signed.shingle_set(0))
        found = self._peers(connection, {key for pair in met for key in pair})
        near = [
            (key, alike) for key, peer in found.items() if (alike := similarity(asked, peer, self.grouping)) is not None
        ]
        return sorted(near, key=lambda each: (-each[1], each[0]))

    def _met(
        self, connection: Connection, plan: list[Segment], prints: Fingerprints
    ) -> dict[int, list[tuple[int, int]]]:
        """By position: the likeliest stored documents, each with its leader."""
        seekers, ids = lsh.candidates_among(prints.buckets, self.index.everything(connection, plan))
        settled = queries.sketches(connection, set(ids.tolist()), self._version)
        if not settled:
            return {}
        settled_ids = np.array([key for key, _, _ in settled])
        # Documents that have gone, or are waiting themselves, must not use up a seeker's candidates.
        kept = np.isin(ids, settled_ids)
        seekers, rows = lsh.likeliest(seekers[kept], settled_ids.searchsorted(ids[kept]))
        sketches = np.frombuffer(b"".join(sketch for _, _, sketch in settled), np.uint8).reshape(len(settled), -1)
        kept = plausible(prints.sketches(seekers), sketches[rows], self._threshold)
        met = defaultdict(list)
        for at, row in zip(seekers[kept].tolist(), rows[kept].tolist(), strict=True):
            met[at].append(settled[row][:2])
        return met

    def _peers(self, connection: Connection, ids: set[int]) -> dict[int, Peer]:
        documents = [each for each in queries.load(connection, ids) if each.grouped == self._version]
        if not documents:
            return {}
        found = peers([each.id for each in documents], load_subjects(connection, documents))
        for peer, document in zip(found, documents, strict=True):
            peer.alone = document.principal is None
        return {peer.id: peer for peer in found}


def rows_of(
    ids: Sequence[int], subjects: Sequence[Subject], prints: Fingerprints
) -> list[tuple[int, bytes, bytes, int]]:
    """What the ledger keeps of these fingerprints."""
    positions = np.flatnonzero(prints.comparable)
    keys, sketches = prints.keys[positions].astype(KEY), prints.sketches(positions)
    return [
        (ids[at], key.tobytes(), sketch.tobytes(), text_digest(subjects[at].text))
        for at, key, sketch in zip(positions.tolist(), keys, sketches, strict=True)
    ]


def near_to(
    home: Home, owner: str, structure: Structure, text: Normalised, feed: str = "", link: str | None = None
) -> list[tuple[int, float]]:
    """The row ids of the owner's documents that this text is near to, with similarities, the nearest first.

    `feed` and `link` name the source whose boilerplate the text goes without. Of a large group, only its principal
    and its likeliest members are named.
    """
    if owner == NO_OWNER or not home.settings.grouping.enabled:
        return []
    source = source_id(owner, source_name(feed, link))
    stated = einvoice_text(read_invoice(structure)) if structure.embedded_xml else None
    kind = EINVOICE if stated else type_name(structure.media_type)
    with home.ledger.read() as connection:
        compared = stated or compared_text(text, boilerplate.load_models(connection, [source]).get(source, {}))
        subject = Subject(owner, compared, kind, "", structure.picture_hash, "ocr" in structure.flags)
        return Search(home).near(connection, subject)


def signature(home: Home, document: int) -> "LeanMinHash":
    """Of the text that a stored document is compared on."""
    with home.ledger.read() as connection:
        [subject] = load_subjects(connection, queries.load(connection, [document]))
    return lean_minhash(subject.text)
