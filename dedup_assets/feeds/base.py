"""What a feed is: the one protocol that built-in feeds and users' own implement."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from msgspec import Struct

from dedup_assets.records import Item

CHUNK_SIZE = 1 << 20


class Download(Struct):
    chunks: Iterable[bytes]
    """Raises FetchError if the bytes turn out not to be the whole file."""
    validator: str | None = None
    """Handed back to `fetch` next time, to ask whether anything has changed."""
    link: str | None = None
    """The link that answered, after any redirects."""


class Cursor(Struct):
    """A feed's own note of how far it has come. What it sets is stored along with the items listed before."""

    value: str | None = None


class Feed(Protocol):
    """Made as `Class(feed: FeedSettings, settings: Settings)`.

    A user's class need not inherit from it, and may leave out `concurrency` and `close`.
    """

    concurrency: int = 1
    """How many threads may call `fetch` at once."""

    def items(self, cursor: Cursor) -> Iterator[Item]:
        """Lists the feed. Ending without an error says that the listing is complete."""
        ...

    def fetch(self, item: Item, validator: str | None) -> Download | None:
        """Returns the item's bytes, or None if they are still those of `validator`.

        It may be called from several threads, and in a later run than `items`.
        """
        ...

    def close(self) -> None:
        """Releases the feed's connections and temporary files."""
        return
