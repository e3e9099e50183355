"""A batch of keys as one bound value. SQLAlchemy would name and bind each, which costs more than the lookup."""

from collections.abc import Collection
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Dialect, TypeDecorator, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql import roles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.types import NullType

from dedup_assets.store.storable import storable


class _Batch(TypeDecorator[Collection[Any]]):
    impl = NullType
    cache_ok = True

    def process_bind_param(self, value: Collection[Any] | None, dialect: Dialect) -> Any:
        keys = tuple(key for key in value or () if key is not None)
        if dialect.name == "postgresql":
            return keys or (None,)
        # JSON has no bytes, so they travel as the names in an object.
        return as_json(dict.fromkeys(map(bytes.hex, keys)) if keys and isinstance(keys[0], bytes) else keys)


class _Keys(roles.InElementRole, ColumnElement[Any]):
    inherit_cache = True
    _traverse_internals = ()  # type: ignore[assignment]


_VALUE = bindparam("keys", type_=_Batch())


@compiles(_Keys)
def _as_tuple(_keys: _Keys, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(_VALUE, **options)


@compiles(_Keys, "sqlite")
def _as_json_table(_keys: _Keys, compiler: SQLCompiler, **options: Any) -> str:
    return f"(SELECT coalesce(value, from_hex(key)) FROM json_each({compiler.process(_VALUE, **options)}))"


KEYS: Any = _Keys()
"""Stands for a batch of integers, texts or bytes in `column.in_(KEYS)`; see `bulk.for_keys`."""


def as_json(value: Any) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:
        return msgspec.json.encode(storable(value)).decode()
