"""Accuracy on labelled sets, beside a hash check and MinHash: `python -m benchmarks.accuracy TRUTH.csv ...`.

Each TRUTH.csv has the columns `file` and `group`; files of one group are one document. The peers keep one file of
each cluster, so every other group in it is lost. The MinHash script gets our text, to measure its matching alone.
"""

import csv
import hashlib
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from math import comb
from pathlib import Path
from tempfile import TemporaryDirectory

from datasketch import MinHash, MinHashLSH

from dedup_assets import Corpus

Clusters = Sequence[Hashable]
"""For each file, the name of its cluster."""


def minhash_clusters(texts: Sequence[str]) -> Clusters:
    """The usual script: word 5-grams, 128 permutations, a threshold of 0.8, and each file joins an earlier match."""
    index, clusters = MinHashLSH(threshold=0.8, num_perm=128), []
    for number, text in enumerate(texts):
        words, signature = re.findall(r"\w+", text.casefold()), MinHash(num_perm=128)
        signature.update_batch([" ".join(words[at : at + 5]).encode() for at in range(max(len(words) - 4, 1))])
        clusters.append(min((clusters[met] for met in index.query(signature)), default=number))
        index.insert(number, signature)
    return clusters


def _pairs(keys: Iterable[Hashable]) -> int:
    return sum(comb(count, 2) for count in Counter(keys).values())


def _lost(labels: Clusters, collapsed: Clusters, spellings: Clusters) -> int:
    """Groups of which no file is kept. Files that differ in white space alone count as one, whatever their labels."""
    kept, alike = {}, defaultdict(set)
    for label, cluster, spelling in zip(labels, collapsed, spellings, strict=True):
        kept.setdefault(cluster, spelling)
        alike[spelling].add(label)
    return len(set(labels).difference(*(alike[spelling] for spelling in kept.values())))


def measure(truth: Path) -> Iterable[str]:
    rows = list(csv.DictReader(truth.read_text("utf-8").splitlines()))
    paths, labels = [truth.parent / row["file"] for row in rows], [row["group"] for row in rows]
    with TemporaryDirectory() as home, Corpus(home) as corpus:
        ids = [verdict.document_id for verdict in corpus.add_many(paths)]
        documents = {each.document_id: each for page in corpus.pages("documents") for each in page}
    hashes = [hashlib.sha256(path.read_bytes()).digest() for path in paths]
    minhash = minhash_clusters([documents[each].text for each in ids])
    spellings = [b" ".join(path.read_bytes().split()) for path in paths]
    tools = {
        "dedup-assets": (ids, [documents[each].group_id or each for each in ids]),
        "SHA-256": (hashes, hashes),
        "datasketch": (minhash, minhash),
    }
    for tool, (collapsed, joined) in tools.items():
        right = _pairs(zip(labels, joined, strict=True))
        shares = (f"{right / whole:.3f}" if whole else "    -" for whole in (_pairs(labels), _pairs(joined)))
        yield "{:14} lost {:4}  found {}  precision {}".format(tool, _lost(labels, collapsed, spellings), *shares)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(argument, *measure(Path(argument)), sep="\n  ", flush=True)
