"""Says what a mirror holds back until a person acts."""

from sqlalchemy import Connection

from dedup_assets.stages.mirrors import queries
from dedup_assets.store.deliveries import BROKEN, GONE, NOTICE

_EXAMPLES = 3
_ADVICE = {
    BROKEN: "turned empty or unreadable ({}), and the earlier documents stay; mend them, or delete those documents",
    NOTICE: "turned into a notice, such as a login page ({}), and the earlier documents stay; "
    "to replace them, run again with --confirm-retirement",
    GONE: "stayed missing ({}), which is over max_retired_share; to retire them, run again with --confirm-retirement",
}


def waiting_for_a_person(connection: Connection, feed: str) -> tuple[str, list[str]]:
    """One line on all that waits, empty if nothing does, and the ids of the deliveries."""
    rows = [*queries.withheld(connection, feed), *queries.missing_links(connection, feed)]
    lines, delivery_ids = [], []
    for reason, advice in _ADVICE.items():
        if found := [row for row in rows if row.reason == reason]:
            examples = ", ".join([row.source_id for row in found[:_EXAMPLES]] + ["..."] * (len(found) > _EXAMPLES))
            lines.append(f"{feed}: {len(found):,} of its items {advice.format(examples)}")
            delivery_ids += [row.delivery_id for row in found]
    return "; ".join(lines), delivery_ids
