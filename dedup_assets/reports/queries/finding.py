"""Finding deliveries by what a person knows of them. They are given as row ids."""

import re
from collections.abc import Collection
from typing import Any
from unicodedata import normalize

from sqlalchemy import ColumnElement, Connection, Select, Table, func, literal_column, or_, select

from dedup_assets import ids
from dedup_assets.records import PURGED
from dedup_assets.store.schema.documents import documents, reviews
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.outbox import changes
from dedup_assets.store.schema.reporting import INVOICE_WORDS


def by_id(connection: Connection, name: str, owner: str | None, limit: int) -> list[int]:
    """A delivery's id; or a document's, group's or review's, which give their documents' first deliveries."""
    statements = [select(documents.c.id).where(documents.c.document_id == name, *_owned(documents, owner))]
    if parts := ids.item_and_revision(name):
        statements.append(_deliveries(owner).filter_by(item=parts[0], revision=parts[1]))
    if name.startswith("grp_"):
        named = documents.c.document_id.in_(ids.principal_ids(name))
        principal = select(documents.c.id).where(named).correlate(None)
        statements.append(select(documents.c.id).where(documents.c.principal.in_(principal), *_owned(documents, owner)))
    if name.startswith("rev_"):
        review = reviews.c.review_id == name, *_owned(reviews, owner)
        statements += [select(side).where(*review, side.is_not(None)) for side in reviews.c["first", "second"]]
    return _all(connection, statements, limit)


def by_name(connection: Connection, names: Collection[str], owner: str | None, limit: int) -> list[int]:
    """Exactly a location, a source id or a link. The newest come first."""
    columns = deliveries.c["location", "source_id", "source_url"]
    newest = _deliveries(owner).order_by((deliveries.c.id + 0).desc())
    return _all(connection, [newest.where(column == name) for name in names for column in columns], limit)


def by_sha256(connection: Connection, sha256: bytes, owner: str | None, limit: int) -> list[int]:
    known = select(contents.c.id).where(contents.c.sha256 == sha256)
    return _all(connection, [_deliveries(owner).where(deliveries.c.content.in_(known))], limit)


def was_purged(connection: Connection, item: str) -> bool:
    """Whether this item's latest delivery was. Nothing else is left by which to find it."""
    latest = select(deliveries.c.reason).filter_by(item=item).order_by(deliveries.c.revision.desc()).limit(1)
    return connection.scalar(latest) == PURGED


def inside(connection: Connection, row_ids: Collection[int], limit: int) -> list[int]:
    """The parts of these mails, archives and stacks."""
    own = deliveries.alias()
    roots = select(func.coalesce(own.c.root, own.c.id)).where(own.c.id.in_(row_ids))
    parts = deliveries.c.root.in_(roots), deliveries.c.root.in_(row_ids) | deliveries.c.parent.in_(row_ids)
    return _all(connection, [_deliveries(None).where(*parts)], limit)


def by_words(connection: Connection, words: str, owner: str | None, limit: int) -> list[int]:
    """Part of a supplier, invoice number, source id, location or link, in any case. It reads whole indexes."""
    invoice: Any = literal_column(INVOICE_WORDS[connection.dialect.name])
    searched: list[tuple[Table, Any, list[Any]]] = [
        (documents, invoice, [documents.c.invoices.is_not(None)]),
        (deliveries, deliveries.c.source_id, []),
        (deliveries, deliveries.c.location, []),
        (deliveries, deliveries.c.source_url, [deliveries.c.source_url.is_not(None)]),
    ]
    statements = []
    for table, column, partial in searched:
        statement = select(table.c.id).where(*partial, _holds(connection, column, words), *_owned(table, owner))
        # SQLite then walks the index, which is far smaller than the table.
        statements.append(statement.order_by(column) if connection.dialect.name == "sqlite" else statement)
    return _all(connection, statements, limit)


def content_row(connection: Connection, content: int) -> Any:
    columns = "reader", "media_type", "flags", "problem", "pages", "members", "normaliser", "length", "text_hash"
    return connection.execute(select(*contents.c[columns]).where(contents.c.id == content)).one()


def latest_changes(connection: Connection, document: int, limit: int) -> list[Any]:
    statement = select(changes.c.kind, changes.c.cursor).filter_by(document=document)
    return list(connection.execute(statement.order_by(changes.c.number.desc()).limit(limit)))[::-1]


def _deliveries(owner: str | None) -> Select[int]:
    return select(deliveries.c.id).where(*_owned(deliveries, owner))


def _owned(table: Table, owner: str | None) -> list[ColumnElement[bool]]:
    # Joining an empty string keeps the planner off the index of owners, where one may have every row.
    return [] if owner is None else [table.c.owner.concat("") == owner]


def _holds(connection: Connection, column: Any, words: str) -> ColumnElement[bool]:
    """SQLite knows the case of ASCII alone, so other letters are tried in their usual spellings."""
    words = normalize("NFC", words)
    cases = (words, words.lower(), words.upper(), words.title())
    spellings = {normalize(form, each).encode().lower().decode() for each in cases for form in ("NFC", "NFD")}
    # A space stands for any one character, since file names have `_` or `-` in its place.
    patterns = ["%" + re.sub(r"[\\%_]", r"\\\g<0>", each).replace(" ", "_") + "%" for each in sorted(spellings)]
    if connection.dialect.name != "sqlite":
        return or_(*(column.ilike(pattern, escape="\\") for pattern in patterns))
    holds = or_(*(column.like(pattern, escape="\\") for pattern in patterns))
    # Each spelling is one more search of every row, so most rows are ruled out first by what the spellings share.
    if not (pieces := _shared_pieces(words, spellings)):
        return holds
    return (
        or_(*(column.like(f"%{each}%") if each.isascii() else func.instr(column, each) > 0 for each in pieces)) & holds
    )


def _shared_pieces(words: str, spellings: set[str]) -> list[str]:
    """Fewer strings than there are spellings, one of which is in each; or none."""
    unaccented = "".join(each if normalize("NFD", each) == each else " " for each in words.lower())
    # A word's first letter is left out unless it is ASCII, since its case may differ from the others'.
    longest = max(re.findall(r"[a-z0-9]+|\B[^\W\0-\x7f]+", unaccented), key=len, default="")
    pieces = {longest} if longest.isascii() else {longest, longest.upper()}
    shared = longest and all(any(piece in spelling for piece in pieces) for spelling in spellings)
    return sorted(pieces) if shared and len(pieces) < len(spellings) else []


def _all(connection: Connection, statements: list[Select[int]], limit: int) -> list[int]:
    found: dict[int, None] = {}
    for statement in statements:
        if len(found) < limit:
            found |= dict.fromkeys(connection.scalars(statement.limit(limit)))
    return list(found)[:limit]
