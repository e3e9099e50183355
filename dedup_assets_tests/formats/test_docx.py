import pytest

from dedup_assets.records import Kind
from dedup_assets_tests.formats.office_files import docx, package, paragraph, proof_of, root, run, structure_of, text_of
from dedup_assets_tests.formats.sameness import same
from dedup_assets_tests.makers import pdf, prose

PICTURE = paragraph(run("Site photo") + '<w:r><w:drawing><a:blip r:embed="image"/></w:drawing></w:r>')
LINK = paragraph(f'<w:hyperlink r:id="link">{run("Pay here")}</w:hyperlink>')
ITEM = '<w:numPr><w:ilvl w:val="{}"/><w:numId w:val="1"/></w:numPr>'


def table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def with_cell(properties):
    return table(["Day"], ["Mon"]).replace(paragraph("Mon"), f"<w:tcPr>{properties}</w:tcPr>{paragraph('Mon')}")


def check_box(value):
    box = f'<w:ffData><w:checkBox><w:checked w:val="{value}"/></w:checkBox></w:ffData>'
    return paragraph(f"<w:r><w:fldChar>{box}</w:fldChar></w:r>{run('I agree')}")


def test_plain_paragraphs_have_the_text_of_their_pdf():
    text = prose(1)
    assert proof_of(docx("".join(map(paragraph, text.split("\n\n"))))) == proof_of(pdf(text))


def test_every_part_is_read_with_its_kind():
    box = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
    twice = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    changed = f"{run('Pay')}<w:del><w:r><w:delText>10</w:delText></w:r></w:del><w:ins>{run('20')}</w:ins>"
    data = docx(
        paragraph("Terms", '<w:pStyle w:val="berschrift1"/>')
        + paragraph(changed + f"<w:r><mc:AlternateContent>{twice}</mc:AlternateContent></w:r>")
        + f"<w:sdt><w:sdtContent>{table(['', 'Net'])}</w:sdtContent></w:sdt>"
        + '<w:sectPr><w:headerReference r:id="header"/><w:footerReference r:id="footer"/></w:sectPr>',
        styles='<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>',
        header=paragraph("Top"),
        footer=paragraph("Bottom"),
        footnotes=f"<w:footnote>{paragraph('Small print')}</w:footnote>",
        comments=f"<w:comment>{paragraph('Too dear')}</w:comment>",
    )
    blocks = structure_of(data).blocks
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


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (docx(paragraph("102")), docx(paragraph(run("10") + run("2", '<w:vertAlign w:val="superscript"/>')))),
        (docx(paragraph("Pay")), docx(paragraph(run("Pay", "<w:strike/>")))),
        (docx(paragraph("Pay")), docx(paragraph(run("Pay", "<w:vanish/>")))),
        (
            docx(paragraph("Pay")),
            docx(
                paragraph(run("Pay", '<w:rStyle w:val="Void"/>')),
                styles='<w:style w:styleId="Void"><w:rPr><w:strike/></w:rPr></w:style>',
            ),
        ),
        (docx(table(["Fee", "5", ""])), docx(table(["Fee", "", "5"]))),
        (docx(PICTURE, image=b"one"), docx(PICTURE, image=b"two")),
        (docx(LINK, "https://example.com/1"), docx(LINK, "https://example.com/2")),
        (docx(check_box(0)), docx(check_box(1))),
    ],
    ids=["raised", "struck", "hidden", "struck by style", "column", "picture", "link", "tick"],
)
def test_what_a_reader_could_act_on_tells_files_apart(one, other):
    assert proof_of(one) != proof_of(other)


@pytest.mark.parametrize("properties", ['<w:shd w:fill="FF0000"/>', '<w:gridSpan w:val="2"/>', "<w:vMerge/>"])
def test_shaded_and_merged_cells_count(properties):
    assert proof_of(docx(with_cell(properties))) != proof_of(docx(with_cell("")))


def test_underlining_tooltips_and_the_author_of_a_comment_count():
    assert proof_of(docx(paragraph(run("Yes", '<w:u w:val="single"/>')))) != proof_of(docx(paragraph("Yes")))
    assert proof_of(docx(LINK.replace("r:id", 'w:tooltip="Late" r:id'))) != proof_of(docx(LINK))
    comments = [f'<w:comment w:author="{name}">{paragraph("Approved")}</w:comment>' for name in ("Sales", "Audit")]
    assert len({proof_of(docx(paragraph("Pay"), comments=each)) for each in comments}) == 2


@pytest.mark.parametrize(
    "style",
    ["<w:strike/>", "<w:b/>", '<w:u w:val="single"/>', '<w:color w:val="FF0000"/>', '<w:highlight w:val="red"/>'],
)
def test_where_runs_are_cut_does_not_matter(style):
    cuts = [["now void"], ["no", "w", " ", "void"], ["now vo", "id"]]
    whole, *others = (docx(paragraph("".join(run(piece, style) for piece in cut))) for cut in cuts)
    assert same(*others)
    assert same(whole, others[0])


def test_bold_type_may_be_lost_but_neither_it_nor_a_link_may_move():
    def choice(marked):
        return docx(paragraph(marked + run(" or pay"))), docx(paragraph(run("pay or ") + marked))

    first, second = choice(run("pay", "<w:b/>"))
    assert same(first, docx(paragraph("pay or pay")))
    assert not same(first, second)
    assert not same(*choice(f'<w:hyperlink r:id="link">{run("pay")}</w:hyperlink>'))


def test_the_colour_of_a_heading_is_style_unless_it_is_contradicted():
    red, green = (
        docx(paragraph(run("Pump", f'<w:color w:val="{colour}"/>'), '<w:outlineLvl w:val="0"/>'))
        for colour in ("FF0000", "00B050")
    )
    assert same(red, "Pump")
    assert not same(red, green)


def test_a_head_row_is_style_only_if_it_is_evenly_shaded():
    bare, shaded = table("ab", "cd"), '<w:tc ><w:tcPr><w:shd w:fill="D9D9D9"/></w:tcPr>'
    assert same(docx(bare), docx(bare.replace("<w:tc>", shaded, 2)))
    assert not same(docx(bare), docx(bare.replace("<w:tc>", shaded, 1)))


def test_the_cell_that_holds_a_table_counts():
    rows = (["@", ""], ["", "@"])
    assert not same(*(docx(table("ab", row).replace(paragraph("@"), table("xy"))) for row in rows))


def test_list_items_have_their_numbers():
    levels = (
        '<w:lvl w:ilvl="0"><w:start w:val="4"/><w:lvlText w:val="%1."/></w:lvl>'
        '<w:lvl w:ilvl="1"><w:numFmt w:val="lowerRoman"/><w:lvlText w:val="%1(%2)"/></w:lvl>'
    )
    numbering = f'<w:abstractNum w:abstractNumId="7">{levels}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>'
    data = docx("".join(paragraph("x", ITEM.format(level)) for level in (0, 1, 1, 0, 1)), numbering=numbering)
    assert text_of(data).split("\n\n") == ["4. x", "4(i) x", "4(ii) x", "5. x", "5(i) x"]


@pytest.mark.parametrize("part", ['<!DOCTYPE d [<!ENTITY e "x">]><d><p><r><t>&e;</t></r></p></d>', "<d><p>"])
def test_entities_and_broken_xml_are_refused(part):
    data = package("wordprocessingml.document", {"word/document.xml": part}, {})
    assert structure_of(data).flags == ["unreadable", "damaged"]


@pytest.mark.parametrize("style", ['<w:color w:val="FF0000"/>', '<w:color w:val="FFFFFF"/>', '<w:shd w:fill="0"/>'])
def test_red_white_and_shaded_figures_count(style):
    assert proof_of(docx(paragraph(run("90", style)))) != proof_of(docx(paragraph("90")))


@pytest.mark.parametrize(
    "style", ["<w:caps/>", '<w:position w:val="8"/>', '<w:rFonts w:ascii="Symbol"/>', '<w:color w:val="00B050"/>']
)
def test_what_changes_how_a_word_reads_counts(style):
    assert proof_of(docx(paragraph(run("mg", style)))) != proof_of(docx(paragraph("mg")))


def test_a_comment_belongs_to_its_place_whatever_its_id():
    def commented(references, ids):
        body = "".join(paragraph(f'{run("Fee")}<w:r><w:commentReference w:id="{n}"/></w:r>') for n in references)
        comments = "".join(f'<w:comment w:id="{n}">{paragraph(text)}</w:comment>' for n, text in ids.items())
        return proof_of(docx(body, comments=comments))

    assert commented("12", {1: "Yes", 2: "No"}) == commented("78", {7: "Yes", 8: "No"})
    assert commented("12", {1: "Yes", 2: "No"}) != commented("21", {1: "Yes", 2: "No"})


def test_other_colours_are_style():
    assert proof_of(docx(paragraph(run("90", '<w:color w:val="1F3864"/>')))) == proof_of(docx(paragraph("90")))


def test_tabs_keep_a_value_in_its_column():
    def ledger(tabs):
        return docx(
            paragraph(f"{run('In')}<w:r><w:tab/></w:r>{run('Out')}") + paragraph(f"<w:r>{tabs}</w:r>{run('9')}")
        )

    assert proof_of(ledger("")) != proof_of(ledger("<w:tab/>"))


def test_a_picture_that_nothing_refers_to_counts():
    def with_stray(picture):
        parts = {"word/document.xml": root("w:document", paragraph("Site")), "word/media/1.png": picture}
        return package("wordprocessingml.document", parts, {})

    assert proof_of(with_stray(b"1")) != proof_of(with_stray(b"2"))
