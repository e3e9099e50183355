import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.text.similarity import containment
from dedup_assets.text.similarity.containment import ShingleSet, share_contained
from dedup_assets.text.similarity.minhash import minhash_texts
from dedup_assets_tests.makers import edited, prose

WORDS = prose("book", 3_000).split()
TEXT = prose("text", 480)


def share(whole, part):
    signed = minhash_texts([whole, part], shingles_only=True)
    return share_contained(ShingleSet.of(signed, 0), ShingleSet.of(signed, 1))


def nominated(texts):
    samples = containment.sample(minhash_texts(texts, shingles_only=True), np.full(len(texts), 2**63 + 5, np.uint64))
    index = containment.entries(samples.hashes, samples.sizes, np.arange(len(texts)))
    return containment.likeliest(samples, *containment.candidates(index, [index]))


@pytest.mark.parametrize(
    ("whole", "part", "holds"),
    [
        (f"{prose('cover', 48)} {TEXT}", TEXT, True),
        (f"{prose('book', 2_400)} {TEXT}", edited(TEXT, 1, 40), True),
        (f"{prose('book', 2_400)} {TEXT}", edited(TEXT, 1, 90), False),
        (f"{TEXT} Signed and sealed.", TEXT, False),
        (f"{edited(TEXT, 1, 20)} {prose('rider', 48)}", TEXT, False),
        (TEXT, TEXT[:150], False),
        (TEXT, f"{prose('cover', 48)} {TEXT}", False),
    ],
    ids=["cover letter", "converted", "rewritten", "stamp", "revision", "quotation", "the other way"],
)
def test_what_counts_as_contained(whole, part, holds):
    assert (share(whole, part) is not None) == holds


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 1_500), st.sampled_from([0, 2, 200, 400, 1_500])), min_size=1, max_size=7))
def test_the_sample_nominates_what_comparing_all_pairs_finds(spans):
    texts = [" ".join(WORDS[start : start + length]) for start, length in spans]
    exact = {(a, b) for a, whole in enumerate(texts) for b, part in enumerate(texts) if (share(whole, part) or 0) > 0.8}
    assert exact <= nominated(texts)


def test_look_alikes_and_shared_text_nominate_a_bounded_number_and_hide_no_part():
    texts = [f"{edited(TEXT, n, 2)} {prose(n, 12 * (n % 30))}" for n in range(1_000)]
    texts += [f"{prose('own', 600)} {TEXT}", f"{prose('cover', 600)} {prose('own', 600)} {TEXT}"]
    found = nominated(texts)
    assert (1_001, 1_000) in found
    assert len(found) < 20 * len(texts)
