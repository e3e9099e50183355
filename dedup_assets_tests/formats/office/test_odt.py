import pytest

from dedup_assets.records import Kind
from dedup_assets_tests.formats.office.word_processor_files import assert_any_one_change_parts, odf_style, odt, png
from dedup_assets_tests.formats.office_files import docx, paragraph, run, structure_of
from dedup_assets_tests.formats.sameness import differences, read, same, text_of

NOTE = '<text:note text:note-class="footnote"><text:note-body><text:p>{}</text:p></text:note-body></text:note>'
FRAME = '<draw:frame text:anchor-type="as-char" svg:width="{}" svg:height="1in"><draw:image href="{}"/></draw:frame>'
TAB = '<style:tab-stops><style:tab-stop style:position="{}" style:type="{}"/></style:tab-stops>'


def p(content):
    return f"<text:p>{content}</text:p>"


def table(*cells, row=""):
    held = "".join(
        f'<table:table-cell table:style-name="C{at}">{p(each)}</table:table-cell>' for at, each in enumerate(cells)
    )
    return f"<table:table><table:table-row {row}>{held}</table:table-row></table:table>"


def test_it_has_the_model_of_the_word_file():
    text = odt(
        '<text:h text:outline-level="1">Terms</text:h>'
        + p(f'Pay <text:span text:style-name="T">90</text:span>{NOTE.format("Net")}')
        + p('<text:a href="https://example.com/">here</text:a>')
        + table("", "5"),
        odf_style("T", "text", 'fo:font-weight="bold" fo:color="#ff0000"'),
        f"<style:header>{p('Top')}</style:header>",
    )
    word = docx(
        paragraph("Terms", '<w:outlineLvl w:val="0"/>')
        + paragraph(
            run("Pay ") + run("90", '<w:b/><w:color w:val="FF0000"/>') + '<w:r><w:footnoteReference w:id="1"/></w:r>'
        )
        + paragraph(f'<w:hyperlink r:id="link">{run("here")}</w:hyperlink>')
        + f"<w:tbl><w:tr><w:tc><w:p/></w:tc><w:tc>{paragraph('5')}</w:tc></w:tr></w:tbl>"
        + '<w:sectPr><w:headerReference r:id="header"/></w:sectPr>',
        header=paragraph("Top"),
        footnotes=f'<w:footnote w:id="1">{paragraph("Net")}</w:footnote>',
    )
    assert differences(text, word) == []
    assert (read(text).blocks, read(text).links) == (read(word).blocks, ["https://example.com"])


CHOICES = {
    "word": ["m90", "m91"],
    "of_run": [
        *("", 'fo:font-weight="bold"', 'fo:font-style="italic"', 'fo:color="#ff0000"', 'fo:font-size="200%"'),
        *('style:text-line-through-style="solid"', 'style:text-underline-style="solid"', 'text:display="none"'),
        *('style:text-position="super 58%"', 'fo:background-color="#ffff00"', 'fo:font-family="Symbol"'),
        *('fo:text-transform="uppercase"', 'style:text-outline="true"', 'style:future="yes"'),
    ],
    "of_paragraph": ["", 'fo:text-align="center"', 'fo:margin-left="1in"', 'fo:border="1pt solid #000000"'],
    "stops": ["", TAB.format("1in", "left"), TAB.format("3in", "left"), TAB.format("1in", "right")],
    "inline": [
        *("", NOTE.format("Net"), NOTE.format("Gross"), "<text:page-number>1</text:page-number>", "<draw:circle/>"),
        *(FRAME.format(*each) for each in [("2in", "red"), ("3in", "red"), ("2in", "green")]),
        *(f'<text:a href="https://example.com/{each}">here</text:a>' for each in "12"),
        *(f"<office:annotation>{p(each)}</office:annotation>" for each in ("Yes", "No")),
    ],
    "of_row": ["", 'table:visibility="collapse"', 'table:number-rows-repeated="2"'],
    "of_cell": ["", 'fo:background-color="#ff0000"', 'fo:border-top="1pt solid #000000"', 'style:diagonal-tl-br="1pt"'],
    "cells": [("5", ""), ("", "5")],
    "master": ["", *(f"<style:{kind}>{p('Draft')}</style:{kind}>" for kind in ("header", "footer", "header-first"))],
}


def document(word, of_run, of_paragraph, stops, inline, of_row, of_cell, cells, master):
    line = f'Pay <text:span text:style-name="T">{word}</text:span><text:tab/>now{inline}'
    styles = odf_style("T", "text", of_run) + odf_style("P", "paragraph", of_paragraph, stops)
    styles += odf_style("C0", "table-cell", of_cell)
    styles += odf_style("Body", "paragraph", 'fo:font-size="12pt"', group="text")
    styles = styles.replace('style:name="P"', 'style:name="P" style:parent-style-name="Body"')
    body = p("Terms") + f'<text:p text:style-name="P">{line}</text:p>' + table(*cells, row=of_row)
    return odt(body, styles, master, **{each: png(each) for each in ("red", "green") if each in inline})


@pytest.mark.parametrize("seed", range(8))
def test_any_one_change_parts_two_files(seed):
    assert_any_one_change_parts(seed, CHOICES, document)


def test_what_is_inert_does_not_count():
    dressed = '<text:p text:style-name="P">\n  Pay <text:bookmark text:name="a"/> now<text:soft-page-break/></text:p>'
    style = odf_style("P", "paragraph", 'fo:margin-top="1in" fo:orphans="2"')
    assert same(odt(p("Pay now")), odt(dressed, style, **{"Thumbnails/thumbnail.png": b"1"}))


def test_a_part_that_is_not_read_counts():
    assert not same(*(odt(p("Pay"), **{"Basic/module.xml": each}) for each in ("<a/>", "<b/>")))


def test_list_items_have_their_numbers():
    style = (
        '<text:list-style style:name="L">'
        '<text:list-level-style-number text:level="1" text:start-value="4" style:num-format="1" style:num-suffix="."/>'
        '<text:list-level-style-number text:level="2" text:display-levels="2" style:num-format="a"/></text:list-style>'
    )
    item = f"<text:list-item>{p('x')}{{}}</text:list-item>"
    first = (
        f'<text:list text:style-name="L">{item.format(f"<text:list>{item.format(str()) * 2}</text:list>")}</text:list>'
    )
    continued = f'<text:list text:style-name="L" text:continue-numbering="true">{item.format("")}</text:list>'
    assert text_of(odt(first + continued + first, style)).split()[::2] == ["4.", "4.a", "4.b", "5.", "4.", "4.a", "4.b"]


def test_the_end_of_a_label_that_is_too_long_to_show_counts():
    level = '<text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="{}"/>'
    style = f'<text:list-style style:name="L">{level}</text:list-style>'
    body = f'<text:list text:style-name="L"><text:list-item>{p("Pay")}</text:list-item></text:list>'
    assert not same(*(odt(body, style.format("no " * 40 + end)) for end in ("more", "less")))


def test_text_boxes_and_comments_are_handed_on():
    box = f"<draw:frame><draw:text-box>{p('Boxed')}</draw:text-box></draw:frame>"
    blocks = read(odt(p(f"Pay{box}<office:annotation>{p('Too dear')}</office:annotation>"))).blocks
    assert [(each.kind, each.text) for each in blocks] == [
        (Kind.PARAGRAPH, "Pay"),
        (Kind.PARAGRAPH, "Boxed"),
        (Kind.COMMENT, "Too dear"),
    ]


def test_a_file_with_a_password_is_locked():
    data = odt(p("Pay"), **{"META-INF/manifest.xml": "<manifest><encryption-data/></manifest>"})
    assert read(data).flags == ["unreadable", "locked"]


@pytest.mark.parametrize(
    "body", [p('<text:s text:c="999999999"/>'), table("a", row='table:number-rows-repeated="99999999"')]
)
def test_repetition_counts_against_the_limit(body):
    assert structure_of(odt(body), unpacked_size=1_000_000).flags == ["unreadable", "unpacks_too_large"]
