"""The trace of a day: its deliveries' way through every filter and branch, with warnings where that looks wrong.

The filters are those of `filters_for`, which is what runs, and the counts are the ledger's outcomes.
"""

from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets.feeds.filters import filters_for
from dedup_assets.home import Home
from dedup_assets.proofs import REASONS
from dedup_assets.records import Outcome
from dedup_assets.reports.queries import traces
from dedup_assets.reports.queries.traces import Fate, total
from dedup_assets.store import origins

_SAMPLES = 3
_NEARLY_ALL, _FEWEST = 0.9, 5
_WEEKS = 4

Kind = Literal["filter", "stage", "proof", "mark"]


class Sample(Struct):
    row: int
    delivery_id: str = ""
    source_id: str = ""


class Step(Struct, kw_only=True):
    name: str
    kind: Kind
    why: str
    """What is true of the deliveries that it takes."""
    entered: int = 0
    taken: int = 0
    passed: int = 0
    """What goes on to the next step. A mark lets everything pass."""
    taken_samples: list[Sample] = []
    passed_samples: list[Sample] = []


class FeedTrace(Struct):
    feed: str
    steps: list[Step]


class Trace(Struct, kw_only=True):
    day: date
    made_at: datetime
    delivered: int
    steps: list[Step]
    """All feeds together. Empty on a day without deliveries."""
    feeds: list[FeedTrace]
    warnings: list[str]


class _Branch(NamedTuple):
    name: str
    kind: Kind
    why: str
    takes: Callable[[Fate], bool]


def _ending(outcome: Outcome, reason: str | None) -> Callable[[Fate], bool]:
    return lambda fate: (fate.outcome, fate.reason) == (outcome, reason)


_AFTER_THE_FILTERS = (
    _Branch("fetch", "stage", "Its fetch has failed, or is still to come.", lambda fate: not fate.fetched),
    _Branch("unreadable", "mark", "It cannot be read, and is loaded with a flag.", lambda fate: fate.unreadable),
    _Branch("unpack", "stage", "It is an archive; its members go on.", lambda fate: fate.outcome == Outcome.UNPACKED),
    _Branch("judge", "stage", "It is still to be judged.", lambda fate: fate.outcome == Outcome.PENDING),
    *(_Branch(each, "proof", "It is a duplicate.", _ending(Outcome.DUPLICATE, each)) for each in REASONS),
    _Branch("group", "mark", "It is loaded as one of a group of near-duplicates.", lambda fate: fate.grouped),
    _Branch("load", "stage", "Its document has not been published.", lambda fate: not fate.loaded),
)


def trace_day(home: Home, day: date, owner: str | None = None) -> Trace:
    """From the ledger as it is now. One owner's trace says nothing of silent feeds, which may be others'."""
    with home.ledger.read() as connection:
        return _named(connection, _trace(home, connection, day, owner))


def record_trace(home: Home, day: date) -> Trace:
    with home.ledger.read() as connection:
        trace = _trace(home, connection, day, None)
    with home.ledger.write() as connection:
        traces.save(connection, str(day), msgspec.json.encode(trace).decode())
        return _named(connection, trace)


def recorded_trace(home: Home, day: date) -> Trace | None:
    """As the sensor saw it when the day was last loaded."""
    with home.ledger.read() as connection:
        stored = traces.load(connection, str(day))
        return _named(connection, msgspec.json.decode(stored, type=Trace)) if stored else None


def _trace(home: Home, connection: Connection, day: date, owner: str | None) -> Trace:
    fates = traces.fates(connection, str(day), owner)
    by_feed: dict[str, list[Fate]] = {}
    for fate in sorted(fates, key=lambda fate: fate.feed):
        by_feed.setdefault(fate.feed, []).append(fate)
    feeds = [FeedTrace(feed, _walk(connection, own)) for feed, own in by_feed.items()]
    warnings = [f"{each.feed}: {warning}" for each in feeds for warning in _warnings(each.steps)]
    if owner is None:
        yet = " so far" if day >= home.settings.today() else ""
        warnings += [f"{feed}: it usually delivers, and is silent{yet}" for feed in _silent(connection, day)]
    return Trace(
        day=day,
        made_at=datetime.now(UTC),
        delivered=total(fates),
        steps=_walk(connection, fates) if fates else [],
        feeds=feeds,
        warnings=warnings,
    )


def _filters(connection: Connection, fates: list[Fate]) -> list[_Branch]:
    feeds = [origins.load_settings(connection, origin) for origin in sorted({fate.origin for fate in fates})]
    whys: dict[str, str] = {}
    for each in (each for feed in feeds for each in filters_for(feed)):
        whys[each.name] = each.why if whys.get(each.name, each.why) == each.why else "Its feed's settings leave it out."
    # Feeds and readers refuse items too, and a filter may have been removed since it ran.
    others = {fate.reason or "" for fate in fates if fate.outcome == Outcome.SKIPPED} - whys.keys()
    whys |= dict.fromkeys(sorted(others), "It was skipped with this reason.")
    return [_Branch(name, "filter", why, _ending(Outcome.SKIPPED, name)) for name, why in whys.items()]


def _walk(connection: Connection, fates: list[Fate]) -> list[Step]:
    steps = []
    for name, kind, why, takes in (*_filters(connection, fates), *_AFTER_THE_FILTERS):
        taken = [fate for fate in fates if takes(fate)]
        passed = fates if kind == "mark" else [fate for fate in fates if not takes(fate)]
        step = Step(name=name, kind=kind, why=why, entered=total(fates), taken=total(taken), passed=total(passed))
        step.taken_samples, step.passed_samples = _samples(taken), _samples(passed)
        steps.append(step)
        fates = passed
    return steps


def _samples(fates: list[Fate]) -> list[Sample]:
    return list(map(Sample, sorted({row for fate in fates for row in (fate.one, fate.another)})[:_SAMPLES]))


def _named(connection: Connection, trace: Trace) -> Trace:
    """Samples are named only when they are shown, so those of purged deliveries drop out."""
    steps = [*trace.steps, *(step for feed in trace.feeds for step in feed.steps)]
    lists = [samples for step in steps for samples in (step.taken_samples, step.passed_samples)]
    names = traces.names(connection, {sample.row for samples in lists for sample in samples})
    for samples in lists:
        samples[:] = [Sample(*names[sample.row]) for sample in samples if sample.row in names]
    return trace


def _warnings(steps: list[Step]) -> Iterator[str]:
    for step in steps:
        if step.kind == "filter" and step.entered >= _FEWEST and step.taken >= _NEARLY_ALL * step.entered:
            yield f"the filter {step.name} takes {step.taken:,} of {step.entered:,} deliveries"
    if starved := next((step for step in steps if not step.entered and step.kind != "filter"), None):
        last = [step for step in steps if step.entered][-1]
        yield f"{starved.name} gets nothing of {steps[0].entered:,} deliveries: {last.name} takes the last of them"


def _silent(connection: Connection, day: date) -> list[str]:
    """A feed usually delivers if it did on three of the last four such weekdays or, while it is young, on most days."""
    backs = range(1, min(7 * _WEEKS + 1, day.toordinal()))
    before = [traces.feeds_delivering(connection, str(day - timedelta(back))) for back in backs]
    silent = []
    for feed in sorted(set().union(*before) - traces.feeds_delivering(connection, str(day))):
        delivered = [feed in feeds for feeds in before]
        age = len(delivered) - delivered[::-1].index(True)
        weekdays = delivered[6:age:7]
        daily = sum(delivered) >= max(3, 0.7 * age) and all(weekdays)
        if daily or sum(weekdays) >= _WEEKS - 1:
            silent.append(feed)
    return silent
