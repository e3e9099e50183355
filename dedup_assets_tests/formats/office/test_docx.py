import pytest

from dedup_assets.records import Kind
from dedup_assets_tests.formats.office.word_processor_files import assert_any_one_change_parts, png
from dedup_assets_tests.formats.office_files import docx, package, paragraph, root, run
from dedup_assets_tests.formats.sameness import read, same, text_of

LINK = paragraph(f'<w:hyperlink r:id="link">{run("Pay here")}</w:hyperlink>')
ITEM = '<w:numPr><w:ilvl w:val="{}"/><w:numId w:val="1"/></w:numPr>'
PICTURE = '<w:r><w:drawing><w:extent cx="{}" cy="254000"/><a:blip r:embed="image"/>{}</w:drawing></w:r>'
TICK = '<w:r><w:fldChar><w:ffData><w:checkBox><w:checked w:val="{}"/></w:checkBox></w:ffData></w:fldChar></w:r>'
TAB = '<w:tabs><w:tab w:val="{}" w:pos="{}" w:leader="{}"/></w:tabs>'


def table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def section(content):
    return f"<w:sectPr>{content}</w:sectPr>"


def header(pages="default"):
    return f'<w:headerReference r:id="header" w:type="{pages}"/>'


def numbered(levels, *items):
    numbering = f'<w:abstractNum w:abstractNumId="7">{levels}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>'
    return docx("".join(paragraph("x", ITEM.format(level)) for level in items), numbering=numbering)


def field(instruction, result):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(result)}{end}"


def test_every_part_is_read_with_its_kind():
    box = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
    twice = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    changed = f"{run('Pay')}<w:del><w:r><w:delText>10</w:delText></w:r></w:del><w:ins>{run('20')}</w:ins>"
    data = docx(
        paragraph("Terms", '<w:pStyle w:val="berschrift1"/>')
        + paragraph(changed + f"<w:r><mc:AlternateContent>{twice}</mc:AlternateContent></w:r>")
        + f"<w:sdt><w:sdtContent>{table(['', 'Net'])}</w:sdtContent></w:sdt>"
        + section(header() + '<w:footerReference r:id="footer"/>'),
        styles='<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>',
        header=paragraph("Top"),
        footer=paragraph("Bottom"),
        footnotes=f"<w:footnote>{paragraph('Small print')}</w:footnote>",
        comments=f"<w:comment>{paragraph('Too dear')}</w:comment>",
    )
    blocks = read(data).blocks
    assert [(block.kind, block.text) for block in blocks] == [
        (Kind.HEADER, "Top"),
        (Kind.HEADING, "Terms"),
        (Kind.PARAGRAPH, "Pay"),
        (Kind.DELETED, "10"),
        (Kind.INSERTED, "20"),
        (Kind.PARAGRAPH, "Boxed"),
        (Kind.CELL, "Net"),
        (Kind.NOTE, "Small print"),
        (Kind.COMMENT, "Too dear"),
        (Kind.FOOTER, "Bottom"),
    ]
    assert (blocks[6].cell, blocks[6].headings) == ((0, 0, 1), ("Terms",))


CHOICES = {
    "word": ["m90", "m91", "M90"],
    "of_run": [
        *("", "<w:b/>", "<w:i/>", "<w:strike/>", "<w:vanish/>", "<w:outline/>", "<w:future/>", '<w:sz w:val="40"/>'),
        *('<w:u w:val="single"/>', '<w:u w:val="double"/>', '<w:u w:val="single" w:color="FF0000"/>'),
        *('<w:color w:val="FF0000"/>', '<w:color w:val="FFFFFF"/>', '<w:color w:val="0" w:themeColor="accent1"/>'),
        *('<w:highlight w:val="red"/>', '<w:vertAlign w:val="superscript"/>', '<w:rFonts w:ascii="Symbol"/>'),
    ],
    "of_paragraph": [
        *("", '<w:jc w:val="center"/>', '<w:ind w:left="720"/>', '<w:shd w:fill="FFCC00"/>', '<w:framePr w:x="9"/>'),
        '<w:pBdr><w:left w:val="single"/></w:pBdr>',
        *(TAB.format(*each) for each in [("left", 900, "none"), ("left", 4000, "none"), ("right", 900, "none")]),
        TAB.format("left", 900, "dot"),
    ],
    "inline": [
        *(
            "",
            TICK.format(0),
            TICK.format(1),
            '<w:r><w:sym w:char="F0FC"/></w:r>',
            '<w:r><w:footnoteReference w:id="2"/></w:r>',
        ),
        *(PICTURE.format(*each) for each in [(508000, ""), (908000, ""), (508000, '<a:srcRect l="9000"/>')]),
        *(field(each, "1") for each in ("PAGE", "NUMPAGES", "DATE", 'HYPERLINK "https://a.example"', "REF a")),
    ],
    "of_row": ["", "<w:hidden/>", '<w:gridBefore w:val="1"/>', '<w:trHeight w:val="9" w:hRule="exact"/>'],
    "of_cell": [
        "",
        '<w:shd w:fill="FF0000"/>',
        '<w:gridSpan w:val="2"/>',
        '<w:tcBorders><w:top w:val="single"/></w:tcBorders>',
    ],
    "cells": [("5", ""), ("", "5")],
    "of_section": [header(), header("first") + "<w:titlePg/>", header() + "<w:titlePg/>", header() + "<w:pgBorders/>"],
    "top": ["Draft", "Final"],
    "link": ["https://example.com/1", "https://example.com/2"],
}


def document(word, of_run, of_paragraph, inline, of_row, of_cell, cells, of_section, top, link):
    line = paragraph(f"{run('Pay ')}{run(word, of_run)}<w:r><w:tab/></w:r>{run('now')}{inline}", of_paragraph)
    grid = table(cells).replace("<w:tr><w:tc>", f"<w:tr><w:trPr>{of_row}</w:trPr><w:tc><w:tcPr>{of_cell}</w:tcPr>")
    return docx(LINK + line + grid + section(of_section), link, header=paragraph(top), image=png("red"))


@pytest.mark.parametrize("seed", range(8))
def test_any_one_change_parts_two_files(seed):
    assert_any_one_change_parts(seed, CHOICES, document)


def test_what_a_picture_shows_counts():
    body = paragraph(run("Site") + PICTURE.format(508000, ""))
    assert not same(docx(body, image=png("red")), docx(body, image=png("green")))


def test_what_is_inert_does_not_count():
    dressed = paragraph(
        '<w:bookmarkStart w:name="a"/><w:proofErr/>' + run("Pay", '<w:lang w:val="de"/><w:b w:val="0"/>'),
        '<w:keepNext/><w:spacing w:after="90"/>',
    )
    assert same(docx(paragraph("Pay")), docx(dressed + section('<w:pgSz w:w="9"/><w:footnotePr/>')))
    assert same(docx(LINK, "https://example.com"), docx(LINK, "https://example.com/"))
    assert read(docx(LINK, "https://example.com/a")).links == ["https://example.com/a"]


@pytest.mark.parametrize("style", ["<w:strike/>", "<w:b/>", '<w:u w:val="single"/>', '<w:highlight w:val="red"/>'])
def test_neither_styles_nor_where_runs_are_cut_matter(style):
    cut = docx(paragraph("".join(run(piece, style) for piece in ("no", "w", " ", "void"))))
    styles = f'<w:style w:styleId="Void"><w:rPr>{style}</w:rPr></w:style>'
    assert same(cut, docx(paragraph(run("now void", '<w:rStyle w:val="Void"/>')), styles=styles))


def test_a_colour_of_the_theme_is_the_colour_itself():
    theme = (
        '<a:themeElements><a:clrScheme><a:accent1><a:srgbClr val="FF0000"/></a:accent1></a:clrScheme></a:themeElements>'
    )
    themed = docx(paragraph(run("90", '<w:color w:val="000000" w:themeColor="accent1"/>')), theme=theme)
    assert same(themed, docx(paragraph(run("90", '<w:color w:val="FF0000"/>'))))


def test_a_header_is_read_once_and_counts_from_where_it_is_shown():
    def two_sections(first, second):
        body = paragraph("One", section(first)) + paragraph("Two") + section(second)
        return docx(body, header=paragraph("Draft"))

    repeated = two_sections(header() + header("first") + "<w:titlePg/>", header())
    assert text_of(repeated).split() == ["Draft", "One", "Two"]
    assert same(repeated, two_sections(header(), ""))
    assert not same(repeated, two_sections("", header()))


def test_a_header_that_no_page_shows_still_parts_two_files():
    assert not same(*(docx(paragraph("Pay") + section(header("first")), header=paragraph(each)) for each in "AB"))


def test_a_note_belongs_to_its_place_whatever_its_id():
    def noted(references, texts):
        body = "".join(paragraph(f'{run("Fee")}<w:r><w:footnoteReference w:id="{n}"/></w:r>') for n in references)
        notes = "".join(f'<w:footnote w:id="{n}">{paragraph(text)}</w:footnote>' for n, text in texts.items())
        return docx(body, footnotes=notes)

    assert same(noted("12", {1: "Yes", 2: "No"}), noted("87", {7: "No", 8: " Yes"}))
    assert not same(noted("12", {1: "Yes", 2: "No"}), noted("21", {1: "Yes", 2: "No"}))


def test_the_author_of_a_comment_counts():
    comments = [f'<w:comment w:author="{name}">{paragraph("Approved")}</w:comment>' for name in ("Sales", "Audit")]
    assert not same(*(docx(paragraph("Pay"), comments=each) for each in comments))


def test_the_cell_that_holds_a_table_counts():
    assert not same(*(docx(table("ab", row).replace(paragraph("@"), table("xy"))) for row in (["@", ""], ["", "@"])))


def test_what_stands_among_rows_counts():
    wrapped = (
        table("ab").replace("<w:tr>", '<w:customXml w:element="{}"><w:tr>').replace("</w:tr>", "</w:tr></w:customXml>")
    )
    assert not same(docx(wrapped.format("paid")), docx(wrapped.format("due")))


@pytest.mark.parametrize(
    ("setting", "labels"),
    [
        ("", "4. 4(i) 4(ii) 5. 5(i)"),
        ('<w:lvlRestart w:val="0"/>', "4. 4(i) 4(ii) 5. 5(iii)"),
        ("<w:isLgl/>", "4. 4(1) 4(2) 5. 5(1)"),
    ],
)
def test_list_items_have_their_numbers(setting, labels):
    levels = (
        '<w:lvl w:ilvl="0"><w:start w:val="4"/><w:lvlText w:val="%1."/></w:lvl><w:lvl w:ilvl="1">'
        f'<w:start w:val="1"/><w:numFmt w:val="lowerRoman"/>{setting}<w:lvlText w:val="%1(%2)"/></w:lvl>'
    )
    assert text_of(numbered(levels, 0, 1, 1, 0, 1)).split()[::2] == labels.split()


def test_numerals_that_are_not_known_count():
    level = '<w:lvl w:ilvl="0"><w:numFmt w:val="{}"/><w:lvlText w:val="%1."/></w:lvl>'
    assert not same(numbered(level.format("decimal"), 0), numbered(level.format("ordinalText"), 0))


@pytest.mark.parametrize("part", ['<!DOCTYPE d [<!ENTITY e "x">]><d><p><r><t>&e;</t></r></p></d>', "<d><p>"])
def test_entities_and_broken_xml_are_refused(part):
    data = package("wordprocessingml.document", {"word/document.xml": part}, {})
    assert read(data).flags == ["unreadable", "damaged"]


def test_a_picture_that_nothing_refers_to_counts():
    def with_stray(picture):
        parts = {"word/document.xml": root("w:document", paragraph("Site")), "word/media/1.png": picture}
        return package("wordprocessingml.document", parts, {})

    assert not same(with_stray(b"1"), with_stray(b"2"))
