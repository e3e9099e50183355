"""Any one change to a file parts it from the original, unless that change is on its format's inert list."""

from random import Random

import pytest

from dedup_assets_tests.formats.sameness import SAME_LOOK, SAME_TEXT, parted, same
from dedup_assets_tests.proofs.variants import FORMATS

ROUNDS = 3
"""Each with other values for the arguments that stay the same. PDFs are slow, and get one."""
LOOKED_AT = ("pdf", "picture")


def pairs(kind, name):
    random = Random(f"{kind} {name}")
    return [pair for _ in range(1 if "pdf" in kind else ROUNDS) for pair in FORMATS[kind].near_pairs(name, random)]


@pytest.mark.parametrize(
    ("kind", "name"),
    [(kind, name) for kind, each in FORMATS.items() for name, values in each.counts.items() if len(values) > 1],
)
def test_a_change_parts_the_pair(kind, name):
    assert [values for values, files in pairs(kind, name) if not parted(*files)] == []


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind, each in FORMATS.items() for name in each.inert])
def test_an_inert_change_does_not(kind, name):
    proof = SAME_LOOK if kind in LOOKED_AT else SAME_TEXT
    assert [values for values, files in pairs(kind, name) if not same(*files, proof)] == []
