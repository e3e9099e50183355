"""Lists the cells of a file's pages row by row, each with the zone that it stands in."""

from collections.abc import Iterable, Mapping

from dedup_assets.invoices.comparison.wording import Cell, Zone
from dedup_assets.invoices.page.layout import Line, Page
from dedup_assets.invoices.page.parts import Sheet

_WATERMARK = 2.5
"""A line that is so many times as high as most belongs to no row."""


def cells_of(pages: Iterable[Page], zones: Mapping[Line, Zone]) -> list[Cell]:
    """A line without a zone is part of an enclosure."""
    rows = (row for page in pages for row in _rows(page))
    return [
        Cell(line.text, line.page, number, zones.get(line, Zone.ENCLOSURE), line.confident())
        for number, row in enumerate(rows)
        for line in row
    ]


def zones_of(part: list[Sheet], header: list[Line], buyer: set[Line], total: Line | None) -> dict[Line, Zone]:
    """Those of the invoice's own pages: up to that of its total, and any later one that says that it continues."""
    last = total.page if total else part[-1].page.number
    own = [sheet.page for sheet in part if sheet.page.number <= last or sheet.continues]
    start = max(((line.page, line.middle) for line in (*header, *buyer)), default=(0, 0))
    end = (total.page, total.middle) if total else start
    zones = {
        line: Zone.ITEMS if start < (line.page, line.middle) < end else Zone.OTHER
        for page in own
        for line in page.lines
    }
    return zones | dict.fromkeys(buyer, Zone.BUYER)


def _rows(page: Page) -> list[list[Line]]:
    rows: list[list[Line]] = []
    watermarks = []
    for line in page.lines:
        if line.height > _WATERMARK * page.line_height:
            watermarks.append([line])
        elif rows and line in page.row(rows[-1][0]):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) for row in rows] + watermarks
