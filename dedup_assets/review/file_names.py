"""What the site calls a file. A source id is mostly a path, but can be any text, such as a manifest's `id`."""

import mimetypes
import re
from typing import Protocol

from dedup_assets.reports.search.unstored import last_part

_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,7}$|\.7z$")
_PURGED = "(purged)"
"""A purge erases the source id, and a link needs some text."""


class Located(Protocol):
    """A delivery, or a document with the facts of its first."""

    @property
    def source_id(self) -> str: ...

    @property
    def location(self) -> str: ...


def file_name(file: Located) -> str:
    """Takes the end of the source id, unless that is no file's name and the location has one."""
    name = _end_of(file.source_id)
    if _EXTENSION.search(name) or file.location.endswith(file.source_id):
        return name
    return _name_in_location(file) or name


def full_name(file: Located) -> str:
    """Gives the whole source id, after the file's name if it lacks that."""
    name = file_name(file)
    return (file.source_id or name) if name == _end_of(file.source_id) else f"{name} ({file.source_id})"


def download_name(file: Located, media_type: str | None) -> str:
    """Names a download so that it opens in the right program."""
    name = _name_in_location(file) or _end_of(file.source_id)
    return name if _EXTENSION.search(name) else name + (mimetypes.guess_extension(media_type or "") or "")


def _end_of(source_id: str) -> str:
    return source_id.rstrip("/").rpartition("/")[2] or source_id or _PURGED


def _name_in_location(file: Located) -> str | None:
    # A row's own text is located by its table and its id, and has no name.
    name = "" if file.location.endswith(f"#{file.source_id}") else last_part(file.location)
    return name if _EXTENSION.search(name) else None
