"""Gives the files of a batch their variants. They are compared between transactions, and saved inside one."""

from collections.abc import Sequence

import msgspec
from sqlalchemy import Connection, bindparam, select, update

from dedup_assets.home import Home
from dedup_assets.stages.jobs import FileTask
from dedup_assets.stages.unique_documents.blocking_keys import decode_keys
from dedup_assets.stages.unique_documents.clustering import Assignments, ClusterFile, Clustering, ProvedCopy
from dedup_assets.stages.unique_documents.comparing import Comparer
from dedup_assets.stages.unique_documents.queries import DeliveryFacts
from dedup_assets.stages.unique_documents.rules import MatchRules
from dedup_assets.store import blocking_index
from dedup_assets.store.schema.intake import content_leads, contents
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

_NAMED = contents.c.id.in_(KEYS)
_STORED = select(*contents.c["id", "owner", "media_type", "leads", "variant", "summaries"]).where(
    _NAMED, contents.c.variant.is_not(None), contents.c.normaliser == bindparam("version")
)
_GIVE_PROOF = update(contents).where(_NAMED, contents.c.proof.is_(None)).values(proof=bindparam("name"))
_STILL_COMPARABLE = select(contents.c.id).where(_NAMED, contents.c.leads.is_not(None))


class VariantAssigner:
    """Call `compare` until `load_blocks` is true, and then `save` in the same transaction."""

    def __init__(self, home: Home, rules: MatchRules, unstored: FileTask | None = None) -> None:
        self._rules, self._comparer = rules, Comparer(home, unstored)
        self._files: list[ClusterFile] = []
        self._assignments: Assignments = {}

    def load_blocks(self, connection: Connection, batch: Sequence[DeliveryFacts]) -> bool:
        """Loads the batch's blocks. False if files need comparing: at first, or if another process has added any."""
        waiting = {each.content: each for each in batch if self._rules.awaits_variant(each)}
        new = [ClusterFile(key, each.media_type, decode_keys(each.leads, each.owner)) for key, each in waiting.items()]
        keys = [key for file in new for key in file.keys]
        files = self._load_stored(connection, keys) + new
        if [(f.content, f.variant) for f in files] == [(f.content, f.variant) for f in self._files]:
            return True
        self._files, self._assignments = files, dict.fromkeys(new)
        return len(files) == len(new) and len(set(keys)) == len(keys)

    def compare(self) -> None:
        for file in self._files:
            file.summaries = self._comparer.summaries.get(file.content, file.summaries)
        self._assignments = Clustering(self._comparer, self._rules.proofs, self._files).run()

    def proved_copy(self) -> ProvedCopy | None:
        """Returns what the file of a batch of one is a copy of."""
        return next(iter(self._assignments.values()), None)

    def save(self, connection: Connection, batch: Sequence[DeliveryFacts]) -> None:
        """Stores the variants, and sets them on `batch`. A file whose comparison failed gets none: it is unchecked."""
        firsts = [file for file, copy in self._assignments.items() if copy is None]
        for file, variant in zip(firsts, bulk.allocate_ids(connection, content_leads, len(firsts)), strict=True):
            file.variant = variant
        # A variant's first file takes the proof of the first that joins it, in case it is delivered later.
        proofs = {copy.first.content: copy.proof for copy in reversed(self._assignments.values()) if copy}
        found = {file.content: (file.variant, proofs.get(file.content)) for file in firsts}
        found |= {file.content: (copy.first.variant, copy.proof) for file, copy in self._assignments.items() if copy}
        bulk.update(connection, contents, ("variant", "proof"), [(*values, key) for key, values in found.items()])
        for name in set(proofs.values()):
            for_keys(connection, _GIVE_PROOF, [key for key, proof in proofs.items() if proof == name], name=name)
        index_rows = sorted((key, file.content) for file in self._assignments for key in file.keys)
        bulk.insert(connection, content_leads, ("lead", "content"), index_rows, on_conflict="ignore")
        summaries = self._comparer.summaries
        kept = bulk.scalars_for_keys(connection, _STILL_COMPARABLE, summaries)
        bulk.update(connection, contents, ("summaries",), [(msgspec.msgpack.encode(summaries[k]), k) for k in kept])
        for each in batch:
            each.variant, each.proof = found.get(each.content, (each.variant, each.proof or proofs.get(each.content)))

    def _load_stored(self, connection: Connection, keys: list[int]) -> list[ClusterFile]:
        """Loads the files that have a current variant and one of these blocking keys, the earliest first."""
        rows = for_keys(
            connection, _STORED, blocking_index.contents_with(connection, keys), version=self._rules.normaliser
        )
        return [
            ClusterFile(key, kind, decode_keys(leads, owner), variant, msgspec.msgpack.decode(packed) if packed else {})
            for key, owner, kind, leads, variant, packed in sorted(map(tuple, rows))
        ]
