"""A folder for an ERP's import: for each owner, the original files and a CSV of changes."""

import csv
import io
import mimetypes
import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import select

from dedup_assets import ids
from dedup_assets.home import Home
from dedup_assets.invoices.currencies import decimals_of
from dedup_assets.invoices.record import DETAILS
from dedup_assets.records import PURGED
from dedup_assets.reports.changes import Change
from dedup_assets.reports.originals import original_bytes
from dedup_assets.reports.spreadsheet import escape_formula
from dedup_assets.store.files import LocalStorage
from dedup_assets.store.publishing.outbox import ENDINGS, ChangeKind
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents

_TABLE = "changes.csv"
_INVOICE = ("supplier", "vendor_id", "number", "issued_on", "total_minor", "currency", "kind")
_FIRST_COLUMNS = ("idempotency_key", "replaces", "change", "document_id", "owner", "file", "held", *_INVOICE, "total")
"""All that a table has which version 0.1.0 began."""
COLUMNS = (*_FIRST_COLUMNS, "signed_total", *DETAILS)
_OF_THE_DOCUMENT = COLUMNS[COLUMNS.index("file") :]
_MAX_CELL = 32_767
"""The most characters that a spreadsheet takes. Python's `csv` module, too, fails on a much longer cell."""
_WHOLE = documents.c.flags.endswith(PURGED)
"""False for a mail or an archive that only held something that was purged."""
_PURGED = (
    select(documents.c.owner, documents.c.document_id, _WHOLE)
    .outerjoin(contents, contents.c.id == documents.c.content)
    .where(_WHOLE | contents.c.purged)
)


class FolderConsumer:
    def __init__(self, home: Home, target: str) -> None:
        self._home, self._root = home, Path(target)
        self._written = cache(_keys_in)

    def write(self, change: Change) -> None:
        """Writes the document's file and then its row. A row that a killed run has written is not written again."""
        folder, document, name = self._folder(change.owner), change.document, None
        folder.mkdir(parents=True, exist_ok=True)
        if change.idempotency_key in self._written(folder / _TABLE):
            return
        # A successor with the body of the one before it is still another file.
        if document and (change.kind == ChangeKind.ADDED or (change.body_changed and change.kind not in ENDINGS)):
            name = _safe_name(document.document_id) + (mimetypes.guess_extension(document.media_type) or ".bin")
            self._replace(folder / name, original_bytes(self._home, change.document_id), folder.stat().st_mode & 0o666)
        row = [change.idempotency_key, change.replaces, change.kind, change.document_id, change.owner, name]
        row.append(" ".join(document.held if document else ()))
        invoice = _invoice_cells((document.invoice if document else None) or {})
        values = [*row, *map(invoice.get, COLUMNS[len(row) :])]
        # One row is one line, which is what lets `_keys_in` find a torn one.
        cells = [_cell(cell) if isinstance(cell, str) else cell for cell in values]
        with (folder / _TABLE).open("ab+") as file:
            file.seek(0)
            header = file.readline()
            # A table keeps the columns that it was begun with, since a program may be in the middle of it.
            width = len(_FIRST_COLUMNS if header.count(b",") < len(_FIRST_COLUMNS) else COLUMNS)
            file.write(_lines([cells[:width]] if header else [COLUMNS, cells]))
            file.flush()
            os.fsync(file.fileno())

    def erase_purged(self) -> None:
        """Removes the file of each document that was ever purged, and blanks its rows but for their keys and ids."""
        blanks: defaultdict[Path, dict[str, tuple[str, ...]]] = defaultdict(dict)
        with self._home.ledger.read() as connection:
            for owner, document_id, whole in connection.execute(_PURGED):
                blanks[self._folder(owner)][document_id] = _OF_THE_DOCUMENT if whole else ("file",)
        for folder, columns in blanks.items():
            stems = set(map(_safe_name, columns))
            with suppress(FileNotFoundError):  # an importer may take the table or the folder away at any time
                for path in [path for path in folder.iterdir() if path.stem in stems and path.name != _TABLE]:
                    path.unlink(missing_ok=True)
                self._blank(folder / _TABLE, {_cell(document_id): each for document_id, each in columns.items()})
        LocalStorage(str(self._root)).remove_unfinished()

    def _folder(self, owner: str | None) -> Path:
        return self._root / _safe_name(owner or "no-owner")

    def _blank(self, table: Path, blanks: Mapping[str, tuple[str, ...]]) -> None:
        """Empties these columns in the rows of each document id. A table with nothing to erase is not touched."""
        before, status = table.read_bytes(), table.stat()
        # What follows the last line end was torn by a kill, and will be written again.
        after = b"".join(_blanked(line + b"\n", blanks) for line in before.split(b"\n")[:-1])
        if after != before:
            self._replace(table, after, stat.S_IMODE(status.st_mode), status.st_gid)

    def _replace(self, path: Path, data: bytes, mode: int, group: int | None = None) -> None:
        """Writes a file in one step, with permissions for the importer, which is often another user's program."""
        with LocalStorage(str(self._root)).create(path.relative_to(self._root).as_posix()) as file:
            file.write(data)
            Path(file.name).chmod(mode)
            if group is not None and hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(file.name, -1, group)


def _invoice_cells(invoice: dict[str, Any]) -> dict[str, object]:
    """The invoice's record, with its lines as JSON and its totals as decimals too."""
    lines = msgspec.json.encode(invoice["lines"]).decode() if invoice.get("lines") else ""
    totals = {
        name: Decimal(minor).scaleb(-decimals_of(invoice["currency"]))
        for name in ("total", "signed_total")
        if (minor := invoice.get(f"{name}_minor")) is not None
    }
    return invoice | totals | {"lines": lines if len(lines) <= _MAX_CELL else ""}


def _blanked(line: bytes, blanks: Mapping[str, tuple[str, ...]]) -> bytes:
    row = dict(zip(COLUMNS, next(csv.reader([line.decode(errors="replace")])), strict=False))
    columns = blanks.get(row.get("document_id", ""))
    return _lines([["" if name in columns else cell for name, cell in row.items()]]) if columns else line


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _cell(text: str) -> str:
    return escape_formula(" ".join(text.splitlines()))


def _safe_name(name: str) -> str:
    """Returns a file name that leads nowhere else, and that no other name gives, even where case is ignored."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name) and name != "unfinished":
        return name
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:48]}.{ids.digest(name)[:10]}"


def _keys_in(table: Path) -> set[str]:
    """Returns the idempotency keys in a table, and cuts off a last line that a kill has torn."""
    if not table.exists():
        return set()
    with table.open("rb+") as file:
        lines = file.readlines()
        if lines and not lines[-1].endswith(b"\n"):
            file.truncate(file.tell() - len(lines.pop()))
    return {line.partition(b",")[0].decode(errors="replace") for line in lines}
