"""A list is the same in every format, unless an item is nested otherwise or another line has the bullet."""

from itertools import combinations, product

import pymupdf
import pytest

from dedup_assets_tests.formats.office_files import docx, paragraph, pptx
from dedup_assets_tests.formats.sameness import same, text_of

ITEMS = [f"{name} is to be delivered to the yard before the end of the month" for name in ("Oak", "Ash", "Elm", "Yew")]
SHAPES = [(1, 1, 1, 1), (1, 2, 1, 1), (1, 2, 2, 1), (1, 2, 3, 1), (1, 1, 1, 0), (0, 1, 1, 1), (1, 0, 0, 0)]
"""The depth of each line; 0 where it has no bullet."""


def typed(shape, bullet="• ", step="  "):
    return "\n".join(step * (depth - 1) + bullet * bool(depth) + item for depth, item in zip(shape, ITEMS, strict=True))


def as_markdown(shape):
    """A word in bold shows that this is Markdown."""
    return typed(shape, "- ", "    ").replace("\n", "\n\n").replace("yard", "**yard**")


def as_html(shape):
    markup, before = "<html>", 0
    for depth, item in zip(shape, ITEMS, strict=True):
        markup += "</ul>" * (before - depth) + "<ul>" * (depth - before) + ("<li>" if depth else "<p>") + item
        before = depth
    return markup


def numbering(character="•"):
    level = '<w:lvl w:ilvl="{}"><w:numFmt w:val="bullet"/><w:lvlText w:val="{}"/>{}</w:lvl>'
    indent = '<w:pPr><w:ind w:left="{}" w:hanging="360"/></w:pPr>'
    levels = "".join(level.format(number, character, indent.format(720 * (number + 1))) for number in range(3))
    return (
        f'<w:abstractNum w:abstractNumId="1">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>'
    )


def as_docx(shape, level='<w:numPr><w:ilvl w:val="{}"/><w:numId w:val="1"/></w:numPr>', character="•"):
    lines = (paragraph(item, level.format(depth - 1) * bool(depth)) for depth, item in zip(shape, ITEMS, strict=True))
    return docx("".join(lines), numbering=numbering(character))


def as_docx_indented_by_hand(shape):
    return as_docx(shape, '<w:numPr><w:numId w:val="1"/></w:numPr><w:ind w:left="{}400"/>')


def as_pdf(shape):
    page = pymupdf.open().new_page()
    writer = pymupdf.TextWriter(page.rect)
    for row, (depth, item) in enumerate(zip(shape, ITEMS, strict=True)):
        writer.append((60 + 20 * depth, 70 + 16 * row), "• " * bool(depth) + item)
    writer.write_text(page)
    return page.parent.tobytes()


def as_printed_page(shape, colour=0):
    """A browser draws its bullets."""
    page = pymupdf.open().new_page()
    for row, (depth, item) in enumerate(zip(shape, ITEMS, strict=True)):
        page.insert_text((60 + 30 * depth, 70 + 16 * row), item)
        if depth:
            page.draw_circle((50 + 30 * depth, 66 + 16 * row), 1.9, color=None, fill=colour)
    return page.parent.tobytes()


def as_pptx(shape, mark=""):
    line = '<a:p><a:pPr lvl="{}">{}</a:pPr><a:r><a:t>{}</a:t></a:r></a:p>'
    lines = "".join(
        line.format(max(depth - 1, 0), mark if depth else "<a:buNone/>", item)
        for depth, item in zip(shape, ITEMS, strict=True)
    )
    return pptx(f"<p:sp><p:nvSpPr><p:nvPr><p:ph/></p:nvPr></p:nvSpPr><p:txBody>{lines}</p:txBody></p:sp>")


FORMATS = [typed, as_markdown, as_html, as_docx, as_docx_indented_by_hand, as_pdf, as_printed_page]


@pytest.mark.parametrize(("shape", "make"), list(product(SHAPES, FORMATS)))
def test_one_list_is_the_same_in_every_format(shape, make):
    # Against a text file, Markdown's marks count as they were typed.
    others = {typed: as_html(shape), as_markdown: as_html(shape).replace("yard", "<b>yard</b>")}
    assert same(make(shape), others.get(make, typed(shape, step="\t")))


def test_another_indent_in_the_same_format_counts():
    assert not same(typed(SHAPES[1]), typed(SHAPES[1], step="\t"))


@pytest.mark.parametrize("make", [*FORMATS, as_pptx, lambda shape: typed(shape, "- ", " ")])
def test_depth_and_bullets_count(make):
    assert [pair for pair in combinations(SHAPES, 2) if same(*map(make, pair))] == []


def test_no_export_may_drop_the_bullets():
    bare = (0, 0, 0, 0)
    assert not same(as_html((1, 1, 1, 1)), typed(bare))
    assert not same(as_html((1, 1, 1, 1)), as_html(bare))
    assert not same(as_html((1, 2, 1, 1)), typed(bare))
    assert not same(as_html((1, 0, 0, 0)), typed(bare))
    assert not same(typed((1, 1, 1, 1)), typed(bare))


def test_labels_do_not_tell_the_depth():
    assert not same("<ol><li>a<ol><li>b</ol><li>c</ol>", "<ol><li>a<ol><li>b<li>c</ol></ol>")
    assert same("<ol><li>a<ol><li>b</ol><li>c</ol>", "1. a\n   1. b\n2. c")
    assert not same("1. Rent\n   (a) is due\n   1.1 monthly", "1. Rent\n(a) is due\n1.1 monthly")


def test_a_paragraph_ends_a_list_unless_it_is_within_an_item():
    assert same("• a\n• b\n\nThen\n\n• c", "<ul><li>a<li>b</ul><p>Then<ul><li>c</ul>")
    assert same("• a\n\n  More\n\n  • b", "<ul><li><p>a<p>More<ul><li>b</ul></ul>")
    assert not same("<ul><li>a<li>b<p>if paid</ul>", "<ul><li>a<li>b</ul><p>if paid")


def test_a_coloured_dot_is_no_bullet():
    assert not same(*(as_printed_page(SHAPES[0], colour) for colour in ((1, 0, 0), (0, 0.6, 0))))


def test_an_outline_needs_no_bullets():
    assert not same("Fruit\n  Pear\n  Nut\nWood", "Fruit\n  Pear\nNut\nWood")


def test_a_bullet_that_is_a_tick_or_a_box_is_text():
    assert not same(as_docx(SHAPES[0], character="☑"), as_docx(SHAPES[0], character="☐"))
    assert not same(*(as_pptx(SHAPES[0], f'<a:buChar char="{each}"/>') for each in "üû"))


def test_each_level_of_a_slide_is_numbered_by_itself():
    items = text_of(as_pptx((1, 2, 2, 1), '<a:buAutoNum type="arabicPeriod"/>')).split("\n\n")
    assert [item[:2] for item in items] == ["1.", "1.", "2.", "2."]
