"""Gives a table, wherever it lies, as a local file that can be read more than once."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from dedup_assets.errors import FetchError
from dedup_assets.feeds.base import CHUNK_SIZE, Download
from dedup_assets.settings import Limits
from dedup_assets.tabular.streams import open_stream
from dedup_assets.tabular.table import DamagedTableError


@contextmanager
def unchanging(path: Path) -> Iterator[None]:
    """Raises FetchError at its end if the file has been written to meanwhile."""
    before = path.stat()
    yield
    after = path.stat()
    if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        raise FetchError(f"{path}: it changed while it was being read")


@contextmanager
def downloaded(download: Download, location: str, limits: Limits) -> Iterator[Path]:
    """Keeps a download in a temporary file. It has to be within `fetch_size`, also when it is unpacked."""
    too_large = FetchError(f"{location}: it is larger than limits.fetch_size")
    with TemporaryDirectory(prefix="table-") as folder:
        with (path := Path(folder, "table")).open("wb") as copy:
            for chunk in download.chunks:
                copy.write(chunk)
                if copy.tell() > limits.fetch_size:
                    raise too_large
        with suppress(DamagedTableError), open_stream(path) as stream:  # Reading its rows reports that.
            while stream.read(CHUNK_SIZE):
                if stream.tell() > limits.fetch_size:
                    raise too_large
        yield path
