"""PPTX, and ODP against it."""

from random import Random

import pytest

from dedup_assets.records import Kind
from dedup_assets_tests.formats.changes import edited, near_pair, parts_of, with_a_garbled_part, with_something_new
from dedup_assets_tests.formats.office.slide_files import CHOICES, Deck, as_odp, as_pptx
from dedup_assets_tests.formats.office_files import pptx, root, shape, structure_of, text_of, zipped
from dedup_assets_tests.formats.sameness import differences, same

RED = '<a:solidFill><a:srgbClr val="FF0000"/></a:solidFill>'
CELL = "<a:tc><a:txBody><a:p><a:r><a:t>{}</a:t></a:r></a:p></a:txBody></a:tc>"
TABLE = f"<p:graphicFrame><a:tbl><a:tr>{CELL.format('')}{CELL.format('12')}</a:tr></a:tbl></p:graphicFrame>"


def test_slides_come_in_the_order_shown_with_notes_and_comments():
    data = pptx(
        f"<p:grpSp>{shape('Up a third')}</p:grpSp>{shape('Sales', 'title')}",
        TABLE,
        notesSlide=shape("Speak slowly") + shape("1", "sldNum"),
        comments="<p:cm><p:text>Check this</p:text></p:cm>",
        slideLayout=shape("Click to add a title", "title") + shape("DRAFT", None),
    )
    blocks = structure_of(data).blocks
    assert [(block.page, block.kind, block.text) for block in blocks] == [
        (1, Kind.HEADING, "Sales"),
        (1, Kind.PARAGRAPH, "Up a third"),
        (1, Kind.NOTE, "Speak slowly"),
        (1, Kind.COMMENT, "Check this"),
        (1, Kind.FOOTER, "DRAFT"),
        (2, Kind.CELL, "12"),
    ]
    assert (blocks[1].headings, blocks[-1].cell) == (("Sales",), (0, 0, 1))


def test_a_chart_tells_decks_apart():
    slide = shape("Sales") + '<p:graphicFrame><a:chart r:id="chart"/></p:graphicFrame>'
    assert not same(pptx(slide, chart=b"<v>1</v>"), pptx(slide, chart=b"<v>2</v>"))


def test_raised_and_struck_text_is_spelled_out():
    slide = shape("2", properties='baseline="30000"') + shape("Old", properties='strike="sngStrike"')
    assert text_of(pptx(slide)) == "²\n\n[deleted: Old]"


def test_marked_words_and_hidden_shapes_count():
    plain = shape("Yes")
    highlighted = plain.replace("<a:rPr />", '<a:rPr><a:highlight><a:srgbClr val="FFFF00"/></a:highlight></a:rPr>')
    hidden = plain.replace("<p:nvPr>", '<p:cNvPr hidden="1"/><p:nvPr>')
    assert not any(same(pptx(plain), pptx(each)) for each in (highlighted, hidden, shape("Yes", properties='u="sng"')))


def test_slides_count_as_pages():
    assert structure_of(pptx(shape("a"), shape("b")), pages=1).flags == ["unreadable", "too_many_pages"]


def test_both_formats_give_the_same_blocks():
    first, second = (structure_of(build(Deck())) for build in (as_pptx, as_odp))
    assert (first.blocks, first.page_sizes) == (second.blocks, second.page_sizes)
    assert [block.text for block in first.blocks] == ["Sales", "Approved", "Speak slowly", "DRAFT"]


@pytest.mark.parametrize("seed", range(40))
def test_formats_agree_and_any_one_change_parts_them(seed):
    deck, changed = near_pair(Deck, CHOICES, Random(seed))
    assert differences(as_pptx(deck), as_odp(deck)) == []
    assert not any(same(one(deck), other(changed)) for one in (as_pptx, as_odp) for other in (as_pptx, as_odp))


def test_what_is_inherited_equals_what_is_stated():
    stated = edited(as_pptx(Deck()), "<a:t>Sales", '<a:rPr b="1" lang="de-DE"/><a:t>Sales')
    assert same(as_pptx(Deck(bold_title=True)), edited(stated, "Click to add a title", "Titel"))


def test_a_table_has_what_its_style_gives_it():
    def deck(cell="", style=""):
        table = TABLE.replace(
            "<a:tbl>", '<a:graphic><a:graphicData><a:tbl><a:tblPr firstRow="1">' + style + "</a:tblPr>"
        )
        table = table.replace("</a:tbl>", "</a:tbl></a:graphicData></a:graphic>").replace("</a:tc>", cell + "</a:tc>")
        data = edited(
            as_pptx(Deck()),
            "Approved</a:t></a:r></a:p></p:txBody></p:sp>",
            "</a:t></a:r></a:p></p:txBody></p:sp>" + table,
        )
        related = '<Relationship Id="t" Type="a/tableStyles" Target="tables"/><Relationship Id="slide"'
        region = f"<a:firstRow><a:tcStyle><a:fill>{RED}</a:fill></a:tcStyle></a:firstRow>"
        listing = f'<a:tblStyle styleId="S">{region}</a:tblStyle>'
        return zipped(parts_of(edited(data, '<Relationship Id="slide"', related)) | {"tables": root("a:list", listing)})

    styled = deck(style="<a:tableStyleId>S</a:tableStyleId>")
    assert same(styled, deck(cell=f"<a:tcPr>{RED}</a:tcPr>"))
    assert not same(styled, deck())


@pytest.mark.parametrize(
    "addition",
    ["<p:transition><p:fade/></p:transition>", '<p:timing><p:bldLst><p:bldP spid="2"/></p:bldLst></p:timing>'],
)
def test_transitions_and_animations_count(addition):
    assert not same(as_pptx(Deck()), edited(as_pptx(Deck()), "</p:sld>", addition + "</p:sld>"))


@pytest.mark.parametrize(("build", "part", "within"), [(as_pptx, "slide", "sld"), (as_odp, "content.xml", "body")])
def test_whatever_is_new_counts(build, part, within):
    data = build(Deck())
    unseen = {tag for tag, changed in with_something_new(data, part, within) if same(data, changed)}
    assert {tag.rpartition("}")[2] for tag in unseen} <= {"ph"}  # A placeholder says only what it inherits from.


@pytest.mark.parametrize("build", [as_pptx, as_odp])
def test_odd_numbers_break_nothing(build):
    for seed in range(150):
        data = with_a_garbled_part(build(Deck()), Random(seed))
        structure = structure_of(data)
        assert "Error" not in structure.problem
        assert structure.partial or not differences(data, data)


def test_links_are_listed():
    data = edited(as_odp(Deck()), "Approved", '<text:a xlink:href="https://example.com/a">Approved</text:a>')
    assert structure_of(data).links == ["https://example.com/a"]
