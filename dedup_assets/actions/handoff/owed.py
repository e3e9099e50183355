"""What the views of documents and of passages both give the sender."""

from collections.abc import Callable
from typing import NamedTuple

from dedup_assets.reports.changes import Change
from dedup_assets.reports.queries.passages import PassageChange


class Owed(NamedTuple):
    """A change that a consumer has yet to acknowledge."""

    subject: str
    """The id of its document or passage. Changes with one subject go out in order."""
    change: Change | PassageChange
    attempts: int
    retry_at: float
    acknowledge: Callable[[], object]
    postpone: Callable[[int, float], object]
    """Records a refusal: the attempts so far, and the time of the next."""
