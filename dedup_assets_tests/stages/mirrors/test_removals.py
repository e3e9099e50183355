import pytest

from dedup_assets_tests.makers import prose


@pytest.fixture
def mirror(harness):
    for i in range(12):
        harness.put(f"{i}.txt", prose(i))
    feed = harness.feed(mode="mirror")
    harness.run(feed)
    return feed


def news(harness):
    return harness.changes(after=12)


def test_changed_text_supersedes_also_when_it_changes_back(harness, mirror):
    ids = [harness.id("0.txt")]
    for seed in ("other", 0):
        harness.put("0.txt", prose(seed))
        harness.run(mirror)
        ids.append(harness.id("0.txt"))
    assert news(harness) == [("added", ids[1]), ("superseded", ids[0]), ("added", ids[2]), ("superseded", ids[1])]
    assert len(harness.documents()) == 12


def test_changed_bytes_with_the_same_text_change_nothing_downstream(harness, mirror):
    harness.put("0.txt", prose(0) + "\n\n")
    harness.run(mirror)
    assert (harness.delivery("0.txt").reason, news(harness)) == ("same_text", [])


def test_an_item_that_goes_retires_its_document_and_one_that_returns_revives_it(harness, mirror):
    (harness.inbox / "0.txt").unlink()
    harness.run(mirror)
    assert harness.document("0.txt").state == "retired"
    harness.put("0.txt", prose(0))
    harness.run(mirror)
    assert news(harness) == [("retired", harness.id("0.txt")), ("added", harness.id("0.txt"))]


def test_a_renamed_item_keeps_its_document(harness, mirror):
    (harness.inbox / "0.txt").rename(harness.inbox / "renamed.txt")
    harness.run(mirror)
    assert news(harness) == [("sources_changed", harness.id("0.txt"))]


def test_a_document_that_another_delivery_holds_is_spared(harness, mirror):
    (harness.root / "copy.txt").write_text(prose(0))
    harness.run(harness.feed(harness.root / "copy.txt"))
    harness.put("0.txt", prose("other"))
    harness.run(mirror)
    assert harness.document("copy.txt").state == "live"


def test_retiring_many_waits_for_confirmation(harness, mirror):
    for i in range(3):
        (harness.inbox / f"{i}.txt").unlink()
    harness.run(mirror)
    assert "3 of its 12" in str(harness.listings[0].problem)
    assert len(harness.documents()) == 12
    harness.run(mirror, confirm_retirement=True)
    assert len(harness.documents()) == 9


def test_an_incomplete_listing_retires_nothing(harness, mirror):
    harness.inbox.rename(harness.root / "unmounted")
    harness.run(mirror, confirm_retirement=True)
    assert harness.listings[0].problem
    assert len(harness.documents()) == 12


def test_an_inbox_retires_nothing(harness):
    harness.put("a.txt", prose(1))
    harness.run()
    (harness.inbox / "a.txt").unlink()
    harness.run(confirm_retirement=True)
    assert len(harness.documents()) == 1
