"""The headings, paragraphs, lists, tables, code and running heads that a PDF's lines are made into."""

import random
import re
from collections import Counter
from textwrap import wrap

import pymupdf
import pytest

from dedup_assets import Corpus
from dedup_assets.records import Kind
from dedup_assets.text.boilerplate import content_paragraphs
from dedup_assets.text.flow import whole_blocks
from dedup_assets.text.normalise import normalise
from dedup_assets_tests.formats.sameness import read
from dedup_assets_tests.makers import prose

BOLD, CODE = "hebo", "cour"


class Book:
    """Sets text from the top of a page down."""

    def __init__(self):
        self.document = pymupdf.open()
        self.turn()

    def turn(self):
        self.page, self.y = self.document.new_page(), 100
        return self

    def at(self, x, y, text, font="helv", size=10):
        self.page.insert_text((x, y), text, fontname=font, fontsize=size)
        return self

    def lines(self, lines, font="helv", size=10, x=72, step=1.2, space=10):
        for line in lines:
            self.at(x, self.y, line, font, size)
            self.y += step * size
        self.y += space
        return self

    def heading(self, text, size=10):
        self.y += size
        return self.lines([text], BOLD, size)

    def text(self, seed):
        return self.lines(wrap(sentence(seed), 90))

    def structure(self):
        return read(self.document.tobytes())

    def body(self):
        return content_paragraphs(normalise(self.structure()))

    def headings(self):
        return [(block.level, block.text) for block in self.structure().blocks if block.kind is Kind.HEADING]


def sentence(seed, words=50):
    return " ".join(re.findall(r"\w+", prose(seed, words))).capitalize() + "."


def test_levels_follow_type_and_numbering():
    book = Book().heading("Chapter 1", 14).heading("Care of boats", 20).text(1)
    book.heading("1.1 Hulls", 12).text(2).heading("1.1.1 Paint", 12).text(3).heading("Old paint").text(4)
    book.heading("1.2 Sails", 12).text(5)
    expected = [(1, "Care of boats"), (2, "1.1 Hulls"), (3, "1.1.1 Paint"), (4, "Old paint"), (2, "1.2 Sails")]
    assert book.headings() == expected
    assert book.structure().blocks[-1].headings == ("Care of boats", "1.2 Sails")


def test_the_outline_gives_headings_that_the_type_does_not_show():
    book = Book().lines(["1 Hulls"]).text(1).lines(["Paint"]).text(2).heading("Tools", 14).text(3)
    book.lines(["2 Sails"]).text(4)
    book.document.set_toc([[1, "Hulls", 1], [2, "Paint", 1], [1, "2. Sails", 1], [1, "Not printed", 1]])
    assert book.headings() == [(1, "1 Hulls"), (2, "Paint"), (3, "Tools"), (1, "2 Sails")]


def test_a_heading_is_cut_from_the_text_under_it_and_may_have_a_tab():
    book = Book().lines(["Hulls"], BOLD, 12, space=0).text(1)
    book.at(72, book.y + 10, "2.1", BOLD, 12).at(125, book.y + 10, "Sails", BOLD, 12)
    assert [text.split() for _, text in book.headings()] == [["Hulls"], ["2.1", "Sails"]]


def test_a_number_makes_a_heading_of_plain_type_and_a_larger_title_does_not_end_its_section():
    book = Book().heading("1 Boats", 12).lines(["1.1 Hulls"]).text(1).heading("Prices", 14).text(2)
    book.lines(["1.2 Sails"]).text(3).heading("2 Oars", 12).text(4)
    assert book.headings() == [(1, "1 Boats"), (2, "1.1 Hulls"), (3, "Prices"), (2, "1.2 Sails"), (1, "2 Oars")]


def test_labels_captions_and_bylines_are_no_headings():
    book = Book().lines(["Boats"], BOLD, 24, x=250).lines(["The harbour office"], size=14, x=230).text(0)
    for seed in range(4):
        book.heading("Note").text(seed)
    book.heading("Table 2: Prices").text(5).heading("Keel: lead").text(6)
    assert book.headings() == [(1, "Boats")]


@pytest.mark.parametrize("step", [1.2, 1.6, 2.2])
def test_paragraphs_are_whole_at_any_spacing(step):
    book, texts = Book(), [sentence(seed) for seed in range(3)]
    for text in texts:
        book.lines(wrap(text, 90), step=step)
    assert book.body() == texts


def over_pages():
    lines = wrap(sentence(1, 120), 90)
    book = Book().text(0).lines([*lines[:2], lines[2] + " inter-"]).at(72, 740, "1 A note on the first page.", size=8)
    book.at(290, 800, "1").turn().lines(["national " + lines[3], *lines[4:]]).text(2).at(290, 800, "2")
    return book, " ".join([*lines[:3], "international", *lines[3:]])


def test_a_paragraph_goes_on_past_a_footnote_and_a_page_number():
    book, whole = over_pages()
    assert book.body() == [sentence(0), whole, "1 A note on the first page.", sentence(2)]
    assert [(block.kind, block.page) for block in book.structure().blocks if block.continues] == [(Kind.PARAGRAPH, 2)]


def test_exported_paragraphs_are_whole_and_each_box_has_its_page(tmp_path):
    book, whole = over_pages()
    with Corpus(tmp_path) as corpus:
        corpus.add(book.document.tobytes())
        row = corpus.table("blocks").to_pylist()[1]
    assert (row["text"], row["page"], row["box_pages"][2:4]) == (whole, 1, [1, 2])
    assert len(row["boxes"]) == len(row["box_pages"])


def test_a_paragraph_goes_on_in_the_next_column():
    book, lines = Book(), wrap(sentence(1, 90), 42)
    book.lines(lines[:7]).y = 100
    book.lines(lines[7:], x=320).lines(wrap(sentence(2), 42), x=320)
    assert book.body() == [sentence(1, 90), sentence(2)]


def test_a_finished_paragraph_ends_with_its_page():
    assert Book().text(1).turn().text(2).body() == [sentence(1), sentence(2)]


def test_list_items_are_parted_and_keep_their_numbers():
    long = wrap("2. " + sentence(1, 25), 90)
    book = Book().text(0).lines(["1. Sand it", long[0]], space=0).lines(long[1:], x=84, space=0)
    items = book.lines(["(a) twice"], x=96, space=0).lines(["3. Paint it"]).structure().blocks[1:]
    assert {item.kind for item in items} == {Kind.LIST_ITEM}
    assert [(item.text[:3], item.indent) for item in items] == [("1. ", 0), ("2. ", 0), ("(a)", 24), ("3. ", 0)]


def test_a_bullet_leaves_the_text():
    book = Book().text(0)
    book.page.insert_htmlbox((72, 200, 500, 400), "<p>• Sand it</p><p>• Paint it</p>")
    assert [(each.text, each.bullet) for each in book.structure().blocks[1:]] == [("Sand it", True), ("Paint it", True)]


def test_code_keeps_its_lines_indents_and_blank_lines():
    book = Book().text(0)
    for indent, line in ((0, "def area(hull):"), (4, "return hull.length *-"), (0, ""), (0, "print(area(boat))")):
        book.lines([line], CODE, x=90 + 6 * indent, space=0)
    code = book.lines([]).text(1).structure().blocks[1]
    assert (code.kind, code.text) == (Kind.CODE, "def area(hull):\n    return hull.length *-\n\nprint(area(boat))")
    assert len(code.boxes) == 4


def test_a_printed_program_is_code():
    program = ["int main(void) {", "    return area(hull);", "}"]
    assert Book().lines(program, CODE).body() == ["\n".join(program)]


def test_a_typed_page_and_a_sentence_that_begins_with_code_are_prose():
    assert Book().lines(wrap(sentence(1), 70), CODE).body() == [sentence(1)]
    book = Book().text(0).lines(["make install prefix", "make check install"], CODE).text(1)
    book.at(72, book.y, "make", CODE).at(99, book.y, "builds all of it, if it is installed in the first place.")
    assert [block.kind for block in book.structure().blocks[1:]] == [Kind.CODE, Kind.PARAGRAPH, Kind.PARAGRAPH]


def test_wrapped_cells_stay_in_their_rows_and_columns():
    book = Book().text(0).at(72, 200, "Part").at(200, 200, "Use").at(400, 200, "Price")
    book.at(72, 222, "Keel").at(200, 216, "Keeps the boat").at(200, 228, "upright").at(400, 222, "90")
    book.at(72, 246, "Total").at(400, 246, "90")
    assert book.body()[1:] == ["Part\tUse\tPrice", "Keel\tKeeps the boat upright\t90", "Total\t\t90"]


def test_the_entries_of_a_table_of_contents_are_rows():
    book = Book().lines([f"{title} {'. ' * 40}{page}" for title, page in (("Hulls", 3), ("Sails", 12))])
    assert book.body() == ["Hulls\t3", "Sails\t12"]


def test_running_heads_that_change_leave_the_body_and_chapter_titles_stay():
    book, expected = Book(), []
    for page, number in enumerate(["ii", "iii", "iv", "1", "2", "3", "4", "5"]):
        if page:
            book.turn()
        book.at(72, 50, sentence(f"head {page}", 3), BOLD).at(500, 50, number, BOLD)
        if page in (3, 5, 7):
            expected.append(f"Chapter {page // 2}")
            book.heading(expected[-1], 20)
        expected.append(sentence(page))
        book.text(page)
    assert book.body() == expected
    assert [text for _, text in book.headings()] == ["Chapter 1", "Chapter 2", "Chapter 3"]


def test_a_page_number_under_the_text_is_found_at_any_height():
    book = Book()
    for page in (1, 2, 3):
        (book.turn() if page > 1 else book).text(page).at(290, 200 + 100 * page, f"Report | {page}")
    assert book.body() == [sentence(page) for page in (1, 2, 3)]


def test_what_opens_far_apart_pages_by_chance_stays_in_the_body():
    book = Book()
    for page in range(12):
        (book.turn() if page else book).lines(["Returns nothing"] * (page % 5 == 0)).text(page)
    assert book.body().count("Returns nothing") == 3


def test_a_number_that_does_not_count_the_pages_stays_in_the_body():
    book = Book()
    for page, number in enumerate(("31.1", "31.2", "32.1")):
        (book.turn() if page else book).at(450, 50, f"Exhibit {number}").text(page).at(72, 760, f"Total {7**page}")
    assert len(book.body()) == 9


def test_the_head_of_a_long_table_stays_in_the_body():
    book = Book()
    for page in range(3):
        book.turn() if page else None
        for y, row in enumerate([("Part", "Use", "Price"), *(sentence((page, n), 3).split()[:3] for n in (1, 2))]):
            for x, cell in zip((72, 200, 400), row, strict=False):
                book.at(x, 100 + 14 * y, cell)
    assert "Part\tUse\tPrice" in book.body()


@pytest.mark.parametrize("seed", range(15))
def test_no_letter_goes_missing_and_every_line_keeps_its_box(seed):
    chance, book = random.Random(seed), Book()
    starts = ["", "", "", "1. ", "- ", "2.1 ", "(a) ", "3", "    ", "Chapter 2 "]
    ends = ["", "", ".", "-", "/", ":", " . . . . . . 7", "   9"]
    for _ in range(60):
        if chance.random() < 0.06 or book.y > 780:
            book.turn()
        book.y = max(book.y + chance.choice([0, 0, 0, 0, -12, -12, -6, 8, 30, -200]), 30)
        words = sentence(chance.random(), 12)[: chance.choice([1, 5, 20, 45])].lower()
        font, size = chance.choice(["helv", "helv", BOLD, CODE, CODE]), chance.choice([6, 10, 10, 10, 10, 14])
        line = chance.choice(starts) + words + chance.choice(ends)
        book.lines([line], font, size, x=chance.choice([40, 40, 40, 60, 300]), space=0)
    structure = book.structure()
    letters = re.compile(r"[^\W_]").findall
    for number, page in enumerate(book.document, start=1):
        read_here = "".join(block.text for block in structure.blocks if block.page == number)
        assert Counter(letters(read_here)) == Counter(letters(page.get_text()))
    assert Counter(letters(normalise(structure).text)) == Counter(letters("".join(b.text for b in structure.blocks)))
    assert all(
        len(each.boxes) == each.text.count("\n") + 1 for each in structure.blocks + whole_blocks(structure.blocks)
    )


def test_the_bullets_that_a_browser_draws_make_list_items():
    book = Book()
    book.document.set_metadata({"producer": "Skia/PDF m120"})
    book.page.draw_circle((82, 97), 1.7, fill=0)
    book.page.draw_rect((100, 107, 103.5, 110.5), fill=0)
    book.page.draw_circle((82, 121), 1.7)
    book.page.draw_circle((40, 157), 1.7, fill=0)
    book.at(92, 100, "Apples").at(112, 112, "Russets").at(92, 124, "Pears").at(72, 160, "That is all.")
    blocks = read(book.document.tobytes()).blocks
    assert [(each.text, each.bullet, each.indent > 0) for each in blocks] == [
        ("Apples", True, False),
        ("Russets", True, True),
        ("Pears", True, False),
        ("That is all.", False, False),
    ]


def test_a_footer_in_two_parts_is_found_although_one_page_is_full():
    book = Book()
    for number, last in enumerate((300, 800, 300), 1):
        book.at(72, last, f"The last line is about {('oak', 'elm', 'fir')[number - 1]}.")
        book.at(30, 815, "example.com/trees").at(560, 815, f"{number}/3")
        if number < 3:
            book.turn()
    blocks = read(book.document.tobytes()).blocks
    assert [each.kind for each in blocks if "example.com" in each.text] == [Kind.FOOTER] * 3
