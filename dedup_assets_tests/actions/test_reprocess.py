import io
import zipfile

import pymupdf
import pytest

from dedup_assets import formats
from dedup_assets.actions import lifecycle
from dedup_assets.actions.purge import purge
from dedup_assets.actions.reprocess import CUT_SHORT, LOCKED, NAMED, OTHER_READER, find_stale, reprocess
from dedup_assets.store.files import FileStore
from dedup_assets.text import normalise
from dedup_assets_tests.actions.payables import invoice
from dedup_assets_tests.harness import blocking_failures
from dedup_assets_tests.makers import edited, pdf, prose


def redo(harness, *named):
    done = reprocess(harness.home, find_stale(harness.home, named))
    assert blocking_failures(harness.home) == []
    return done


def stale(harness):
    return find_stale(harness.home).counts()


def archive(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        for name, data in members.items():
            file.writestr(name, data)
    return buffer.getvalue()


@pytest.fixture
def filled(harness):
    harness.put("a.txt", prose(1))
    harness.put("spaced.txt", prose(1).replace(" ", "  "))
    harness.put("near.txt", edited(prose(1), 1, 3))
    harness.put("all.zip", archive(b=prose(2)))
    harness.run()
    assert stale(harness) == {}
    return harness


@pytest.mark.parametrize("upgraded", [(formats, "RECOGNITION_VERSION"), (normalise, "VERSION")])
def test_an_upgrade_that_finds_the_same_changes_nothing(filled, monkeypatch, upgraded):
    before = filled.deliveries(), filled.documents(), filled.changes()
    monkeypatch.setattr(*upgraded, "next")
    filled.reopen()
    assert stale(filled)
    assert redo(filled)["documents_judged"] == 3
    assert (filled.deliveries(), filled.documents(), filled.changes()) == before
    assert stale(filled) == {}


def test_proofs_and_grouping_follow_the_settings_and_ids_survive(filled):
    ids = {name: filled.id(name) for name in ("a.txt", "near.txt")}
    filled.reopen(proofs={"same_text": False}, grouping={"threshold": 1})
    redo(filled)
    assert (len(filled.documents()), filled.document("near.txt").group_id) == (4, None)
    filled.reopen(proofs={}, grouping={})
    redo(filled)
    assert filled.document("near.txt").principal_id == filled.id("spaced.txt") == ids["a.txt"]
    assert (filled.id("near.txt"), stale(filled)) == (ids["near.txt"], {})


def test_a_password_opens_a_locked_file_and_its_absence_loses_nothing(harness, monkeypatch):
    harness.put("locked.pdf", pdf(prose(1), encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="sesame"))
    harness.run()
    before = harness.document("locked.pdf")
    assert ("locked" in before.flags, stale(harness)) == (True, {})
    monkeypatch.setenv("PASSWORD", "sesame")
    harness.reopen(feeds=[harness.feed(name="named later", passwords_env=["PASSWORD"])])
    assert stale(harness) == {LOCKED: 1}
    redo(harness)
    after = harness.document("locked.pdf")
    assert (after.document_id, after.flags, after.text.split()) == (before.document_id, [], prose(1).split())
    assert harness.changes()[-1] == ("updated", after.document_id)
    monkeypatch.delenv("PASSWORD")
    harness.reopen(reading={"ocr": False})
    assert stale(harness) == {OTHER_READER: 1}
    assert redo(harness)["files_left_as_read_before"] == 1
    assert harness.document("locked.pdf") == after


@pytest.mark.parametrize("limit", [{"members": 1}, {"nesting": 1}, {"file_size": 100}])
def test_room_under_a_limit_takes_an_archives_members(harness, limit):
    harness.reopen(limits=limit)
    harness.put("outer.zip", archive(a=prose(1), inner=archive(b=prose(2))))
    harness.run()
    flagged = harness.documents()
    assert any("unreadable" in document.flags for document in flagged)
    redo(harness)
    assert harness.documents() == flagged
    harness.reopen(limits={})
    redo(harness)
    assert harness.copies() == {frozenset({"outer.zip!/a"}), frozenset({"outer.zip!/inner!/b"})}
    assert stale(harness) == {}


def test_a_deleted_archive_stays_deleted(harness):
    harness.reopen(limits={"members": 1})
    harness.put("outer.zip", archive(a=prose(1), b=prose(2)))
    harness.run()
    lifecycle.delete(harness.home, [harness.id("outer.zip")])
    harness.reopen(limits={})
    redo(harness)
    assert harness.documents() == []


def test_a_reading_that_was_cut_short_is_tried_again(harness, monkeypatch):
    def out_of_memory(*_):
        raise MemoryError

    harness.put("a.txt", prose(1))
    with monkeypatch.context() as patch:
        patch.setattr(FileStore, "read", out_of_memory)
        harness.run()
    harness.reopen()
    assert stale(harness) == {CUT_SHORT: 1}
    redo(harness)
    assert harness.document("a.txt").flags == []
    assert find_stale(harness.home, [harness.id("a.txt")]).counts() == {NAMED: 1}


@pytest.mark.parametrize("by", ["reprocess", "run"])
def test_a_changed_locale_has_a_feeds_invoices_read_again(harness, by):
    def feeds(locale):
        return [harness.feed(locale=locale), harness.manifest([invoice("row", issued_on="05/06/2026")], locale=locale)]

    def dates():
        return [harness.document(name).invoice["issued_on"] for name in ("bill.txt", "row")]

    harness.put("bill.txt", "Oak Works\n\nINVOICE\n\nInvoice number: A-17\nInvoice date: 03/04/2026\n\nTotal: 120.00")
    harness.put("letter.txt", prose(1))
    harness.run(*feeds("en_GB"))
    assert dates() == ["2026-04-03", "2026-06-05"]
    before = {name: harness.id(name) for name in ("bill.txt", "row")}
    harness.reopen(feeds=feeds("en_US"))
    assert list(stale(harness).values()) == [2]
    redo(harness) if by == "reprocess" else harness.run(*harness.home.settings.feeds)
    assert (dates(), stale(harness)) == (["2026-03-04", "2026-05-06"], {})
    assert set(harness.changes()[3:]) == {("updated", each) for each in before.values()}


def test_what_was_purged_is_not_stale(filled):
    purge(filled.home, [filled.id("near.txt"), filled.id("all.zip!/b")])
    assert stale(filled) == {}
