import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.formats.number_formats import shown
from dedup_assets.records import Kind
from dedup_assets_tests.formats.office_files import proof_of, structure_of, xlsx


def number(value, formula=""):
    return xlsx(f'<row><c s="1">{formula}<v>{value}</v></c></row>', codes=["0.00"])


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
    assert proof_of(number("1.001")) == proof_of(number("1.0009999999999999"))
    assert proof_of(number("1.001")) != proof_of(number("1.002"))
    assert proof_of(number(4, "<f>2+2</f>")) != proof_of(number(4, "<f>2*2</f>"))


def test_merged_cells_and_grouped_rows_count():
    row = "<row {}><c><v>1</v></c></row>"
    merged = [xlsx(row.format(""), after=f'<mergeCell ref="A1:{end}"/>') for end in ("B1", "C1")]
    assert len({proof_of(each) for each in (*merged, xlsx(row.format("")), xlsx(row.format('outlineLevel="1"')))}) == 4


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
    assert shown(value, code) == expected


def test_dates_may_count_from_1904():
    assert shown(1, "yyyy-mm-dd", since_1904=True) == "1904-01-02"


@settings(derandomize=True, max_examples=200)
@given(st.floats(allow_nan=False, allow_infinity=False), st.text('0#?.,%;"\\[]$_*@/ymdhsE+- ', max_size=12))
def test_any_code_is_rendered_or_declined(value, code):
    assert isinstance(shown(value, code), str | None)
