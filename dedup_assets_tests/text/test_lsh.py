import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.text.similarity import lsh
from dedup_assets.text.similarity.fingerprints import could_reach_threshold, fingerprint
from dedup_assets.text.similarity.minhash import jaccard
from dedup_assets.text.similarity.thresholds import GroupingInput
from dedup_assets_tests.makers import edited, prose


def pairs(found):
    return set(zip(found[0].tolist(), found[1].tolist(), strict=True))


@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.floats(0.3, 0.95), st.integers(0, 10**6))
def test_candidates_hold_98_percent_of_the_pairs_that_brute_force_finds(threshold, seed):
    # Edits are so many that most pairs lie just over the threshold, where they are hardest to find.
    most = int(200 * (1 - (2 * threshold / (1 + threshold)) ** (1 / 3)))
    originals = [prose((seed, n), 200) for n in range(250)]
    texts = originals + [edited(text, n, max(most - n % 4, 1)) for n, text in enumerate(originals)]
    prints = fingerprint([GroupingInput("owner", text) for text in texts], lsh.rows_per_band(threshold))
    sets = [prints.signed.shingle_set(at) for at in range(len(texts))]
    true = {(a, b) for a in range(len(sets)) for b in range(a) if jaccard(sets[a], sets[b]) >= threshold}
    later, earlier = lsh.top_candidates(*lsh.candidates_within(prints.buckets))
    kept = could_reach_threshold(prints.sketches(later), prints.sketches(earlier), threshold)
    assert len(true) > 100
    assert len(true & pairs((later[kept], earlier[kept]))) >= 0.98 * len(true)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from([0, 1, 2, 3, 2**32 - 1]), min_size=2, max_size=2), max_size=8), st.integers(0, 8)
)
def test_uncrowded_buckets_give_exactly_the_pairs_that_share_a_key(rows, cut):
    keys, numbers = np.array(rows, np.uint32).reshape(-1, 2), np.arange(len(rows))
    sharing = {(a, b) for a in numbers for b in numbers if (keys[a] == keys[b]).any()}
    batch = lsh.buckets(keys, numbers)
    stored = [lsh.buckets(keys[:cut], numbers[:cut]), lsh.buckets(keys[cut:], numbers[cut:])]
    assert pairs(lsh.candidates_among(batch, stored)) == sharing
    assert pairs(lsh.candidates_within(batch)) == {(a, b) for a, b in sharing if b < a}


def test_a_crowded_bucket_costs_few_pairs_and_hides_no_true_one():
    keys = np.zeros((5_000, 8), np.uint32)
    keys[:, -1] = np.arange(5_000)
    keys[4_000, -1] = 1_234
    found = lsh.top_candidates(*lsh.candidates_within(lsh.buckets(keys, np.arange(5_000))))
    assert len(found[0]) <= 5_000 * (2 * lsh.BUCKET_ENDS) + 1
    assert found[1][found[0] == 4_000][0] == 1_234


def test_owners_share_no_bucket():
    subjects = [GroupingInput(owner, prose(1), name="report") for owner in ("north", "south", "north")]
    assert pairs(lsh.candidates_within(fingerprint(subjects, 3).buckets)) == {(2, 0)}


@pytest.mark.parametrize("length", [100, 1_000, 4_321, 77_777])
def test_a_name_nominates_documents_of_about_the_same_length(length):
    texts = {
        "a" * length: "report",
        "b" * int(length * 0.96): "report",
        "c" * length: "other",
        "d" * length * 2: "report",
    }
    prints = fingerprint([GroupingInput("owner", text, name=name) for text, name in texts.items()], 3)
    assert pairs(lsh.candidates_within(prints.buckets)) == {(1, 0)}
