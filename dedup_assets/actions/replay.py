"""Replays a day under other settings, in a scratch home, to show what they would change.

The scratch home gets the day's deliveries and the history that they meet, and the real stages run on it. Each
delivery keeps the owner and the day that it was listed with.
"""

import copy
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import date
from itertools import chain

from msgspec import Struct
from sqlalchemy import Connection, select

from dedup_assets import formats
from dedup_assets.actions.replay_rows import apply_filters, copy_rows, deliveries_of_day, values
from dedup_assets.feeds import redact, redact_settings
from dedup_assets.feeds.filters import filters_for, first_failed_filter
from dedup_assets.home import Home
from dedup_assets.records import Item, Outcome, Scope
from dedup_assets.reports.trace import Trace, trace_day
from dedup_assets.settings import FeedSettings, Settings
from dedup_assets.stages import pipeline
from dedup_assets.stages.boilerplate.bodies import source_id, source_name
from dedup_assets.stages.boilerplate.queries import load_models
from dedup_assets.stages.extracted_structure.stage import extract
from dedup_assets.stages.jobs import read_options
from dedup_assets.stages.normalised_text.stage import normalise_contents
from dedup_assets.stages.unique_documents import queries
from dedup_assets.stages.unique_documents.blocking_keys import decode_keys
from dedup_assets.stages.unique_documents.rules import MatchRules
from dedup_assets.stages.unique_documents.working_set import MOST_RELATED
from dedup_assets.store import blobs, blocking_index, claims, contents, origins, staleness
from dedup_assets.store.documents import mark_for_judging
from dedup_assets.store.files import FileStore
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import deliveries
from dedup_assets.store.sql.bulk import batched
from dedup_assets.store.views import JoinedDelivery
from dedup_assets.text.boilerplate import fingerprint_text
from dedup_assets.text.similarity.thresholds import GroupingInput

_NOT_REPLAYED = {"owner": "owner", "owner_pattern": "owner", "date_pattern": "day"}
"""Settings of a feed that only a listing applies, and what they decide."""


class DeliveryResult(Struct):
    outcome: str
    reason: str | None
    document_id: str | None
    principal_id: str | None
    """The principal of its document's group, if that is in one."""


class ReplayDifference(Struct):
    delivery_id: str
    feed: str
    source_id: str
    before: DeliveryResult | None
    after: DeliveryResult | None
    """None for a member of a mail or an archive that is not unpacked on that side."""


class Replay(Struct):
    day: date
    before: Trace
    after: Trace
    differences: list[ReplayDifference]
    not_replayed: list[str]
    """A sentence for each changed setting whose effect the rest does not show."""


class _ScratchFiles(FileStore, frozen=True):
    """Writes to the scratch home alone, and reads from the real one what the scratch home lacks."""

    real: FileStore

    def read(self, owner: str, sha256: bytes, inline: bytes | None = None) -> bytes:
        with suppress(FileNotFoundError):
            return super().read(owner, sha256, inline)
        return self.real.read(owner, sha256, inline)


def replay(home: Home, day: date, other: Settings) -> Replay:
    """Compares a day with its replay, and writes nothing to `home`. What a filter now lets in is fetched."""
    with Home.scratch(other) as scratch:
        scratch.progress, scratch.files = home.progress, _ScratchFiles(scratch.storage, home.files)
        with home.ledger.read() as real:
            before = deliveries_of_day(real, str(day))
            feeds = {origin: home.feed_settings(origin) for origin in sorted({each.origin for each in before.values()})}
            with scratch.ledger.write() as connection:
                copy_rows(real, connection, before, {each.document for each in before.values() if each.document})
                for origin, feed in feeds.items():
                    _filter_again(scratch, connection, feed, [d for d in before.values() if d.origin == origin])
            _read_again(home, scratch, {each.content for each in before.values() if each.content})
            pipeline.process(scratch, Scope(days=(day,)), end="normalised_text")
            # Only now does everything that would be let in have a text, by which to find the history that it meets.
            with scratch.ledger.write() as connection:
                copy_rows(real, connection, (), _history(home, scratch, real, connection, day) - before.keys())
                # Claims and fingerprints were not copied, and are made again.
                mark_for_judging(connection, connection.scalars(select(documents.c.id)).all(), regroup=True)
                for origin in feeds:
                    if origins.load_settings(real, origin).locale != scratch.feed_settings(origin).locale:
                        staleness.invalidate_invoices(connection, origin)
        pipeline.process(scratch, start="unique_documents")
        with scratch.ledger.read() as connection:
            differences = _differences(before.values(), deliveries_of_day(connection, str(day)).values())
        traces = trace_day(home, day), trace_day(scratch, day)
    return Replay(day, *traces, differences, _not_replayed(feeds.values(), other))


def _filter_again(scratch: Home, connection: Connection, was: FeedSettings, listed: list[JoinedDelivery]) -> None:
    """Applies a feed's other filters to its deliveries. Members of mails and archives stay as they were unpacked."""
    identity = {name: getattr(was, name) for name in ("name", "location", "kind", "owner")}
    now = _counterpart(was, scratch.settings).model_copy(update=identity)
    scratch.use_feed(now)
    origins.register(connection, redact_settings(now))
    filters, refused, admitted = filters_for(now), {}, []
    filter_names = {each.name for each in (*filters, *filters_for(was))}
    for each in listed:
        if each.parent is None and (each.outcome != Outcome.SKIPPED or each.reason in filter_names):
            item = Item(source_id=each.source_id, location=each.location)
            if refusal := first_failed_filter(filters, item, date.fromisoformat(each.day)):
                refused[each.id] = refusal[0]
            elif each.outcome == Outcome.SKIPPED:
                admitted.append(each.id)
    apply_filters(connection, refused, admitted)


def _counterpart(own: FeedSettings, other: Settings) -> FeedSettings:
    """Returns the other settings' feed of the same name, else of the same location, else this one."""
    named = (feed for feed in other.feeds if feed.name == own.name)
    return next(chain(named, (feed for feed in other.feeds if feed.location == own.location)), own)


def _not_replayed(feeds: Iterable[FeedSettings], other: Settings) -> list[str]:
    sentences = (
        f"{redact(feed.name)}: its other {setting} is not replayed, so each delivery keeps its {decided}"
        for feed in feeds
        for setting, decided in _NOT_REPLAYED.items()
        if getattr(feed, setting) != getattr(_counterpart(feed, other), setting)
    )
    return list(dict.fromkeys(sentences))


def _read_again(home: Home, scratch: Home, ids: set[int]) -> None:
    """Reads the files again that another reader, a password or another limit may read differently."""
    options = read_options(scratch)
    with scratch.ledger.read() as connection:
        due = [
            row.id
            for row in staleness.readers(connection, ids)
            if scratch.settings.limits != home.settings.limits
            or "locked" in row.flags.split()
            or row.reader != formats.reader_version(row.media_type, options)
        ]
        jobs = contents.jobs_for(connection, due)
    extract(scratch, jobs)
    normalise_contents(scratch, jobs)


def _history(home: Home, scratch: Home, real: Connection, connection: Connection, day: date) -> set[int]:
    """Returns the real documents that the day's deliveries may be copies of, in review with or grouped with."""
    listed, rules = deliveries_of_day(connection, str(day)), MatchRules(home.settings)
    found = {each.document for each in listed.values() if each.document}
    # Searching may build a piece of the index, which must not land in the real home.
    reader = copy.copy(home)
    reader.cache, reader.workers = scratch.cache / "real", scratch.workers
    for ids in batched(listed, 500):
        batch = queries.load(connection, ids)
        known = contents.find(real, {each.sha256 for each in batch})
        alike = blocking_index.contents_with(
            real, {key for each in batch for key in decode_keys(each.leads, each.owner)}
        )
        alike.update(known[key] for each in batch if (key := (each.owner, each.sha256)) in known)
        found |= values(real, deliveries.c.document, deliveries.c.content, alike)
        invoices = [(each.owner, rules.invoice_of(each, scratch.feed_settings(each.origin).locale)) for each in batch]
        probes = {probe for owner, invoice in invoices if invoice for probe in rules.lookup_keys(owner, invoice.fields)}
        found.update(*claims.invoices_with_keys(real, probes, MOST_RELATED).values())
        if home.settings.grouping.enabled and scratch.settings.grouping.enabled:
            found |= _near(reader, real, connection, [listed[each] for each in ids])
    principals = values(real, documents.c.principal, documents.c.id, found)
    return found | values(real, documents.c.id, documents.c.principal, principals)


def _near(home: Home, real: Connection, connection: Connection, listed: list[JoinedDelivery]) -> set[int]:
    """Finds candidates in the real home's index, whose bands were chosen for its own threshold."""
    from dedup_assets.stages.near_duplicate_groups.search import NeighbourSearch

    texts = blobs.load_texts(connection, {each.content for each in listed})
    listed = [each for each in listed if each.content in texts]
    sourced = [(d, source_id(d.owner, source_name(d.feed, d.source_url, d.location))) for d in listed]
    models = load_models(real, {source for _, source in sourced})
    subjects = [
        GroupingInput(d.owner, fingerprint_text(texts[d.content], models.get(source, {}))) for d, source in sourced
    ]
    candidates = NeighbourSearch(home, subjects).principals(real) if subjects else {}
    return {document.id for each in candidates.values() for document in each}


def _differences(before: Collection[JoinedDelivery], after: Collection[JoinedDelivery]) -> list[ReplayDifference]:
    was, now = (
        {
            each.delivery_id: DeliveryResult(each.outcome, each.reason, each.document_id, each.principal_id)
            for each in side
        }
        for side in (before, after)
    )
    differing = {d.delivery_id: d for d in (*before, *after) if was.get(d.delivery_id) != now.get(d.delivery_id)}
    return [ReplayDifference(key, d.feed, d.source_id, was.get(key), now.get(key)) for key, d in differing.items()]
