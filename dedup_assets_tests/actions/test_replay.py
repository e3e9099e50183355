import io
import zipfile
from datetime import date

import pytest

from dedup_assets.actions.replay import replay
from dedup_assets.settings import GroupingSettings, Limits, ProofSettings
from dedup_assets_tests.makers import edited, html, prose

DAY = date(2026, 3, 2)
DATED = {"name": "inbox", "date_pattern": "%Y-%m-%d"}


def zipped(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def filled(harness):
    history = {"one.txt": prose(1), "two.txt": prose(2), "three.txt": prose(3), "four.txt": prose(4)}
    day = {
        "one.html": html(prose(1)),
        "near.txt": edited(prose(2), 1, 10),
        "far.txt": edited(prose(3), 1, 28),
        "four.log": prose(4),
        "new.md": prose(5),
        "new.txt": prose(5),
        "more.zip": zipped("inner.txt", prose(6)),
    }
    for folder, files in (("2026-03-01", history), (DAY, day)):
        for name, content in files.items():
            harness.put(f"{folder}/{name}", content)
    harness.run(harness.feed(**DATED, exclude=["*.log"]))
    return harness


def changes(harness, **settings):
    made = replay(harness.home, DAY, harness.home.settings.model_copy(update=settings))
    return {each.source_id.partition("/")[2]: each.after for each in made.differences}


def test_the_same_settings_change_nothing(filled):
    assert changes(filled) == {}


def test_a_proof_switched_off_leaves_a_document_of_its_own(filled):
    found = changes(filled, proofs=ProofSettings(same_text=False))
    assert list(found) == ["one.html"]
    assert (found["one.html"].outcome, found["one.html"].principal_id) == ("new", filled.id("2026-03-01/one.txt"))


def test_thresholds_part_and_join_groups_with_the_history(filled):
    assert {
        name: each.principal_id for name, each in changes(filled, grouping=GroupingSettings(threshold=0.95)).items()
    } == {"near.txt": None}
    looser = changes(filled, grouping=GroupingSettings(threshold=0.5))
    assert {name: each.principal_id for name, each in looser.items()} == {"far.txt": filled.id("2026-03-01/three.txt")}


def test_other_filters_let_in_and_leave_out(filled):
    found = changes(filled, feeds=(filled.feed(**DATED, exclude=["*.md", "*.zip"]),))
    assert {name: each and (each.outcome, each.reason) for name, each in found.items()} == {
        "four.log": ("duplicate", "same_bytes"),
        "new.md": ("skipped", "exclude"),
        "new.txt": ("new", None),
        "more.zip": ("skipped", "exclude"),
        "more.zip!/inner.txt": None,
    }
    assert found["four.log"].document_id == filled.id("2026-03-01/four.txt")


def test_the_trace_shows_a_starved_step_before_the_setting_is_used(filled):
    other = filled.home.settings.model_copy(update={"feeds": (filled.feed(**DATED, until=date(2026, 3, 1)),)})
    made = replay(filled.home, DAY, other)
    assert made.before.warnings == [] and "the filter until takes 7 of 7" in made.after.warnings[0]


def test_nothing_is_written_to_the_real_home(filled):
    def state():
        files = (path for path in filled.home.settings.home.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if not path.name.endswith("-shm")}, filled.deliveries()

    before = state()
    assert "one.html" in changes(filled, feeds=(filled.feed(**DATED),), limits=Limits(file_size=1_000))
    assert state() == before


def test_patterns_that_only_a_listing_applies_are_named_as_not_replayed(filled):
    assert replay(filled.home, DAY, filled.home.settings).not_replayed == []
    feed = filled.feed(name="inbox", owner_pattern="{owner}/**", date_pattern="%Y-%d-%m", exclude=["*.log"])
    assert replay(filled.home, DAY, filled.home.settings.model_copy(update={"feeds": (feed,)})).not_replayed == [
        "inbox: its other owner_pattern is not replayed, so each delivery keeps its owner",
        "inbox: its other date_pattern is not replayed, so each delivery keeps its day",
    ]


def test_another_locale_applies_to_the_history_too(harness):
    bill = "Oak Works Ltd\n\nINVOICE\n\nInvoice number: A-17\nInvoice date: 03/04/2026\n\nTotal: EUR 120.00"
    harness.put("2026-03-01/bill.txt", bill)
    harness.put(f"{DAY}/again.txt", f"COPY\n\n{bill}")
    harness.run(harness.feed(**DATED, locale="en_GB"))
    assert harness.delivery(f"{DAY}/again.txt").reason == "same_invoice"
    assert changes(harness, feeds=(harness.feed(**DATED, locale="en_US"),)) == {}
