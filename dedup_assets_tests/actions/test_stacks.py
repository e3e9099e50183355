import io
import runpy
from pathlib import Path

import pymupdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from dedup_assets import formats
from dedup_assets.actions.handoff import hand_off
from dedup_assets.actions.reprocess import find_stale, reprocess
from dedup_assets.actions.stacks import page_ranges, split_pages
from dedup_assets.checks import run_checks
from dedup_assets.errors import UsageError
from dedup_assets.reports.originals import original_bytes
from dedup_assets.stages import pipeline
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
        split_pages(harness.home, whole.document_id, None)

    assert split_pages(harness.home, harness.delivery("stack.pdf").delivery_id, "each") == 6
    harness.run()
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
        split_pages(harness.home, whole.document_id, "each")


@pytest.mark.parametrize(("feed", "limits"), [({"exclude": ["pages-*"]}, {}), ({}, {"members": 2})])
def test_a_split_that_would_lose_a_part_changes_nothing(harness, feed, limits):
    harness.reopen(limits=limits)
    harness.put("stack.pdf", stack())
    harness.run(harness.feed(**feed))
    before = harness.deliveries(), harness.documents()
    with pytest.raises(UsageError):
        split_pages(harness.home, harness.id("stack.pdf"), "each")
    assert (harness.deliveries(), harness.documents()) == before


def test_a_tiff_is_cut_without_loss(harness):
    frames, buffer = [Image.open(io.BytesIO(photo(seed))) for seed in range(3)], io.BytesIO()
    frames[0].save(buffer, "TIFF", save_all=True, append_images=frames[1:])
    harness.reopen(reading={"ocr": False})
    harness.put("fax.tiff", buffer.getvalue())
    harness.run()
    split_pages(harness.home, harness.id("fax.tiff"), "1, 2-")
    pipeline.process(harness.home)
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
