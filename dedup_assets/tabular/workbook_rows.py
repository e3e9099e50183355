"""The rows of a workbook: XLSX, XLSB, XLS or ODS."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dedup_assets.tabular.table import TITLE_LINES, Header, NumberedRows, Table, TableError, Vocabulary, find_header

log = logging.getLogger(__name__)

_Sheet = list[list[Any]]


def workbook_table(path: Path, vocabulary: Vocabulary) -> Table:
    """Reads the first sheet that has a header, and the later ones with the same header. They are held in memory."""
    found: list[tuple[Header, _Sheet]] = []
    problems: list[TableError] = []
    for name, sheet in _sheets(path):
        top = (Header(line, list(map(str, row))) for line, row in enumerate(sheet[:TITLE_LINES], 1))
        try:
            header = find_header(top, vocabulary)
        except TableError as error:
            problems.append(error)
            continue
        if found and header.cells != found[0][0].cells:
            log.warning("%s: the sheet %r is not read, as its columns differ from the first's", path.name, name)
        else:
            found.append((header, sheet))
    if not found:
        raise problems[0] if problems else TableError("the workbook has no sheet")
    first, first_sheet = found[0]
    names = vocabulary.names(tuple(first.cells))

    def rows() -> NumberedRows:
        for header, sheet in found:
            for line, row in enumerate(sheet[header.line :], header.line + 1):
                if row != header.cells:
                    yield line, dict(zip(names, row, strict=True))

    return Table(names, rows, first_sheet[: first.line - 1], in_memory=True)


def _sheets(path: Path) -> Iterator[tuple[str, _Sheet]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for name in workbook.sheet_names:
                yield name, workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise TableError(f"it is no workbook, or one that is locked or damaged ({error}): save it as CSV") from error
