"""Lets a reader's work on the pages of one file be shared among processes.

A reader does that work through `read_pages`. If sharing pays, that raises `PartsWantedError`. The caller has the parts
read anywhere, adds their results to `Sharing.done`, and calls the reader again, which now gets past that point.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, TypeVar

from dedup_assets.formats.base import ReadOptions

F = TypeVar("F")
P = TypeVar("P")

OCR_SECONDS = 1.0
"""Roughly, for a page."""
_PART_SECONDS = 0.15
"""The least work for which a file is opened again."""
_CARRY_SECONDS = 0.002
"""It pays to send a page that has been read to another process only for so much further work."""


class Part(NamedTuple):
    """Some pages of a file, and how to read them."""

    open_file: Callable[[bytes, ReadOptions], AbstractContextManager[Any]]
    read_page: Callable[[Any, int, ReadOptions], Any]
    pages: Sequence[int]

    def read(self, data: bytes, options: ReadOptions) -> list[Any]:
        with self.open_file(data, options) as file:
            return [self.read_page(file, index, options) for index in self.pages]


class PartsWantedError(Exception):
    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts


def read_pages(
    open_file: Callable[[bytes, ReadOptions], AbstractContextManager[F]],
    read_page: Callable[[F, int, ReadOptions], P],
    file: F,
    pages: Sequence[int],
    options: ReadOptions,
    seconds_a_page: float,
) -> list[P]:
    """Applies `read_page` to these pages of an open file. Its result must not depend on the pages read before.

    A file's size tells nothing of slow pages, so those are always shared; quick ones only if workers would be idle.
    """
    sharing = options.sharing
    if sharing and read_page in sharing.done:
        return sharing.done[read_page]
    if sharing and (sharing.idle or seconds_a_page > _PART_SECONDS):
        carried = _CARRY_SECONDS * sum(map(len, sharing.done.values()))
        if len(pages) * seconds_a_page > 3 * _PART_SECONDS + carried:
            ranges = _ranges(pages, sharing.processes, math.ceil(_PART_SECONDS / seconds_a_page))
            raise PartsWantedError([Part(open_file, read_page, each) for each in ranges])
    results = [read_page(file, index, options) for index in pages]
    if sharing:
        sharing.done[read_page] = results
    return results


def _ranges(pages: Sequence[int], processes: int, least: int) -> Iterator[Sequence[int]]:
    """Ever shorter ranges: the file is opened only a few times, and yet all workers finish together."""
    while pages:
        size = max(least, len(pages) // (2 * processes))
        yield pages[:size]
        pages = pages[size:]
