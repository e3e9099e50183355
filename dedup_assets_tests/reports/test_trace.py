from datetime import date, timedelta

import pytest

from dedup_assets.actions.purge import purge
from dedup_assets.feeds.filters import filters_for
from dedup_assets.reports import trace as tracing
from dedup_assets.reports.trace import record_trace, recorded_trace, trace_day
from dedup_assets_tests.makers import edited, html, prose

DAY = date(2026, 3, 2)


def rows(day, count):
    return [{"id": f"{day} {n}", "text": prose(f"{day} {n}", 20), "received": day} for n in range(count)]


def test_every_delivery_is_counted_at_every_filter_and_branch(harness):
    files = {"a.txt": prose(1), "b.txt": prose(1), "c.html": html(prose(1)), "d.txt": edited(prose(1), 1, 2)}
    for name, content in (files | {"~$a.docx": "lock", "e.log": "log", "f.bin": b"\0\1\2" * 9}).items():
        harness.put(name, content)
    harness.run(feed := harness.feed(exclude=["*.log"]))
    trace = trace_day(harness.home, harness.home.settings.today())
    assert [step.name for step in trace.steps if step.kind == "filter"] == [each.name for each in filters_for(feed)]
    taken = {step.name: step.taken for step in trace.steps if step.taken}
    assert taken == {"lock_file": 1, "exclude": 1, "unreadable": 1, "same_bytes": 1, "same_text": 1, "group": 2}
    assert [step.entered for step in trace.steps] == [7, *(step.passed for step in trace.steps[:-1])]
    assert (trace.steps[-1].passed, trace.warnings) == (len(harness.documents()), [])
    (sample,) = next(step for step in trace.steps if step.name == "exclude").taken_samples
    assert (sample.source_id, sample.delivery_id) == ("e.log", harness.delivery("e.log").delivery_id)


def test_a_date_filter_that_starves_the_step_behind_it(harness):
    harness.run(harness.manifest(rows(DAY, 6), name="filings", since=date(2062, 1, 1)))
    assert trace_day(harness.home, DAY).warnings == [
        "filings: the filter since takes 6 of 6 deliveries",
        "filings: fetch gets nothing of 6 deliveries: since takes the last of them",
    ]


@pytest.mark.parametrize(
    ("days_before", "silent"),
    [([1, 2, 3], True), ([7, 14, 21], True), ([1], False), ([2, 3, 4, 5, 6, 9, 10, 11, 12, 13], False)],
    ids=["daily", "weekly", "once", "not_on_this_weekday"],
)
def test_a_feed_that_usually_delivers_is_missed(harness, days_before, silent):
    harness.list(harness.manifest([row for back in days_before for row in rows(DAY - timedelta(back), 1)], name="f"))
    assert trace_day(harness.home, DAY).warnings == ["f: it usually delivers, and is silent"] * silent
    assert trace_day(harness.home, DAY, owner="other").warnings == []


def test_a_recorded_trace_keeps_its_counts_and_loses_what_is_purged(harness):
    harness.run(harness.manifest(rows(DAY, 1)))
    assert recorded_trace(harness.home, DAY) is None
    assert record_trace(harness.home, DAY) == recorded_trace(harness.home, DAY)
    purge(harness.home, owner="default")
    kept = recorded_trace(harness.home, DAY)
    assert kept.steps[-1].passed == 1
    assert not any(sample.source_id for step in kept.steps for sample in step.passed_samples)


def day_of(harness, day, new, copies):
    """Delivers that many new texts, and that many copies of one."""
    listed = rows(day, new) + [{"id": f"copy {day} {n}", "text": prose(0), "received": day} for n in range(copies)]
    harness.run(harness.manifest(listed, f"{day}.csv", name="f"))
    return trace_day(harness.home, day).warnings[:1]


@pytest.mark.parametrize("sampled", [1_000, 15])
@pytest.mark.parametrize(
    ("usual_copies", "new", "copies", "warned"),
    [(10, 30, 0, True), (10, 0, 30, True), (10, 20, 10, False), (10, 5, 0, False), (0, 30, 0, False)],
    ids=["nothing", "all", "as_usual", "too_few_to_tell", "never_any"],
)
def test_a_proof_that_suddenly_takes_all_or_nothing(harness, monkeypatch, sampled, usual_copies, new, copies, warned):
    monkeypatch.setattr(tracing, "_SAMPLED", sampled)
    for back in (3, 2, 1):
        assert not day_of(harness, DAY - timedelta(back), 20, usual_copies)
    warning = f"f: the proof same_bytes takes {copies} of {new + copies} deliveries"
    assert day_of(harness, DAY, new, copies) == [warning] * warned
