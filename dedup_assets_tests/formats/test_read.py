"""Recognising files, and what becomes of those that cannot be read."""

import subprocess
import sys

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets import formats
from dedup_assets.formats.decoding import decode
from dedup_assets.records import Block, Kind, Structure
from dedup_assets.settings import Limits, ReadingSettings
from dedup_assets.text.normalise import normalise
from dedup_assets_tests.formats.sameness import NO_OCR, read, text_of
from dedup_assets_tests.makers import html, pdf, photo, prose

PDF = pdf(prose(1, 60))


class Telex:
    version = "7"

    def recognises(self, data):
        return data.startswith(b"ZCZC")

    def read(self, data, options):
        return Structure(media_type="text/x-telex", blocks=[Block(Kind.PARAGRAPH, data[4:].decode())])


WITH_TELEX = formats.ReadOptions(reading=ReadingSettings(formats=(f"{__name__}:Telex",)))


@pytest.mark.parametrize(
    ("file", "name"),
    [
        (PDF, "pdf"),
        (b"\r\n\r\n" + PDF, "pdf"),
        ("Such a file begins with %PDF-1.7 and goes on", "text"),
        (html("Hello"), "html"),
        (html("Hello").encode("utf-16"), "html"),
        ("<?xml version='1.0'?>\n<!-- saved -->\n<html><p>Hello</p></html>", "html"),
        ("<order><id>4</id></order>", "xml"),
        ('{"id": 4}', "json"),
        ("[1] See above [2]", "text"),
        ("Prices\na;b\n1;2\n3;4\n", "csv"),
        ("Well, yes\nOh, no\n", "text"),
        ("# Title\n\nSome words of prose.", "markdown"),
        ("# Port 22\n\nListen on", "text"),
        ("BMW sales rose", "text"),
        ("Note: nothing else", "text"),
        (photo(1), "image"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_content_tells_the_type(file, name):
    assert formats.type_name(read(file).media_type) == name


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"", "no_text"),
        (b" \n", "no_text"),
        (b"Rar!\x1a\x07\x01\x00" + bytes(20), "unknown_format"),
        (bytes(range(256)), "unknown_format"),
    ],
)
def test_a_file_without_text_is_flagged_and_proves_nothing(file, cause):
    structure = read(file)
    assert structure.flags == ["unreadable", cause]
    assert structure.problem
    assert normalise(structure).text_hash is None


def test_a_file_past_the_size_limit_is_not_read():
    assert read("x" * 11, formats.ReadOptions(limits=Limits(file_size=10))).flags == ["unreadable", "too_large"]


def test_a_format_of_ones_own_is_asked_first_and_may_fail():
    assert read(b"ZCZCa\0b", WITH_TELEX).blocks[0].text == "a\u2400b"
    assert read(b"ZCZC\xff", WITH_TELEX).flags == ["unreadable", "damaged"]


def test_a_readers_version_follows_what_can_change_its_result(monkeypatch):
    default = formats.ReadOptions()
    assert formats.reader_version("application/pdf", default) != formats.reader_version("application/pdf", NO_OCR)
    assert formats.reader_version("text/html", default) == formats.reader_version("text/html", NO_OCR)
    before = formats.reader_version("text/x-telex", WITH_TELEX)
    monkeypatch.setattr(Telex, "version", "8")
    assert formats.reader_version("text/x-telex", WITH_TELEX) != before


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, dedup_assets.proofs; print({'pymupdf', 'numpy', 'PIL', 'lxml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("encoding", ["cp1251", "koi8-r", "utf-16-le", "utf-32", "utf-8-sig"])
def test_legacy_encodings(encoding):
    text = "Просим оплатить этот счёт до конца месяца, иначе поставка будет отложена."
    assert decode(text.encode(encoding)) == text


def test_a_web_pages_frame_is_marked_and_its_headings_give_paths():
    page = "<nav>Home</nav><h1>A</h1><h2>B</h2><p>one<h2>C</h2><article><footer>two</footer></article><footer>End"
    structure = read(f"<html>{page}")
    normalised = normalise(structure)
    assert [normalised.paragraphs()[position] for position in normalised.furniture] == ["Home", "End"]
    assert {block.text: block.headings for block in structure.blocks}["two"] == ("A", "C")


def test_deep_nesting_is_read():
    assert text_of("<html>" + "<div>" * 1500 + "deep") == "deep"


def test_unpaired_quotation_marks_in_a_table_are_kept():
    assert text_of("a,b\n" * 60 + '"5" nails,2').endswith('"5" nails,2')


PIECES = st.sampled_from(
    [
        *'a1é-,;|\t\n\r "*`#[]()\0\u00ad\u0301',
        "\n\n",
        "   ",
        "# A",
        "```",
        "|--|--|",
        "<table>",
        "<td rowspan=2>",
        "<tr>",
    ]
    + [f"<{tag}>" for tag in ("sup", "s", "ol", "li", "select", "option", "input", "svg", "style", "a href", "br", "p")]
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(["", "<html>", "# A\n\n", "a,b\n"]), st.lists(PIECES, max_size=30))
def test_any_text_gives_a_storable_result(start, pieces):
    structure = read(start + "".join(pieces))
    normalised = normalise(structure)
    # A few bytes with a NUL among them can pass for UTF-16 that is cut off.
    assert "damaged" not in structure.flags or "not valid utf-16" in structure.problem
    assert b"\\u0000" not in msgspec.json.encode([structure, normalised.text])
    assert all(paragraph.strip() and paragraph == paragraph.strip("\n") for paragraph in normalised.paragraphs())
