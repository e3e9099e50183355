"""What a mirror's changes do to its documents, and the guards that keep an outage from ending them."""

from dedup_assets.stages.mirrors.endings import end_documents
from dedup_assets.stages.mirrors.removals import let_go_of_dead_links, let_go_of_unlisted
from dedup_assets.stages.mirrors.replacements import release_withheld, withhold_replacements
from dedup_assets.stages.mirrors.waiting import waiting_for_a_person

__all__ = [
    "end_documents",
    "let_go_of_dead_links",
    "let_go_of_unlisted",
    "release_withheld",
    "waiting_for_a_person",
    "withhold_replacements",
]
