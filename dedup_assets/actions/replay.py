"""Replays a day under other settings, in a scratch home, to show what they would change.

The scratch home gets the day's deliveries and the history that they meet, and the real stages run on it. Each
delivery keeps the owner and the day that it was listed with.
"""

import copy
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import date
from itertools import chain
from typing import IO, Any

from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets import formats
from dedup_assets.actions.queries import replaying
from dedup_assets.actions.queries.replaying import Standing
from dedup_assets.feeds import public_form, redact
from dedup_assets.feeds.filters import filters_for, first_refusal
from dedup_assets.home import Home
from dedup_assets.records import Item, Outcome, Scope
from dedup_assets.reports.trace import Trace, trace_day
from dedup_assets.settings import FeedSettings, Settings
from dedup_assets.stages import pipeline
from dedup_assets.stages.boilerplate import queries as boilerplate
from dedup_assets.stages.boilerplate.bodies import source_id, source_name
from dedup_assets.stages.extracted_structure.stage import extract
from dedup_assets.stages.jobs import read_options
from dedup_assets.stages.near_duplicate_groups import fingerprints
from dedup_assets.stages.normalised_text.stage import normalise_contents
from dedup_assets.stages.unique_documents import queries as judging
from dedup_assets.stages.unique_documents.leads import leads_of
from dedup_assets.stages.unique_documents.queries import Case
from dedup_assets.stages.unique_documents.rules import Rules
from dedup_assets.store import blobs, claims, contents, origins, staleness
from dedup_assets.store.files import FileStore, Storage
from dedup_assets.store.sql.bulk import batched
from dedup_assets.text.boilerplate import compared_text
from dedup_assets.text.subject import Subject

_MOST_RELATED = 20
_BATCH = 500
_NOT_REPLAYED = {"owner": "owner", "owner_pattern": "owner", "date_pattern": "day"}
"""Settings of a feed that only a listing applies, and what they decide."""


class Ending(Struct):
    outcome: str
    reason: str | None
    document_id: str | None
    principal_id: str | None
    """The principal of its document's group, if that is in one."""


class Difference(Struct):
    delivery_id: str
    feed: str
    source_id: str
    before: Ending | None
    after: Ending | None
    """None for a member of a mail or an archive that is not unpacked on that side."""


class Replay(Struct):
    day: date
    before: Trace
    after: Trace
    differences: list[Difference]
    not_replayed: list[str]
    """A sentence for each changed setting whose effect the rest does not show."""


class _Overlay(Struct, frozen=True):
    """Reads what the real home has stored, and writes to the scratch home alone."""

    scratch: Storage
    real: Storage

    def open(self, path: str) -> IO[bytes]:
        with suppress(FileNotFoundError):
            return self.scratch.open(path)
        return self.real.open(path)

    def create(self, path: str) -> Any:
        return self.scratch.create(path)

    def size(self, path: str) -> int | None:
        return self.scratch.size(path)

    def find(self, folder: str) -> list[str]:
        return self.scratch.find(folder)

    def remove(self, path: str) -> None:
        self.scratch.remove(path)

    def sweep(self) -> None:
        self.scratch.sweep()


def replay(home: Home, day: date, other: Settings) -> Replay:
    """Writes nothing to `home`. What a filter left out before, and now lets in, is fetched from its feed."""
    with Home.scratch(other) as scratch:
        scratch.progress, scratch.files = home.progress, FileStore(_Overlay(scratch.storage, home.storage))
        with home.ledger.read() as real:
            before = replaying.standings(real, str(day))
            feeds = {origin: home.feed_settings(origin) for origin in sorted({each.origin for each in before.values()})}
            with scratch.ledger.write() as connection:
                replaying.copy(real, connection, before, {each.document for each in before.values() if each.document})
                _filter_again(scratch, connection, feeds, day, before.values())
            _read_again(home, scratch, {each.content for each in before.values() if each.content})
            pipeline.process(scratch, Scope(days=(day,)), end="normalised_text")
            # Only now does everything that would be let in have a text, by which to find the history that it meets.
            with scratch.ledger.write() as connection:
                met = _history(home, scratch, real, connection, day)
                replaying.copy(real, connection, (), replaying.with_their_groups(real, met) - before.keys())
                replaying.mark_for_stages(connection)
                for origin in feeds:
                    if origins.load_settings(real, origin).locale != scratch.feed_settings(origin).locale:
                        staleness.locale_changed(connection, origin)
        pipeline.process(scratch, start="unique_documents")
        with scratch.ledger.read() as connection:
            after = replaying.standings(connection, str(day))
        differences = _differences(before.values(), after.values())
        return Replay(
            day, trace_day(home, day), trace_day(scratch, day), differences, _not_replayed(feeds.values(), other)
        )


def _filter_again(
    scratch: Home, connection: Connection, feeds: dict[str, FeedSettings], day: date, listed: Collection[Standing]
) -> None:
    """Members of mails and archives are left as they were unpacked."""
    refused, admitted = [], []
    for origin, was in feeds.items():
        identity = {name: getattr(was, name) for name in ("name", "location", "kind", "owner")}
        now = _counterpart(was, scratch.settings).model_copy(update=identity)
        scratch.use_feed(now)
        origins.register(connection, public_form(now))
        filters = filters_for(now)
        reasons = {each.name for each in (*filters, *filters_for(was))}
        for each in (each for each in listed if each.origin == origin and each.parent is None):
            filtered = each.outcome == Outcome.SKIPPED and each.reason in reasons
            if each.outcome == Outcome.SKIPPED and not filtered:
                continue
            if refusal := first_refusal(filters, Item(source_id=each.source_id, location=each.location), day):
                refused.append((refusal[0], each.id))
            elif filtered:
                admitted.append(each.id)
    replaying.skip(connection, refused)
    replaying.reopen(connection, admitted)
    replaying.leave_failures(connection)


def _counterpart(own: FeedSettings, other: Settings) -> FeedSettings:
    """The other settings' feed of the same name, else of the same location, else this one."""
    named = (feed for feed in other.feeds if feed.name == own.name)
    located = (feed for feed in other.feeds if feed.location == own.location)
    return next(chain(named, located), own)


def _not_replayed(feeds: Iterable[FeedSettings], other: Settings) -> list[str]:
    sentences = (
        f"{redact(feed.name)}: its other {setting} is not replayed, so each delivery keeps its {decided}"
        for feed in feeds
        for setting, decided in _NOT_REPLAYED.items()
        if getattr(feed, setting) != getattr(_counterpart(feed, other), setting)
    )
    return list(dict.fromkeys(sentences))


def _read_again(home: Home, scratch: Home, ids: set[int]) -> None:
    """Files that another reader, a password or another limit may read differently."""
    settings = scratch.settings
    options = read_options(scratch)
    with scratch.ledger.read() as connection:
        due = [
            row.id
            for row in staleness.readers(connection, ids)
            if settings.limits != home.settings.limits
            or "locked" in row.flags.split()
            or row.reader != formats.reader_version(row.media_type, options)
        ]
        jobs = contents.origins_of(connection, due)
    extract(scratch, jobs)
    normalise_contents(scratch, jobs)


def _history(home: Home, scratch: Home, real: Connection, connection: Connection, day: date) -> set[int]:
    """The real home's documents that the day's deliveries may be copies of, in review with, or near to."""
    listed = replaying.standings(connection, str(day))
    met = {each.document for each in listed.values() if each.document}
    rules = Rules(home.settings)
    for batch in batched((each for each in listed.values() if each.content), _BATCH):
        cases = judging.cases_at(connection, [each.id for each in batch])
        leads = (leads_of(case.leads, case.owner).values() for case in cases if case.leads)
        met |= replaying.documents_like(real, cases, {lead for own in leads for some in own for lead in some})
        readings = [(case.owner, rules.reading(case, scratch.feed_settings(case.origin).locale)) for case in cases]
        probes = {probe for owner, reading in readings if reading for probe in rules.probes(owner, reading)}
        met.update(*claims.filed_under(real, probes, _MOST_RELATED).values())
        if home.settings.grouping.enabled and scratch.settings.grouping.enabled:
            met |= _near(home, scratch, real, connection, cases, listed)
    return met


def _near(
    home: Home, scratch: Home, real: Connection, connection: Connection, cases: list[Case], listed: dict[int, Standing]
) -> set[int]:
    """Candidates from the real home's fingerprints, whose bands were chosen for its own threshold."""
    from dedup_assets.stages.near_duplicate_groups.nearby import Search

    # Searching may build a piece of the index, which must not land in the real home.
    reader = copy.copy(home)
    reader.cache, reader.workers = scratch.cache / "real", scratch.workers
    texts = blobs.load_texts(connection, {case.content for case in cases})
    names = {
        each.id: source_name(each.feed, each.source_url, each.location) for each in (listed[case.id] for case in cases)
    }
    source_of = {case.id: source_id(case.owner, names[case.id]) for case in cases}
    models = boilerplate.load_models(real, set(source_of.values()))
    subjects = [
        Subject(case.owner, compared_text(texts[case.content], models.get(source_of[case.id], {})))
        for case in cases
        if case.content in texts
    ]
    if not subjects:
        return set()
    search = Search(reader)
    leaders = search.leaders(real, fingerprints.load_plan(real), search.fingerprint(subjects))
    return {peer.id for peers in leaders.values() for peer in peers}


def _differences(before: Iterable[Standing], after: Iterable[Standing]) -> list[Difference]:
    was, now = ({each.delivery_id: each for each in side} for side in (before, after))
    found = (
        Difference(name, each.feed, each.source_id, _ending(was.get(name)), _ending(now.get(name)))
        for name, each in (was | now).items()
    )
    return [each for each in found if each.before != each.after]


def _ending(standing: Standing | None) -> Ending | None:
    if standing is None:
        return None
    return Ending(standing.outcome, standing.reason, standing.document_id, standing.principal_id)
