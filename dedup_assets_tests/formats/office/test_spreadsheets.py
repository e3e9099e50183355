"""ODS, XLS and XLSB, and what they share with XLSX."""

from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.formats.office.sheets import formulas, xls_formulas
from dedup_assets.formats.office.sheets.grid import Area, MarkedAreas
from dedup_assets_tests.formats.changes import edited, garbled, near_pair, with_a_garbled_part, with_something_new
from dedup_assets_tests.formats.office.sheet_files import (
    CHOICES,
    Book,
    as_ods,
    as_xls,
    as_xlsb,
    as_xlsx,
    ods,
    record,
    xls_stream,
)
from dedup_assets_tests.formats.office_files import compound_file, structure_of
from dedup_assets_tests.formats.sameness import differences, same

FORMATS = (as_xlsx, as_ods, as_xls, as_xlsb)


def row(cell, repeats=""):
    return f"<table:table-row {repeats}>{cell}</table:table-row>"


@pytest.mark.parametrize("build", FORMATS)
def test_each_format_gives_the_same_blocks(build):
    assert [(block.text, block.cell) for block in structure_of(build(Book())).blocks] == [
        ("Data", None),
        ("Total", (0, 0, 0)),
        ("1.00", (0, 0, 1)),
        ("2", (0, 0, 2)),
        ("Internal", None),
    ]


@pytest.mark.parametrize("seed", range(60))
def test_formats_agree_and_any_one_change_parts_them(seed):
    book, changed = near_pair(Book, CHOICES, Random(seed))
    assert differences(as_xlsx(book), as_ods(book)) == differences(as_xlsx(book), as_xls(book)) == []
    assert same(as_xlsb(book), as_xlsb(book))
    assert not any(same(one(book), other(changed)) for one, other in product(FORMATS, repeat=2))


def test_whatever_is_new_in_an_ods_file_counts():
    data = as_ods(Book())
    assert [tag for tag, changed in with_something_new(data, "content.xml", "body") if same(data, changed)] == []


def test_an_unknown_record_counts_and_the_author_does_not():
    def saved(author, validation):
        return as_xls(Book(), in_book=record(0x5C, "HB", 3, 0, tail=author), in_sheet=record(0x1B2, "B", validation))

    assert same(saved(b"Ann", 1), saved(b"Bob", 1))
    assert not same(saved(b"Ann", 1), saved(b"Ann", 2))
    assert not same(saved(b"Ann", 1), as_xlsx(Book()))


def test_files_with_a_password_are_flagged():
    manifest = {"META-INF/manifest.xml": "<manifest><encryption-data/></manifest>"}
    for data in (as_xls(Book(), in_book=record(0x2F, "3H", 0, 1, 1)), ods("", **manifest)):
        assert structure_of(data).flags == ["unreadable", "locked"]


def test_repeated_cells_cost_nothing_while_they_are_empty():
    rows, columns = 'table:number-rows-repeated="1048575"', 'table:number-columns-repeated="16384"'
    value = 'office:value-type="float" office:value="1"'
    data = ods(row(f"<table:table-cell {columns}/>", rows) + row(f"<table:table-cell {value}/>"))
    assert structure_of(data).blocks[-1].cell == (0, 1_048_575, 0)
    assert same(data, data)
    bomb = ods(row(f"<table:table-cell {columns} {value}/>", rows))
    assert structure_of(bomb).flags == ["unreadable", "unpacks_too_large"]


@pytest.mark.parametrize(
    ("kind", "pieces", "value", "expected"),
    [
        (
            "percentage",
            '<number:number number:decimal-places="1"/><number:text>%</number:text>',
            'value="0.256"',
            "25.6%",
        ),
        (
            "date",
            '<number:day/><number:text> </number:text><number:month number:textual="true"/>',
            'date-value="2026-03-02"',
            "2 Mar",
        ),
        ("time", "<number:hours/><number:text>:</number:text><number:minutes/>", 'time-value="PT18H30M00S"', "18:30"),
        ("currency", "<number:currency-symbol>€</number:currency-symbol><number:number/>", 'value="12"', "€12"),
    ],
)
def test_ods_cells_are_spelled_by_their_formats(kind, pieces, value, expected):
    styles = f'<number:{kind}-style style:name="N">{pieces}</number:{kind}-style>'
    styles += '<style:style style:name="C" style:family="table-cell" style:data-style-name="N"/>'
    cell = f'<table:table-cell table:style-name="C" office:value-type="{kind}" office:{value}/>'
    assert structure_of(ods(row(cell), styles)).blocks[-1].text == expected


def test_links_and_comments_are_read():
    cell = (
        '<office:annotation><text:p>Paid</text:p></office:annotation><text:p><text:a xlink:href="https://a.example/">'
    )
    data = edited(as_ods(Book()), "<text:p>Total", cell + "Total</text:a>")
    structure = structure_of(data)
    assert (structure.links, structure.blocks[-1].text) == (["https://a.example/"], "A1: Paid")


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ("""of:=IF([$'Q 1'.A1:.B$2]>0;"a;[.A1]";[.C3])""", """IF('Q 1'!A1:B$2>0,"a;[.A1]",C3)"""),
        ("of:=SUM([$One.A1:$Two.A1])", None),
        ("of:=SUM({1;2|3;4})", None),
        ("of:=['file:///other.ods'#$Data.A1]", None),
    ],
)
def test_open_formulas_are_spelled_as_excel_does(stated, expected):
    assert formulas.from_open_formula(stated) == expected


def test_only_references_move_with_a_formula():
    assert formulas.relative('LOG10(A1)&"A1"&Q1!B:B', 0, 0) == formulas.relative('LOG10(B2)&"A1"&Q1!C:C', 1, 1)


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.tuples(st.tuples(*[st.integers(0, 5)] * 4), st.sampled_from(["", "a", "b"])), max_size=6))
def test_areas_are_listed_alike_however_they_are_cut(given_areas):
    areas = [(Area(*corners), value) for corners, value in given_areas]
    cells = [
        (Area(top, left, top + 1, left + 1), value)
        for area, value in areas
        for top, left in product(range(area.top, area.bottom), range(area.left, area.right))
    ]

    def visible(marked):
        sheet = MarkedAreas()
        for area, value in marked:
            sheet.add(0, area, {"fill": value})
        return list(sheet.visible("fill", int))

    assert visible(areas) == visible(cells)


@settings(derandomize=True, max_examples=500)
@given(st.lists(st.integers(0, 0x3B), max_size=20).map(bytes), st.text("A1$:!'\"[].; (", max_size=20))
def test_any_formula_is_spelled_or_declined(tokens, text):
    assert isinstance(xls_formulas.decompile(tokens, (0, 0), ["Data"], ["Rate"]), str | None)
    assert isinstance(formulas.relative(formulas.from_open_formula(text) or text, 0, 0), str)


@pytest.mark.parametrize("build", FORMATS)
def test_a_garbled_file_is_flagged_or_read_and_compared(build):
    for random in map(Random, range(200)):
        if build is as_xls:
            data = compound_file({"Workbook": garbled(xls_stream(Book()), random)})
        else:
            data = with_a_garbled_part(build(Book()), random)
        assert structure_of(data).partial or not differences(data, data)
