"""What consumers are told of texts and bodies."""

import pytest
from msgspec.structs import replace

from dedup_assets.actions.handoff import payable_pages
from dedup_assets.actions.reprocess import find_stale, reprocess
from dedup_assets.reports.changes import change_pages
from dedup_assets.text import normalise
from dedup_assets_tests.actions.payables import invoice
from dedup_assets_tests.makers import html, prose

FOOTER = "Copyright Harbour Timber Ltd"
CLAUSE = "Goods may be returned within {} days, provided that they have not been cut or treated."


def updates(harness):
    """For each `updated`, the document's source id and whether its body has changed."""
    changes = [each for page in change_pages(harness.home) for each in page if each.kind == "updated"]
    return [(each.document.sources[0].source_id, each.body_changed) for each in changes]


@pytest.mark.parametrize("layout", ["{clause}\n\n{own}", "{own}\n\n{clause}"])
def test_a_new_figure_in_a_clause_on_every_page_changes_every_body(harness, layout):
    for days in (30, 14):
        for number in range(8):
            harness.put(f"{number}.html", html(layout.format(clause=CLAUSE.format(days), own=prose(number, 100))))
        harness.run(harness.feed(mode="mirror"))
    successors = [each for page in change_pages(harness.home) for each in page if each.supersedes]
    assert [(each.body_changed, "14 days" in each.document.body) for each in successors] == [(True, True)] * 8


@pytest.mark.parametrize("grouping", [True, False])
@pytest.mark.parametrize(("repeated", "told"), [(FOOTER, [("0", True), ("1", True)]), (CLAUSE, [])])
def test_a_model_that_changes_a_published_body_tells_an_index_and_not_payables(harness, grouping, repeated, told):
    harness.reopen(grouping={"enabled": grouping})
    rows = [invoice(str(n), text=f"{prose(n, 100)}\n\n{repeated}", number=f"N-{n + 11}") for n in range(8)]
    for count in (2, 8, 8):
        harness.run(harness.manifest(rows[:count]))
    assert updates(harness) == told
    assert (repeated in harness.document("0").body) == (not told)
    assert [each.kind for page in payable_pages(harness.home) for each in page] == ["added"] * 8


def test_new_versions_report_only_the_texts_that_they_change(harness, monkeypatch):
    harness.reopen(workers=1)
    harness.run(harness.manifest([invoice("a", text="Rate: 4.5"), invoice("b", text="Rate: none", total="7.00")]))
    original = normalise.normalise

    def with_another_hash(structure):
        text = original(structure)
        return replace(text, text=text.text.replace("4.5", "4.6"), text_hash=text.text_hash[::-1])

    monkeypatch.setattr(normalise, "normalise", with_another_hash)
    monkeypatch.setattr(normalise, "VERSION", "next")
    harness.home.workers.close()  # Those that start now have the changes.
    reprocess(harness.home, find_stale(harness.home, [harness.id("a"), harness.id("b")]))
    assert updates(harness) == [("a", True)]
    assert [each.kind for page in payable_pages(harness.home) for each in page] == ["added"] * 2
