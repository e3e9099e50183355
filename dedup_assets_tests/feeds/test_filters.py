from datetime import date

import pytest

from dedup_assets.feeds.filters import filters_for
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings

DAY = date(2026, 3, 2)


def stopped_by(name, day=DAY, location=None, **settings):
    item = Item(source_id=name, location=location or f"/in/{name}")
    feed = FeedSettings(**{"location": "/in/feed.csv" if "kind" in settings else "/in"} | settings)
    return next((each.name for each in filters_for(feed) if not each.passes(item, day)), None)


@pytest.mark.parametrize(
    ("reason", "names"),
    [
        ("lock_file", ["~$x.docx", "a/.~lock.x.odt#"]),
        ("partial_download", ["x.pdf.part", "X.CRDOWNLOAD", "x.pdf.tmp", "~WRL0001.tmp"]),
        ("sync_stub", ["x.gdoc", ".x.pdf.icloud"]),
        ("system_file", [".DS_Store", "a/Thumbs.db", "._x.pdf", "x.pdf:Zone.Identifier"]),
        (None, ["x.part1.pdf", "scan1.tmp", "~notes.txt", "~$old/x.pdf", "my thumbs.db", ".profile", "counterpart"]),
    ],
)
def test_clutter_is_known_by_its_name(reason, names):
    assert [stopped_by(name) for name in names] == [reason] * len(names)


@pytest.mark.parametrize(
    ("pattern", "matched", "missed"),
    [
        ("*.pdf", "a/b/X.PDF", "a/x.pdf.txt"),
        ("drafts", "a/drafts/x.pdf", "a/drafts2/x.pdf"),
        ("drafts/", "drafts/x.pdf", "x.pdf"),
        ("/drafts", "drafts/x.pdf", "a/drafts/x.pdf"),
        ("a/*.pdf", "a/x.pdf", "a/b/x.pdf"),
        ("a/**/x?.[pt]*", "a/x1.txt", "a/b/x1.doc"),
        ("[!a]*.pdf", "b.pdf", "a.pdf"),
        ("c++ (1).pdf", "c++ (1).pdf", "c 1.pdf"),
        ("Entw\u00fcrfe", "Entwu\u0308rfe/x.pdf", "Entwurfe/x.pdf"),
    ],
)
def test_include_and_exclude(pattern, matched, missed):
    assert [stopped_by(name, include=[pattern]) for name in (matched, missed)] == [None, "include"]
    assert [stopped_by(name, exclude=[pattern]) for name in (matched, missed)] == ["exclude", None]


def test_both_ends_of_a_period_belong_to_it():
    days = [date(2026, 3, day) for day in (1, 2, 3)]
    assert [stopped_by("a", day, since=DAY, until=DAY) for day in days] == ["since", None, "until"]


def test_a_manifest_row_goes_by_its_location_and_inline_text_by_nothing():
    settings = {"kind": "manifest", "include": ["docs/*.pdf"]}
    assert stopped_by("7", location="/in/docs/a.pdf", **settings) is None
    assert stopped_by("7", location="https://example.com/docs/a.pdf?page=1", **settings) is None
    assert stopped_by("docs/a.pdf", location="/in/docs/a.txt", **settings) == "include"
    assert stopped_by("7.part", location="/in/feed.csv#7.part", **settings) is None
