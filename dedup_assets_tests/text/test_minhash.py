import re

import numpy as np
import pytest
from datasketch import MinHash
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.text.similarity import minhash
from dedup_assets.text.similarity.minhash import MULTIPLIER
from dedup_assets_tests.makers import prose

quick = settings(derandomize=True, deadline=None, max_examples=150)


def shingle_hash(words):
    """The kernel's hash of up to three words, spelled out."""
    hashes = [sum(ord(c) * MULTIPLIER**power for power, c in enumerate(reversed(word))) for word in words]
    return sum(each * factor for each, factor in zip(hashes[::-1], (1, 0x297A2D39, 0x2C1B3C6D), strict=False)) % 2**32


def shingles(text):
    words = re.findall(r"[^\W_]+", text.casefold())
    return {tuple(words[at : at + 3]) for at in range(max(len(words) - 2, 1)) if words}


def alike(one, other):
    signed = minhash.minhash_texts([one, other])
    return minhash.jaccard(signed.shingle_set(0), signed.shingle_set(1))


def test_permutations_are_those_of_datasketch():
    theirs = MinHash(minhash.PERMUTATIONS, minhash.SEED, scheme="affine32").permutations
    assert np.array_equal(minhash.permutations(), theirs)


@quick
@given(st.lists(st.text("abZ09ЖжßΣ한 \n.,-—", max_size=60), max_size=5))
def test_signatures_are_bit_identical_to_datasketch(texts):
    texts = [*texts, prose(1, 100)]
    for text, ours in zip(texts, minhash.minhash_texts(texts).signatures, strict=True):
        theirs = MinHash(minhash.PERMUTATIONS, minhash.SEED, hashfunc=shingle_hash, scheme="affine32")
        for shingle in shingles(text):
            theirs.update(shingle)
        assert np.array_equal(ours, theirs.hashvalues)


@quick
@given(st.text("abc ", max_size=80), st.text("abc ", max_size=80))
def test_jaccard_is_exact(one, other):
    ones, others = shingles(one), shingles(other)
    assert alike(one, other) == len(ones & others) / max(len(ones | others), 1)


@quick
@given(st.lists(st.text(st.characters() | st.sampled_from("a 中\ud800😀ー"), max_size=20), max_size=6))
def test_any_text_is_signed_the_same_alone_and_in_a_batch(texts):
    together = minhash.minhash_texts(texts)
    for at, text in enumerate(texts):
        assert np.array_equal(together.in_reading_order(at), minhash.minhash_texts([text]).shingles)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Die Straße ist lang", "DIE STRASSE\nIST, LANG!"),
        ("Le café est fermé", "Le cafe est ferme\u0301"),
        ("total １２ euros", "total 12 euros"),
        ("本日は晴天なり、明日は雨", "本日は晴\n天なり 明日は雨"),
        ("ok", "OK."),
    ],
)
def test_spelling_and_layout_do_not_count(one, other):
    assert alike(one, other) == 1


@pytest.mark.parametrize(
    ("one", "other"), [("rate of 2 percent", "rate of 3 percent"), ("yes", "no"), ("", ""), ("?", "?")]
)
def test_figures_count_and_empty_texts_are_like_nothing(one, other):
    assert alike(one, other) == 0


@pytest.mark.parametrize("letters", [range(0x4E00, 0x5200), range(0x3041, 0x3094), range(0x0E01, 0x0E2F)])
def test_scripts_without_spaces_shingle_by_character(letters):
    one, other = ("".join(map(chr, np.random.default_rng(seed).choice(letters, 20_000))) for seed in (1, 2))
    assert alike(one[:500], one[:250] + one[251:500]) > 0.95
    assert alike(one, other) < 0.01


def test_a_signature_works_in_datasketch():
    one, other = prose(1, 400), prose(1, 400) + prose(2, 200)
    assert minhash.lean_minhash(one).jaccard(minhash.lean_minhash(other)) == pytest.approx(alike(one, other), abs=0.15)
