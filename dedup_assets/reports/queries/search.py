"""Finds deliveries by what a person knows of them, and gives their row ids."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from sqlalchemy import ColumnElement, Connection, LargeBinary, Select, Table, func, literal_column, or_, select

from dedup_assets import ids
from dedup_assets.feeds import redact
from dedup_assets.feeds.folder.disk import location_of_path
from dedup_assets.store.schema.documents import documents, reviews
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.reporting import INVOICE_WORDS
from dedup_assets.store.views import delivery_rows

_LONGEST_NAME = 4_096
LINK_OR_ID = re.compile(r"://|^(doc|dlv|grp|rev)_[0-9a-f]{24}")
"""Another link or id that merely starts the same way is no answer."""


class DeliveryFinder(NamedTuple):
    """Searches one owner's deliveries, or with None everyone's. No search gives more than `limit`."""

    connection: Connection
    owner: str | None
    limit: int

    def exactly(self, name: str) -> list[int]:
        """Finds by an id, a SHA-256, a link, a location or a source id. Other ids give documents' first deliveries."""
        statements = [self._ids(documents).filter_by(document_id=name)]
        if parts := ids.item_and_revision(name):
            statements.append(self._ids(deliveries).filter_by(item=parts[0], revision=parts[1]))
        if name.startswith("grp_"):
            principal = select(documents.c.id).where(documents.c.document_id.in_(ids.principal_ids(name)))
            statements.append(self._ids(documents).where(documents.c.principal.in_(principal.correlate(None))))
        if name.startswith("rev_"):
            for side in reviews.c["first", "second"]:
                statements.append(self._ids(documents).where(documents.c.id == side, reviews.c.review_id == name))
        found = self._first(statements)
        if re.fullmatch(r"[0-9a-fA-F]{64}", name):
            found += self.by_sha256(bytes.fromhex(name))
        found += self.by_location([name] if "://" in name else [name, absolute_location(name)])
        return list(dict.fromkeys(found))[: self.limit]

    def by_name(self, name: str) -> tuple[list[int], list[int]]:
        """Gives the exact matches, by file name too; and those that merely hold the words, if it came to that."""
        if (found := self.exactly(name)) or LINK_OR_ID.search(name):
            return found, []
        holding = self.by_words(name)
        # `11.pdf` and `21.pdf` may have crowded `1.pdf` out.
        crowded_out = self.by_words(f"/{name}") if len(holding) == self.limit else []
        ending = normalize("NFC", f"/{name}")
        rows = delivery_rows(self.connection, {*holding, *crowded_out})
        return [row.id for row in rows if normalize("NFC", row.location).endswith(ending)], holding

    def by_location(self, names: Collection[str]) -> list[int]:
        """Finds by exactly a location, a source id or a link. The newest come first."""
        columns = deliveries.c["location", "source_id", "source_url"]
        newest = self._ids(deliveries).order_by((deliveries.c.id + 0).desc())
        return self._first([newest.where(column == name) for name in names for column in columns])

    def by_sha256(self, sha256: bytes) -> list[int]:
        known = select(contents.c.id).filter_by(sha256=sha256)
        return self._first([self._ids(deliveries).where(deliveries.c.content.in_(known))])

    def by_words(self, words: str) -> list[int]:
        """Finds by part of a supplier, invoice number, source id, location or link. It reads whole indexes."""
        dialect = self.connection.dialect.name
        searched: dict[Any, Select[int]] = {
            literal_column(INVOICE_WORDS[dialect]): self._ids(documents).where(documents.c.invoices.is_not(None)),
            deliveries.c.source_id: self._ids(deliveries),
            deliveries.c.location: self._ids(deliveries),
            deliveries.c.source_url: self._ids(deliveries).where(deliveries.c.source_url.is_not(None)),
        }
        # The order has SQLite walk the index, which is far smaller than the table.
        return self._first(
            rows.where(holds(dialect, column, words)).order_by(column if dialect == "sqlite" else None)
            for column, rows in searched.items()
        )

    def _ids(self, table: Table) -> Select[int]:
        # Joining an empty string keeps the planner off the index of owners, where one may have every row.
        owned = [] if self.owner is None else [table.c.owner.concat("") == self.owner]
        return select(table.c.id).where(*owned)

    def _first(self, statements: Iterable[Select[int]]) -> list[int]:
        found: dict[int, None] = {}
        for statement in statements:
            if len(found) < self.limit:
                found |= dict.fromkeys(self.connection.scalars(statement.limit(self.limit)))
        return list(found)[: self.limit]


def unpacked_from(connection: Connection, row_ids: Collection[int], limit: int) -> list[int]:
    """Finds the parts of these mails, archives and stacks."""
    own = deliveries.alias()
    roots = select(func.coalesce(own.c.root, own.c.id)).where(own.c.id.in_(row_ids))
    parts = deliveries.c.root.in_(roots), deliveries.c.root.in_(row_ids) | deliveries.c.parent.in_(row_ids)
    return list(connection.scalars(select(deliveries.c.id).where(*parts).limit(limit)))


def as_stored(text: str) -> str:
    """Spells typed text as the ledger would: with no credential, no NUL and no undecodable byte."""
    return redact(text.strip()[:_LONGEST_NAME].replace("\0", "").encode(errors="replace").decode())


def absolute_location(path: str | Path) -> str:
    return location_of_path(os.path.abspath(path))  # noqa: PTH100 (resolving would look at the disk)


def holds(dialect: str, column: ColumnElement[str], words: str) -> ColumnElement[bool]:
    """Matches the words in any case. SQLite knows the case of ASCII alone, so others' usual spellings are tried."""
    words = normalize("NFC", words)
    cases = (words, words.lower(), words.upper(), words.title())
    spellings = {normalize(form, each).encode().lower().decode() for each in cases for form in ("NFC", "NFD")}
    # A space stands for any one character, since file names have `_` or `-` in its place.
    patterns = ["%" + re.sub(r"[\\%_]", r"\\\g<0>", each).replace(" ", "_") + "%" for each in sorted(spellings)]
    like = column.like if dialect == "sqlite" else column.ilike
    matches = or_(*(like(pattern, escape="\\") for pattern in patterns))
    if dialect == "sqlite" and not any(map(str.isascii, spellings)):
        # Each spelling is one more search of every row, so rows that are all ASCII are ruled out first.
        return (func.length(column) < func.length(column.cast(LargeBinary))) & matches
    return matches
