"""Each day's figures after each stage, in one grouped query for all days."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, Connection, Integer, Select, bindparam, case, distinct, func, select, text, true

from dedup_assets.records import Outcome, Scope
from dedup_assets.store.documents import LIVE
from dedup_assets.store.schema.base import has_flag
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.passages import passage_places
from dedup_assets.store.schema.similarity import placements
from dedup_assets.store.sql.scope import deliveries_in, documents_in

BINS = 20
_SAMPLE_ROWS = 5


def _count(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


def _of_deliveries(**figures: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    return select(deliveries.c.day, *(each.label(name) for name, each in figures.items())).group_by(deliveries.c.day)


def _of_files(**figures: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    return _of_deliveries(**figures).outerjoin_from(deliveries, contents, contents.c.id == deliveries.c.content)


def _of_documents(**figures: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    labelled = (each.label(name) for name, each in figures.items())
    return select(documents.c.day, *labelled).where(LIVE).group_by(documents.c.day)


_OF_DELIVERIES = {
    "deliveries": _of_deliveries(
        deliveries=func.count(),
        feeds=func.count(distinct(deliveries.c.feed)),
        skipped=_count(deliveries.c.outcome == Outcome.SKIPPED.value),
    ),
    "fetched_files": _of_files(
        fetched=func.count(contents.c.id),
        failed=_count(deliveries.c.outcome == Outcome.FAILED.value),
        bytes=func.sum(contents.c.size),
    ),
    "extracted_structure": _of_files(
        read=func.count(contents.c.reader),
        pages=func.sum(contents.c.pages),
        unreadable=_count(contents.c.flags.contains("unreadable")),
        read_by_ocr=_count(has_flag(contents.c.flags, "ocr")),
    ),
    "normalised_text": _of_files(
        texts=func.count(contents.c.normaliser),
        characters=func.sum(contents.c.length),
        with_text_hash=func.count(contents.c.text_hash),
        invoices=func.count(contents.c.invoice),
    ),
    "unique_documents": _of_deliveries(new=_count(deliveries.c.outcome == Outcome.NEW.value)),
}
_OF_DOCUMENTS = {
    "boilerplate": _of_documents(documents=func.count(), sources=func.count(distinct(placements.c.source))).join_from(
        documents, placements, placements.c.document == documents.c.id
    ),
    "near_duplicate_groups": _of_documents(
        grouped=func.count(), groups=func.count(distinct(documents.c.principal))
    ).where(documents.c.principal.is_not(None)),
    "loaded_documents": _of_documents(
        documents=func.count(documents.c.published),
        flagged=_count(documents.c.flags != ""),
        invoices=func.count(documents.c.invoices),
    ),
    "passages": _of_documents(passages=func.count(distinct(passage_places.c.passage)), places=func.count()).join_from(
        documents, passage_places, passage_places.c.document == documents.c.id
    ),
}

_deliveries = select(*deliveries.c["delivery_id", "outcome", "reason"]).where(deliveries.c.day == bindparam("day"))
_SAMPLES = {
    "deliveries": select(
        deliveries.c.delivery_id, deliveries.c.revision, deliveries.c.reason, deliveries.c.flags
    ).where(deliveries.c.day == bindparam("day")),
    "unique_documents": _deliveries.add_columns(documents.c.document_id)
    .join_from(deliveries, documents, documents.c.id == deliveries.c.document)
    .where(deliveries.c.outcome == Outcome.DUPLICATE.value),
    "loaded_documents": select(documents.c.document_id, *contents.c["media_type", "pages", "length"], documents.c.flags)
    .join_from(documents, contents, contents.c.id == documents.c.content)
    .where(documents.c.day == bindparam("day"), LIVE),
}


def waiting(connection: Connection, asset: str, scope: Scope) -> dict[str, int]:
    """By day: the deliveries that an asset could not take, because an earlier one has not been materialised."""
    if asset in ("deliveries", "fetched_files"):
        return {}
    blocked = {"extracted_structure": contents.c.id.is_(None), "normalised_text": contents.c.reader.is_(None)}
    pending = _of_files(waiting=func.count()).where(deliveries.c.outcome == Outcome.PENDING.value, deliveries_in(scope))
    statements = [pending.where(blocked.get(asset, true()))]
    if asset == "loaded_documents":
        statements.append(_of_documents(waiting=func.count()).where(text("dirty"), documents.c.grouped.is_(None)))
    return sum((Counter(dict(connection.execute(each).all())) for each in statements), Counter())


def figures(connection: Connection, asset: str, scope: Scope, reasons: Iterable[str]) -> dict[str, dict[str, int]]:
    """By day and name; duplicates are counted by these `reasons`. A day with nothing has zeros."""
    if asset in _OF_DELIVERIES:
        duplicates = [
            _count(deliveries.c.reason == each).label(each) for each in reasons if asset == "unique_documents"
        ]
        result = connection.execute(_OF_DELIVERIES[asset].add_columns(*duplicates).where(deliveries_in(scope)))
    else:
        result = connection.execute(_OF_DOCUMENTS[asset].where(documents_in(scope)))
    _, *names = result.keys()
    found = {day: dict(zip(names, (int(value or 0) for value in values), strict=True)) for day, *values in result}
    return {day: found.get(day) or dict.fromkeys(names, 0) for day in map(str, scope.days or ())}


def samples(connection: Connection, asset: str, days: list[str]) -> dict[str, list[dict[str, str | int | None]]]:
    """A few rows of each day. They hold no name, owner or text, since a purge cannot reach Dagster's log."""
    if asset not in _SAMPLES:
        return {}
    statement = _SAMPLES[asset].limit(_SAMPLE_ROWS)
    return {day: [row._asdict() for row in connection.execute(statement, {"day": day})] for day in days}


def similarity_bins(connection: Connection, scope: Scope) -> dict[str, dict[int, int]]:
    """By day: how many members of groups are in each of BINS equal ranges of similarity."""
    # SQLite cuts a fraction off and PostgreSQL rounds it, so it is rounded here, and divided as an integer.
    thousandths = func.round(documents.c.similarity * 1_000).cast(Integer)
    each = (
        select(documents.c.day, (thousandths * BINS // 1_001).label("bin"))
        .where(documents_in(scope), LIVE, documents.c.similarity.is_not(None))
        .subquery()
    )
    found: dict[str, dict[int, int]] = {}
    for day, position, count in connection.execute(select(each.c.day, each.c.bin, func.count()).group_by(*each.c)):
        found.setdefault(day, {})[position] = count
    return found
