"""A batch of keys as one bound value. SQLAlchemy would name and bind each, which costs more than the lookup."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Dialect, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql import roles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.types import NullType

from dedup_assets.store.sql.storable import storable


class _Keys(roles.InElementRole, ColumnElement[Any]):
    inherit_cache = True
    _traverse_internals = ()  # type: ignore[assignment]


@compiles(_Keys)
def _as_tuple(_keys: _Keys, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(_BATCH, **options)


@compiles(_Keys, "sqlite")
def _as_json_table(_keys: _Keys, compiler: SQLCompiler, **options: Any) -> str:
    piece = f"substr({compiler.process(_BYTES, **options)}, value >> 16, value & 65535)"
    return f"(SELECT coalesce({piece}, value) FROM json_each({compiler.process(_BATCH, **options)}))"


_BATCH, _BYTES = bindparam("keys", type_=NullType()), bindparam("key_bytes", type_=NullType())

KEYS: Any = _Keys()
"""Stands for a batch of integers, texts or bytes in `column.in_(KEYS)`; see `bulk.for_keys`."""


def bound(batch: Iterable[Any], dialect: Dialect) -> dict[str, Any]:
    """The values that give KEYS this batch."""
    keys = [key for key in batch if key is not None]
    if dialect.name == "postgresql":
        return {"keys": tuple(keys) or (None,)}
    if not keys or not isinstance(keys[0], bytes):
        return {"keys": as_json(keys), "key_bytes": None}
    # JSON has no bytes. They travel as one value, and the JSON says where each begins and how long it is.
    # A byte goes first, since to SQLite any part of an empty value is NULL.
    places = zip(accumulate(map(len, keys), initial=2), map(len, keys), strict=False)
    return {"keys": as_json([start << 16 | size for start, size in places]), "key_bytes": b"".join([b"\0", *keys])}


def as_json(value: Any) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:
        return msgspec.json.encode(storable(value)).decode()
