"""A local folder, or a single file, as a feed."""

import os
import stat
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from dedup_assets.errors import FeedError, RefusedError
from dedup_assets.feeds.base import Cursor, Download, Feed
from dedup_assets.feeds.folder.disk import (
    NOT_A_FILE,
    location_of_path,
    path_of_location,
    printable_path,
    read_file,
    stamp_of,
)
from dedup_assets.feeds.options import Options, read_options, wrong_setting
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings, Settings

LINK_OUTSIDE = ("link_outside", "It is a symbolic link that leads out of the feed's folder.")
LINK_TO_FOLDER = ("link_to_folder", "It is a symbolic link to a folder whose files are listed under their own paths.")
BROKEN_LINK = ("broken_link", "It is a symbolic link that leads nowhere.")


class FolderFeed(Feed):
    def __init__(self, feed: FeedSettings, settings: Settings) -> None:
        read_options(feed, Options)
        self._root = Path(os.path.realpath(path_of_location(feed.location)))
        targets = [consumer.target for consumer in settings.consumers if consumer.kind == "folder"]
        outputs = {
            os.path.realpath(path_of_location(each))
            for each in (str(settings.home), *targets, settings.storage_url)
            if each
        }
        if str(self._root) in outputs:
            raise wrong_setting(feed, "the pipeline writes to this very folder: choose another home or target")
        # What the pipeline writes must not come back in as deliveries.
        self._outputs = tuple(each + os.sep for each in outputs if self._root in Path(each).parents)
        self._inside = str(self._root).rstrip(os.sep) + os.sep

    def items(self, cursor: Cursor) -> Iterator[Item]:
        """Lists every file below the folder by name. A subfolder that cannot be read fails the listing at its end."""
        try:
            status = self._root.stat()
        except OSError as error:
            raise FeedError(_describe(error)) from error
        if not stat.S_ISDIR(status.st_mode):
            yield _item(self._root.name, str(self._root), status)
            return
        errors: list[OSError] = []
        for entry in self._walk(errors):
            try:
                yield self._entry_item(entry)
            except FileNotFoundError:
                continue  # Moved away since its folder was read.
            except OSError as error:
                errors.append(error)
        if errors:
            raise FeedError(_describe(errors[0]) + (f" (and {len(errors) - 1} more)" if errors[1:] else ""))

    def fetch(self, item: Item, validator: str | None) -> Download:
        # A link may have taken the file's place since it was listed.
        path = os.path.realpath(path_of_location(item.location))
        if not self._contains(path):
            raise RefusedError(*LINK_OUTSIDE)
        return Download(read_file(path))

    def _walk(self, errors: list[OSError]) -> Iterator[os.DirEntry[str]]:
        waiting = _entries(str(self._root), errors)
        while waiting:
            entry = waiting.pop()
            if not entry.is_dir(follow_symlinks=False):
                yield entry
            elif entry.path + os.sep not in self._outputs:
                waiting += _entries(entry.path, errors)

    def _entry_item(self, entry: os.DirEntry[str]) -> Item:
        name = entry.path[len(self._inside) :].replace(os.sep, "/")
        if entry.is_symlink() and (fault := self._link_problem(entry.path)):
            return Item(source_id=printable_path(name), location=location_of_path(entry.path), skip=fault)
        return _item(name, entry.path, entry.stat())

    def _link_problem(self, path: str) -> tuple[str, str] | None:
        target = Path(os.path.realpath(path))
        if not self._contains(str(target)):
            return LINK_OUTSIDE
        if not target.exists():
            return BROKEN_LINK
        return LINK_TO_FOLDER if target.is_dir() else None

    def _contains(self, real_path: str) -> bool:
        path = real_path + os.sep
        return path.startswith(self._inside) and not path.startswith(self._outputs)


def _entries(folder: str, errors: list[OSError]) -> list[os.DirEntry[str]]:
    """Returns a folder's entries, last name first, to be taken from the end."""
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=attrgetter("name"), reverse=True)
    except OSError as error:
        errors.append(error)
        return []


def _item(name: str, path: str, status: os.stat_result) -> Item:
    return Item(
        source_id=printable_path(name),
        location=location_of_path(path),
        stamp=stamp_of(status),
        size=status.st_size,
        modified=status.st_mtime,
        skip=None if stat.S_ISREG(status.st_mode) else NOT_A_FILE,
    )


def _describe(error: OSError) -> str:
    return f"{printable_path(error.filename)}: {error.strerror}"
