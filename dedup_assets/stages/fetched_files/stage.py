"""Stage 2: streams each new or changed file once into the file store, taking its SHA-256 on the way."""

import time
from collections.abc import Iterator

import msgspec

from dedup_assets import feeds
from dedup_assets.backoff import retry_delay
from dedup_assets.errors import DedupError, FetchError, GoneError, RefusedError
from dedup_assets.home import Home
from dedup_assets.records import Item, Outcome, Report, Scope
from dedup_assets.settings import Settings
from dedup_assets.stages.fetched_files import queries
from dedup_assets.stages.fetched_files.queries import Fetched
from dedup_assets.stages.fetched_files.revisions import save_revisions
from dedup_assets.stages.mirrors.removals import remove_dead_links
from dedup_assets.stages.threads import thread_map
from dedup_assets.store import contents, deliveries
from dedup_assets.store.deliveries import GONE, NOT_FOUND, DeliveryRecord, Revision
from dedup_assets.store.files import StoredFile
from dedup_assets.store.schema import intake
from dedup_assets.store.sql.bulk import batched
from dedup_assets.store.sql.storable import storable_name

VERSION = "1"

_BATCH = 1_000


def fetch_files(home: Home, scope: Scope) -> Report:
    """Fetches the pending deliveries in scope, and the failed ones that are due, each feed on a thread of its own."""
    with home.ledger.read() as connection:
        due = queries.due(connection, scope, time.time())
    total = sum(map(len, due.values()))
    done: list[Report] = []

    def fetch_from(origin: str) -> None:
        for batch in batched(due[origin], _BATCH):
            done.append(_fetch_batch(home, origin, batch))
            home.progress("fetched_files", sum(report["attempted"] for report in done), total)
        if (feed := home.feed_settings(origin)).mode == "mirror":
            with home.ledger.write() as connection:
                name = storable_name(feeds.redact(feed.name))
                done.append(Report(dead_links=remove_dead_links(connection, name, feed.max_retired_share)))

    thread_map(fetch_from, list(due))
    return sum(done, Report())


def _fetch_batch(home: Home, origin: str, ids: list[int]) -> Report:
    feed = home.feed_settings(origin)
    with home.ledger.read() as connection:
        rows = queries.unfetched(connection, ids)
        last_fetched = queries.last_fetched(connection, {row.location for row in rows})
        stated = {row.id: bytes.fromhex(row.stated_sha256) for row in rows if feed.trusted and row.stated_sha256}
        vouched = contents.find(connection, set(stated.values()))
    items = {row.id: _item(row) for row in rows}

    def attempt(row: DeliveryRecord) -> Fetched | DedupError:
        if content := vouched.get((row.owner, stated.get(row.id, b""))):
            return Fetched(content)
        try:
            return _fetch(home, origin, items[row.id], last_fetched.get((row.owner, row.location)))
        except (FetchError, RefusedError) as error:
            return error

    try:
        threads = feeds.fetch_threads(home.feed(origin), items.values())
    except DedupError:
        threads = 1  # each fetch will fail with this error
    results = dict(zip(items, thread_map(attempt, rows, threads), strict=True))
    return _save(home, results, mirror=feed.mode == "mirror")


def _item(row: DeliveryRecord) -> Item:
    return Item(
        source_id=row.source_id,
        location=row.location,
        owner=row.owner,
        stamp=row.stamp,
        sha256=row.stated_sha256,
        source_url=row.source_url,
        metadata=msgspec.json.decode(row.metadata),
    )


def _fetch(home: Home, origin: str, item: Item, last: Fetched | None) -> Fetched:
    """Fetches one item. A fault in the feed is this item's failure, and one in the file store fails the run."""
    try:
        download = home.feed(origin).fetch(item, last.validator if last else None)
    except Exception as error:
        raise _as_fetch_error(error) from error
    if download is not None:
        return Fetched(home.files.put(item.owner or "", _chunks(download, home.settings)), download.validator)
    if last is None:
        raise FetchError("the feed gave no bytes for an item that it had never delivered")
    return last


def _chunks(download: feeds.Download, settings: Settings) -> Iterator[bytes]:
    size, limit = 0, settings.limits.fetch_size
    try:
        for chunk in download.chunks:
            if (size := size + len(chunk)) > limit:
                raise RefusedError("too_large", f"It is over {limit.human_readable(True)} (limits.fetch_size).")
            yield chunk
    except Exception as error:
        raise _as_fetch_error(error) from error
    finally:
        if close := getattr(download.chunks, "close", None):
            close()


def _as_fetch_error(error: Exception) -> DedupError:
    """Converts any error of a feed, with its links redacted: a user's own feed may quote a whole one."""
    said = feeds.redact_text(str(error) if isinstance(error, DedupError) else f"{type(error).__name__}: {error}")
    if isinstance(error, RefusedError):
        return RefusedError(error.reason, said)
    return GoneError(said) if isinstance(error, GoneError) else FetchError(said)


def _save(home: Home, results: dict[int, Fetched | DedupError], *, mirror: bool) -> Report:
    files = [each.file for each in results.values() if isinstance(each, Fetched) and isinstance(each.file, StoredFile)]
    arrivals, failures = [], []
    with home.ledger.write_for(intake.deliveries, results) as connection:
        content_of, new = contents.get_or_create(connection, files)
        rows = queries.unfetched(connection, results)
        missing = {row.item for row in rows if mirror and isinstance(results[row.id], GoneError)}
        histories = deliveries.histories(connection, missing)
        for row in rows:
            if isinstance(result := results[row.id], Fetched):
                row.content = content_of[result.file] if isinstance(result.file, StoredFile) else result.file
                row.validator = result.validator
                arrivals.append(row)
            else:
                _mark_failed(row, result, histories.get(row.item, []), home.settings.fetching.retry_days)
                failures.append(row)
        unchanged = save_revisions(connection, arrivals, mirror=mirror)
        deliveries.save(connection, failures, "outcome", "reason", "detail", "attempts", "failing_since", "retry_at")
    return Report(
        attempted=len(results),
        new_files=len(new),
        known_bytes=max(len(arrivals) - unchanged - len(new), 0),
        unchanged=unchanged,
        bytes=sum(file.size for file in files),
        failed=sum(row.outcome == Outcome.FAILED for row in failures),
    )


def _mark_failed(row: DeliveryRecord, error: DedupError, history: list[Revision], retry_days: float) -> None:
    """Sets a failed fetch's outcome, and when it is tried again. `history` is its item's, if that is in a mirror.

    A mirror's link that has given a file before, and is now missing, is never given up. Only an unbroken absence
    counts towards its `retry_days`.
    """
    now, delivered = time.time(), [each for each in history if each.content]
    missing = isinstance(error, GoneError) and bool(delivered)
    since = (missing == (row.reason in (NOT_FOUND, GONE)) and row.failing_since) or now
    expired = now - since >= retry_days * 86_400
    row.outcome, row.detail, row.attempts = Outcome.FAILED, str(error), row.attempts + 1
    row.failing_since, row.retry_at = since, now + retry_delay(row.attempts)
    if isinstance(error, RefusedError) or (missing and not any(each.current for each in delivered)):
        row.outcome, row.failing_since, row.retry_at = Outcome.SKIPPED, None, None
        row.reason = error.reason if isinstance(error, RefusedError) else GONE
    elif missing:
        row.reason = GONE if expired else NOT_FOUND
    elif expired:
        row.reason, row.retry_at = "given_up", None
    else:
        row.reason = "fetch_failed"
