import pytest

from dedup_assets.records import Scope
from dedup_assets.reports.queries.boilerplate import list_sources
from dedup_assets.stages import pipeline
from dedup_assets.stages.boilerplate import queries
from dedup_assets.stages.boilerplate import stage as boilerplate
from dedup_assets.stages.boilerplate.bodies import source_name
from dedup_assets.stages.near_duplicate_groups import erasure
from dedup_assets_tests.makers import edited, html, prose

FRAME = prose("frame", 1_000)
FOOTER = "Copyright Harbour Timber Ltd"


def page(text, frame=FRAME):
    return html(f"{frame}\n\n{text}")


def put_site(harness, numbers):
    for number in numbers:
        harness.put(f"{number}.html", page(prose(number, 100)))


def learned(harness, owner=None):
    """Each source that has a model, with that model."""
    with harness.home.ledger.read() as connection:
        ids = [row.id for row in list_sources(connection, owner, 0, 100)]
        sources, models = queries.load_sources(connection, ids), queries.load_models(connection, ids)
    return [(sources[key], models[key]) for key in ids if key in models]


def grouped(harness, one, other):
    return harness.document(one).group_id == (harness.document(other).group_id or "none")


def test_a_first_ingest_learns_before_it_fingerprints(harness):
    put_site(harness, range(8))
    harness.put("revised.html", page(edited(prose(0, 100), 1, 1)))
    assert harness.run()["boilerplate"]["sent_back"] == 0
    assert grouped(harness, "0.html", "revised.html")
    assert sum(each.group_id is not None for each in harness.documents()) == 2
    assert harness.document("1.html").body == f"{FRAME}\n\n{prose(1, 100)}"
    [(_, model)] = learned(harness)
    assert model == dict.fromkeys(FRAME.split("\n\n"), 9)


def test_documents_that_come_one_by_one_are_grouped_again_once_there_is_a_model(harness):
    for number in range(5):
        put_site(harness, [number])
        harness.run()
        if number == 1:
            assert grouped(harness, "0.html", "1.html")
    assert not any(each.group_id for each in harness.documents())


def test_a_source_that_only_grows_keeps_its_model(harness):
    put_site(harness, range(8))
    harness.run()
    put_site(harness, range(8, 20))
    reports = harness.run()
    assert [source.revision for source, _ in learned(harness)] == [1]
    assert reports["near_duplicate_groups"]["documents"] == 12


def test_older_documents_of_a_large_source_wait_until_it_has_grown(harness, monkeypatch):
    monkeypatch.setattr(boilerplate, "SWEPT_AT_ONCE", 10)
    put_site(harness, range(2))
    for number in range(20):
        harness.put(f"{number}.txt", prose(("other", number)))
    harness.run()
    put_site(harness, range(2, 14))
    harness.run()
    assert grouped(harness, "0.html", "1.html")
    put_site(harness, range(14, 24))
    harness.run()
    assert not grouped(harness, "0.html", "1.html")


@pytest.mark.parametrize("step", ["_learn", "_sweep"])
def test_the_next_run_finishes_one_that_was_stopped(harness, monkeypatch, step):
    put_site(harness, range(2))
    harness.run()
    put_site(harness, range(2, 8))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(boilerplate, step, lambda *_: 1 / 0)
        harness.run()
    harness.run()
    assert not any(each.group_id for each in harness.documents())


def test_owners_and_hosts_have_models_of_their_own(harness):
    def row(number, owner, host):
        return {"id": number, "owner": owner, "source_url": f"https://{host}/", "text": f"{prose(number)}\n\n{FOOTER}"}

    places = [("north", "a.example")] * 6 + [("north", "b.example"), ("south", "a.example")] + [("", "a.example")] * 6
    harness.run(harness.manifest([row(number, *place) for number, place in enumerate(places)]))
    assert [(each.owner, each.name, each.placed) for each, _ in learned(harness)] == [("north", "a.example", 6)]
    assert learned(harness, "south") == []
    assert [FOOTER in harness.document(str(number)).body for number in (0, 6, 7, 8)] == [False, True, True, True]


@pytest.mark.parametrize(("erased", "relearned"), [(1, True), (2, False)])
def test_an_erased_document_leaves_only_the_entries_that_others_support(harness, erased, relearned):
    put_site(harness, range(6))
    harness.run()
    with harness.home.ledger.write() as connection:
        erasure.erase_derived(connection, range(1, erased + 1))
    assert learned(harness) == []
    pipeline.process(harness.home, Scope(), start="boilerplate")
    assert bool(learned(harness)) == relearned


@pytest.mark.parametrize(
    ("links", "name"),
    [
        ((None, "https://WWW.Example.org:8443/a"), "example.org"),
        (("http://a.example/x", "https://b.example/x"), "a.example"),
        (("http://[broken", "/inbox/a.pdf"), "feed"),
    ],
)
def test_a_source_is_a_host_or_else_the_feed(links, name):
    assert source_name("feed", *links) == name
