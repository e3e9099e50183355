import json
import os
from datetime import date

import pytest

from dedup_assets.feeds import Download
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings
from dedup_assets.stages import pipeline
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import prose


def test_a_second_run_reads_nothing_and_changes_nothing(harness):
    for i in range(6):
        harness.put(f"{i}.txt", prose(i % 4))
    harness.run()
    before = harness.deliveries(), harness.documents(), harness.changes()
    reports = harness.run()
    assert (harness.deliveries(), harness.documents(), harness.changes()) == before
    assert harness.listings[0].counts["unchanged"] == 6
    assert not any(sum(report.values()) for report in reports.values())
    assert pipeline.days_with_work(harness.home) == []


def test_a_touched_file_is_read_again_but_makes_no_revision(harness):
    path = harness.put("a.txt", prose(1))
    harness.run()
    before = harness.deliveries(), harness.changes()
    os.utime(path, (1e9, 1e9))
    assert harness.run()["fetched_files"]["unchanged"] == 1
    assert (harness.deliveries(), harness.changes()) == before
    assert harness.run()["fetched_files"]["attempted"] == 0


def test_a_reused_name_is_another_document(harness):
    for seed in (1, 2, 1):
        harness.put("scan.txt", prose(seed))
        harness.run()
    assert [(each.revision, each.outcome) for each in harness.deliveries()] == [
        (1, "new"),
        (2, "new"),
        (3, "duplicate"),
    ]


def test_inline_text_under_a_reused_id_is_kept_even_if_no_run_came_between(harness):
    for seed in (1, 2):
        (harness.root / "rows.jsonl").write_text(json.dumps({"id": "7", "text": prose(seed)}))
        harness.list(harness.feed(harness.root / "rows.jsonl", kind="manifest"))
    pipeline.process(harness.home)
    assert len(harness.documents()) == 2


def test_ids_do_not_depend_on_the_home(harness, tmp_path):
    other = Harness(tmp_path / "other", workers=1)
    for each in (harness, other):
        each.put("a.txt", prose(1))
        each.run(each.feed(name="inbox"))
    other.home.close()
    assert harness.id("a.txt") == other.id("a.txt")


def test_changed_metadata_is_recorded_without_a_fetch_or_a_document(harness):
    path = harness.put("a.txt", prose(1))
    for category in ("bill", "letter", "bill"):
        reports = harness.run(harness.manifest([{"location": path, "id": "a", "category": category}]))
        assert [each.metadata for each in harness.deliveries()] == [{"category": category}]
    assert reports["fetched_files"]["attempted"] == 0
    assert [kind for kind, _ in harness.changes()] == ["added", "sources_changed", "sources_changed"]


def test_a_file_moved_away_after_its_fetch_is_no_failure(harness):
    feed = harness.manifest([{"location": harness.put("a.txt", prose(1)), "id": "a"}])
    harness.run(feed)
    (harness.inbox / "a.txt").unlink()
    harness.run(feed)
    assert [each.outcome for each in harness.deliveries()] == ["new"]


@pytest.mark.parametrize("stated", ["1969-07-20", "2999-01-01"])
def test_a_day_outside_the_calendar_becomes_today(harness, stated):
    harness.run(harness.manifest([{"location": harness.put("a.txt", prose(1)), "id": "a", "received": stated}]))
    assert (harness.delivery("a").day, harness.delivery("a").flags) == (
        harness.home.settings.today(),
        ["date_out_of_range"],
    )


def test_a_skipped_file_has_a_reason_and_is_taken_once_the_filter_goes(harness):
    harness.put("2026-03-01/a.txt", prose(1))
    harness.run(harness.feed(date_pattern="%Y-%m-%d", since=date(2026, 4, 1)))
    assert [(each.outcome, each.reason) for each in harness.deliveries()] == [("skipped", "since")]
    harness.run(harness.feed(date_pattern="%Y-%m-%d"))
    assert [(each.outcome, each.reason) for each in harness.deliveries()] == [("new", None)]


def test_a_file_still_being_written_waits(harness):
    path = harness.put("a.txt", prose(1))
    assert harness.list(wait_for_writers=True)[0].counts["waiting"] == 1
    assert harness.deliveries() == []
    os.utime(path, (1e9, 1e9))
    assert harness.list(wait_for_writers=True)[0].counts["recorded"] == 1


class Breaking:
    """Gives one new item at each listing, and then breaks."""

    def __init__(self, feed, settings):
        pass

    def items(self, cursor):
        number = int(cursor.value or 0)
        yield Item(source_id=str(number), location=f"api:{number}")
        cursor.value = str(number + 1)
        raise ConnectionError("gone away")

    def fetch(self, item, validator):
        return Download([prose(item.source_id).encode()])


def test_a_feed_that_breaks_keeps_its_items_and_cursor_and_stops_no_other(harness):
    harness.put("a.txt", prose("a"))
    own = FeedSettings(name="api", location="api", kind=f"{__name__}:Breaking")
    for _ in range(2):
        harness.run(own, harness.feed())
    assert "gone away" in str(harness.listings[0].problem)
    assert harness.copies() == {frozenset({name}) for name in ("0", "1", "a.txt")}
