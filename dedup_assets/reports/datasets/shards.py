"""What `explain` says of a file whose rows were delivered, and not the file itself."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from dedup_assets.reports.wording import pluralise
from dedup_assets.store.schema.intake import deliveries


def describe_shard(connection: Connection, locations: Sequence[str], owner: str | None) -> str | None:
    """Counts the outcomes of the rows of the shard at one of these locations, or returns None if it is no shard."""
    for location in locations:
        # The locations that begin with `shard#`, as a range of their index.
        within = deliveries.c.location >= f"{location}#", deliveries.c.location < f"{location}$"
        owned = () if owner is None else (deliveries.c.owner == owner,)
        statement = select(deliveries.c.outcome, func.count()).where(*within, *owned).group_by(deliveries.c.outcome)
        if counts := sorted(connection.execute(statement)):
            rows = pluralise(sum(count for _, count in counts), "row")
            outcomes = ", ".join(f"{count:,} {outcome}" for outcome, count in counts)
            return f"It was taken as a table, with {rows} delivered: {outcomes}. A row's id explains that row."
    return None
