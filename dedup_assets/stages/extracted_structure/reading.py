"""Reads one file in a worker, or splits it into parts for several. See `formats.parts`."""

import pickle
import time
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from dedup_assets import formats
from dedup_assets.formats.base import ReadOptions, Sharing
from dedup_assets.formats.parts import Part, PartsWantedError
from dedup_assets.records import Structure
from dedup_assets.stages.jobs import FileTask
from dedup_assets.workers import Split

R = TypeVar("R")

_PartResult = tuple[bytes | None, float]
"""Its pages, or None if reading them broke, and its CPU seconds. The parent only passes the bytes on."""


class SharedReader(Struct, Generic[R]):
    """A function for `Workers.map`, whose tasks are files."""

    finish: Callable[[FileTask, Structure, float], R]
    """Makes the result of a file's structure, and the CPU seconds that all workers spent on reading it."""
    processes: int
    last: frozenset[int] | None = None
    """The contents on which other workers would wait, if not all."""

    def __call__(self, file: FileTask) -> R | Split:
        idle = self.last is None or file.job.content in self.last
        return self._read(file, Sharing(self.processes, idle) if self.processes > 1 else None, time.process_time())

    def _read(self, file: FileTask, sharing: Sharing | None, began: float) -> R | Split:
        try:
            structure = read_within_limits(file, replace(file.options, sharing=sharing))
        except PartsWantedError as wanted:
            parts = [partial(_read_part, file, part) for part in wanted.parts]
            state = pickle.dumps((sharing, wanted.parts[0].read_page))
            return Split(parts, partial(self._join, file, state, time.process_time() - began))
        if sharing:
            sharing.done.clear()
        return self.finish(file, structure, time.process_time() - began)

    def _join(self, file: FileTask, state: bytes, seconds: float, results: list[_PartResult]) -> R | Split:
        began = time.process_time() - seconds - sum(spent for _, spent in results)
        parts = [pages for pages, _ in results if pages]
        if len(parts) < len(results):  # What a broken page means for the file is for its reader to say.
            return self._read(file, None, began)
        sharing, read_page = pickle.loads(state)
        sharing.done[read_page] = [page for pages in parts for page in pickle.loads(pages)]
        return self._read(file, sharing, began)


def _read_part(file: FileTask, part: Part) -> _PartResult:
    began = time.process_time()
    try:
        pages = pickle.dumps(part.read(file.read(), file.options))
    except Exception:
        pages = None
    return pages, time.process_time() - began


def read_within_limits(file: FileTask, options: ReadOptions) -> Structure:
    """Reads a file, or says why not if it is too large or its bytes are missing."""
    limit = options.limits.file_size
    if file.job.size > limit:
        return unreadable("too_large", f"it is over {limit.human_readable(True)} (limits.file_size)")
    try:
        data = file.read()
    except FileNotFoundError:
        return unreadable("bytes_missing", "its bytes are missing from the file store")
    return formats.read(data, options)


def unreadable(cause: str, detail: str) -> Structure:
    return Structure(media_type="application/octet-stream", flags=["unreadable", cause], problem=detail, partial=True)
