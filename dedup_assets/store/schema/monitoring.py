"""Tables of what is watched: traces, failed checks, alerts and the run that is at work."""

from sqlalchemy import Boolean, Column, Float, Table, Text, select

from dedup_assets.store.schema.base import RowId, metadata, required, row_id

traces = Table("traces", metadata, Column("day", Text, primary_key=True), required("trace", Text))
"""Each day's trace as it was last recorded. Its samples are row ids, so it holds nothing to purge."""

check_failures = Table(
    "check_failures",
    metadata,
    Column("name", Text, primary_key=True),
    Column("offender", Text, primary_key=True),
    # The day and the document are set if the offender is a document or a delivery.
    Column("day", Text),
    Column("document", RowId),
    # The check keeps that document from being published.
    required("rejected", Boolean),
)
"""The offenders that each check found when it last ran."""

REJECTED = select(check_failures.c.document).where(check_failures.c.rejected, check_failures.c.document.is_not(None))
"""The row ids of the documents that must not be published."""

alerts = Table("alerts", metadata, row_id(), required("at", Float), required("alert", Text))
"""Failed checks of which the webhook has yet to be told, as JSON."""

active_run = Table("active_run", metadata, Column("run_id", Text, primary_key=True))
"""The Dagster runs that hold the home's lock. If the lock is free, they have been killed."""
