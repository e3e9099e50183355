import doc2docx
import pytest

from dedup_assets_tests.formats.office.word_processor_files import assert_any_one_change_parts, doc
from dedup_assets_tests.formats.office_files import docx, paragraph, run, structure_of
from dedup_assets_tests.formats.sameness import differences, read, same, text_of

BOLD, ITALIC, STRUCK, HIDDEN = (bytes([code, 0x08, 1]) for code in (0x35, 0x36, 0x37, 0x3C))
RED, GREEN = (b"\x70\x68" + rgb for rgb in (b"\xff\0\0\0", b"\0\xaa\0\0"))
UNDERLINED, RAISED, NOT_KNOWN = b"\x3e\x2a\x01", b"\x48\x2a\x01", b"\xfe\x2a\x01"
CENTRED = b"\x61\x24\x01"


def test_it_has_the_model_of_the_word_file():
    word = docx(paragraph(run("Pay ") + run("€90", '<w:b/><w:color w:val="FF0000"/>'), '<w:jc w:val="center"/>'))
    assert differences(doc(("Pay ", b""), ("€90", BOLD + RED), paragraph=CENTRED + b"\0"), word) == []


CHOICES = {
    "word": ["m90", "m91", "\x13 DATE \x14m90\x15", "\x13 TIME \x14m90\x15"],
    "of_run": [b"", BOLD, ITALIC, STRUCK, HIDDEN, RED, GREEN, UNDERLINED, RAISED, NOT_KNOWN],
    "of_paragraph": [b"", CENTRED + b"\0", b"\x61\x24\x02\0", b"\xfe\x24\x01\0"],
    "streams": [{}, {"Macros": {"Module": b"1"}}, {"Macros": {"Module": b"2"}}],
}


def document(word, of_run, of_paragraph, streams):
    return doc(("Pay ", b""), (word, of_run), (" now", b""), paragraph=of_paragraph, **streams)


@pytest.mark.parametrize("seed", range(8))
def test_any_one_change_parts_two_files(seed):
    assert_any_one_change_parts(seed, CHOICES, document)


def test_metadata_and_stray_padding_do_not_count():
    plain = doc(("Pay", b""), paragraph=CENTRED + b"\0")
    assert same(plain, doc(("Pay", b""), paragraph=CENTRED + b"\x05", **{"\x01CompObj": b"Writer"}))


def test_a_file_that_cannot_be_converted_gives_its_text_and_keeps_its_marks_apart(monkeypatch):
    def refuse(*_):
        raise ValueError

    monkeypatch.setattr(doc2docx, "convert", refuse)
    text = "Pay\x07\x13 REF \x13 PAGE \x141\x15 \x1490\x15"
    assert text_of(doc((text, b""))).split() == ["Pay", "90"]
    assert not same(doc((text, b"")), doc((text, STRUCK)))


def test_a_file_with_a_password_is_locked():
    assert read(doc(("Pay", b""), flags=0x100)).flags == ["unreadable", "locked"]


def test_the_limit_holds():
    assert structure_of(doc(("Pay", b"")), unpacked_size=1_000).flags == ["unreadable", "unpacks_too_large"]
