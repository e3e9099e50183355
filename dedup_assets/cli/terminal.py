"""All that is printed. Results go to standard output; progress, warnings and errors to standard error.

Users' text is never read as markup, and its control characters are shown instead of being sent to the terminal.
"""

import logging
import re
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Self

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_UNLIMITED_WIDTH = 10_000


def printable(value: object) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(value))


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def itemised(counts: Mapping[str, int]) -> str:
    largest_first = sorted(counts.items(), key=lambda each: -each[1])
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in largest_first if count)


def say(line: str = "", style: str = "") -> None:
    Meter.clear()
    if style and sys.stdout.isatty():
        _console().print(_encodable(line), style=style, soft_wrap=True)
    else:
        print(_encodable(line))


def heading(line: str) -> None:
    say()
    say(line, "bold")


def rest(left_out: int) -> None:
    if left_out > 0:
        say(f"  and {left_out:,} more, which --json lists")


def note(line: str) -> None:
    Meter.clear()
    sys.stdout.flush()
    print(printable(line), file=sys.stderr)


def complain(line: str) -> None:
    note(f"error: {' '.join(map(str.strip, line.splitlines()))}")


def table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    """Numbers stand right. Nothing is cut short: on a narrow terminal the widest column wraps."""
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
    Meter.clear()
    console = _console()
    with console.capture() as captured:
        console.print(Padding.indent(grid, 2))
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_json(value: object) -> None:
    import msgspec

    Meter.clear()
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value, enc_hook=str)) + b"\n")


def _cell(value: object) -> str:
    return "" if value is None else f"{value:,}" if type(value) is int else _encodable(value)


def _encodable(value: object) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return printable(value).encode(encoding, "backslashreplace").decode(encoding)


def _console(**options: Any) -> Any:
    from rich.console import Console

    width = None if options.get("stderr") or sys.stdout.isatty() else _UNLIMITED_WIDTH
    return Console(markup=False, emoji=False, highlight=False, width=width, **options)


class Meter:
    """A bar for each stage at work, on a terminal only. It is gone before anything else is printed."""

    _bars: ClassVar[Any] = None
    _tasks: ClassVar[dict[str, Any]] = {}
    _lock = threading.RLock()

    @classmethod
    def show(cls, stage: str, done: int, total: int | None) -> None:
        if not sys.stderr.isatty():
            return
        with cls._lock:
            if cls._bars is None:
                cls._start()
            if stage not in cls._tasks:
                for earlier in cls._bars.tasks:
                    cls._bars.update(earlier.id, total=earlier.total or earlier.completed)
                cls._tasks[stage] = cls._bars.add_task(stage.replace("_", " "), total=total)
            cls._bars.update(cls._tasks[stage], completed=done, total=total)

    @classmethod
    def clear(cls) -> None:
        with cls._lock:
            if cls._bars is not None:
                cls._bars.stop()
            cls._bars, cls._tasks = None, {}

    @classmethod
    def _start(cls) -> None:
        from rich import progress

        columns = progress.SpinnerColumn(), "{task.description}", progress.BarColumn(), progress.MofNCompleteColumn()
        cls._bars = progress.Progress(
            *columns,
            progress.TimeElapsedColumn(),
            console=_console(stderr=True),
            transient=True,
            refresh_per_second=4,
            # Forked workers would inherit the redirection, with its lock in whatever state it was.
            redirect_stdout=False,
            redirect_stderr=False,
        )
        cls._bars.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()


class _Warnings(logging.Handler):
    MOST = 20

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.seen = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.seen += 1
        if self.seen <= self.MOST:
            cause = f" ({record.exc_info[1]!r})" if record.exc_info else ""
            note(f"warning: {record.getMessage()}{cause}")


@contextmanager
def warnings_shown() -> Iterator[None]:
    """A line for each of the first few that the package logs."""
    logger, handler = logging.getLogger("dedup_assets"), _Warnings()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        if handler.seen > handler.MOST:
            note(f"warning: and {handler.seen - handler.MOST:,} more")
