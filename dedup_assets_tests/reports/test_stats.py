from collections import Counter
from datetime import date

import pytest
from sqlalchemy import func, select, update

from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions.purge import purge
from dedup_assets.reports.stats import Agreement, stats
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.reporting import BLOCK, tallies
from dedup_assets.store.sql import bulk
from dedup_assets.store.views import Selection
from dedup_assets_tests.makers import prose

SELECTIONS = Selection(), Selection("acme"), Selection(None, date(2026, 3, 2), date(2026, 3, 3)), Selection("nobody")


def row(name, seed, day, owner="acme", **metadata):
    return {"id": name, "text": prose(seed, 40), "owner": owner, "received": f"2026-03-0{day}"} | metadata


@pytest.fixture
def filled(harness):
    """Each feed's deliveries lie in a block of their own."""
    feeds = {
        "wire": [row("a", 1, 1, category="News"), row("b", 2, 1, category="news"), row("x", 1, 2, "globex")],
        "portal": [row("a2", 1, 2, category="news "), row("b2", 2, 3, category="law"), row("c", 3, 3)],
        "mail": [row("d", 4, 4), row("d2", 4, 4), {"id": "lost", "location": "lost.txt", "owner": "acme"}],
        "late": [row("e", 5, 4)],
    }
    for name, rows in feeds.items():
        harness.run(harness.manifest(rows, f"{name}.csv", name=name))
        with harness.home.ledger.write() as connection:
            bulk.allocate_ids(connection, deliveries, BLOCK)
    return harness


def assert_true_to_the_deliveries(harness):
    for selection in SELECTIONS:
        first, last = selection.first_day or date.min, selection.last_day or date.max
        own = [
            each for each in harness.deliveries() if selection.owner in (None, each.owner) and first <= each.day <= last
        ]
        copies = [each for each in own if each.outcome == "duplicate"]
        counted = stats(harness.home, selection)
        assert +Counter(counted.outcomes) == Counter(each.outcome for each in own)
        assert +Counter(counted.duplicates) == Counter(each.reason for each in copies)
        assert counted.bytes_saved == sum(each.size for each in copies)
        assert sum(pair.matches for pair in counted.feed_pairs) == len(copies)
        assert {(each.day, each.feed): each.deliveries for each in counted.days} == Counter(
            (each.day, each.feed) for each in own
        )
    assert stats(harness.home).documents["live"] == len(harness.documents())


def test_feeds_are_compared_by_their_metadata(filled):
    counted = stats(filled.home)
    assert (counted.attempts, counted.rate, counted.extractions_saved) == (10, 3 / 9, 3)
    assert [(pair.feeds, pair.matches, pair.metadata) for pair in counted.feed_pairs] == [
        (("portal", "wire"), 2, {"category": Agreement(2, 1)}),
        (("mail", "mail"), 1, {}),
    ]


def test_kept_tallies_stay_true_through_every_change(filled):
    home = filled.home

    def kept(**columns):
        with home.ledger.read() as connection:
            return connection.scalar(select(func.count()).select_from(tallies).filter_by(**columns))

    assert kept(block=0) and kept(block=1)
    changes = [
        lambda: lifecycle.delete(home, [filled.id("a")]),
        lambda: lifecycle.restore(home, [filled.id("a")]),
        lambda: decisions.same(home, filled.id("a"), filled.id("c"), by="test"),
        lambda: decisions.undo(home, 1, by="test"),
        lambda: purge(home, [filled.id("b")]),
        lambda: purge(home, owner="globex"),
    ]
    for change in changes:
        # Two stale blocks are what it takes for them to be counted and kept again.
        with home.ledger.write() as connection:
            connection.execute(tallies.delete())
        assert_true_to_the_deliveries(filled)
        assert kept(block=0)
        change()
        assert_true_to_the_deliveries(filled)


def test_new_metadata_on_the_first_delivery_reaches_its_copies_tallies(filled):
    filled.run(filled.manifest([row("b", 2, 1, category="law")], "wire.csv", name="wire"))
    assert stats(filled.home).feed_pairs[0].metadata == {"category": Agreement(2, 2)}


def test_the_slowest_are_those_of_the_selection(filled):
    with filled.home.ledger.write() as connection:
        connection.execute(update(contents).values(seconds=contents.c.id))
    slowest = stats(filled.home, Selection("acme", last_day=date(2026, 3, 2))).slowest
    assert [each.document_id for each in slowest] == [filled.id("b"), filled.id("a")]
