import pymupdf
import pytest
from sqlalchemy import select

from dedup_assets.formats.pdf_objects import digest_of_objects
from dedup_assets.store.schema.intake import contents
from dedup_assets_tests.formats.sameness import NO_OCR
from dedup_assets_tests.formats.test_look import DIFFERENT
from dedup_assets_tests.makers import pdf, prose, resaved

PLAIN = pdf(prose(1, 100))
SIGNED = pdf(prose(1, 100), touch=lambda page: page.draw_bezier((60, 700), (90, 680), (120, 730), (150, 700)))


@pytest.mark.parametrize("case", DIFFERENT)
def test_files_that_show_other_things_have_other_objects(case):
    one, other = (pdf(file) if isinstance(file, str) else file for file in DIFFERENT[case]())
    assert digest_of_objects(one, NO_OCR) != digest_of_objects(other, NO_OCR)


def test_a_resaved_copy_needs_no_look_and_a_later_signed_one_gets_it(harness):
    harness.put("a.pdf", PLAIN)
    harness.put("b.pdf", pymupdf.open(stream=PLAIN).tobytes(garbage=4, deflate=True, use_objstms=True))
    harness.run()
    with harness.home.ledger.read() as connection:
        assert connection.scalars(select(contents.c.look)).all() == [None, None]
    harness.put("c.pdf", SIGNED)
    harness.put("d.pdf", resaved(SIGNED))
    harness.put("e.pdf", pdf(prose(1, 100), width=50))
    harness.run()
    assert harness.copies() == {frozenset({"a.pdf", "b.pdf", "e.pdf"}), frozenset({"c.pdf", "d.pdf"})}
