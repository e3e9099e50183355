from random import Random

import pytest

from dedup_assets_tests.formats.changes import edited, parts_of, with_a_garbled_part
from dedup_assets_tests.formats.office_files import structure_of, zipped
from dedup_assets_tests.formats.sameness import differences, same

PAGE = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{}</body></html>'
TABLE = "<table><tr><td>Day</td><td>1</td></tr></table>"
BOOK = zipped(
    {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book/index.opf"/></container>',
        "book/index.opf": '<package><metadata><title>Voyage</title><meta property="dcterms:modified">2026</meta>'
        '</metadata><item id="a" href="a.xhtml"/><item id="b" href="b%20b.xhtml"/>'
        '<spine><itemref idref="b"/><itemref idref="a"/></spine></package>',
        "book/a.xhtml": PAGE.format(f'<p>They <a href="https://example.com/">land</a>.</p>{TABLE}'),
        "book/b b.xhtml": PAGE.format(f"<h1>They sail</h1>{TABLE}"),
        "book/style.css": "h1 { color: black }",
    }
)


def test_pages_are_read_in_the_order_of_the_spine():
    structure = structure_of(BOOK)
    assert [block.text for block in structure.blocks] == ["They sail", "Day", "1", "They land.", "Day", "1"]
    assert [block.cell[0] for block in structure.blocks if block.cell] == [0, 0, 1, 1]
    assert (structure.title, structure.links) == ("Voyage", ["https://example.com/"])


def test_only_the_time_of_saving_and_the_packing_are_inert():
    assert same(BOOK, edited(BOOK, ">2026<", ">2027<"))
    assert same(BOOK, zipped(dict(reversed(parts_of(BOOK).items()))))


@pytest.mark.parametrize("seed", range(30))
def test_any_one_change_parts_two_books(seed):
    random, parts = Random(seed), parts_of(BOOK)
    name = random.choice(["book/a.xhtml", "book/b b.xhtml", "book/style.css"])
    at = random.randrange(len(parts[name]))
    assert not same(BOOK, zipped(parts | {name: parts[name][:at] + b"x" + parts[name][at:]}))


def test_an_encrypted_page_is_flagged_and_a_scrambled_font_is_not():
    def protecting(part):
        listing = f'<encryption><CipherReference URI="{part}"/></encryption>'
        return structure_of(zipped(parts_of(BOOK) | {"META-INF/encryption.xml": listing})).flags

    assert protecting("book/b%20b.xhtml") == ["unreadable", "locked"]
    assert protecting("book/font.otf") == []


def test_a_garbled_book_is_flagged_or_read_and_compared():
    for seed in range(50):
        data = with_a_garbled_part(BOOK, Random(seed))
        assert structure_of(data).partial or not differences(data, data)
