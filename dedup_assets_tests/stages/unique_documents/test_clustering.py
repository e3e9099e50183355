"""Many files with one text and different looks."""

import pytest

from dedup_assets.stages.unique_documents.clustering import MOST_CANDIDATES
from dedup_assets.stages.unique_documents.comparing import Comparer
from dedup_assets_tests.makers import html, pdf, prose, resaved

TEXT = prose(1, 48)
CROWD = 40


def page(number, copy):
    return html(TEXT, after=f'<img src="chart-{number}.png">' + "<!-- saved again -->" * copy)


def form(number, copy):
    left, top = 60 + 60 * (number % 8), 300 + 60 * (number // 8)
    data = pdf(TEXT, touch=lambda page: page.draw_circle((left, top), 9, fill=(0, 0, 0)))
    return resaved(data) if copy else data


@pytest.mark.parametrize("make", [page, form])
def test_each_is_compared_with_a_few_and_finds_its_copy(harness, monkeypatch, make):
    compared, compare = [], Comparer.compare
    monkeypatch.setattr(Comparer, "compare", lambda self, pairs: (compared.extend(pairs), compare(self, pairs)))
    for copy in (False, True):
        for number in range(CROWD):
            harness.put(f"{number}-{copy}", make(number, copy))
        harness.run()
    assert harness.copies() == {frozenset({f"{number}-False", f"{number}-True"}) for number in range(CROWD)}
    assert len(compared) <= 2 * CROWD * MOST_CANDIDATES
