"""Each check passes on a sound home, whatever was done to it, and fails when its fault is planted."""

import shutil
from datetime import date, timedelta

import pytest
from sqlalchemy import text

from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions.purge import purge
from dedup_assets.checks import CHECKS, DEEP_CHECKS, run_checks
from dedup_assets.formats.text import plain
from dedup_assets.records import Scope
from dedup_assets.settings import GroupingSettings, ProofSettings, Settings
from dedup_assets.stages import pipeline
from dedup_assets.stages.unique_documents.judgement import BatchJudge
from dedup_assets.store import claims
from dedup_assets.text.similarity import reference
from dedup_assets_tests.actions.payables import invoice
from dedup_assets_tests.makers import edited, html, prose

FIRST, SECOND = "2026-03-01", "2026-03-02"
SCOPES = [Scope(), Scope(days=(date.fromisoformat(SECOND),))]
BY_NAME = {check.name: check for check in CHECKS + DEEP_CHECKS}


def check(harness, name, scope=Scope()):
    return BY_NAME[name].run(harness.home, scope)


def faults(harness):
    """All but the known pairs, which do not depend on what the home holds."""
    scopes = [Scope(), Scope(days=tuple({each.day for each in harness.deliveries()}))]
    results = [check(harness, name, scope) for name in BY_NAME.keys() - {"known_pairs"} for scope in scopes]
    return {result.name: result.message for result in results if not result.passed}


def sql(harness, statement):
    with harness.home.ledger.write() as connection:
        connection.execute(text(statement))


def deliver(harness, day, *rows, **intent):
    return harness.run(harness.manifest([{"received": day} | row for row in rows], f"{day}.csv"), **intent)


def row(name, content, **columns):
    return {"id": name, "text": content} | columns


@pytest.fixture
def filled(harness):
    deliver(harness, FIRST, row("a", prose(1)), row("b", prose(2)))
    deliver(harness, SECOND, row("copy", prose(1)), row("c", prose(3)), row("near", edited(prose(3), 1, 3)))
    return harness


def test_a_sound_home_passes_every_check(filled):
    results = run_checks(filled.home, deep=True)
    assert [each.name for each in results if each.passed] == list(BY_NAME)


def test_no_legitimate_action_is_a_fault(filled):
    home = filled.home
    actions = [
        lambda: lifecycle.delete(home, [filled.id("b")]),
        lambda: deliver(filled, "2026-03-03", row("b2", prose(2)), row("page", html(prose(3)))),
        lambda: lifecycle.restore(home, [filled.id("b")]),
        lambda: deliver(filled, "2026-03-04", row("forced", prose(1)), force=True),
        lambda: deliver(filled, "2026-03-05", row("old", prose(7)), row("old2", prose(1)), baseline=True),
        lambda: deliver(filled, "2026-03-06", row("x", prose(1), owner=""), row("y", prose(1), owner="")),
        lambda: decisions.split(home, filled.delivery("page").delivery_id, by="test"),
        lambda: decisions.same(home, filled.id("c"), filled.id("near"), by="test"),
        lambda: decisions.undo(home, decisions.history(home)[0].decision_id, by="test"),
        lambda: decisions.supersedes(home, filled.id("near"), filled.id("c"), by="test"),
        lambda: lifecycle.delete(home, [filled.id("old")]),
        lambda: lifecycle.restore(home, [filled.id("old")]),
        lambda: purge(home, [filled.id("a"), filled.id("near")]),
        lambda: purge(home, owner="default"),
    ]
    for number, action in enumerate(actions):
        action()
        assert faults(filled) == {}, number


def test_a_mirror_is_no_fault(harness):
    mirror = harness.feed(mode="mirror", max_retired_share=1)
    for seed in (1, 2, 1, None):
        path = harness.put("a.txt", prose(seed))
        if seed is None:
            path.unlink()
        harness.run(mirror)
        assert faults(harness) == {}


def test_a_run_that_is_under_way_is_no_fault(filled):
    filled.list(filled.manifest([row("again", prose(1)), row("new", prose(9))], "more.csv"))
    with filled.home.ledger.write() as connection:
        connection.execute(text("UPDATE documents SET judged = 'again', dirty = true WHERE id = 1"))
    for stage in pipeline.AFTER_LISTING.values():
        assert faults(filled) == {}
        stage(filled.home, Scope())


def test_invoices_that_a_review_joins_may_share_a_key(harness):
    deliver(harness, FIRST, invoice("a", number="7001", iban="DE02120300000000202051"))
    deliver(harness, SECOND, invoice("b", number="7002"))
    sql(harness, "UPDATE documents SET invoices = (SELECT invoices FROM documents WHERE id = 1)")
    assert not check(harness, "unique_invoices").passed
    decisions.both_stand(harness.home, harness.id("a"), harness.id("b"), by="test")
    assert faults(harness) == {}


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("unique_bytes", row("a", prose(1)), row("b", prose(1))),
        ("unique_text", row("a", prose(1)), row("b", html(prose(1)))),
        ("unique_invoices", invoice("a", number="7001"), invoice("b", number="7001")),
    ],
)
def test_a_lookup_that_finds_nothing_is_caught(harness, monkeypatch, scope, name, first, second):
    deliver(harness, FIRST, first)
    sql(harness, "DELETE FROM claims")
    with monkeypatch.context() as patch:
        patch.setattr(claims, "invoices_with_keys", lambda *_: {})
        deliver(harness, SECOND, second)
    result = check(harness, name, scope)
    assert (result.blocking, result.passed) == (True, False)
    assert set(result.offenders) == {harness.id("a"), harness.id("b")}


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize(
    "fault", ["document = NULL", "document = 999", "owner = 'other'", "reason = NULL", "outcome = 'lost'"]
)
def test_a_broken_pointer_is_caught(filled, scope, fault):
    copy = filled.delivery("copy").delivery_id
    sql(filled, f"UPDATE deliveries SET {fault} WHERE source_id = 'copy'")
    assert check(filled, "deliveries_accounted_for", scope).offenders == [copy]


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize(
    "statements",
    [
        ["DELETE FROM changes WHERE document = 4"],
        ["UPDATE documents SET published = NULL WHERE id = 4"],
        [
            "INSERT INTO changes SELECT 99, 4, 2, kind, at, body_changed, published FROM changes WHERE document = 4",
            "UPDATE documents SET changes = 2 WHERE id = 4",
        ],
    ],
    ids=["missing", "never_loaded", "added_twice"],
)
def test_a_fault_in_the_outbox_is_caught(filled, scope, statements):
    for statement in statements:
        sql(filled, statement)
    assert check(filled, "published_once", scope).offenders == [filled.id("c")]


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: shutil.copy(path, path.with_name("part-copy.parquet")),
        lambda path: path.write_bytes(b"PAR1"),
    ],
    ids=["missing", "repeated", "cut_off"],
)
def test_a_fault_in_parquet_is_caught(filled, scope, damage):
    (path,) = (filled.home.settings.home / "published" / f"day={SECOND}").iterdir()
    damage(path)
    assert {filled.id("c"), filled.id("near")} <= set(check(filled, "published_once", scope).offenders)


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("other")])
def test_damaged_bytes_are_caught(harness, damage):
    harness.put("a.txt", prose(1))
    harness.run()
    (stored,) = harness.home.storage.find("files")
    damage(harness.home.settings.home / stored)
    assert check(harness, "stored_bytes_intact").offenders == [harness.delivery("a.txt").delivery_id]


@pytest.mark.parametrize(
    "settings",
    [{"proofs": ProofSettings(same_text=False, same_invoice=False)}, {"grouping": GroupingSettings(threshold=1)}],
)
def test_other_settings_make_documents_stale_and_the_known_pairs_follow_them(filled, settings):
    filled.reopen(**settings)
    assert set(faults(filled)) == {"versions_current"}
    assert check(filled, "known_pairs").passed


def test_an_older_reader_is_stale(filled):
    sql(filled, "UPDATE contents SET reader = 'older' WHERE id = 2")
    assert check(filled, "versions_current").offenders == [filled.id("b")]


def test_known_pairs_catch_stages_that_find_nothing(harness, monkeypatch):
    monkeypatch.setattr(BatchJudge, "_match", lambda *_: (None, None))
    monkeypatch.setattr("dedup_assets.stages.near_duplicate_groups.stage._match", lambda *_: {})
    expected = {"a copy", "text as a web page", "text as a PDF", "another figure", "an invoice stamped COPY"}
    assert set(check(harness, "known_pairs").offenders) == expected


def test_known_pairs_catch_a_stage_that_loses_documents_although_runs_remember_a_pass(harness, monkeypatch):
    assert check(harness, "known_pairs", SCOPES[1]).passed
    real = plain.model
    monkeypatch.setattr(plain, "model", lambda data, options: real(data.replace(b"-", b""), options))
    assert check(harness, "known_pairs", SCOPES[1]).passed
    assert check(harness, "known_pairs").offenders == ["a minus sign"]
    assert not check(harness, "known_pairs", SCOPES[1]).passed


def test_unchecked_documents_are_a_warning(filled, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(claims, "holders", lambda *_: 1 / 0)
        deliver(filled, "2026-03-03", row("blind", prose(1)))
    assert set(faults(filled)) == {"none_unchecked"}
    result = check(filled, "none_unchecked")
    assert (result.blocking, result.offenders) == (False, [filled.id("blind")])


def test_similarities_near_the_top_are_a_warning(harness):
    deliver(harness, FIRST, *(row(n, f"{prose(1, 600)} Printed {n}") for n in range(60)))
    assert len(check(harness, "similarities_spread").offenders) == 59


def test_reviews_are_counted_and_overdue_after_a_week(harness):
    deliver(harness, FIRST, invoice("a", number="7001"), invoice("b", number="7001", total="99.00"))
    result = check(harness, "open_reviews")
    assert result.passed and result.message.startswith("1 open, the oldest for 0.0 days")
    sql(harness, "UPDATE reviews SET opened_at = opened_at - 8 * 86400")
    result = check(harness, "open_reviews")
    assert "for 8.0 days" in result.message and result.offenders == [harness.reviews()[0].review_id]


def test_a_standing_feed_that_is_down_is_a_warning(harness):
    harness.reopen(feeds=[harness.feed(harness.root / "unmounted", name="share")])
    harness.run(*harness.home.settings.feeds)
    assert check(harness, "feeds_listed").offenders == ["share"]


def test_a_feed_stays_quiet_until_it_delivers(harness, monkeypatch):
    today = harness.home.settings.today()
    weekly = [row(back, prose(back), received=today - timedelta(back)) for back in (10, 17, 24)]
    harness.reopen(feeds=[harness.manifest(weekly, name="weekly")])
    harness.run(*harness.home.settings.feeds)
    assert check(harness, "feeds_delivering").offenders == ["weekly"]
    with monkeypatch.context() as patch:
        patch.setattr(Settings, "today", lambda _: today + timedelta(90))
        assert check(harness, "feeds_delivering").offenders == ["weekly"]
    harness.run(harness.manifest([row("back", prose(1))], name="weekly"))
    assert check(harness, "feeds_delivering").passed


def test_a_feed_that_brings_each_day_on_the_next_is_not_quiet(harness):
    today = harness.home.settings.today()
    harness.run(harness.manifest([row(back, prose(back), received=today - timedelta(back)) for back in (2, 3, 4, 5)]))
    assert not check(harness, "feeds_delivering").passed
    sql(harness, "UPDATE deliveries SET seen_at = seen_at - 86400 * id")
    assert check(harness, "feeds_delivering").passed


def test_a_broken_kernel_is_caught_by_datasketch(filled, monkeypatch):
    monkeypatch.setattr(reference, "SEED", reference.SEED + 1)
    assert len(check(filled, "signatures_match_datasketch").offenders) == 4
