from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.formats.image.reading_order import OcrLine, blocks_in_order
from dedup_assets.records import Kind


def line(text, left, top, width):
    return OcrLine(text, 0.9, left, top, left + width, top + 12)


def order_of(lines):
    return [text for block in blocks_in_order(lines, 1) for text in block.text.split("\n")]


def test_columns_are_read_one_after_the_other():
    columns = [line(f"{side}{row}", 40 + side * 180, 80 + row * 13, 160) for side in range(3) for row in range(6)]
    lines = [line("title", 40, 40, 500), *columns, line("footnote", 40, 300, 500)]
    assert order_of(lines[::-1]) == [each.text for each in lines]


def test_a_label_and_its_value_share_a_row():
    lines = [each for row in range(6) for each in (line("Item", 40, row * 13, 200), line("5", 400, row * 13 - 2, 30))]
    assert [(block.kind, block.text) for block in blocks_in_order(lines, 1)] == [(Kind.TABLE_ROW, "Item\n5")] * 6


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 500), st.integers(0, 150), st.integers(1, 250)), max_size=40))
def test_every_line_comes_out_once_with_a_box(places):
    blocks = blocks_in_order([line(str(index), *place) for index, place in enumerate(places)], 1)
    assert sorted(int(word) for block in blocks for word in block.text.split()) == list(range(len(places)))
    assert all(len(block.boxes) == len(block.confidences) == block.text.count("\n") + 1 for block in blocks)
