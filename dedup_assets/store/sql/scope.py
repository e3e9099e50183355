"""Conditions that narrow a query to the days or deliveries of a `Scope`."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, select, true

from dedup_assets.records import Scope
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import deliveries


def deliveries_in(scope: Scope) -> ColumnElement[bool]:
    if scope.deliveries is not None:
        return deliveries.c.id.in_(scope.deliveries) | deliveries.c.root.in_(scope.deliveries)
    return true() if scope.days is None else deliveries.c.day.in_([day.isoformat() for day in scope.days])


def documents_in(scope: Scope) -> ColumnElement[bool]:
    if scope.deliveries is not None:
        return documents.c.id.in_(select(deliveries.c.document).where(deliveries_in(scope)))
    return true() if scope.days is None else documents.c.day.in_([day.isoformat() for day in scope.days])


def rows_in(connection: Connection, statement: Select[*tuple[Any, ...]], scope: Scope, **values: Any) -> list[Any]:
    """Runs a statement over `deliveries` for those in scope."""
    return list(connection.execute(statement.where(deliveries_in(scope)), values).all())
