"""A listing that pauses at its first new item.

The command line has to know whether there is work before it spends two seconds on starting Dagster. The rest of the
listing is then done by the asset `deliveries`, without asking any feed twice.
"""

import threading
from collections.abc import Sequence
from concurrent.futures import Future

from dedup_assets.home import Home
from dedup_assets.settings import FeedSettings
from dedup_assets.stages.deliveries.recording import Intent
from dedup_assets.stages.deliveries.stage import Listing, list_feeds
from dedup_assets.stages.threads import in_thread


class PausingListing:
    def __init__(self, home: Home, feeds: Sequence[FeedSettings], intent: Intent) -> None:
        """Returns once a feed has recorded its first batch with something new in it, or all feeds have been listed."""
        self.is_paused = False
        self._stopped, self._resumed = threading.Event(), threading.Event()
        self._listings: Future[list[Listing]] = in_thread(list_feeds, home, feeds, intent, self._pause)
        self._listings.add_done_callback(lambda _: self._stopped.set())
        self._stopped.wait()

    def finish(self) -> list[Listing]:
        self._resumed.set()
        return self._listings.result()

    def _pause(self) -> None:
        self.is_paused = True
        self._stopped.set()
        self._resumed.wait()
