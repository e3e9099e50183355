"""The export command."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any, cast, get_args
from urllib.parse import quote

import typer

from dedup_assets.cli import terminal
from dedup_assets.cli.invocation import (
    DayOption,
    FromOption,
    Invocation,
    OwnerOption,
    ToOption,
    open_home,
    parse_selection,
)
from dedup_assets.errors import UsageError
from dedup_assets.reports.choices import ChangeView, ExportName, FileFormat, Keep
from dedup_assets.reports.wording import pluralise

if TYPE_CHECKING:
    from dedup_assets.reports.datasets.rows import RowsQuery
    from dedup_assets.reports.queries.markdown import MarkdownRow
    from dedup_assets.settings import Settings

_TABLES = ", ".join(get_args(ExportName))


def export(
    invocation: Invocation,
    table: Annotated[ExportName, typer.Argument(metavar="TABLE", help=_TABLES, case_sensitive=False)],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="[default: standard output]")
    ] = None,
    file_format: Annotated[
        FileFormat | None,
        typer.Option("--format", case_sensitive=False, help="[default: by FILE's ending, else jsonl]"),
    ] = None,
    feed: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only the rows of this data set, by name or path.")
    ] = None,
    owner: OwnerOption = None,
    day: DayOption = None,
    first: FromOption = None,
    last: ToOption = None,
    one_per_group: Annotated[
        bool,
        typer.Option("--one-per-group", help="One document of each group, and every invoice with a number of its own."),
    ] = False,
    keep: Annotated[
        Keep | None, typer.Option(case_sensitive=False, help="Which one of a group.  [default: earliest]")
    ] = None,
    after: Annotated[int, typer.Option(metavar="CURSOR", min=0, max=2**63 - 1, help="Only later changes.")] = 0,
    view: Annotated[
        ChangeView, typer.Option(case_sensitive=False, help="Every change, only what may go to payables, or passages'.")
    ] = "index",
) -> None:
    """Write a table as JSON Lines, CSV or Parquet."""
    from dedup_assets.reports import tables
    from dedup_assets.reports.queries.passages import PassageChange, passage_change_pages

    settings = invocation.settings()
    selection = parse_selection(settings, owner, day, first, last)
    if feed and table != "rows":
        raise UsageError(f"--feed applies to rows, not to {table}")
    if view != "index" and table != "changes":
        raise UsageError(f"--view applies to changes, not to {table}")
    output = None if output == Path("-") else output
    file_format = file_format or _format_of(output)
    if file_format == "parquet" and output is None and sys.stdout.isatty():
        raise UsageError("Parquet is not for a terminal: give --output FILE")
    if table == "rows":
        from dedup_assets.reports.datasets.rows import RowsQuery

        if after:
            raise UsageError("a cursor applies to changes, not to rows")
        _export_rows(settings, RowsQuery(feed or (), selection, one_per_group, keep), file_format, output)
        return
    query = tables.TableQuery(table, selection, one_per_group, after, keep)
    with open_home(settings) as home:
        record = tables.RECORDS[table]
        rows: Iterator[list[Any]]
        if view == "payables":
            from dedup_assets.actions.handoff import payable_pages

            rows = payable_pages(home, after, query.selection.owner)
        elif view == "passages":
            record, rows = PassageChange, passage_change_pages(home, after, query.selection.owner)
        else:
            rows = tables.pages(home, query, lambda note, _: terminal.echo_stderr(note))
        if output is None:
            tables.write(record, rows, file_format, sys.stdout.buffer)
            return
        if table == "markdown" and output.is_dir():
            _write_markdown_files(chain.from_iterable(cast("Iterator[list[MarkdownRow]]", rows)), output)
            return
        with atomic_write(output) as file:
            written = tables.write(record, rows, file_format, file)
    terminal.echo_stderr(f"{pluralise(written, 'row')} written to {output}")


def _export_rows(settings: "Settings", query: "RowsQuery", file_format: FileFormat, output: Path | None) -> None:
    from dedup_assets.reports.datasets.rows import chosen_rows

    target = atomic_write(output) if output else nullcontext(sys.stdout.buffer)
    with open_home(settings) as home, target as file, chosen_rows(home, query) as rows:
        rows.write(file_format, file)
    terminal.echo_stderr(f"{pluralise(rows.kept, 'row')} written{f' to {output}' * bool(output)}; {rows.note()}")


def _write_markdown_files(rows: Iterable["MarkdownRow"], folder: Path) -> None:
    written = 0
    for row in rows:
        # An adopted document has the id that its owner gave it, which may hold a slash.
        with atomic_write(folder / f"{quote(row.document_id, safe='')}.md") as file:
            file.write(row.markdown.encode())
        written += 1
    terminal.echo_stderr(f"{pluralise(written, 'file')} written to {folder}")


def _format_of(output: Path | None) -> FileFormat:
    ending = output.suffix.lower().removeprefix(".") if output else ""
    if ending == "md":
        raise UsageError(f"{output}: for Markdown files, export markdown into a folder that exists")
    if ending in ("xlsx", "xls", "tsv", "gz", "zip", "zst"):
        raise UsageError(f"{output}: an export is .jsonl, .csv or .parquet")
    return next((each for each in get_args(FileFormat) if each == ending), "jsonl")


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """Opens a file to write. It appears whole or not at all, and an earlier one lasts until then."""
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
        return
    path = path.resolve()
    if not path.parent.is_dir():
        raise UsageError(f"there is no folder {path.parent}")
    unfinished = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with unfinished.open("wb") as file:
            if path.exists():
                unfinished.chmod(path.stat().st_mode)
            yield file
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
