"""The rows of a Parquet file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from dedup_assets.tabular.streams import open_stream
from dedup_assets.tabular.table import ArrowRows, NumberedRows, Table, TableError, Vocabulary

if TYPE_CHECKING:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile


def parquet_table(path: Path, vocabulary: Vocabulary) -> Table:
    with _parquet_file(path) as file:
        schema = file.schema_arrow
    names = vocabulary.names(tuple(schema.names))
    if problem := vocabulary.problem(names):
        raise TableError(problem)

    def batches() -> Iterator["pa.RecordBatch"]:
        with _parquet_file(path) as file:
            yield from file.iter_batches(batch_size=512, use_threads=False)

    def rows() -> NumberedRows:
        with _as_table_error():
            yield from enumerate((row for batch in batches() for row in batch.rename_columns(names).to_pylist()), 1)

    return Table(names, rows, arrow=ArrowRows(schema, batches))


@contextmanager
def _parquet_file(path: Path) -> Iterator["ParquetFile"]:
    from pyarrow.parquet import ParquetFile

    with (
        open_stream(path) as stream,
        _as_table_error(),
        ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False) as file,
    ):
        yield file


@contextmanager
def _as_table_error() -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise TableError(f"it cannot be read as Parquet: {' '.join(str(error).split())}") from error
