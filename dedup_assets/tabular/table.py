"""A table, and how its header is told from the titles above it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from msgspec import Struct

if TYPE_CHECKING:
    import pyarrow as pa

TITLE_LINES = 100
"""The header is looked for in this many lines."""
FENCE = "```"
"""Comes along when a table is copied out of Markdown."""

Cells = dict[str, Any]
"""Cells by the names of their columns."""


class BadRow(Struct):
    problem: str
    content: str
    reason: str = "bad_row"


NumberedRows = Iterator[tuple[int, Cells | BadRow]]
"""Each row with the number of its line."""


class TableError(Exception):
    """The file as a whole cannot be understood."""


class DamagedTableError(TableError):
    """The file ends early, or cannot be unpacked beyond some point."""


class ArrowRows(NamedTuple):
    schema: "pa.Schema"
    batches: Callable[[], Iterator["pa.RecordBatch"]]


class Table(NamedTuple):
    names: tuple[str, ...]
    rows: Callable[[], NumberedRows]
    """Reads the rows, from the first, each time that it is called."""
    titles: Sequence[Sequence[object]] = ()
    """The cells of the lines above the header."""
    json_lines: Callable[[], Iterator[bytes]] | None = None
    """Of JSON Lines: reads the same rows as they are written."""
    arrow: ArrowRows | None = None
    """Of Parquet: the same rows with their types."""
    in_memory: bool = False


EMPTY = Table((), lambda: iter(()))


class Vocabulary(Protocol):
    """The columns that a kind of table can have."""

    def names(self, written: tuple[str, ...]) -> tuple[str, ...]:
        """Returns a distinct name for each column."""

    def known(self, names: Sequence[str]) -> int:
        """Counts the columns that mean something."""

    def problem(self, names: Sequence[str]) -> str | None:
        """Says why these columns cannot be the header, if they cannot."""


class Header(NamedTuple):
    line: int
    cells: list[str]
    separator: str = ""


def find_header(candidates: Iterable[Header], vocabulary: Vocabulary) -> Header:
    """Finds the line, and the way to split it, with the most known columns: a title may hold one by chance."""
    best: Header | None = None
    most, nearest = 0, (0, vocabulary.problem(()))
    widest: tuple[str, ...] = ()
    for each in candidates:
        if best and each.line > best.line + 10:
            break
        names = vocabulary.names(tuple(each.cells))
        known = vocabulary.known(names)
        if each.line == 1 and each.separator not in (":", " "):
            widest = max(widest, names, key=len)
        is_prose = each.separator in (":", " ") and (known < 2 or 2 * known < len(names) or best)
        if is_prose or known <= most:
            continue
        if not (problem := vocabulary.problem(names)):
            best, most = each, known
        elif known > nearest[0]:
            nearest = known, problem
    if not best:
        raise TableError(nearest[1] if nearest[0] else vocabulary.problem(widest) or nearest[1])
    return best


def distinct_names(names: Iterable[str]) -> tuple[str, ...]:
    """Names a column by its position if it has no name, or that of an earlier one."""
    distinct: dict[str, None] = {}
    for position, each in enumerate(names, 1):
        name = each.strip() or f"column {position}"
        distinct[f"{name} ({position})" if name in distinct else name] = None
    return tuple(distinct)


def is_empty(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell or cell.isspace()
    return cell is None or cell != cell  # pandas writes an empty cell as NaN.
