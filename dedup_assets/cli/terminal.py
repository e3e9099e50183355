"""All that is printed. Results go to standard output; progress, warnings and errors to standard error.

Users' text is never read as markup, and its control characters are shown instead of being sent to the terminal.
"""

import logging
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from dedup_assets.cli import progress

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_UNLIMITED_WIDTH = 10_000


def printable(value: object) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(value))


def itemised(counts: Mapping[str, int]) -> str:
    largest_first = sorted(counts.items(), key=lambda each: -each[1])
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in largest_first if count)


def echo(line: str = "", style: str = "") -> None:
    progress.clear()
    if style and sys.stdout.isatty():
        _console().print(_encodable(line), style=style, soft_wrap=True)
    else:
        print(_encodable(line))


def heading(line: str) -> None:
    echo()
    echo(line, "bold")


def print_remainder(left_out: int) -> None:
    if left_out > 0:
        echo(f"  and {left_out:,} more, which --json lists")


def echo_stderr(line: str) -> None:
    progress.clear()
    sys.stdout.flush()
    print(printable(line), file=sys.stderr)


def print_error(line: str) -> None:
    echo_stderr(f"error: {' '.join(map(str.strip, line.splitlines()))}")


def table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    """Prints rows, with numbers aligned right. Nothing is cut short: on a narrow terminal the widest column wraps."""
    from rich.padding import Padding
    from rich.table import Table

    cells = [[_cell(value) for value in row] for row in rows]
    if not cells:
        return
    grid = Table(box=None, show_header=bool(header), header_style="dim", pad_edge=False)
    for position, column in enumerate(zip(*cells, strict=True)):
        numeric = all(re.fullmatch(r"[\d,.]*(%| s| [kMGT]?B| bytes?)?", cell) for cell in column)
        grid.add_column(header[position] if header else "", justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        grid.add_row(*row)
    progress.clear()
    console = _console()
    with console.capture() as captured:
        console.print(Padding.indent(grid, 2))
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_json(value: object) -> None:
    import msgspec

    progress.clear()
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value, enc_hook=str)) + b"\n")


def _cell(value: object) -> str:
    return "" if value is None else f"{value:,}" if type(value) is int else _encodable(value)


def _encodable(value: object) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return printable(value).encode(encoding, "backslashreplace").decode(encoding)


def _console() -> Any:
    from rich.console import Console

    width = None if sys.stdout.isatty() else _UNLIMITED_WIDTH
    return Console(markup=False, emoji=False, highlight=False, width=width)


class _WarningHandler(logging.Handler):
    MOST = 20

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.seen = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.seen += 1
        if self.seen <= self.MOST:
            cause = f" ({record.exc_info[1]!r})" if record.exc_info else ""
            echo_stderr(f"warning: {record.getMessage()}{cause}")


@contextmanager
def show_warnings() -> Iterator[None]:
    """Prints the first few warnings that the package logs, and the number of the rest."""
    logger, handler = logging.getLogger("dedup_assets"), _WarningHandler()
    logger.addHandler(handler)
    # Python would print Dagster's warnings too. They are about its steps, and a run's failures are printed anyway.
    logging.getLogger("dagster").addHandler(logging.NullHandler())
    try:
        yield
    finally:
        logger.removeHandler(handler)
        if handler.seen > handler.MOST:
            echo_stderr(f"warning: and {handler.seen - handler.MOST:,} more")
