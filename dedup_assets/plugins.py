"""Finds the classes and functions that users name in their settings."""

from pkgutil import resolve_name
from typing import Any

from dedup_assets.errors import UsageError


def load_plugin(name: str) -> Any:
    """Imports the object called `package.module:attribute`."""
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"cannot load {name}: {error}") from error
