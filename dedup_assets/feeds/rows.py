"""Turns a manifest's rows into items."""

import logging
import os
import re
import stat
from typing import Any
from urllib.parse import urljoin

import msgspec
from xxhash import xxh3_128_hexdigest

from dedup_assets.feeds.credentials import redact, redact_text, redact_values
from dedup_assets.feeds.disk import NOT_A_FILE, location_of, path_at, stamp_of
from dedup_assets.feeds.locations import Place, place_of
from dedup_assets.feeds.received import DayReader, UnclearDateError
from dedup_assets.feeds.tables import INVOICE_COLUMNS, LOCATION_COLUMNS, BadRow, Row
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings

LOCAL_FILE = ("local_file", "A remote manifest may name a local file only if its feed sets allow_local_files.")
_WARNINGS_SHOWN = 5
_SHA256 = re.compile(r"(?:sha-?256[:=-])?([0-9a-f]{64})")
_canonical = msgspec.json.Encoder(order="sorted", enc_hook=str).encode

log = logging.getLogger(__name__)


class RowReader:
    """Reads one listing of a manifest, and gives each of its rows a source id of its own."""

    def __init__(self, feed: FeedSettings, days: DayReader) -> None:
        self._feed, self._days = feed, days
        self._name = redact(feed.location)
        self._place = place_of(feed.location)
        self._folder = (
            path_at(feed.location).partition("?")[0] if self._place is Place.WEB else path_at(feed.location)
        ).rpartition("/")[0]
        self._seen: dict[tuple[str | None, str], int] = {}
        self._warnings = 0
        self.links: dict[str, str] = {}
        """The real link behind each location that had to be redacted."""

    def item(self, line: int, row: Row | BadRow) -> Item | None:
        """None for a row in which every cell is empty."""
        if isinstance(row, BadRow):
            item = Item(source_id="", location="")
            self._refuse(item, line, row.problem, row.content.encode(errors="replace"))
        elif all(map(_is_empty, row.values())):
            return None
        else:
            item = self._read(line, row)
        self._make_unique(item)
        item.location = item.location or f"{self._name}#{item.source_id}"
        return item

    def _read(self, line: int, row: Row) -> Item:
        item = Item(source_id=redact(_text(row.pop("id", None))), location="")
        if "owner" in row:
            item.owner = _text(row.pop("owner"))
        written = next((_text(row.pop(name)) for name in LOCATION_COLUMNS if not _is_empty(row.get(name))), "")
        # With both, the text is the document, as in a crawl, and the link says where it came from.
        text = (
            None if _is_empty(row.get("text")) or (written and place_of(written) is not Place.WEB) else row.pop("text")
        )
        if row or text is not None:
            self._describe(item, line, row, origin=written if text is not None else "")
        if text is not None:
            _hold(item, text if isinstance(text, bytes) else str(text).encode(errors="replace"))
            item.source_id = item.source_id or redact(written) or f"text-{item.stamp}"
        elif "\0" in written:
            self._refuse(item, line, "its location holds a NUL character", _canonical(written))
        elif written:
            self._locate(item, written)
        elif len(INVOICE_COLUMNS & item.metadata.keys()) > 1:
            _hold(item, _canonical(item.metadata))
            item.source_id = item.source_id or f"fields-{item.stamp}"
            item.flags += ("fields_only",)
        else:
            self._refuse(item, line, "it has neither a location nor text", _canonical(item.metadata))
        return item

    def _describe(self, item: Item, line: int, row: Row, origin: str) -> None:
        if not row and not origin:
            return
        item.source_url = redact(_text(row.pop("source_url", None)) or origin) or None
        if digest := _SHA256.fullmatch(_text(row.get("sha256")).lower()):
            item.sha256 = digest[1]
            del row["sha256"]
        if not _is_empty(received := row.get("received")):
            try:
                item.day = self._days.day(received)
                del row["received"]
            except UnclearDateError as error:
                problem = f"received {_text(received)[:60]!r} {error}. It is filed under the day it is first seen"
                row["received_problem"] = problem
                item.flags += ("unclear_date",)
                self._warn(line, problem)
        item.metadata = {name: _plain(cell) for name, cell in row.items() if not _is_empty(cell)}

    def _locate(self, item: Item, written: str) -> None:
        target = self._resolve(written)
        if place_of(target) is not Place.DISK:
            item.location = redact(target)
            item.source_id = item.source_id or (item.location if "://" in written or "?" in written else written)
            item.stamp = xxh3_128_hexdigest(_canonical([item.location, item.sha256, item.day, item.metadata]))
            item.recheck = self._feed.mode == "mirror"
            if item.location != target:
                self.links[item.location] = target
            return
        item.source_id = item.source_id or written.replace("\\", "/").removeprefix("./")
        item.location = location_of(target)
        if self._place is not Place.DISK and not self._feed.allow_local_files:
            item.skip = LOCAL_FILE
        elif status := _status(target):
            item.stamp, item.size, item.modified = stamp_of(status), status.st_size, status.st_mtime
            item.skip = None if stat.S_ISREG(status.st_mode) else NOT_A_FILE

    def _resolve(self, written: str) -> str:
        """The absolute path or link that a cell names."""
        if place_of(written) is not Place.DISK:
            return written
        if "://" in written:
            return path_at(written)
        forward = written.replace("\\", "/")
        if self._place is Place.WEB:
            return urljoin(self._feed.location, forward)
        if self._place is Place.BUCKET and not forward.startswith("/"):
            return f"{self._folder}/{forward.removeprefix('./')}"
        as_written, with_slashes = (
            os.path.normpath(each if each.startswith("/") else f"{self._folder}/{each}") for each in (written, forward)
        )
        return as_written if as_written != with_slashes and _status(as_written) else with_slashes

    def _make_unique(self, item: Item) -> None:
        """Rows that share an id are all delivered. The later ones are told apart by what they say, not by position."""
        if (item.owner, item.source_id) in self._seen:
            content = _canonical([item.location or item.stamp, item.day, item.metadata])
            item.source_id += f"#{xxh3_128_hexdigest(content)[:12]}"
        key = (item.owner, item.source_id)
        self._seen[key] = count = self._seen.get(key, 0) + 1
        if count > 1:
            item.source_id += f"-{count}"

    def _refuse(self, item: Item, line: int, problem: str, content: bytes) -> None:
        item.source_id = item.source_id or f"row-{xxh3_128_hexdigest(content)[:16]}"
        item.skip = ("bad_row", f"Line {line} of {self._name}: {problem}.")
        self._warn(line, f"skipped, as {problem}")

    def _warn(self, line: int, problem: str) -> None:
        self._warnings += 1
        if self._warnings <= _WARNINGS_SHOWN:
            log.warning("%s, line %d: %s", self._name, line, problem)
        elif self._warnings == _WARNINGS_SHOWN + 1:
            log.warning("%s: more rows have problems; `export deliveries` shows them all", self._name)


def _hold(item: Item, data: bytes) -> None:
    item.data, item.size, item.stamp = data, len(data), xxh3_128_hexdigest(data)


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)  # noqa: PTH116 - a Path for every row would double the time
    except (OSError, ValueError):
        return None


def _is_empty(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell or cell.isspace()
    return cell is None or cell != cell  # pandas writes an empty cell as NaN.


def _text(cell: Any) -> str:
    if _is_empty(cell):
        return ""
    # One empty cell makes pandas turn a column of ids into floats.
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def _plain(cell: Any) -> Any:
    """The cell as a JSON value, with no credential in it."""
    if isinstance(cell, str):
        return redact_text(cell.strip())
    return cell if isinstance(cell, int) else redact_values(msgspec.json.decode(_canonical(cell)))
