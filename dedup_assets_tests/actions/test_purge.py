"""Each secret is looked for in every byte of the home, and in all that decompresses."""

import os
import sqlite3
from email.message import EmailMessage

import pyarrow.parquet as pq
import pytest
from sqlalchemy import select

from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions import purge as purging
from dedup_assets.actions.handoff import hand_off
from dedup_assets.actions.purge import purge
from dedup_assets.errors import DedupError, NotFoundError, UsageError
from dedup_assets.reports.changes import change_pages
from dedup_assets.settings import ConsumerSettings
from dedup_assets.stages.extracted_structure import stage as extracted_structure
from dedup_assets.store import blobs, contents
from dedup_assets.store.schema import metadata
from dedup_assets_tests.harness import blocking_failures
from dedup_assets_tests.makers import archive, edited, html, prose

SECRET = "Zanzibarquux"
TEXT = f"{SECRET} {prose(1)}"
BILL = {"supplier": f"{SECRET} Ltd", "number": "A-1", "issued_on": "2024-03-01", "total": "10.00", "currency": "EUR"}


def traces(home, secret=SECRET):
    """The files and tables in which the secret is still to be found."""
    found = {str(path): path.read_bytes() for path in home.settings.home.rglob("*") if path.is_file()}
    for name in [name for name in found if name.endswith(".parquet")]:
        found[name] += repr(pq.read_table(name).to_pylist()).encode()
    with home.ledger.read() as connection:
        for name, table in metadata.tables.items():
            rows = connection.execute(select(table)).all()
            packed = [blobs.unpack_bytes(row.data) for row in rows] if "data" in table.c else []
            found[name] = b"".join([repr([tuple(row) for row in rows]).encode(), *packed])
    return sorted(name for name, data in found.items() if secret.lower().encode() in data.lower())


def assert_sound(harness):
    assert blocking_failures(harness.home, deep=True) == []


def letter(attachment):
    message = EmailMessage()
    message["From"], message["Subject"], message["Date"] = "a@example.org", "Papers", "1 Mar 2024 10:00 +0000"
    message.set_content(prose(7))
    message.add_attachment(attachment, filename="paper.txt", cte="8bit")
    return message.as_bytes()


def test_a_document_goes_with_its_copies_names_and_metadata(harness, database_url):
    harness.put("kept.txt", edited(prose(1), 1, 3))
    harness.put(f"{SECRET}.txt", TEXT)
    harness.put("copy.html", html(TEXT))
    feeds = harness.feed(), harness.manifest([{"id": SECRET, "text": TEXT, "note": SECRET}])
    harness.run(*feeds)
    gone, told = harness.id("copy.html"), len(harness.changes())
    assert harness.document("kept.txt").group_id
    assert {"deliveries", "texts", "structures"} <= set(traces(harness.home))

    purge(harness.home, [gone])

    assert traces(harness.home) == []
    assert harness.copies() == {frozenset({"kept.txt"})}
    assert harness.document("kept.txt").group_id is None
    retired = [each for page in change_pages(harness.home, told) for each in page if each.kind == "retired"]
    assert [(each.document_id, each.document) for each in retired] == [(gone, None)]
    assert_sound(harness)
    with pytest.raises(UsageError, match="has been purged"):
        lifecycle.restore(harness.home, [gone])


def test_it_does_not_come_back_until_it_changes_or_is_sent_anew(harness):
    path = harness.put("a.txt", TEXT)
    harness.run(harness.feed(), harness.manifest([{"id": "row", "text": TEXT}]))
    purge(harness.home, [harness.id("a.txt")])
    before = harness.deliveries()
    os.utime(path, (1, 1))
    for _ in range(2):
        harness.run(harness.feed(), harness.manifest([{"id": "row", "text": TEXT, "note": SECRET}]))
    assert harness.deliveries() == before
    assert traces(harness.home) == []

    harness.put("a.txt", prose(2))
    harness.put("sent-again.txt", TEXT)
    harness.run()
    assert harness.copies() == {frozenset({"a.txt"}), frozenset({"sent-again.txt"})}
    assert_sound(harness)


def test_undoing_its_deletion_does_not_revive_it(harness):
    harness.put("a.txt", TEXT)
    harness.run()
    gone = harness.id("a.txt")
    deleted = decisions.delete(harness.home, gone, by="tester")
    purge(harness.home, [gone])
    decisions.undo(harness.home, deleted.decision_id, by="tester")
    assert harness.changes() == [("added", gone), ("retired", gone)]
    assert_sound(harness)


def test_force_brings_it_back(harness):
    harness.put("a.txt", TEXT)
    harness.run()
    purge(harness.home, [harness.id("a.txt")])
    harness.run(force=True)
    assert SECRET in harness.document("a.txt").text


@pytest.mark.parametrize("twin", [{"owner": "other"}, {"force": True}], ids=["other owner", "forced twin"])
def test_another_document_with_the_same_bytes_is_unharmed(harness, twin):
    harness.run(harness.feed(harness.put("a.txt", TEXT)))
    harness.run(harness.feed(harness.put("b.txt", TEXT), owner=twin.get("owner", "default")), force="force" in twin)
    gone, kept = harness.id("a.txt"), harness.document("b.txt")
    purge(harness.home, [gone])
    assert [(each.document_id, each.text) for each in harness.documents()] == [(kept.document_id, kept.text)]
    assert_sound(harness)
    purge(harness.home, [kept.document_id])
    assert traces(harness.home) == []


def test_containers_lose_its_bytes_and_keep_the_rest(harness, database_url):
    mail = letter(TEXT)
    harness.put("box.zip", archive(mail=mail, other=prose(3)))
    harness.run()
    kept = {each.document_id: each.text for each in harness.documents() if SECRET not in each.text}
    (gone,) = {each.document_id for each in harness.documents()} - kept.keys()
    purge(harness.home, [gone])
    assert traces(harness.home) == []

    with harness.home.ledger.read() as connection:
        jobs = contents.jobs_for(connection, range(100))
    extracted_structure.extract(harness.home, jobs)
    harness.put("box.zip", archive(mail=mail, other=prose(3)))
    harness.run()
    assert {each.document_id: each.text for each in harness.documents()} == kept

    harness.put("box.zip", archive(mail=mail, other=prose(3), added=prose(4)))
    harness.run()
    assert len(harness.documents()) == len(kept) + 1
    assert [each for each in traces(harness.home) if "ledger.sqlite" not in each] == []
    assert_sound(harness)


def test_invoice_fields_reviews_and_corrections_go(harness, database_url):
    rows = [{"id": "a", "text": prose(1), **BILL}, {"id": "b", "text": prose(2), **BILL, "total": "12.00"}]
    harness.run(harness.manifest(rows))
    decisions.correct(harness.home, harness.id("a"), {"supplier": f"{SECRET} Ltd"}, by="tester")
    assert harness.reviews()
    assert {"changes", "decisions", "documents", "deliveries"} <= set(traces(harness.home))
    first, second = harness.id("a"), harness.id("b")
    purge(harness.home, [first])
    assert (harness.reviews(), harness.document("b").held) == ([], [])
    purge(harness.home, [second])
    assert traces(harness.home) == []
    assert_sound(harness)


def test_a_learned_sentence_goes(harness):
    stock = f"All rights in this page are reserved by {SECRET} and its heirs for ever."
    for n in range(12):
        harness.put(f"{n}.txt", f"{prose(n, 100)}\n\nPrinted as number {n}. {stock}")
    harness.put("other.txt", prose("other"))
    harness.run()
    assert "sources" in traces(harness.home)
    purge(harness.home, [harness.id(f"{n}.txt") for n in range(12)])
    assert traces(harness.home) == []


def test_an_owner_goes_whole(harness, database_url):
    footer = f"\n\nAll rights in this page are reserved by {SECRET} and its heirs for ever."
    rows = [{"owner": "gone", "id": f"{SECRET}{n}", "text": prose(n) + footer} for n in range(40)]
    rows += [{"owner": "gone", "location": f"{SECRET}-missing.txt"}, {"owner": "kept", "id": "k", "text": prose(0)}]
    harness.put("box.zip", archive(**{SECRET: TEXT}))
    feeds = harness.manifest(rows), harness.feed(owner="gone")
    harness.run(*feeds)
    harness.home.files.put("gone", [b"fetched by a run that was killed: ", SECRET.encode()])
    assert "sources" in traces(harness.home)
    purge(harness.home, owner="gone")
    assert traces(harness.home) == []
    harness.run(*feeds)
    assert harness.copies() == {frozenset({"k"})}
    assert traces(harness.home) == []
    assert_sound(harness)
    with pytest.raises(NotFoundError, match="no owner 'nobody'"):
        purge(harness.home, owner="nobody")


def test_a_consumer_that_lags_gets_only_the_retirement(harness):
    RECEIVED.clear()
    harness.put("a.txt", TEXT)
    harness.run()
    purge(harness.home, [harness.id("a.txt")])
    harness.reopen(consumers=[ConsumerSettings(name="index", kind="python", target=f"{__name__}:RECEIVED.append")])
    assert [each.problem for each in hand_off(harness.home)] == [None]
    assert [(each.kind, each.document) for each in RECEIVED] == [("retired", None)]


RECEIVED = []


@pytest.mark.parametrize("step", ["delete_index_files", "write_parquet", "tidy"])
def test_one_that_is_cut_short_can_be_run_again(harness, monkeypatch, step):
    harness.put("a.txt", TEXT)
    harness.run()
    gone = harness.id("a.txt")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(purging, step, lambda _: 1 / 0)
        purge(harness.home, [gone])
    assert traces(harness.home)
    purge(harness.home, [gone])
    assert traces(harness.home) == []
    assert harness.changes() == [("added", gone), ("retired", gone)]


def test_it_says_so_if_a_reader_keeps_erased_pages(harness, monkeypatch):
    if not harness.home.ledger.on_sqlite:
        pytest.skip("PostgreSQL frees its pages in its own time")
    harness.put("a.txt", TEXT)
    harness.run()
    monkeypatch.setattr(purging, "READERS_SECONDS", 0)
    reader = sqlite3.connect(harness.home.ledger.name, isolation_level=None)
    reader.executescript("BEGIN; SELECT * FROM texts")
    with pytest.raises(DedupError, match="purge again"):
        purge(harness.home, [harness.id("a.txt")])
    reader.close()


def with_folder(harness):
    out = harness.root / "out"
    harness.reopen(consumers=[ConsumerSettings(name="erp", kind="folder", target=str(out))])
    return out


def holding(folder, secret=SECRET):
    return [path for path in folder.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]


@pytest.mark.parametrize("by_owner", [False, True])
def test_a_purge_reaches_a_consumers_folder(harness, by_owner):
    out = with_folder(harness)
    other = BILL | {"supplier": "Stays, Ltd", "owner": "Other" if by_owner else "Acme", "id": "b", "text": prose(2)}
    harness.run(harness.manifest([BILL | {"owner": "Acme", "id": "a", "text": TEXT}, other]))
    hand_off(harness.home)
    (table,) = [path for path in holding(out) if path.name == "changes.csv"]
    table.chmod(0o664)
    keys = [line.split(",")[:5] for line in table.read_text().splitlines()]
    assert len(holding(out)) == 2
    purge(harness.home, *([[], "Acme"] if by_owner else [[harness.id("a")]]))
    assert (holding(out), len(holding(out, "Stays, Ltd")), len(holding(out, prose(2)))) == ([], 1, 1)
    assert [line.split(",")[:5] for line in table.read_text().splitlines()] == keys
    assert table.stat().st_mode & 0o777 == 0o664
    hand_off(harness.home)
    assert ",retired," in table.read_text().splitlines()[-1]


def test_a_purged_attachment_takes_its_mails_file_from_the_folder(harness):
    out = with_folder(harness)
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "a@example.com", "Papers"
    mail.set_content(prose(2))
    mail.add_attachment(TEXT, filename="a.txt")
    harness.put("a.eml", mail.as_bytes())
    harness.run()
    hand_off(harness.home)
    assert len(holding(out)) == 2
    purge(harness.home, [harness.id("a.eml!/a.txt")])
    assert holding(out) == []


def test_a_folder_that_cannot_be_erased_fails_the_purge_and_the_next_one_does_it(harness):
    out = with_folder(harness)
    harness.put("a.txt", TEXT)
    harness.run()
    hand_off(harness.home)
    document_id = harness.id("a.txt")
    out.rename(away := harness.root / "away")
    out.touch()
    with pytest.raises(DedupError, match="the folder of erp"):
        purge(harness.home, [document_id])
    out.unlink()
    away.rename(out)
    purge(harness.home, [document_id])
    assert holding(out) == []
