from datetime import date

import pytest

from dedup_assets import Corpus
from dedup_assets.errors import UsageError
from dedup_assets.reports import tables
from dedup_assets.store.views import Selection
from dedup_assets_tests.actions.payables import invoice
from dedup_assets_tests.makers import edited, prose

TEXT = prose(1)


def kept(harness, **query):
    """The source ids of the documents that are given, and the number left out."""
    counts = []
    asked = tables.TableQuery("documents", one_per_group=True, **query)
    pages = tables.pages(harness.home, asked, lambda _, count: counts.append(count))
    return [each.sources[0].source_id for page in pages for each in page], *counts


@pytest.fixture
def revisions(harness):
    rows = [
        {"id": "long", "text": f"{TEXT} {prose(2, 10)}", "received": "2024-03-02"},
        {"id": "new", "text": edited(TEXT, 1, 1), "received": "2024-03-03"},
        {"id": "old", "text": TEXT, "received": "2024-03-01"},
        {"id": "alone", "text": prose(3), "received": "2024-03-03"},
    ]
    harness.run(harness.manifest(rows))
    return harness


@pytest.mark.parametrize(("keep", "name"), [(None, "old"), ("earliest", "old"), ("newest", "new"), ("longest", "long")])
def test_the_one_asked_for_stands_for_its_group(revisions, keep, name):
    assert kept(revisions, keep=keep) == ([name, "alone"], 2)


def test_it_is_chosen_among_the_selected(revisions):
    assert kept(revisions, selection=Selection(first_day=date(2024, 3, 2))) == (["long", "alone"], 1)


def test_only_an_invoice_with_the_same_supplier_number_and_kind_is_left_out(harness):
    fields = {
        "first": {"number": "A-1"},
        "next": {"number": "A-2"},
        "other supplier": {"number": "A-1", "supplier": "Lorn Tiles"},
        "credit": {"number": "A-1", "kind": "credit note"},
        "unread": {"number": ""},
        "unread too": {"number": ""},
        "reissue": {"number": "A-1"},
    }
    rows = [
        invoice(name, text=edited(TEXT, n, 1), total=f"{n + 1}00.00", **own)
        for n, (name, own) in enumerate(fields.items())
    ]
    harness.run(harness.manifest(rows))
    assert len({each.group_id for each in harness.documents()}) == 1
    assert kept(harness) == (list(fields)[:-1], 1)
    assert kept(harness, keep="newest") == (list(fields)[1:], 1)


def test_a_corpus_takes_the_choice_and_logs_what_it_leaves_out(revisions, caplog):
    with Corpus(settings=revisions.home.settings) as corpus:
        assert corpus.frame("documents", one_per_group=True, keep="newest").document_id[0] == revisions.id("new")
        [page] = corpus.pages("blocks", one_per_group=True, keep="longest")
        assert page[0].document_id == revisions.id("long")
        assert caplog.messages == ["one per group: 2 documents left out"] * 2
        for wrong in ({"keep": "newest"}, {"one_per_group": True, "keep": "best"}):
            with pytest.raises(UsageError):
                corpus.table("documents", **wrong)
