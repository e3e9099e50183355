"""Conditions that narrow a query to the days, deliveries or owners of a `Scope`."""

from functools import cache
from typing import Any

from sqlalchemy import BindParameter, ColumnElement, Connection, Select, Table, bindparam, select, true

from dedup_assets.records import Scope
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import deliveries


def deliveries_in(scope: Scope) -> ColumnElement[bool]:
    if scope.deliveries is not None:
        named: BindParameter[Any] = bindparam("scope", list(scope.deliveries), expanding=True)
        return deliveries.c.id.in_(named) | deliveries.c.root.in_(named)
    if scope.days is not None:
        return deliveries.c.day.in_(bindparam("scope", _values(scope), expanding=True))
    return true()


def documents_in(scope: Scope) -> ColumnElement[bool]:
    if scope.deliveries is not None:
        return documents.c.id.in_(select(deliveries.c.document).where(deliveries_in(scope)))
    if scope.days is not None:
        return documents.c.day.in_(bindparam("scope", _values(scope), expanding=True))
    return true()


def owned(table: Table, scope: Scope) -> ColumnElement[bool]:
    # Joining an empty string keeps the planner off the index of owners.
    return true() if scope.owners is None else table.c.owner.concat("").in_(scope.owners)


def of_owners(statement: Select[*tuple[Any, ...]], table: Table, scope: Scope) -> Select[*tuple[Any, ...]]:
    """Narrows a statement to the scope's owners. Most scopes name none, and then it need not be built again."""
    return statement if scope.owners is None else statement.where(owned(table, scope))


def rows_in(connection: Connection, statement: Select[*tuple[Any, ...]], scope: Scope, **values: Any) -> list[Any]:
    """Runs a statement over `deliveries` for those in scope."""
    shape = Scope(None if scope.days is None else (), None if scope.deliveries is None else ())
    narrowed = _narrowed(statement, shape)
    if scope.deliveries is None:
        narrowed = of_owners(narrowed, deliveries, scope)
    return list(connection.execute(narrowed, {"scope": _values(scope), **values}).all())


@cache
def _narrowed(statement: Select[*tuple[Any, ...]], shape: Scope) -> Select[*tuple[Any, ...]]:
    """Builds each statement once: that costs more than running it for one delivery."""
    return statement.where(deliveries_in(shape))


def _values(scope: Scope) -> list[int] | list[str]:
    return list(scope.deliveries) if scope.deliveries is not None else [day.isoformat() for day in scope.days or ()]
