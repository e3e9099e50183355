"""From blocks to one text and its hash."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.records import Block, Kind, Structure
from dedup_assets.text.normalise import normalise
from dedup_assets_tests.makers import prose


def normalised(*blocks, **fields):
    blocks = [Block(Kind.PARAGRAPH, each) if isinstance(each, str) else each for each in blocks]
    return normalise(Structure(media_type="text/plain", blocks=blocks, **fields))


@pytest.mark.parametrize(
    ("given_text", "expected"),
    [
        ("an exam-\n  ple", "an example"),
        ("well-\nknown, as is well-known", "well-known, as is well-known"),
        ("non-\nEuropean", "non-European"),
        ("3-\n4 days", "3-4 days"),
        ("net -\n5", "net - 5"),
        ("10² \ufb01ne\u200b e\u0301", "10² fine é"),
        ("In    Out\n      90", "In Out\n\n\t90"),
    ],
)
def test_spelling(given_text, expected):
    assert normalised(given_text).text == expected


def test_a_row_is_one_paragraph_however_many_columns_are_empty():
    cells = [Block(Kind.CELL, text, cell=(0, 0, column)) for text, column in (("a", 0), ("b", 2), ("c", 9000))]
    assert normalised(*cells).text == "a\t\tb\t[8997 empty]\tc"


@pytest.mark.parametrize("kind", [Kind.COMMENT, Kind.DELETED, Kind.INSERTED])
def test_comments_and_changes_are_not_the_text_itself(kind):
    assert normalised(Block(kind, "Paid")).text_hash != normalised("Paid").text_hash


@pytest.mark.parametrize(
    ("text", "fields"),
    [("", {}), ("-- * --", {}), ("Paid", {"partial": True}), ("Paid", {"ocr_pages": [1]})],
)
def test_text_that_proves_nothing_has_no_hash(text, fields):
    assert normalised(text, **fields).text_hash is None


def test_code_keeps_its_lines_and_indents():
    code = "\nif a:  \n    b = c-\n\td\n \n\n\n    return  b\n"
    result = normalised("Like\nthis:", Block(Kind.CODE, code), Block(Kind.PARAGRAPH, "Share", furniture=True))
    assert result.text == "Like this:\n\nif a:\n    b = c-\n\td\n\n    return  b\n\nShare"
    assert [result.paragraphs()[position] for position in result.furniture] == ["Share"]


def test_code_in_a_cell_leaves_its_row_only_if_it_has_several_lines():
    def row(code):
        return normalised(Block(Kind.CELL, "Use", cell=(0, 0, 0)), Block(Kind.CODE, code, cell=(0, 0, 1))).text

    assert (row("f()"), row("if a:\n  f()")) == ("Use\tf()", "Use\n\nif a:\n  f()")


def test_hyphens_stay_in_a_long_text_that_breaks_no_words():
    filler = prose("long", 2500)
    assert normalised(filler, "self-\nmade").text.endswith("self-made")
    assert normalised(filler, "harbour", "har-\nbour", "pi-\nlot").text.endswith("harbour\n\npilot")


def test_a_path_that_wraps_is_joined():
    assert normalised("See /usr/\nshare/doc, or /etc/\nfirst.").text == "See /usr/share/doc, or /etc/ first."


def test_running_heads_and_page_numbers_are_furniture():
    blocks = [
        Block(Kind.PARAGRAPH, text, page, ((50, top, 500, top + 10),))
        for page in (1, 2, 3)
        for text, top in (("Yearly report", 30), (prose(page, 9), 80), ("Said thrice", 400), (f"Page {page}", 800))
    ]
    result = normalised(*blocks, page_sizes=[(595, 842)] * 3)
    marked = {result.paragraphs()[position] for position in result.furniture}
    assert marked == {"Yearly report", "Page 1", "Page 2", "Page 3"}


WORDS = st.lists(st.text("abÉ19²+%.", min_size=1, max_size=5), min_size=1, max_size=20)


@settings(derandomize=True, deadline=None)
@given(WORDS, st.randoms(use_true_random=False))
def test_line_breaks_and_kinds_of_space_never_count(words, chance):
    laid_out = "".join(word + chance.choice([" ", "\n", "\u00a0", "\u2009\u200b"]) for word in words)
    assert normalised(laid_out).text_hash == normalised(" ".join(words)).text_hash


@settings(derandomize=True, deadline=None)
@given(st.text("ab19-+,. \t\n", max_size=60))
def test_nothing_but_spaces_and_hyphens_is_ever_lost(text):
    def kept(string):
        return "".join(string.replace("-", "").split())

    assert kept(normalised(text).text) == kept(text)
