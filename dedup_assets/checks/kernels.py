"""Verifies our compiled MinHash and LSH against datasketch, on the home's own texts."""

from dedup_assets.checks import queries
from dedup_assets.checks.finding import Finding
from dedup_assets.home import Home
from dedup_assets.records import Scope
from dedup_assets.store import blobs

_DOCUMENTS, _CHARACTERS = 100, 10_000


def signatures_match_datasketch(home: Home, scope: Scope) -> Finding:
    """For a sample of documents, datasketch gives the signatures and the candidates that our kernels give."""
    from dedup_assets.text.similarity.reference import disagreements  # loads numba and datasketch

    with home.ledger.read() as connection:
        sample = queries.sample_of_documents(connection, _DOCUMENTS)
        texts = blobs.load_texts(connection, sample.values())
    names = [name for name, content in sample.items() if content in texts]
    wrong = disagreements([texts[sample[name]].text[:_CHARACTERS] for name in names])
    return Finding.of(
        [names[position] for position in wrong],
        "documents have another signature, or other candidates, in datasketch",
        f"datasketch agrees on {len(names):,} documents",
    )
