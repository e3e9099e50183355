"""The ledger's tables. Importing this package registers them all."""

from dedup_assets.store.schema import documents, intake, outbox, similarity, traces
from dedup_assets.store.schema.base import metadata

__all__ = ["documents", "intake", "metadata", "outbox", "similarity", "traces"]
