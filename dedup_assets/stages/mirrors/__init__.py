"""What a mirror's changes do to its documents, and the guards that keep an outage from ending them."""

from dedup_assets.stages.mirrors.queries import left_for_good
from dedup_assets.stages.mirrors.removals import end_documents
from dedup_assets.stages.mirrors.replacements import awaiting_confirmation, withhold_replacements

__all__ = ["awaiting_confirmation", "end_documents", "left_for_good", "withhold_replacements"]
