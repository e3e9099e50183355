"""Checks the `options` table of a feed."""

from typing import Any, Literal, TypeVar

import msgspec

from dedup_assets.errors import UsageError
from dedup_assets.feeds.credentials import redact
from dedup_assets.settings import FeedSettings


class Options(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """The base of each kind's options; by itself, it allows none."""


class StorageOptions(Options, frozen=True):
    storage: dict[str, Any] = {}
    """Arguments of the fsspec file system, such as `endpoint_url`."""
    storage_env: dict[str, str] = {}
    """More such arguments, and the variables that hold their values."""


class TableOptions(StorageOptions, frozen=True):
    hosts: tuple[str, ...] = ()
    """The hosts that get the feed's headers, besides the table's own."""
    encoding: str | None = None
    """Of a CSV file. Unset, it is detected."""

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError as error:
            raise ValueError(str(error)) from error


class DatasetOptions(TableOptions, frozen=True):
    text_column: str = "text"
    id_column: str | None = None
    """Unset, it is `id` in the rows that have one."""
    owner_column: str | None = None


class ManifestOptions(TableOptions, frozen=True):
    buckets: tuple[str, ...] = ()
    """The buckets or prefixes that a remote manifest may name, besides its own bucket."""
    prefer: Literal["location", "text"] | None = None
    """Which is the document in a row that has both."""
    columns: dict[str, str] = {}
    """Fields, and the columns that hold them. An empty name says that there is no such column."""
    currency: str | None = None
    """Of the invoices whose rows name none."""


Checked = TypeVar("Checked", bound=Options)


def read_options(feed: FeedSettings, schema: type[Checked]) -> Checked:
    if unknown := sorted(set(feed.options) - set(schema.__struct_fields__)):
        known = ", ".join(schema.__struct_fields__) or "none"
        raise wrong_setting(feed, f"options.{unknown[0]}: no such option (this kind of feed has {known})")
    try:
        return msgspec.convert(feed.options, schema)
    except msgspec.ValidationError as error:
        raise wrong_setting(feed, f"options: {error}") from error


def wrong_setting(feed: FeedSettings, message: str) -> UsageError:
    return UsageError(f"feed {redact(feed.name or feed.location)}: {message}")
