import io
import random
from datetime import date

import pyarrow.parquet as pq
import pytest
from sqlalchemy import func, select

from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions.handoff import backlog, hand_off
from dedup_assets.actions.purge import purge
from dedup_assets.reports import tables
from dedup_assets.reports.queries import passages as report
from dedup_assets.settings import ConsumerSettings, PassageSettings
from dedup_assets.stages import pipeline
from dedup_assets.stages.passages import stage, tasks
from dedup_assets.store.publishing import passages as store
from dedup_assets.store.schema import passages as schema
from dedup_assets.store.views import Selection
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import edited, pdf, prose

CONSUMER = ConsumerSettings(name="vectors", kind="python", target="builtins:id", view="passages")


class Index:
    """A consumer that applies what it is sent, and fails as it is told."""

    def __init__(self):
        self.held, self.embedded, self.keys, self.fault = {}, [], [], lambda change: None

    def __call__(self, change):
        self.fault(change)
        self.keys.append(change.idempotency_key)
        if change.kind == "removed":
            self.held.pop(change.passage_id, None)
        elif change.kind == "added":
            self.embedded.append(change.text)
            self.held[change.passage_id] = report.Passage(change.passage_id, change.owner, change.text, change.places)
        else:
            self.held[change.passage_id].places = change.places


@pytest.fixture
def index(harness, monkeypatch):
    harness.reopen(consumers=[CONSUMER], workers=1)
    monkeypatch.setattr("dedup_assets.actions.handoff.sending.load_plugin", lambda _: index)
    index = Index()
    return index


def exported(harness, *selection):
    return {
        each.passage_id: each for page in report.passage_pages(harness.home, Selection(*selection)) for each in page
    }


def deliver(harness, **texts):
    harness.run(harness.manifest([{"id": name, "text": text} for name, text in texts.items()]))


def test_a_draft_and_its_final_share_passages_and_owners_do_not(harness, database_url):
    draft = prose(1, 1_000)
    rows = [("draft", draft, "a"), ("final", edited(draft, 1, 1), "a"), ("theirs", draft, "b")]
    rows += [("stray", draft, ""), ("waif", draft, "")]
    days = {name: f"2026-01-0{day}" for day, (name, *_) in enumerate(rows, 1)}
    harness.run(harness.manifest([{"id": i, "text": t, "owner": o, "received": days[i]} for i, t, o in rows]))
    ours = exported(harness, "a").values()
    holders = [[place.source_id for place in each.places] for each in ours]
    assert holders.count(["draft", "final"]) == len(holders) - 2 > 5
    for each in exported(harness).values():
        assert each.owner == "a" or len(each.places) == 1
    final = sorted((place.position, each.text) for each in ours for place in each.places if place.source_id == "final")
    assert " ".join(text for _, text in final).split() == harness.document("final").body.split()
    assert len(exported(harness, None, date(2026, 1, 2), date(2026, 1, 2))) == len(final)


def test_two_typesettings_are_one_passage_with_the_first_text(harness):
    deliver(harness, a="Say “when”.", b='Say "when".')
    assert [(each.text, len(each.places)) for each in exported(harness).values()] == [("Say “when”.", 2)]


def test_passages_carry_pages_into_every_format(harness):
    harness.put("long.pdf", pdf(prose(1, 1_500)))
    harness.run()
    file = io.BytesIO()
    tables.write(report.Passage, tables.pages(harness.home, tables.TableQuery("passages")), "parquet", file)
    pages = [row["places"][0]["page"] for row in pq.read_table(file).to_pylist()]
    assert pages == sorted(pages) and set(pages) >= {1, 2, 3}


def test_a_structure_that_breaks_costs_only_the_pages(harness, monkeypatch, caplog):
    harness.put("a.pdf", pdf(prose(1, 40)))
    harness.run()
    monkeypatch.setattr("dedup_assets.text.passages.placing.normalise", None)
    assert [(each.text, each.places[0].page) for each in exported(harness).values()] == [(prose(1, 40), None)]
    assert harness.id("a.pdf") in caplog.text


def test_nothing_is_stored_until_somebody_asks_and_nothing_is_cut_twice(harness):
    deliver(harness, a=prose(1), b=prose(2))
    with harness.home.ledger.read() as connection:
        for table in (schema.cuttings, schema.passages, schema.passage_places):
            assert connection.scalar(select(func.count()).select_from(table)) == 0
    assert stage.cut_passages(harness.home)["documents"] == 2
    deliver(harness, copy=prose(1), c=prose(3))
    assert stage.cut_passages(harness.home)["documents"] == 1
    assert not stage.cut_passages(harness.home)


def test_batches_workers_and_pages_change_nothing(tmp_path, monkeypatch):
    def changes(folder):
        harness = Harness(tmp_path / folder, workers=1)
        with harness.home:
            rows = [{"id": n, "text": edited(prose(n % 2), n, 2)} for n in range(6)]
            harness.run(harness.manifest(rows, name="feed"))
            return [each for page in report.passage_change_pages(harness.home) for each in page], exported(harness)

    whole = changes("whole")
    monkeypatch.setattr(tasks, "_WORTH_WORKERS", 0)
    monkeypatch.setattr(stage, "_DOCUMENTS_AT_ONCE", 4)
    monkeypatch.setattr(stage, "_CHANGES_AT_ONCE", 2)
    monkeypatch.setattr(report, "PAGE_SIZE", 3)
    assert changes("split") == whole


@pytest.mark.parametrize("seed", range(2))
def test_replaying_the_changes_gives_the_export(harness, index, seed, monkeypatch):
    monkeypatch.setattr(report, "PAGE_SIZE", 4)
    monkeypatch.setattr("dedup_assets.actions.handoff.sending.retry_delay", lambda _: 0)
    chance, feed, deleted = random.Random(seed), harness.feed(mode="mirror", max_retired_share=1), []
    harness.put("stays.txt", prose(0, 400))

    def flaky(change):
        if chance.random() < 0.1:
            raise chance.choice([OSError, ValueError])

    index.fault = flaky
    for step, action in enumerate(
        ["write", "write", "write", "merge", "write", "delete", "restore", "purge", "remove"] * 2
    ):
        live = [each.document_id for each in harness.documents()]
        if action == "write":
            harness.put(f"{chance.randrange(4)}.txt", edited(prose(chance.randrange(2), 400), step, 2))
        elif action == "remove":
            min(harness.inbox.iterdir()).unlink()
        elif action == "merge":
            decisions.same(harness.home, *live[:2], by="tester")
        elif action == "delete":
            lifecycle.delete(harness.home, deleted := live[-1:])
        elif action == "restore":
            lifecycle.restore(harness.home, deleted)
        else:
            purge(harness.home, live[-1:])
        harness.run(feed)
        hand_off(harness.home)
        held = {place.document_id for each in exported(harness).values() for place in each.places}
        assert held == {each.document_id for each in harness.documents()}
    index.fault = lambda change: None
    assert hand_off(harness.home)[0].waiting == 0
    assert index.held == exported(harness)


def test_a_new_revision_embeds_only_what_differs_even_if_asked_in_mid_run(harness, index):
    feed, text = harness.feed(mode="mirror"), prose(1, 1_000)
    harness.put("a.txt", text)
    harness.run(feed)
    hand_off(harness.home)
    first = len(index.embedded)
    harness.put("a.txt", edited(text, 1, 1))
    harness.list(feed)
    pipeline.process(harness.home, end="near_duplicate_groups")
    assert hand_off(harness.home)[0].sent == 0
    pipeline.process(harness.home)
    assert backlog(harness.home) == {"vectors": 1}
    hand_off(harness.home)
    assert len(index.embedded) == first + 1 and len(index.held) == first > 5
    assert index.held == exported(harness)


def test_a_body_that_changes_loses_its_old_passages(harness, index):
    pages = {f"page{n}": f"Home | About us | Contact us\n\n{prose(n, 60)}" for n in range(30)}
    deliver(harness, page0=pages.pop("page0"))
    hand_off(harness.home)
    assert "About us" in index.embedded[0]
    deliver(harness, **pages)
    hand_off(harness.home)
    assert sorted(each.text for each in index.held.values()) == sorted(prose(n, 60) for n in range(30))


def test_a_refused_passage_waits_and_others_go_on(harness, index):
    deliver(harness, a=prose(1, 40), b=prose(2, 40))
    index.fault = lambda change: change.text == prose(1, 40) and 1 / 0
    for sent in (1, 0):
        (outcome,) = hand_off(harness.home)
        assert (outcome.sent, outcome.waiting, "psg_" in outcome.problem) == (sent, 1, True)


def test_a_consumer_that_turns_to_passages_gets_them_all(harness, index):
    deliver(harness, a=prose(1), b=prose(2))
    harness.reopen(consumers=[CONSUMER.model_copy(update={"view": "payables"})])
    hand_off(harness.home)
    harness.reopen(consumers=[CONSUMER])
    hand_off(harness.home)
    assert index.held == exported(harness)


def test_a_new_version_or_limit_sends_what_it_must(harness, index):
    deliver(harness, a=prose(1))
    hand_off(harness.home)
    harness.reopen(consumers=[CONSUMER.model_copy(update={"version": "2"})])
    hand_off(harness.home)
    assert len(set(index.keys)) == len(index.embedded) == 2 * len(index.held)
    harness.reopen(passages=PassageSettings(max_characters=200))
    hand_off(harness.home)
    assert index.held == exported(harness) and max(len(each.text) for each in index.held.values()) <= 200


@pytest.mark.parametrize("step", ["replace", "publish"])
def test_a_crash_in_the_stage_is_made_good(harness, index, monkeypatch, step):
    monkeypatch.setattr(stage, "_DOCUMENTS_AT_ONCE", 1)
    monkeypatch.setattr(stage, "_CHANGES_AT_ONCE", 2)
    deliver(harness, a=prose(1), b=edited(prose(1), 1, 1))
    real, calls = getattr(store, step), iter([1, 0])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(store, step, lambda *arguments: 1 / next(calls) and real(*arguments))
        stage.cut_passages(harness.home)
    hand_off(harness.home)
    assert index.held == exported(harness) and len(index.embedded) == len(index.held)


def test_a_purge_erases_passages_at_once_and_a_cutting_beside_it_stores_none(harness, database_url, monkeypatch):
    shared = prose(1, 400)
    deliver(harness, a=f"{shared} Zyzzyva one.", b=shared)
    exported(harness)
    deliver(harness, c="Zyzzyva two.")
    save = stage._save

    def purge_first(home, batch):
        purge(home, [harness.id("a"), harness.id("c")])
        return save(home, batch)

    with monkeypatch.context() as patch:
        patch.setattr(stage, "_save", purge_first)
        patch.setattr("dedup_assets.actions.purge.READERS_SECONDS", 1)
        stage.cut_passages(harness.home)
    with harness.home.ledger.read() as connection:
        assert "Zyzzyva" not in repr(connection.execute(select(schema.passages.c.text)).scalars().all())
    assert (
        " ".join(
            each.text for each in sorted(exported(harness).values(), key=lambda each: each.places[0].position)
        ).split()
        == shared.split()
    )


def test_a_folder_takes_no_passages():
    with pytest.raises(ValueError, match="a folder takes files"):
        ConsumerSettings(name="out", kind="folder", target="out", view="passages")


def test_a_change_lists_only_the_first_places_of_a_passage_that_many_hold(harness, database_url, monkeypatch):
    monkeypatch.setattr(report, "PLACES_IN_A_CHANGE", 2)
    deliver(harness, **{f"draft{n}": f"{prose(1, 400)} Signed by clerk {n}." for n in range(4)})
    whole = exported(harness)
    changes = [each for page in report.passage_change_pages(harness.home) for each in page]
    assert {each.place_count for each in changes} >= {1, 4}
    for each in changes:
        places = whole[each.passage_id].places
        assert (each.places, each.place_count) == (places[:2], len(places))
