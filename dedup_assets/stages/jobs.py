"""Hands contents to the workers in bounded batches."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import attrgetter
from typing import TypeVar

from msgspec import Struct
from toolz import groupby

from dedup_assets.formats.base import ReadOptions
from dedup_assets.home import Home
from dedup_assets.settings import FeedSettings
from dedup_assets.store import blobs
from dedup_assets.store.contents import ContentJob
from dedup_assets.store.files import FileStore
from dedup_assets.store.schema.intake import inline_bytes
from dedup_assets.store.sql.bulk import growing_batches
from dedup_assets.workers import Failure

T = TypeVar("T")
R = TypeVar("R")

_BATCH_JOBS = 5_120
_BATCH_BYTES = 256 << 20


class FileTask(Struct, gc=False):
    """All that a worker needs to open one stored file."""

    job: ContentJob
    files: FileStore
    inline: bytes | None
    options: ReadOptions

    def read(self) -> bytes:
        return self.files.read(self.job.owner, self.job.sha256, self.inline)


def job_batches(jobs: Iterable[ContentJob]) -> Iterator[list[list[ContentJob]]]:
    """Yields batches that have each content once, as the list of its jobs."""
    return growing_batches(by_content(jobs), _BATCH_JOBS, lambda same: same[0].size, _BATCH_BYTES)


def by_content(jobs: Iterable[ContentJob]) -> list[list[ContentJob]]:
    return list(groupby(attrgetter("content"), sorted(set(jobs))).values())


def file_tasks(home: Home, batch: list[list[ContentJob]]) -> list[FileTask]:
    """Makes a task for each content, with the passwords of every feed that delivered it."""
    with home.ledger.read() as connection:
        inline = blobs.load_packed(connection, inline_bytes, [same[0].content for same in batch])
    kinds = [(tuple(job.origin for job in same), same[0].encoding) for same in batch]
    options = {each: read_options(home, map(home.feed_settings, each[0]), each[1]) for each in set(kinds)}
    return [
        FileTask(same[0], home.files, inline.get(same[0].content), options[each])
        for same, each in zip(batch, kinds, strict=True)
    ]


def map_texts(
    home: Home, function: Callable[[T], R], tasks: Iterable[T], characters: int, least: int = 4_000_000
) -> Iterator[R]:
    """Works on stored texts, and yields the results in order. The workers do it, if there are `least` characters.

    These texts have been through a worker before, so a failure there is no fault of theirs: its task is done here.
    """
    if characters < least or home.workers.processes() < 2:
        yield from map(function, tasks)
        return
    done, due = {}, 0
    for (number, task), result in home.workers.map(partial(_on_numbered, function), enumerate(tasks)):
        done[number] = function(task) if isinstance(result, Failure) else result
        while due in done:
            yield done.pop(due)
            due += 1


def _on_numbered(function: Callable[[T], R], numbered: tuple[int, T]) -> R:
    return function(numbered[1])


def read_options(home: Home, feeds: Iterable[FeedSettings] = (), encoding: str | None = None) -> ReadOptions:
    passwords = (os.environ.get(name) for feed in feeds for name in feed.passwords_env)
    return ReadOptions(home.settings.limits, home.settings.reading, tuple(filter(None, passwords)), encoding)
