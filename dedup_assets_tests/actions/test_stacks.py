import io
import runpy
from pathlib import Path

import pymupdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from dedup_assets import formats
from dedup_assets.actions import decisions
from dedup_assets.actions.handoff import hand_off
from dedup_assets.actions.reprocess import find_stale, reprocess
from dedup_assets.actions.stacks import page_ranges, split_pages
from dedup_assets.checks import run_checks
from dedup_assets.errors import UsageError
from dedup_assets.reports.originals import original_bytes
from dedup_assets_tests.actions.payables import told
from dedup_assets_tests.makers import photo, resaved

invoice = runpy.run_path(Path(__file__).parents[2] / "examples/inbox/fill.py")["invoice"]


def stack():
    with pymupdf.open() as whole:
        for number in (1, 2, 3):
            whole.insert_pdf(pymupdf.open(stream=invoice(f"ET-{number}07", number)))
        return whole.tobytes(no_new_id=True)


def test_the_parts_are_paid_once_and_the_stack_never(harness, tmp_path, monkeypatch):
    harness.reopen(consumers=[{"name": "erp", "kind": "folder", "target": str(tmp_path / "erp"), "view": "payables"}])
    harness.put("stack.pdf", stack())
    harness.put("resaved.pdf", resaved(stack()))
    harness.put("alone.pdf", invoice("ET-207", 2))
    harness.run()
    hand_off(harness.home)
    whole = harness.document("stack.pdf")
    assert "stack" in whole.held
    with pytest.raises(UsageError, match="--pages 1,2,3"):
        split_pages(harness.home, whole.document_id, None, by="clerk")

    split_pages(harness.home, harness.delivery("stack.pdf").delivery_id, "each", by="clerk")
    assert harness.delivery("stack.pdf!/pages-2.pdf").parent_id == harness.delivery("stack.pdf").delivery_id
    assert harness.id("stack.pdf!/pages-2.pdf") == harness.id("alone.pdf")
    monkeypatch.setattr(formats, "RECOGNITION_VERSION", "next")
    harness.reopen()
    reprocess(harness.home, find_stale(harness.home))
    harness.put("again.pdf", stack())
    harness.run()
    hand_off(harness.home)

    assert harness.delivery("again.pdf").outcome == "unpacked"
    assert [each.name for each in run_checks(harness.home, deep=True) if not each.passed] == []
    booked = (tmp_path / "erp/default/changes.csv").read_text()
    assert whole.document_id not in booked
    added = [line for line in booked.splitlines() if ",added," in line]
    assert sorted(line.split(",")[9] for line in added) == ["ET-107", "ET-207", "ET-307"]
    with pytest.raises(UsageError, match="retired"):
        split_pages(harness.home, whole.document_id, "each", by="clerk")


def test_a_split_is_a_decision_that_can_be_undone(harness):
    harness.put("stack.pdf", stack())
    harness.run()
    whole = harness.id("stack.pdf")
    made = split_pages(harness.home, whole, "1,2-3", by="clerk")
    assert [(each.kind, each.fields) for each in decisions.history(harness.home)] == [
        ("split_pages", {"pages": "1,2-3"})
    ]
    harness.put("again.pdf", stack())
    harness.run()
    released = decisions.release(harness.home, harness.id("stack.pdf!/pages-2-3.pdf"), by="clerk")
    with pytest.raises(UsageError, match=f"undo decision {released.decision_id} first"):
        decisions.undo(harness.home, made.decision_id, by="clerk")
    decisions.undo(harness.home, released.decision_id, by="clerk")
    decisions.undo(harness.home, made.decision_id, by="clerk")
    assert harness.copies() == {frozenset({"stack.pdf", "again.pdf"})}
    assert (harness.id("stack.pdf"), harness.document("stack.pdf").held) == (whole, ["stack"])

    split_pages(harness.home, whole, "each", by="clerk")
    assert sorted(told(harness)) == [("added", "ET-107"), ("added", "ET-207"), ("added", "ET-307")]
    assert [each.name for each in run_checks(harness.home) if not each.passed] == []


def test_a_part_that_payables_have_outlasts_the_undo_and_is_not_sent_again(harness):
    harness.put("stack.pdf", stack())
    harness.run()
    whole = harness.id("stack.pdf")
    made = split_pages(harness.home, whole, "1,2-3", by="clerk")
    assert told(harness) == [("added", "ET-107")]
    decisions.undo(harness.home, made.decision_id, by="clerk")
    assert {len(each.sources) for each in harness.documents()} == {1}
    assert (len(harness.documents()), harness.document("stack.pdf!/pages-1.pdf").state) == (2, "live")
    split_pages(harness.home, whole, "each", by="clerk")
    assert sorted(number for kind, number in told(harness) if kind == "added") == ["ET-107", "ET-207", "ET-307"]
    assert not any(each.held for each in harness.documents())


@pytest.mark.parametrize("decide", [decisions.same, decisions.supersedes])
def test_a_stack_is_never_taken_for_its_first_invoice(harness, decide):
    harness.put("alone.pdf", invoice("ET-107", 1))
    harness.put("stack.pdf", stack())
    harness.run()
    for pair in (("alone.pdf", "stack.pdf"), ("stack.pdf", "alone.pdf")):
        with pytest.raises(UsageError, match="split it into parts first"):
            decide(harness.home, *map(harness.id, pair), by="clerk")


@pytest.mark.parametrize(("feed", "limits"), [({"exclude": ["pages-*"]}, {}), ({}, {"members": 2})])
def test_a_split_that_would_lose_a_part_changes_nothing(harness, feed, limits):
    harness.reopen(limits=limits)
    harness.put("stack.pdf", stack())
    harness.run(harness.feed(**feed))
    before = harness.deliveries(), harness.documents()
    with pytest.raises(UsageError):
        split_pages(harness.home, harness.id("stack.pdf"), "each", by="clerk")
    assert (harness.deliveries(), harness.documents()) == before


def test_a_tiff_is_cut_without_loss(harness):
    frames, buffer = [Image.open(io.BytesIO(photo(seed))) for seed in range(3)], io.BytesIO()
    frames[0].save(buffer, "TIFF", save_all=True, append_images=frames[1:])
    harness.reopen(reading={"ocr": False})
    harness.put("fax.tiff", buffer.getvalue())
    harness.run()
    split_pages(harness.home, harness.id("fax.tiff"), "1, 2-", by="clerk")
    part = Image.open(io.BytesIO(original_bytes(harness.home, harness.id("fax.tiff!/pages-2-3.tiff"))))
    part.seek(1)
    assert (part.n_frames, part.tobytes()) == (2, frames[2].tobytes())


@pytest.mark.parametrize("written", ["1-2,3,4-5", " 4– ; 1 - 2 ; 3,", "1-2 3-3 4-5"])
def test_ranges_as_people_type_them(written):
    assert page_ranges(written, 5) == [range(1, 3), range(3, 4), range(4, 6)]


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        ("1-2,4-5", "page 3 is in no"),
        ("1-3,3-5", "page 3 is in 2"),
        ("1,2-6", "1 to 5"),
        ("0-1,2-5", "1 to 5"),
        ("2-1,3-5", "1 to 5"),
        ("1-5", "at least two"),
        ("1,x", "'x'"),
    ],
)
def test_bad_ranges_are_refused(written, fault):
    with pytest.raises(UsageError, match=fault):
        page_ranges(written, 5)


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(["1", "2", "3", "1-2", "2-3", "2-", "3-", "-", "4"]), max_size=4))
def test_whatever_is_accepted_holds_each_page_once(pieces):
    try:
        parts = page_ranges(",".join(pieces), 3)
    except UsageError:
        return
    assert [page for part in parts for page in part] == [1, 2, 3]
