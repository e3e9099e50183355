"""What a mirror's changes do to its documents, and the guards that keep an outage from ending them."""

from dedup_assets.stages.mirrors.removals import end_documents
from dedup_assets.stages.mirrors.replacements import waiting_for_a_person, withhold_replacements

__all__ = ["end_documents", "waiting_for_a_person", "withhold_replacements"]
