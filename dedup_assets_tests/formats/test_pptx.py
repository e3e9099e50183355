from dedup_assets.records import Kind
from dedup_assets_tests.formats.office_files import pptx, proof_of, shape, structure_of, text_of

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
    assert proof_of(pptx(slide, chart=b"<v>1</v>")) != proof_of(pptx(slide, chart=b"<v>2</v>"))


def test_raised_and_struck_text_is_spelled_out():
    slide = shape("2", properties='baseline="30000"') + shape("Old", properties='strike="sngStrike"')
    assert text_of(pptx(slide)) == "²\n\n[deleted: Old]"


def test_marked_words_and_hidden_shapes_count():
    plain = shape("Yes")
    highlighted = plain.replace("<a:rPr />", '<a:rPr><a:highlight><a:srgbClr val="FFFF00"/></a:highlight></a:rPr>')
    hidden = plain.replace("<p:nvPr>", '<p:cNvPr hidden="1"/><p:nvPr>')
    assert len({proof_of(pptx(each)) for each in (plain, highlighted, hidden, shape("Yes", properties='u="sng"'))}) == 4


def test_slides_count_as_pages():
    assert structure_of(pptx(shape("a"), shape("b")), pages=1).flags == ["unreadable", "too_many_pages"]
