"""What only passes for text is not handed on, and text with a few odd codes is."""

from textwrap import wrap

import pymupdf
import pytest

from dedup_assets.formats.pdf.reader import _is_junk
from dedup_assets.text.junk import is_junk
from dedup_assets_tests.formats.sameness import parted, read, text_of
from dedup_assets_tests.makers import pdf, prose

TEXT = prose("junk", 100)
LOG = "".join(f"\x1b[2m12:{n:02}\x1b[0m \x1b[1;32mok\x1b[0m job {n}\n" for n in range(40))


def with_numbered_glyphs(first):
    """The second page's font draws its own glyphs, and numbers them in the order in which they occur."""
    document, hidden = pymupdf.open(stream=pdf(TEXT)), prose("numbered", 100)
    codes = {letter: code for code, letter in enumerate(dict.fromkeys(hidden), first)}

    def stream(content):
        document.update_object(number := document.get_new_xref(), "<<>>")
        document.update_stream(number, content.encode())
        return f"{number} 0 R"

    glyph, names = stream("1 0 0 0 1 1 d1 0 0 0.8 0.8 re f"), [f"/glyph{code}" for code in codes.values()]
    font = (
        "/Type/Font/Subtype/Type3/FontBBox[0 0 1 1]/FontMatrix[1 0 0 1 0 0]"
        f"/FirstChar {first}/LastChar {max(codes.values())}/Widths[{'1 ' * len(codes)}]"
        f"/Encoding<</Differences[{first}{''.join(names)}]>>/CharProcs<<{''.join(f'{n} {glyph}' for n in names)}>>"
    )
    lines = "".join(f"<{bytes(map(codes.get, line)).hex()}> ' " for line in wrap(hidden, 50))
    page = document.new_page().xref
    document.xref_set_key(page, "Resources", f"<</Font<</F<<{font}>>>>>>")
    document.xref_set_key(page, "Contents", stream(f"BT /F 9 Tf 14 TL 56 770 Td {lines} ET"))
    return document.tobytes()


@pytest.mark.parametrize("first", [0, 1, 0x21])
def test_a_page_whose_font_numbers_its_glyphs_is_left_to_ocr(first):
    structure = read(with_numbered_glyphs(first))
    assert " ".join(block.text for block in structure.blocks).split() == TEXT.split()
    assert (structure.partial, structure.flags) == (True, ["needs_ocr"])


def test_old_style_figures_send_no_page_to_ocr():
    figures = [chr(code) for code in (*range(0xF730, 0xF73A), *range(0xF643, 0xF64D))]
    assert not _is_junk(" ".join(f"{figure * 2} is a line of a listing" for figure in figures))


@pytest.mark.parametrize(
    ("text", "junk"),
    [
        ("\1\2\3a\4\5 " * 200, True),
        ("(cid:3)(cid:14) " * 20, True),
        ("\ufffd\ufffda " * 20, True),
        ("\uf0b7 Oak", False),
        (TEXT.replace(". ", ". \uf0b7 "), False),
        ("a\tb\r\n\f" * 200, False),
        ("", False),
    ],
    ids=["control codes", "glyph numbers", "lost letters", "a bullet", "many bullets", "white space", "nothing"],
)
def test_junk_is_told_by_its_share(text, junk):
    assert is_junk(text) == junk


def test_a_log_with_colour_codes_is_text():
    assert read(LOG).flags == []
    assert text_of(LOG).split() == [word for n in range(40) for word in (f"12:{n:02}", "ok", "job", str(n))]


def test_a_colour_in_a_log_counts():
    assert parted(LOG, LOG.replace("32m", "31m", 1))
