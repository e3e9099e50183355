"""Feeds list items and fetch their bytes. They keep no state: the ledger is the stages' business."""

from dedup_assets.feeds.base import Cursor, Download, Feed
from dedup_assets.feeds.credentials import public_form, redact, redact_name, redact_text, redact_values
from dedup_assets.feeds.opening import concurrency, open_feed

__all__ = [
    "Cursor",
    "Download",
    "Feed",
    "concurrency",
    "open_feed",
    "public_form",
    "redact",
    "redact_name",
    "redact_text",
    "redact_values",
]
