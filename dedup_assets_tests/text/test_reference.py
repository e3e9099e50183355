import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.text.similarity import fingerprints, lsh, minhash
from dedup_assets.text.similarity.reference import disagreements
from dedup_assets_tests.makers import edited, prose

TEXTS = [prose(1), prose(2), edited(prose(1), 1, 3), ""]
ANY_TEXT = st.text(st.characters() | st.sampled_from("ab  中文ก한é\u0301\ud800😀ー"), max_size=30)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(ANY_TEXT, max_size=4), st.lists(st.integers(0, 30), max_size=4))
def test_the_kernels_agree_with_datasketch(texts, edits):
    near = [edited(prose(1, 60), seed, count) for seed, count in enumerate(edits)]
    assert disagreements([*texts, *near, *texts]) == []


def test_a_crowded_bucket_is_no_disagreement():
    assert disagreements([edited(prose(1), seed, 1) for seed in range(30)]) == []


def test_a_wrong_permutation_is_noticed(monkeypatch):
    broken = minhash.permutations().copy()
    broken[1, -1] += 1
    monkeypatch.setattr(minhash, "permutations", lambda: broken)
    assert disagreements(TEXTS) == [0, 1, 2]


def test_a_wrong_tokeniser_is_noticed(monkeypatch):
    monkeypatch.setattr(
        fingerprints, "minhash_texts", lambda texts: minhash.minhash_texts([text.replace("-", "") for text in texts])
    )
    assert disagreements(["one two three four", "one two three-four"]) == [1]


def test_missing_and_surplus_candidates_are_noticed(monkeypatch):
    band_keys = lsh.band_keys
    monkeypatch.setattr(lsh, "band_keys", lambda *given: band_keys(*given) + np.arange(4, dtype=np.uint32)[:, None])
    assert disagreements(TEXTS) == [2]
    monkeypatch.setattr(lsh, "band_keys", lambda *given: band_keys(*given) * 0)
    assert disagreements(TEXTS) == [1, 2]
