"""Says what went wrong with a table that a feed lists from."""

from collections.abc import Iterator
from contextlib import contextmanager

from dedup_assets.errors import FeedError, FetchError, RefusedError, UsageError
from dedup_assets.tabular.table import TableError


@contextmanager
def naming_table(location: str) -> Iterator[None]:
    """Turns what goes wrong with a table into an error that names it, and says whether another try may help."""
    try:
        yield
    except (TableError, UnicodeError) as error:
        raise UsageError(f"{location}: {error}") from error
    except OSError as error:
        raise FeedError(f"{location}: {error.strerror or error}") from error
    except (FetchError, RefusedError) as error:
        raise FeedError(str(error)) from error
