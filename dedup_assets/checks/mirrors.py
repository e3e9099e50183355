"""A warning for as long as a mirror keeps documents that its source no longer shows."""

from dedup_assets.checks.finding import Finding
from dedup_assets.home import Home
from dedup_assets.records import Scope
from dedup_assets.stages.mirrors import waiting_for_a_person
from dedup_assets.store import origins
from dedup_assets.store.sql.storable import storable_name


def mirrors_up_to_date(home: Home, scope: Scope) -> Finding:
    """No mirror withholds a broken file or a notice, or waits to retire links that have gone."""
    with home.ledger.read() as connection:
        names = {each.feed.name for each in origins.load_all(connection).values() if each.feed.mode == "mirror"}
        found = [waiting_for_a_person(connection, storable_name(name)) for name in sorted(names)]
    message = "; ".join(line for line, _ in found if line)
    return Finding(message or "no mirror waits for a person", [each for _, ids in found for each in ids])
