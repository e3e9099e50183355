"""The line that says what has just been done, and offers to take it back."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from dedup_assets.actions import decisions
from dedup_assets.errors import NotFoundError
from dedup_assets.records import State
from dedup_assets.review.paths import path_of
from dedup_assets.review.wording import DECISIONS

if TYPE_CHECKING:
    from dedup_assets.review.visit import Visit

PARAMETERS = ("decided", "deleted")
"""An address names what was done by its id alone, so no link can put words on the page."""


class Notice(NamedTuple):
    text: str
    undo: str | None = None
    """Where to post to take it back."""


def own_decision(visit: "Visit", decision_id: int) -> decisions.Decision:
    made = decisions.decision(visit.home, decision_id)
    if not visit.may_see(made.owner):
        raise NotFoundError(f"there is no decision {decision_id}")
    return made


def notice_of(visit: "Visit") -> Notice | None:
    with suppress(NotFoundError):
        if decision_id := visit.number("decided"):
            made = own_decision(visit, decision_id)
            if made.undone_at:
                return Notice(f"Undone: {DECISIONS[made.kind].lower()}.")
            return Notice(f"Recorded: {DECISIONS[made.kind].lower()}.", f"/decisions/{decision_id}/undo")
        if document_id := visit.query("deleted"):
            with visit.home.ledger.read() as connection:
                if visit.document(connection, document_id).state == State.DELETED:
                    return Notice("The document is deleted.", f"{path_of(document_id)}/restore")
    return None
