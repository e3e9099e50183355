"""Clusters files into variants: the files of one variant are proved to be copies of each other.

Files that share a blocking key form a block, and proofs decide within it. A new file is compared with a few earlier
ones at most, however large its block, so the work grows with the number of files and not of pairs.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from dedup_assets.proofs import Proof
from dedup_assets.stages.unique_documents.comparing import Comparer, Pairs
from dedup_assets.workers import Failure

MOST_CANDIDATES = 4
"""For each block. In a larger one, sketches choose the candidates."""
MOST_SKETCHES = 1_000
"""The latest so many are searched for near ones. An equal one is found among all."""


class ClusterFile(Struct, eq=False):
    """A content that is being clustered. It is new if it has no variant."""

    content: int
    media_type: str
    keys: dict[int, str]
    """Its blocking keys, each with the name of its proof."""
    variant: int | None = None
    summaries: dict[str, bytes] = {}


class ProvedCopy(NamedTuple):
    first: ClusterFile
    """The file that it is a copy of. In a result, that is the earliest of the variant."""
    proof: str


Assignments = dict[ClusterFile, ProvedCopy | None]
"""The variant that each new file joins, or None if it starts one. A file whose comparison failed is left out."""


class Clustering:
    """Assigns the new ones among `files`, in their order. The stored files come first."""

    def __init__(self, comparer: Comparer, proofs: Sequence[Proof], files: list[ClusterFile]) -> None:
        self._comparer, self._proofs, self._files = comparer, proofs, files
        self._same_fingerprint: dict[ClusterFile, ProvedCopy] = {}
        self._candidates: defaultdict[ClusterFile, list[ClusterFile]] = defaultdict(list)

    def run(self) -> Assignments:
        for proof in self._proofs:
            self._match_fingerprints(proof, _blocks(proof, self._files))
        for proof in self._proofs:
            self._choose_candidates(proof, _blocks(proof, (f for f in self._files if f not in self._same_fingerprint)))
        while True:
            missing: Pairs = {}
            assignments = self._assign(missing)
            if not missing:
                return assignments
            self._comparer.compare(missing)

    def _match_fingerprints(self, proof: Proof, blocks: list[tuple[ClusterFile, ...]]) -> None:
        """Finds the files whose equal fingerprint proves them to be copies, without comparing any pair."""
        self._comparer.summarise(proof, "fingerprint", {f.content: f.summaries for block in blocks for f in block})
        for block in blocks:
            firsts: dict[bytes, ClusterFile] = {}
            for file in block:
                fingerprint = file.summaries.get(f"{proof.name} fingerprint")
                if fingerprint and (first := firsts.setdefault(fingerprint, file)) is not file:
                    self._same_fingerprint.setdefault(file, ProvedCopy(first, proof.name))

    def _choose_candidates(self, proof: Proof, blocks: list[tuple[ClusterFile, ...]]) -> None:
        """Gives each new file the earlier ones of its block, or in a large block those with the likeliest sketches."""
        large = [block for block in blocks if len(block) > MOST_CANDIDATES + 1]
        self._comparer.summarise(proof, "sketch", {f.content: f.summaries for block in large for f in block})
        for block in blocks:
            sketches = [file.summaries.get(f"{proof.name} sketch", b"") for file in block]
            by_sketch: defaultdict[bytes, list[ClusterFile]] = defaultdict(list)
            for at, (file, sketch) in enumerate(zip(block, sketches, strict=True)):
                if file.variant is None and len(block) <= MOST_CANDIDATES + 1:
                    self._candidates[file] += block[:at]
                elif file.variant is None:
                    start = max(at - MOST_SKETCHES, 0)
                    near = proof.nearest(sketch, sketches[start:at])[:MOST_CANDIDATES] if sketch and at else []
                    likeliest = by_sketch[sketch][:MOST_CANDIDATES] + [block[start + each] for each in near]
                    self._candidates[file] += list(dict.fromkeys(likeliest))[:MOST_CANDIDATES]
                by_sketch[sketch].append(file)

    def _assign(self, missing: Pairs) -> Assignments:
        """Assigns by the comparisons made so far. The answer is a guess if it adds any to `missing`."""
        assignments: Assignments = {}
        stored: dict[int, list[ClusterFile]] = {}
        cluster_of: dict[ClusterFile, list[ClusterFile]] = {}
        for file in self._files:
            twin = self._same_fingerprint.get(file)
            if file.variant is not None:
                cluster = stored.setdefault(file.variant, [])
            elif twin and twin.first in cluster_of:
                cluster = cluster_of[twin.first]
                assignments[file] = ProvedCopy(cluster[0], twin.proof)
            elif twin:
                continue
            else:
                clusters = {cluster_of[f][0]: cluster_of[f] for f in self._candidates.get(file, ()) if f in cluster_of}
                found = self._match(file, clusters.values(), missing)
                if isinstance(found, Failure):
                    continue
                assignments[file], cluster = found, cluster_of[found.first] if found else []
            cluster_of[file] = cluster
            # A file with the fingerprint of an earlier one would say nothing new in a comparison.
            if not (twin and cluster):
                cluster.append(file)
        return assignments

    def _match(
        self, file: ClusterFile, clusters: Iterable[list[ClusterFile]], missing: Pairs
    ) -> ProvedCopy | Failure | None:
        """Returns the first cluster with all of whose representatives the file is proved to agree."""
        results, failure = self._comparer.results, None
        for cluster in clusters:
            proved = []
            for other in _representatives(file, cluster):
                pair = other.content, file.content
                shared = {file.keys[key] for key in file.keys.keys() & other.keys.keys()}
                if shared and pair not in results:
                    missing[pair] = [proof for proof in self._proofs if proof.name in shared]
                    return None
                if not isinstance(result := results.get(pair), str):
                    failure = failure if result is None else result
                    break
                proved.append(result)
            else:
                return ProvedCopy(cluster[0], proved[0])
        return failure


def _blocks(proof: Proof, files: Iterable[ClusterFile]) -> list[tuple[ClusterFile, ...]]:
    """Returns the distinct blocks of this proof's keys that hold a new file and another."""
    by_key = defaultdict(list)
    for file in files:
        for key, name in file.keys.items():
            if name == proof.name:
                by_key[key].append(file)
    return list(dict.fromkeys(tuple(block) for block in by_key.values() if len(block) > 1 and not block[-1].variant))


def _representatives(file: ClusterFile, cluster: list[ClusterFile]) -> list[ClusterFile]:
    """Returns the members that a file has to agree with: the first and last two of its format, else one of each.

    One is not enough. A text file agrees with two web pages that have other words in bold, and must not join them.
    """
    if alike := [each for each in cluster if each.media_type == file.media_type]:
        return list(dict.fromkeys([*alike[:2], *alike[-2:]]))
    return list({each.media_type: each for each in reversed(cluster)}.values())[::-1]
