"""Stage 2: streams each new or changed file once into the file store, taking its SHA-256 on the way."""

import time
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import msgspec

from dedup_assets import feeds
from dedup_assets.errors import DedupError, FetchError, GoneError, RefusedError
from dedup_assets.home import Home
from dedup_assets.records import Item, Outcome, Report, Scope
from dedup_assets.settings import Settings
from dedup_assets.stages import mirrors
from dedup_assets.stages.fetched_files import queries
from dedup_assets.stages.fetched_files.queries import Miss, Unfetched
from dedup_assets.stages.fetched_files.revisions import Arrival, settle
from dedup_assets.stages.pauses import pause_after
from dedup_assets.stages.threads import side_by_side
from dedup_assets.store import contents
from dedup_assets.store.deliveries import GONE, NOT_FOUND
from dedup_assets.store.files import Stored
from dedup_assets.store.sql.bulk import batched
from dedup_assets.store.sql.storable import storable_name

VERSION = "1"

_BATCH = 1_000
_FIRST_BATCH = 96
"""It is small, so that a run has something to read while it fetches the rest."""


class Fetched(NamedTuple):
    bytes_: Stored | int
    """The file just stored, or the content that made fetching it needless."""
    validator: str | None = None


def fetch_files(home: Home, scope: Scope) -> Report:
    with home.ledger.read() as connection:
        due = queries.due(connection, scope, time.time())
    total = sum(map(len, due.values()))
    done: list[Report] = []

    def fetch_from(origin: str) -> None:
        for batch in chain([due[origin][:_FIRST_BATCH]], batched(due[origin][_FIRST_BATCH:], _BATCH)):
            done.append(_fetch_batch(home, origin, batch))
            home.progress("fetched_files", sum(report["attempted"] for report in done), total)
        if (feed := home.feed_settings(origin)).mode == "mirror":
            with home.ledger.write() as connection:
                name = storable_name(feeds.redact(feed.name))
                done.append(Report(dead_links=mirrors.let_go_of_dead_links(connection, name, feed)))

    side_by_side(fetch_from, list(due))
    return sum(done, Report())


def _fetch_batch(home: Home, origin: str, ids: list[int]) -> Report:
    feed = home.feed_settings(origin)
    with home.ledger.read() as connection:
        rows = queries.unfetched(connection, ids)
        validators = queries.validators(connection, {row.location for row in rows})
        stated = {row.id: bytes.fromhex(row.stated_sha256) for row in rows if feed.trusted and row.stated_sha256}
        vouched = contents.find(connection, set(stated.values()))
    items = {row.id: _item(row) for row in rows}

    def attempt(row: Unfetched) -> Fetched | DedupError:
        if content := vouched.get((row.owner, stated.get(row.id, b""))):
            return Fetched(content)
        try:
            return _fetch(home, origin, items[row.id], validators.get((row.owner, row.location)))
        except (FetchError, RefusedError) as error:
            return error

    results = dict(zip(items, side_by_side(attempt, rows, _threads(home, origin, items)), strict=True))
    return _record(home, results, mirror=feed.mode == "mirror")


def _threads(home: Home, origin: str, items: dict[int, Item]) -> int:
    try:
        return feeds.concurrency(home.feed(origin), items.values())
    except DedupError:
        return 1  # each fetch will fail with this error


def _item(row: Unfetched) -> Item:
    return Item(
        source_id=row.source_id,
        location=row.location,
        owner=row.owner,
        stamp=row.stamp,
        sha256=row.stated_sha256,
        source_url=row.source_url,
        metadata=msgspec.json.decode(row.metadata),
    )


def _fetch(home: Home, origin: str, item: Item, known: tuple[str, int] | None) -> Fetched:
    """Whatever goes wrong in the feed is this item's failure. What goes wrong in the file store fails the run."""
    try:
        download = home.feed(origin).fetch(item, known[0] if known else None)
    except Exception as error:
        raise _as_failure(error) from error
    if download is not None:
        return Fetched(home.files.put(item.owner or "", _checked(download, home.settings)), download.validator)
    if known is None:
        raise FetchError("the feed gave no bytes for an item that it had never delivered")
    return Fetched(known[1], known[0])


def _checked(download: feeds.Download, settings: Settings) -> Iterator[bytes]:
    size, limit = 0, settings.limits.fetch_size
    try:
        for chunk in download.chunks:
            if (size := size + len(chunk)) > limit:
                raise RefusedError("too_large", f"It is over {limit.human_readable(True)} (limits.fetch_size).")
            yield chunk
    except Exception as error:
        raise _as_failure(error) from error
    finally:
        if close := getattr(download.chunks, "close", None):
            close()


def _as_failure(error: Exception) -> DedupError:
    """A user's own feed may put a whole link into any error."""
    said = feeds.redact_text(str(error) if isinstance(error, DedupError) else f"{type(error).__name__}: {error}")
    if isinstance(error, RefusedError):
        return RefusedError(error.reason, said)
    return GoneError(said) if isinstance(error, GoneError) else FetchError(said)


def _record(home: Home, results: dict[int, Fetched | DedupError], *, mirror: bool) -> Report:
    files = [each.bytes_ for each in results.values() if isinstance(each, Fetched) and isinstance(each.bytes_, Stored)]
    arrivals, misses = [], []
    with home.ledger.write() as connection:
        content_of, new = contents.record(connection, files)
        rows = queries.unfetched(connection, results)
        missing = {row.item for row in rows if mirror and isinstance(results[row.id], GoneError)}
        history = queries.revisions(connection, missing)
        for row in rows:
            match results[row.id]:
                case Fetched(bytes_, validator):
                    arrivals.append(
                        Arrival(row, content_of[bytes_] if isinstance(bytes_, Stored) else bytes_, validator)
                    )
                case GoneError() as error if had := [each for each in history.get(row.item, ()) if each.content]:
                    misses.append(_missing_link(row, error, home.settings, held=any(each.current for each in had)))
                case DedupError() as error:
                    misses.append(_miss(row, error, home.settings))
        unchanged = settle(connection, arrivals, mirror=mirror)
        queries.save_misses(connection, misses)
    return Report(
        attempted=len(results),
        new_files=len(new),
        known_bytes=max(len(arrivals) - unchanged - len(new), 0),
        unchanged=unchanged,
        bytes=sum(file.size for file in files),
        failed=sum(miss.outcome == Outcome.FAILED for miss in misses),
    )


def _missing_link(row: Unfetched, error: GoneError, settings: Settings, *, held: bool) -> Miss:
    """Of a mirror's link that has given a file before. It is never given up, and only an unbroken absence counts."""
    now, attempts = time.time(), row.attempts + 1
    if not held:
        return Miss(Outcome.SKIPPED, GONE, str(error), attempts, None, None, row.id)
    since = (row.reason in (NOT_FOUND, GONE) and row.failing_since) or now
    reason = GONE if now - since >= settings.fetching.retry_days * 86_400 else NOT_FOUND
    return Miss(Outcome.FAILED, reason, str(error), attempts, since, now + pause_after(attempts), row.id)


def _miss(row: Unfetched, error: DedupError, settings: Settings) -> Miss:
    now, attempts = time.time(), row.attempts + 1
    if isinstance(error, RefusedError):
        return Miss(Outcome.SKIPPED, error.reason, str(error), attempts, None, None, row.id)
    since = (row.reason not in (NOT_FOUND, GONE) and row.failing_since) or now
    if now - since >= settings.fetching.retry_days * 86_400:
        return Miss(Outcome.FAILED, "given_up", str(error), attempts, since, None, row.id)
    return Miss(Outcome.FAILED, "fetch_failed", str(error), attempts, since, now + pause_after(attempts), row.id)
