"""One round of an unattended home: lists the standing feeds, and sends consumers what they are owed."""

from dedup_assets.actions import handoff
from dedup_assets.home import Home
from dedup_assets.settings import Settings
from dedup_assets.stages.deliveries.recording import Intent
from dedup_assets.stages.deliveries.stage import list_feeds


def poll(settings: Settings) -> None:
    """May be killed at any moment. A feed or a consumer that is down is noted in the ledger, for the checks."""
    with Home(settings) as home:
        list_feeds(home, settings.feeds, Intent(wait_for_writers=True))
        if any(handoff.backlog(home).values()):
            handoff.hand_off(home)
