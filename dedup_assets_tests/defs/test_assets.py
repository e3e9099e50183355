"""The assets and their checks, as the UI would materialise and show them."""

import time

from dedup_assets import Corpus
from dedup_assets.actions import lifecycle
from dedup_assets.defs import assets
from dedup_assets.records import Report
from dedup_assets.stages import pipeline
from dedup_assets_tests.defs.ticking import forget_claims, latest_check, shown, status
from dedup_assets_tests.makers import edited, prose

OLD, NEW = "2026-03-01", "2026-04-01"


def deliver(harness, day, name, text, owner="acme"):
    harness.list(harness.manifest([{"id": name, "text": text, "received": day, "owner": owner}], f"{name}.csv"))


def materialise(ticking, day, *assets):
    return ticking.execute({"dagster/partition": day}, assets or None)


def added(harness):
    return {name for kind, name in harness.changes() if kind == "added"}


def plant_a_copy(harness):
    deliver(harness, OLD, "first", prose(1))
    pipeline.process(harness.home)
    forget_claims(harness)
    deliver(harness, OLD, "copy", prose(1))


def test_what_a_check_has_rejected_is_published_by_nothing_until_it_is_mended(ticking):
    harness, instance = ticking.harness, ticking.instance
    plant_a_copy(harness)
    deliver(harness, OLD, "other", prose(1), owner="globex")
    assert not materialise(ticking, OLD).success
    deliver(harness, NEW, "later", prose(2))
    assert materialise(ticking, NEW).success
    with Corpus(settings=harness.home.settings) as corpus:
        by_hand = corpus.add(prose(3).encode()).document_id
        published = {harness.id(name) for name in ("first", "other", "later")} | {by_hand}
        assert added(harness) == {each.document_id for each in harness.documents()} == published
    assert status(instance, "loaded_documents", [OLD, NEW]) == ["FAILED", "MATERIALIZED"]
    red = latest_check(instance, "unique_documents", "unique_bytes")
    assert (red.passed, red.severity.value, red.metadata["days"].value) == (False, "ERROR", [OLD])

    lifecycle.delete(harness.home, [harness.id("first")])
    assert materialise(ticking, OLD).success
    assert latest_check(instance, "unique_documents", "unique_bytes").passed
    assert harness.id("copy") in added(harness)


def test_a_run_checks_what_it_would_publish_of_other_days(ticking):
    plant_a_copy(ticking.harness)
    pipeline.process(ticking.harness.home, end="near_duplicate_groups")
    assert materialise(ticking, NEW).success
    assert added(ticking.harness) == {ticking.harness.id("first")}


def test_an_asset_says_how_many_deliveries_wait_for_earlier_ones(ticking, capfd):
    deliver(ticking.harness, OLD, "a", prose(1))
    assert materialise(ticking, OLD, "unique_documents").success
    assert shown(ticking.instance, "unique_documents", OLD)["waiting"] == 1
    assert "1 deliveries wait" in capfd.readouterr().err
    materialise(ticking, OLD)
    assert {shown(ticking.instance, asset, OLD)["waiting"] for asset in pipeline.STAGES} == {0}


def test_an_older_day_is_shown_anew_when_its_document_gains_a_group(ticking):
    deliver(ticking.harness, OLD, "a", prose(1))
    materialise(ticking, OLD)
    assert shown(ticking.instance, "near_duplicate_groups", OLD)["grouped"] == 0
    deliver(ticking.harness, NEW, "b", edited(prose(1), 1, 3))
    materialise(ticking, NEW)
    assert shown(ticking.instance, "near_duplicate_groups", OLD)["grouped"] == 1


def test_a_step_lasts_as_long_as_its_stage(ticking, monkeypatch):
    monkeypatch.setattr(assets, "extract_structure", lambda *_: time.sleep(1) or Report())
    deliver(ticking.harness, OLD, "a", prose(1))
    events = materialise(ticking, OLD).events_for_node("extracted_structure")
    (success,) = [each for each in events if each.is_step_success]
    own = shown(ticking.instance, "extracted_structure", OLD)["this_run"]["seconds"]
    assert success.step_success_data.duration_ms / 1_000 >= own >= 1
