"""Turns a manifest's rows into items."""

import logging
import re
import stat
from collections.abc import Mapping
from typing import Any

from xxhash import xxh3_128_hexdigest

from dedup_assets.feeds.cells import cell_text, digest_of, metadata_value, serialised
from dedup_assets.feeds.credentials import redact, redact_name, redact_text, redact_values
from dedup_assets.feeds.folder.disk import NOT_A_FILE, location_of_path, stamp_of, stat_or_none
from dedup_assets.feeds.locations import LocationKind, location_kind
from dedup_assets.feeds.manifest.columns import CONTENT_COLUMNS
from dedup_assets.feeds.manifest.invoice_rows import InvoiceRow
from dedup_assets.feeds.manifest.received import ReceivedDateParser, UnclearDateError
from dedup_assets.feeds.manifest.targets import LocationResolver
from dedup_assets.feeds.options import ManifestOptions
from dedup_assets.invoices.columns.names import UNDERSTOOD
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings, normalise_owner
from dedup_assets.tabular.table import BadRow, Cells, is_empty

_WARNINGS_SHOWN = 5
_SHA256 = re.compile(r"(?:sha-?256[:=-])?([0-9a-f]{64})")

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

    def item(self, line: int, row: Cells | InvoiceRow | BadRow) -> Item | None:
        """Returns a row's item, or None if every cell is empty."""
        item = Item(source_id="", location="")
        if isinstance(row, BadRow):
            self._refuse(item, line, row.problem, row.content, row.reason)
        elif isinstance(row, InvoiceRow):
            self._read(item, line, row.cells, row)
        elif all(map(is_empty, row.values())):
            return None
        else:
            self._read(item, line, row)
        repeated = self._make_unique(item)
        if isinstance(row, InvoiceRow) and row.identity:
            self._describe_paid(item, row, by_id=repeated or row.has_id)
        item.location = item.location or f"{self._name}#{item.source_id}"
        return item

    def _read(self, item: Item, line: int, row: Cells, invoice: InvoiceRow | None = None) -> None:
        item.source_id = redact_name(cell_text(row.pop("id", None)))
        if "owner" in row:
            item.owner = normalise_owner(cell_text(row.pop("owner")))
        column = self._content_column(line, row)
        content = row.pop(column) if column else None
        if row:
            self._describe(item, line, row)
        if invoice:
            item.metadata[UNDERSTOOD] = redact_values(invoice.fields)
        if column == "text":
            _set_inline_data(
                item, "text", content if isinstance(content, bytes) else serialised(content), item.metadata
            )
        elif column:
            self._locate(item, line, cell_text(content))
        elif invoice:
            # Whatever else a later export says of it, such as that it is now cleared, it is the same row.
            _set_inline_data(item, "fields", serialised(invoice.identity), invoice.identity)
        else:
            self._refuse(item, line, "it has neither a location nor text", item.metadata)

    def _describe_paid(self, item: Item, row: InvoiceRow, *, by_id: bool) -> None:
        item.flags += ("fields_only", "baseline") if row.from_ledger else ("fields_only",)
        if by_id:
            # Two rows that say the same are two payments, so their bytes must not prove them copies.
            _set_inline_data(item, "fields", serialised(row.identity | {"id": item.source_id}), row.identity)

    def _content_column(self, line: int, row: Cells) -> str | None:
        filled = [name for name in CONTENT_COLUMNS if name in row and not is_empty(row[name])]
        if len(filled) > 1 and "text" in filled:
            if self._options.prefer == "text":
                return "text"
            # The text may be no more than a link's caption, and captions that are alike would collapse.
            if not self._options.prefer and not self._warned_of_text:
                self._warned_of_text = True
                self._warn(line, f"it has both {filled[0]} and text, and the text is not used: see options.prefer")
        return filled[0] if filled else None

    def _describe(self, item: Item, line: int, row: Cells) -> None:
        item.source_url = redact_name(cell_text(row.pop("source_url", None))) or None
        if digest := _SHA256.fullmatch(cell_text(row.get("sha256")).lower()):
            item.sha256 = digest[1]
            del row["sha256"]
        if not is_empty(received := row.get("received")):
            try:
                item.day = self._days.day(received)
                del row["received"]
            except UnclearDateError as error:
                row["received_problem"] = problem = f"received {redact_text(cell_text(received))[:60]!r} {error}"
                item.flags += ("unclear_date",)
                self._warn(line, f"{problem}. The row is taken without a day")
        item.metadata = {name: metadata_value(cell) for name, cell in row.items() if not is_empty(cell)}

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
            item.stamp = digest_of([item.location, item.sha256, item.day, item.metadata])
            item.recheck = self._feed.mode == "mirror"
            if item.location != target:
                self._links[item.location] = target
        elif not item.skip and (status := stat_or_none(target)):
            item.stamp, item.size, item.modified = stamp_of(status), status.st_size, status.st_mtime
            item.skip = None if stat.S_ISREG(status.st_mode) else NOT_A_FILE

    def _make_unique(self, item: Item) -> bool:
        """Gives a repeated id a suffix, made from what its row says and not from its position. Tells if it did."""
        if repeated := (item.owner, item.source_id) in self._seen:
            says = {} if UNDERSTOOD in item.metadata and not item.location else item.metadata
            item.source_id += f"#{digest_of([item.location or item.stamp, item.day, says])[:12]}"
        key = (item.owner, item.source_id)
        self._seen[key] = count = self._seen.get(key, 0) + 1
        if count > 1:
            item.source_id += f"-{count}"
        return repeated

    def _refuse(self, item: Item, line: int, problem: str, content: Any, reason: str = "bad_row") -> None:
        item.source_id = item.source_id or f"row-{digest_of(content)[:16]}"
        item.skip = (reason, f"Line {line} of {self._name}: {problem}.")
        if reason == "bad_row":
            self._warn(line, f"skipped, as {problem}")

    def _warn(self, line: int, problem: str) -> None:
        self._warnings += 1
        if self._warnings <= _WARNINGS_SHOWN:
            log.warning("%s, line %d: %s", self._name, line, problem)
        elif self._warnings == _WARNINGS_SHOWN + 1:
            log.warning("%s: more rows have problems; `export deliveries` shows them all", self._name)


def _set_inline_data(item: Item, kind: str, content: str | bytes, says: Mapping[str, object]) -> None:
    """Makes the item one that carries its bytes. Without an id, it is known by all that its row `says`."""
    data, item.encoding = (content.encode(errors="replace"), "utf-8") if isinstance(content, str) else (content, None)
    item.data, item.size, item.stamp = data, len(data), xxh3_128_hexdigest(data)
    item.source_id = item.source_id or f"{kind}-{digest_of([item.stamp, item.day, item.source_url, says])}"
