import pymupdf
import pytest

from dedup_assets.formats.pdf.objects import digest_of_objects
from dedup_assets_tests.formats.sameness import NO_OCR
from dedup_assets_tests.makers import pdf, prose, resaved
from dedup_assets_tests.proofs.test_pdf_pairs import DIFFERENT

PLAIN = pdf(prose(1, 100))
PACKED = pymupdf.open(stream=PLAIN).tobytes(garbage=4, deflate=True, use_objstms=True)
SIGNED = pdf(prose(1, 100), touch=lambda page: page.draw_bezier((60, 700), (90, 680), (120, 730), (150, 700)))


@pytest.mark.parametrize("case", DIFFERENT)
def test_files_that_show_other_things_have_other_objects(case):
    one, other = (pdf(file) if isinstance(file, str) else file for file in DIFFERENT[case]())
    assert digest_of_objects(one, NO_OCR) != digest_of_objects(other, NO_OCR)


def test_packing_a_file_leaves_its_objects_the_same():
    assert digest_of_objects(PLAIN, NO_OCR) == digest_of_objects(PACKED, NO_OCR)


def test_resaved_copies_collapse_and_a_later_signed_one_stays_apart(harness):
    harness.put("a.pdf", PLAIN)
    harness.put("b.pdf", PACKED)
    harness.run()
    assert harness.copies() == {frozenset({"a.pdf", "b.pdf"})}
    harness.put("c.pdf", SIGNED)
    harness.put("d.pdf", resaved(SIGNED))
    harness.put("e.pdf", pdf(prose(1, 100), width=50))
    harness.run()
    assert harness.copies() == {frozenset({"a.pdf", "b.pdf", "e.pdf"}), frozenset({"c.pdf", "d.pdf"})}
