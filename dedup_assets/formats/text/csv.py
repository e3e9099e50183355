"""Tables with commas, semicolons, tabs or bars between their cells."""

import csv
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from dedup_assets.formats.base import ReadOptions, with_unix_line_ends
from dedup_assets.formats.decoding import decode_file
from dedup_assets.formats.model import Model
from dedup_assets.formats.model_builder import ModelWriter
from dedup_assets.formats.text import plain
from dedup_assets.formats.writer import Paragraph, TableCell, TextRun
from dedup_assets.records import Block, Kind, Structure
from dedup_assets.store.packed_blocks import collect_blocks
from dedup_assets.text.long_texts import split_lazily

_SAMPLE_CHARACTERS = 20_000
_SAMPLE_ROWS = 50
_EXCEL_HINT = re.compile(r"sep=([,;\t|])\r?\n")
_QUOTED = re.compile(r'"(?<![^,;\t|\n]")[^"]*+"')
_BETWEEN_DIGITS = re.compile(r"\d,\d")

csv.field_size_limit(min(sys.maxsize, 2**31 - 1))


def delimiter_of(text: str) -> str | None:
    """The delimiter, if the text is a table: most of its rows, and two at least, are equally long."""
    if hint := _EXCEL_HINT.match(text):
        return hint[1]
    sample = text[:_SAMPLE_CHARACTERS]
    for delimiter in "\t;|,":
        if delimiter not in sample:
            continue
        bare = _QUOTED.sub('""', sample) if '"' in sample else sample
        count = bare.count(delimiter)
        # In prose, a space follows a comma or a semicolon.
        if count > 1 and bare.count(delimiter + " ") * 2 < count and _is_table(sample, delimiter):
            return delimiter
    return None


def read(data: bytes, options: ReadOptions) -> Structure:
    cells = _cells(decode_file(data, options.encoding))
    try:
        blocks = collect_blocks(Block(Kind.CELL, value, 0, (), (), (0, row, column)) for row, column, value in cells)
    except csv.Error:
        return plain.read(data, options)
    return Structure(media_type="text/csv", blocks=blocks)


def model(data: bytes, options: ReadOptions) -> Model:
    writer = ModelWriter(plain.FAMILY, plain.STYLES)
    table = writer.table()
    try:
        for row, column, value in _cells(decode_file(data, options.encoding)):
            cells, place = ((table, TableCell(row, column)),), f"row {row + 1}, column {column + 1}"
            writer.add_paragraph(Paragraph([TextRun(value)], cells=cells, place=place))
    except csv.Error:
        return plain.model(data, options)
    return writer.model()


def _cells(text: str) -> Iterator[tuple[int, int, str]]:
    """Yields each value after its row and column. Raises csv.Error if the quotation marks do not pair up."""
    delimiter = delimiter_of(text) or ","
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() :]
    for row, values in enumerate(_rows(text, delimiter)):
        for column, value in enumerate(values):
            if value and not value.isspace():
                yield row, column, value


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    lines = (f"{line}\n" for line in split_lazily(with_unix_line_ends(text), "\n"))
    return filter(None, csv.reader(lines, delimiter=delimiter, strict=True))


def _is_table(sample: str, delimiter: str) -> bool:
    rows: list[list[str]] = []
    try:
        rows.extend(islice(_rows(sample, delimiter), _SAMPLE_ROWS))
    except csv.Error:
        if len(sample) < _SAMPLE_CHARACTERS:  # Else the sample may just end inside quotation marks.
            return False
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return False
    width, count = widths.most_common(1)[0]
    full = [row for row in rows if len(row) == width]
    only_indented = all(sum(map(bool, row)) < 2 for row in full)
    # Prose whose spaces an export has all turned into tabs.
    only_sentences = delimiter == "\t" and " " not in sample and all(row[-1].endswith(".") for row in rows)
    if count < 2 or count * 3 < len(rows) * 2 or only_indented or only_sentences:
        return False
    # "Net 1,070" above "Tax 2,140" is a list of amounts, not two columns.
    return not (delimiter == "," and width == 2 and all(_BETWEEN_DIGITS.search(",".join(row)) for row in full))
