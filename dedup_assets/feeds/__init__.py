"""Feeds list items and fetch their bytes. They keep no state: the ledger is the stages' business."""

from dedup_assets.feeds.base import Cursor, Download, Feed
from dedup_assets.feeds.credentials import redact, redact_name, redact_settings, redact_text, redact_values
from dedup_assets.feeds.opening import fetch_threads, open_feed

__all__ = [
    "Cursor",
    "Download",
    "Feed",
    "fetch_threads",
    "open_feed",
    "redact",
    "redact_name",
    "redact_settings",
    "redact_text",
    "redact_values",
]
