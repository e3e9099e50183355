import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.settings import GroupingSettings
from dedup_assets.text.similarity.fingerprints import PICTURE_DISTANCE, concatenate, fingerprint
from dedup_assets.text.similarity.groups import group_in_memory, shingle_documents
from dedup_assets.text.similarity.minhash import jaccard
from dedup_assets.text.similarity.thresholds import GroupingInput
from dedup_assets_tests.makers import edited, prose

WORDS = prose("chain", 2_000).split()


def window(start):
    return GroupingInput("owner", " ".join(WORDS[start : start + 300]))


def principals(subjects, **grouping):
    return {key: each.principal for key, each in group_in_memory(subjects, GroupingSettings(**grouping)).items()}


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(0, 600), max_size=30))
def test_every_member_is_similar_to_a_principal_that_is_no_member(starts):
    subjects = list(map(window, starts))
    groups, found = group_in_memory(subjects, GroupingSettings()), shingle_documents(range(len(subjects)), subjects)
    for member, each in groups.items():
        assert each.principal not in groups
        assert each.similarity == jaccard(found[member].shingles, found[each.principal].shingles) >= 0.65
    leaders = [peer for peer in found if peer.id not in groups]
    assert all(jaccard(a.shingles, b.shingles) < 1 for a in leaders for b in leaders if a is not b)


def test_a_newcomer_joins_the_most_similar_principal():
    assert principals([window(0), window(1), window(90), window(91), window(50)]) == {1: 0, 3: 2, 4: 2}


def test_an_original_gathers_the_copies_that_came_before_it():
    assert principals([window(0), window(100), window(50)]) == {0: 2, 1: 2}


def test_the_stricter_threshold_of_two_types_holds():
    def pair(*types):
        return [GroupingInput("owner", window(at * 40).text, kind) for at, kind in enumerate(types)]

    assert principals(pair("text", "text"), thresholds={"pdf": 0.95}) == {1: 0}
    assert principals(pair("pdf", "pdf"), thresholds={"pdf": 0.95}) == {}
    assert principals(pair("text", "pdf"), thresholds={"pdf": 0.95}) == {}


def test_conversions_and_readings_have_an_allowance():
    text = window(80).text
    assert principals([window(0), GroupingInput("owner", text)]) == {}
    assert principals([window(0), GroupingInput("owner", text, "pdf")]) == {1: 0}
    assert principals([window(0), GroupingInput("owner", text, ocr=True)]) == {1: 0}
    assert principals([window(0), GroupingInput("owner", text, "pdf")], conversion_allowance=0) == {}


def test_pictures_group_by_the_distance_of_their_hashes():
    rng = random.Random(1)

    def picture(bits, flips=0):
        flipped = bits ^ sum(1 << at for at in rng.sample(range(64), flips))
        return GroupingInput("owner", "", picture_hash=flipped - 2**63)

    hashes = [rng.getrandbits(64) for _ in range(100)]
    subjects = [picture(bits, flips) for flips in (0, 4, PICTURE_DISTANCE + 1) for bits in hashes]
    found = principals(subjects[:200])
    assert found == {at + 100: at for at in range(100)}
    assert principals(subjects[:100] + subjects[200:]) == {}


def test_documents_without_words_are_not_grouped():
    assert principals([GroupingInput("owner", text, name="scan") for text in ("", "", "...", "...")]) == {}


def test_bills_on_one_template_form_one_group():
    template = prose("bill", 150)
    assert set(principals([GroupingInput("owner", edited(template, n, 3)) for n in range(1_000)]).values()) == {0}


def test_fingerprints_made_in_parts_equal_those_made_together():
    subjects = [window(0), GroupingInput("owner", ""), window(500)]
    whole, parts = fingerprint(subjects, 3), concatenate([fingerprint(subjects[:2], 3), fingerprint(subjects[2:], 3)])
    assert np.array_equal(whole.buckets, parts.buckets)
    assert np.array_equal(whole.signed.shingle_set(2), parts.signed.shingle_set(2))


def texts(*each):
    return [GroupingInput("owner", text) for text in each]


def respelled(text):
    """Every ninth word gains a letter, as markup and Greek letters make it do between two exports."""
    return " ".join(f"{word}s" if at % 9 == 0 else word for at, word in enumerate(text.split()))


def test_a_short_text_is_grouped_although_it_is_respelled_or_cut_short():
    text = prose("abstract", 240)
    for copy in (respelled(text), text[: len(text) // 2] + "... (truncated)"):
        for pair in (texts(text, copy), texts(copy, text)):
            assert 0.3 < group_in_memory(pair, GroupingSettings())[1].similarity < 0.65
            assert principals(pair, threshold=0.8) == {}
        assert principals([GroupingInput("owner", text, invoice=True), *texts(copy)]) == {}


def test_a_short_text_that_is_reworded_or_has_other_figures_is_not():
    text = prose("abstract", 240)
    half = len(text) // 2
    figures = [
        " ".join(f"{word} {n + at}" if at % 9 == 0 else word for at, word in enumerate(text.split())) for n in (0, 444)
    ]
    assert principals(texts(text, edited(text, 1, 22))) == {}
    for pair in (texts(text, text[:half] + prose("other", 96)), texts(text, text[half:]), texts(*figures)):
        assert principals(pair) == {}


@pytest.mark.parametrize(
    ("terms", "grouped"), [(("commit", "revert"), False), (("tumour", "tumor"), True), (("beta", "\u03b2"), True)]
)
def test_a_term_may_be_spelled_otherwise_throughout_but_not_swapped(terms, grouped):
    words = prose("page", 240).split()
    pair = [" ".join(term if at % 11 == 0 else word for at, word in enumerate(words)) for term in terms]
    assert bool(principals(texts(*pair))) == grouped


@pytest.mark.parametrize(
    ("first", "second", "flipped", "grouped"),
    [
        ("8", "", 0b11, True),
        ("8", "O", 0b11, True),
        ("Harbour at dawn in June", "", 0b11, True),
        ("Harbour at dawn", "Harbour at davvn", 0b11, True),
        ("Meter 4471", "Meter 4478", 0b11, False),
        ("8", "8", 2**30 - 1, False),
        ("No parking beyond this gate", "No parking beyond this gate", 2**30 - 1, True),
    ],
)
def test_what_ocr_reads_in_a_picture_parts_it_from_a_copy_only_if_it_contradicts(first, second, flipped, grouped):
    bits = 0x1234_5678_9ABC_DEF0
    pair = [
        GroupingInput("owner", first, picture_hash=bits),
        GroupingInput("owner", second, picture_hash=bits ^ flipped),
    ]
    assert bool(principals(pair)) == grouped


def test_a_scan_of_a_few_words_is_grouped_with_its_original():
    words = "No parking beyond this gate"
    assert principals([GroupingInput("owner", words, picture_hash=7, ocr=True), *texts(words)]) == {1: 0}
