"""Text in a form that both databases can store and index."""

import re
from typing import Any

import msgspec

from dedup_assets.ids import digest

LONGEST_NAME = 500
"""Characters. At four bytes each they still fit an index row of PostgreSQL, which takes 2,704."""

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_JSON = msgspec.json.Encoder(enc_hook=str, order="sorted")


def storable(value: Any) -> Any:
    """Spells out NUL, which PostgreSQL refuses, and lone surrogates, which UTF-8 lacks, in text at any depth."""
    if isinstance(value, str):
        return _UNSTORABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", value)
    if isinstance(value, dict):
        return {storable(key): storable(each) for key, each in value.items()}
    if isinstance(value, tuple):
        return tuple(map(storable, value))
    return list(map(storable, value)) if isinstance(value, list) else value


def storable_json(value: Any) -> str:
    """Encodes a value as JSON with sorted keys. If it holds a lone surrogate, its text is made `storable` first."""
    try:
        return _JSON.encode(value).decode()
    except UnicodeEncodeError:
        return _JSON.encode(storable(value)).decode()


def storable_name(name: str) -> str:
    """Shortens the name of an owner or a feed to fit an index. Long names that differ stay different."""
    name = storable(name)
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 25]}…{digest(name)}"
