"""A folder for an ERP's import: for each owner, the original files and a CSV of changes."""

import csv
import io
import mimetypes
import os
import re
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from dedup_assets import ids
from dedup_assets.actions.queries.purging import Purged
from dedup_assets.home import Home
from dedup_assets.invoices.currencies import decimals_of
from dedup_assets.reports.changes import Change
from dedup_assets.reports.originals import original_bytes
from dedup_assets.reports.spreadsheet import as_text
from dedup_assets.reports.views import Document
from dedup_assets.store.files import LocalStorage
from dedup_assets.store.outbox import ENDINGS, ChangeKind

_TABLE = "changes.csv"
_INVOICE = ("supplier", "vendor_id", "number", "issued_on", "total_minor", "currency", "kind")
COLUMNS = ("idempotency_key", "replaces", "change", "document_id", "owner", "file", "held", *_INVOICE, "total")
_OF_THE_DOCUMENT = ("file", "held", *_INVOICE, "total")


class Folder:
    def __init__(self, home: Home, target: str) -> None:
        self._home, self._root = home, Path(target)
        self._written: dict[Path, set[str]] = {}

    def write(self, change: Change) -> None:
        """The file is in place before its row, and a row that a killed run has written is not written again."""
        folder = _folder_of(change.owner)
        table = self._root / folder / _TABLE
        table.parent.mkdir(parents=True, exist_ok=True)
        if table not in self._written:
            self._written[table] = _keys_in(table)
        if change.idempotency_key in self._written[table]:
            return
        document = change.document
        # A successor with the body of the one before it is still another file.
        has_file = change.kind == ChangeKind.ADDED or (change.body_changed and change.kind not in ENDINGS)
        name = self._put(folder, document) if document and has_file else None
        invoice = (document.invoice if document else None) or {}
        row = [change.idempotency_key, change.replaces, change.kind, change.document_id, change.owner, name]
        row += [" ".join(document.held if document else ()), *map(invoice.get, _INVOICE)]
        # One row is one line, which is what lets `_keys_in` find a torn one.
        cells = [_cell(cell) if isinstance(cell, str) else cell for cell in row]
        _append(table, [*cells, _total(invoice.get("total_minor"), invoice.get("currency"))])

    def _put(self, folder: str, document: Document) -> str:
        name = _safe(document.document_id) + (mimetypes.guess_extension(document.media_type) or ".bin")
        with LocalStorage(str(self._root)).create(f"{folder}/{name}") as file:
            file.write(original_bytes(self._home, document.document_id))
            # Another program, often another user's, is to read it.
            os.fchmod(file.fileno(), (self._root / folder).stat().st_mode & 0o666)
        return name

    def erase(self, purged: Iterable[Purged]) -> None:
        """Removes these documents' files, and what the table says of them. Rows stay, with their keys and ids."""
        by_folder: dict[Path, list[Purged]] = {}
        for each in purged:
            by_folder.setdefault(self._root / _folder_of(each.owner), []).append(each)
        for folder, documents in by_folder.items():
            stems = {_safe(each.document_id) for each in documents}
            with suppress(FileNotFoundError):  # an importer may take the table or the folder away at any time
                for path in [path for path in folder.iterdir() if path.stem in stems and path.name != _TABLE]:
                    path.unlink(missing_ok=True)
                blanks = {_cell(each.document_id): _OF_THE_DOCUMENT if each.whole else ("file",) for each in documents}
                self._blank(folder / _TABLE, blanks)
        LocalStorage(str(self._root)).sweep()

    def _blank(self, table: Path, blanks: Mapping[str, tuple[str, ...]]) -> None:
        """Empties these columns in the rows of each document id. A table with nothing to erase is not touched."""
        before, status = table.read_bytes(), table.stat()
        # What follows the last line end was torn by a kill, and will be written again.
        after = b"".join(_blanked(line + b"\n", blanks) for line in before.split(b"\n")[:-1])
        if after != before:
            with LocalStorage(str(self._root)).create(str(table.relative_to(self._root))) as file:
                file.write(after)
                os.fchmod(file.fileno(), stat.S_IMODE(status.st_mode))
                with suppress(PermissionError):
                    os.fchown(file.fileno(), -1, status.st_gid)


def _blanked(line: bytes, blanks: Mapping[str, tuple[str, ...]]) -> bytes:
    row = dict(zip(COLUMNS, next(csv.reader([line.decode(errors="replace")])), strict=False))
    if columns := blanks.get(row.get("document_id", "")):
        return _lines([["" if column in columns else cell for column, cell in row.items()]])
    return line


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _cell(text: str) -> str:
    return as_text(" ".join(text.splitlines()))


def _folder_of(owner: str | None) -> str:
    return _safe(owner or "no-owner")


def _total(minor: int | None, currency: str | None) -> Decimal | None:
    return None if minor is None else Decimal(minor).scaleb(-decimals_of(currency))


def _safe(name: str) -> str:
    """A file name that leads nowhere else, and that no other name gives, even where case is ignored."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name) and name != "unfinished":
        return name
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:48]}.{ids.digest(name)[:10]}"


def _keys_in(table: Path) -> set[str]:
    if not table.exists():
        return set()
    with table.open("rb+") as file:
        lines = file.readlines()
        if lines and not lines[-1].endswith(b"\n"):
            file.truncate(file.tell() - len(lines.pop()))
    return {line.partition(b",")[0].decode(errors="replace") for line in lines}


def _append(table: Path, row: list[object]) -> None:
    with table.open("ab") as file:
        file.write(_lines([row] if file.tell() else [COLUMNS, row]))
        file.flush()
        os.fsync(file.fileno())
