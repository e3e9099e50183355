import time
from pathlib import Path

from dedup_assets.records import Item


class SlowFeed:
    """Takes `options.seconds` to find its one item, until it has once done so."""

    def __init__(self, feed, settings):
        self.done, self.seconds = Path(feed.location), feed.options["seconds"]

    def items(self, cursor):
        if not self.done.exists():
            time.sleep(self.seconds)
        yield Item(source_id="slow", location="slow:1", data=b"It was worth the wait.")
        self.done.touch()


KIND = f"{__name__}:SlowFeed"
