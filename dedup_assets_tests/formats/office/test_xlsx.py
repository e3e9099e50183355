import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.formats.office.sheets.number_formats import effects, render
from dedup_assets.records import Kind
from dedup_assets_tests.formats.changes import edited, parts_of, with_something_new
from dedup_assets_tests.formats.office.sheet_files import Book, as_xlsx
from dedup_assets_tests.formats.office_files import structure_of, xlsx, zipped
from dedup_assets_tests.formats.sameness import same


def plain(rows, **more):
    """Without the part for comments, which would give it a remainder."""
    comments = ("xl/comments", "xl/_rels/worksheet.rels")
    return zipped({name: each for name, each in parts_of(xlsx(rows, **more)).items() if name not in comments})


def number(value, formula=""):
    return plain(f'<row><c s="1">{formula}<v>{value}</v></c></row>', codes=["0.00"])


def test_cells_are_read_as_they_are_shown():
    data = xlsx(
        '<row r="2"><c r="B2" t="s"><v>0</v></c><c s="1"><v>46083</v></c><c t="b"><v>1</v></c></row>'
        '<row><c><f>SUM(A1:A2)</f></c><c t="inlineStr"><is><t>a_x0009_b</t></is></c>'
        "<c><v>0.30000000000000004</v></c><c><v>12345678901234567891</v></c></row>",
        name="March",
        strings=["Due"],
        codes=["dd/mm/yyyy"],
        after="<headerFooter><oddFooter>&amp;CInternal</oddFooter></headerFooter>",
        comments='<comment ref="B2"><text><t>Paid</t></text></comment>',
    )
    assert [(block.text, block.cell or block.kind) for block in structure_of(data).blocks] == [
        ("March", Kind.HEADING),
        ("Due", (0, 1, 1)),
        ("02/03/2026", (0, 1, 2)),
        ("TRUE", (0, 1, 3)),
        ("=SUM(A1:A2)", (0, 2, 0)),
        ("a\tb", (0, 2, 1)),
        ("0.3", (0, 2, 2)),
        ("12345678901234567891", (0, 2, 3)),
        ("Internal", Kind.FOOTER),
        ("B2: Paid", Kind.COMMENT),
    ]


def test_digits_that_are_rounded_away_and_formulas_still_count():
    assert same(number("1.001"), number("1.0009999999999999"))
    assert not same(number("1.001"), number("1.002"))
    assert not same(number(4, "<f>2+2</f>"), number(4, "<f>2*2</f>"))


def test_a_shared_formula_is_the_one_that_it_stands_for():
    rows = "<row><c>{}<v>1</v></c></row><row><c>{}<v>1</v></c></row>"
    shared = plain(rows.format('<f t="shared" si="0" ref="A1:A2">B1+$C$1</f>', '<f t="shared" si="0"/>'))
    assert same(shared, plain(rows.format("<f>B1+$C$1</f>", "<f>B2 + $C$1</f>")))
    assert not same(shared, plain(rows.format("<f>B1+$C$1</f>", "<f>B1+$C$1</f>")))


def test_a_dash_keeps_its_column():
    row = '<row><c><v>1</v></c><c r="{}1" t="str"><v>-</v></c><c r="D1"><v>2</v></c></row>'
    assert not same(plain(row.format("B")), plain(row.format("C")))


def test_the_fill_of_an_empty_cell_counts_where_it_is():
    filled = as_xlsx(Book(fill="ff0000"))
    assert not same(*(edited(filled, "</row>", f'<c r="{name}" s="1"/></row>') for name in ("D1", "E1")))


def test_a_colour_of_the_theme_is_the_colour_that_it_names():
    def themed(rgb):
        data = edited(as_xlsx(Book(colour="ff0000")), 'rgb="FFff0000"', 'theme="4"')
        data = edited(
            data, '<Relationship Id="styles"', '<Relationship Type="a/theme" Target="t"/><Relationship Id="s"'
        )
        colours = f'<clrScheme><accent1><srgbClr val="{rgb}"/></accent1></clrScheme>'
        return zipped(parts_of(data) | {"xl/t": f"<theme><themeElements>{colours}</themeElements></theme>"})

    assert same(themed("FF0000"), as_xlsx(Book(colour="ff0000")))
    assert not same(themed("FF0000"), themed("00FF00"))


@pytest.mark.parametrize(
    ("addition", "is_inert"),
    [
        ('<sheetViews><sheetView zoomScale="80"><selection activeCell="B1"/></sheetView></sheetViews>', True),
        ('<cols><col min="1" max="2" width="30"/></cols><pageSetup orientation="landscape"/>', True),
        ('<cols><col min="1" max="2" width="0"/></cols>', False),
        ('<cols><col min="1" max="2" outlineLevel="1"/></cols>', False),
        ('<sheetViews><sheetView showZeros="0"/></sheetViews>', False),
        ('<hyperlinks><hyperlink ref="A1" location="Data!B1"/></hyperlinks>', False),
        ('<dataValidations><dataValidation sqref="B1"/></dataValidations>', False),
        ('<sheetProtection sheet="1"/>', False),
    ],
)
def test_only_the_view_and_the_page_are_inert(addition, is_inert):
    data = as_xlsx(Book())
    assert same(data, edited(data, "<sheetData>", addition + "<sheetData>")) == is_inert


@pytest.mark.parametrize(("part", "within"), [("xl/workbook.xml", "workbook"), ("xl/worksheet", "worksheet")])
def test_whatever_is_new_counts(part, within):
    data = as_xlsx(Book())
    assert [tag for tag, changed in with_something_new(data, part, within) if same(data, changed)] == []


def test_a_file_with_something_unknown_equals_its_copy_with_other_metadata():
    data = edited(as_xlsx(Book()), "<sheetData>", "<novel/><sheetData>")
    assert same(data, zipped(parts_of(data) | {"docProps/app.xml": "<Properties/>"}))


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [(-1.0, "0;[Red]0", "[red]"), (1.0, "0;[Red]0", ""), (0.5, "?/?", "?/?"), (None, ";;;", "hidden"), (None, "@", "")],
)
def test_what_a_format_does_beyond_the_text(value, code, expected):
    assert effects(value, code) == expected


def test_a_cell_in_the_far_corner_costs_one_cell():
    blocks = structure_of(xlsx('<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>')).blocks
    assert [block.cell for block in blocks] == [None, (0, 1_048_575, 16_383)]


def test_one_long_string_in_many_cells_counts_each_time():
    data = xlsx('<row><c t="s"><v>0</v></c></row>' * 100, strings=["x" * 10_000])
    assert structure_of(data, unpacked_size=100_000).flags == ["unreadable", "unpacks_too_large"]


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        (1234567.005, "#,##0.00", "1,234,567.01"),
        (-5, "#,##0.00_);[Red](#,##0.00)", "(5.00)"),
        (-5, "[$€-407] 0.00", "-€ 5.00"),
        (0, '0;-0;"nil"', "nil"),
        (0.256, "0.0%", "25.6%"),
        (42, "00000", "00042"),
        (5551234, "000-0000", "555-1234"),
        (1_500_000, '0.0#,,"m"', "1.5m"),
        (7, 'General "days"', "7 days"),
        (46083.75, "dddd d mmm yy h:mm AM/PM", "Monday 2 Mar 26 6:00 PM"),
        (1.5, "[h]:mm:ss", "36:00:00"),
        (0.5, "# ?/?", None),
        (12345, "0.00E+00", None),
    ],
)
def test_number_formats(value, code, expected):
    assert render(value, code) == expected


def test_dates_may_count_from_1904():
    assert render(1, "yyyy-mm-dd", since_1904=True) == "1904-01-02"


@settings(derandomize=True, max_examples=200)
@given(st.floats(allow_nan=False, allow_infinity=False), st.text('0#?.,%;"\\[]$_*@/ymdhsE+- ', max_size=12))
def test_any_code_is_rendered_or_declined(value, code):
    assert isinstance(render(value, code), str | None)
