"""Turns a manifest's rows into items."""

import logging
import re
import stat
from typing import Any

import msgspec
from xxhash import xxh3_128_hexdigest

from dedup_assets.feeds.credentials import redact, redact_name, redact_text, redact_values
from dedup_assets.feeds.folder.disk import NOT_A_FILE, location_of_path, stamp_of, stat_or_none
from dedup_assets.feeds.locations import LocationKind, location_kind
from dedup_assets.feeds.manifest.columns import LOCATION_COLUMNS, BadRow, Cells, has_invoice_fields
from dedup_assets.feeds.manifest.received import ReceivedDateParser, UnclearDateError
from dedup_assets.feeds.manifest.targets import LocationResolver
from dedup_assets.feeds.options import ManifestOptions
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings, normalise_owner

_WARNINGS_SHOWN = 5
_SHA256 = re.compile(r"(?:sha-?256[:=-])?([0-9a-f]{64})")
_canonical = msgspec.json.Encoder(order="sorted", enc_hook=str).encode

log = logging.getLogger(__name__)


class RowReader:
    """Reads one listing of a manifest, and gives each of its rows a source id of its own."""

    def __init__(
        self,
        feed: FeedSettings,
        options: ManifestOptions,
        resolver: LocationResolver,
        days: ReceivedDateParser,
        links: dict[str, str],
    ) -> None:
        """`links` is filled with the real link behind each location that had to be redacted."""
        self._feed, self._options, self._resolver, self._days, self._links = feed, options, resolver, days, links
        self._name = redact(feed.location)
        self._seen: dict[tuple[str | None, str], int] = {}
        self._warnings = 0
        self._warned_of_text = False

    def item(self, line: int, row: Cells | BadRow) -> Item | None:
        """Returns a row's item, or None if every cell is empty."""
        item = Item(source_id="", location="")
        if isinstance(row, BadRow):
            self._refuse(item, line, row.problem, row.content)
        elif all(map(_is_empty, row.values())):
            return None
        else:
            self._read(item, line, row)
        self._make_unique(item)
        item.location = item.location or f"{self._name}#{item.source_id}"
        return item

    def _read(self, item: Item, line: int, row: Cells) -> None:
        item.source_id = redact_name(_text(row.pop("id", None)))
        if "owner" in row:
            item.owner = normalise_owner(_text(row.pop("owner")))
        column = self._content_column(line, row)
        content = row.pop(column) if column else None
        if row:
            self._describe(item, line, row)
        if column == "text":
            _set_inline_data(item, "text", content if isinstance(content, bytes) else _serialised(content))
        elif column:
            self._locate(item, line, _text(content))
        elif has_invoice_fields(item.metadata):
            _set_inline_data(item, "fields", _serialised(item.metadata))
            item.flags += ("fields_only",)
        else:
            self._refuse(item, line, "it has neither a location nor text", item.metadata)

    def _content_column(self, line: int, row: Cells) -> str | None:
        filled = [name for name in (*LOCATION_COLUMNS, "text") if name in row and not _is_empty(row[name])]
        if len(filled) > 1 and "text" in filled:
            if self._options.prefer == "text":
                return "text"
            # The text may be no more than a link's caption, and captions that are alike would collapse.
            if not self._options.prefer and not self._warned_of_text:
                self._warned_of_text = True
                self._warn(line, f"it has both {filled[0]} and text, and the text is not used: see options.prefer")
        return filled[0] if filled else None

    def _describe(self, item: Item, line: int, row: Cells) -> None:
        item.source_url = redact_name(_text(row.pop("source_url", None))) or None
        if digest := _SHA256.fullmatch(_text(row.get("sha256")).lower()):
            item.sha256 = digest[1]
            del row["sha256"]
        if not _is_empty(received := row.get("received")):
            try:
                item.day = self._days.day(received)
                del row["received"]
            except UnclearDateError as error:
                row["received_problem"] = problem = f"received {redact_text(_text(received))[:60]!r} {error}"
                item.flags += ("unclear_date",)
                self._warn(line, f"{problem}. The row is taken without a day")
        item.metadata = {name: _metadata_value(cell) for name, cell in row.items() if not _is_empty(cell)}

    def _locate(self, item: Item, line: int, cell: str) -> None:
        try:
            target = self._resolver.resolve(cell)
        except ValueError:
            self._refuse(item, line, "its location is neither a path nor a link", cell)
            return
        is_local = location_kind(target) is LocationKind.DISK
        if is_local and redact_name(cell) != cell:
            self._refuse(item, line, "its location holds a link, but does not begin with it", redact_name(cell))
            return
        item.location = location_of_path(target) if is_local else redact(target)
        item.skip = self._resolver.refusal(target)
        as_written = is_local or (item.location == target and "://" not in cell)
        item.source_id = item.source_id or (cell.replace("\\", "/").removeprefix("./") if as_written else item.location)
        if not is_local:
            item.stamp = _digest([item.location, item.sha256, item.day, item.metadata])
            item.recheck = self._feed.mode == "mirror"
            if item.location != target:
                self._links[item.location] = target
        elif not item.skip and (status := stat_or_none(target)):
            item.stamp, item.size, item.modified = stamp_of(status), status.st_size, status.st_mtime
            item.skip = None if stat.S_ISREG(status.st_mode) else NOT_A_FILE

    def _make_unique(self, item: Item) -> None:
        """Gives a repeated id a suffix, made from what its row says and not from its position."""
        if (item.owner, item.source_id) in self._seen:
            item.source_id += f"#{_digest([item.location or item.stamp, item.day, item.metadata])[:12]}"
        key = (item.owner, item.source_id)
        self._seen[key] = count = self._seen.get(key, 0) + 1
        if count > 1:
            item.source_id += f"-{count}"

    def _refuse(self, item: Item, line: int, problem: str, content: Any) -> None:
        item.source_id = item.source_id or f"row-{_digest(content)[:16]}"
        item.skip = ("bad_row", f"Line {line} of {self._name}: {problem}.")
        self._warn(line, f"skipped, as {problem}")

    def _warn(self, line: int, problem: str) -> None:
        self._warnings += 1
        if self._warnings <= _WARNINGS_SHOWN:
            log.warning("%s, line %d: %s", self._name, line, problem)
        elif self._warnings == _WARNINGS_SHOWN + 1:
            log.warning("%s: more rows have problems; `export deliveries` shows them all", self._name)


def _set_inline_data(item: Item, kind: str, content: str | bytes) -> None:
    """Makes the item one that carries its bytes. Without an id, it is known by all that its row says."""
    data, item.encoding = (content.encode(errors="replace"), "utf-8") if isinstance(content, str) else (content, None)
    item.data, item.size, item.stamp = data, len(data), xxh3_128_hexdigest(data)
    item.source_id = item.source_id or f"{kind}-{_digest([item.stamp, item.day, item.source_url, item.metadata])}"


def _digest(value: Any) -> str:
    return xxh3_128_hexdigest(_canonical(value))


def _is_empty(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell or cell.isspace()
    return cell is None or cell != cell  # pandas writes an empty cell as NaN.


def _serialised(cell: Any) -> str:
    return cell if isinstance(cell, str) else _canonical(cell).decode()


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace").strip()
    # One empty cell makes pandas turn a column of ids into floats.
    return "" if _is_empty(cell) else str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _metadata_value(cell: Any) -> Any:
    """Returns the cell as a JSON value, with no credential in it."""
    if isinstance(cell, str):
        return redact_text(cell.strip())
    return cell if isinstance(cell, int) else redact_values(msgspec.json.decode(_canonical(cell)))
