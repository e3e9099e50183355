"""The table of recorded traces."""

from sqlalchemy import Column, Table, Text

from dedup_assets.store.schema.base import metadata, required

traces = Table("traces", metadata, Column("day", Text, primary_key=True), required("trace", Text))
"""Each day's trace as it was when the day was last loaded. Its samples are row ids, so it holds nothing to purge."""
