"""The trace of a day: its deliveries' way through every filter and branch, with warnings where that looks wrong.

The filters are those of `filters_for`, which is what runs, and the counts are the ledger's outcomes.
"""

from collections.abc import Callable
from datetime import UTC, date, datetime
from statistics import median
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets.feeds.filters import filters_for
from dedup_assets.home import Home
from dedup_assets.proofs import REASONS
from dedup_assets.records import Outcome
from dedup_assets.reports.feed_history import FeedHistory
from dedup_assets.reports.queries import traces
from dedup_assets.reports.queries.traces import Cohort
from dedup_assets.store import origins

_SAMPLES = 3
_NEARLY_ALL, _FEWEST = 0.9, 5
_HISTORY_DAYS, _FEWEST_DAYS, _SAMPLED = 7, 3, 1_000
_UNLIKELY = 0.001
"""Taking nothing is sudden if it has this chance, at the step's lowest earlier share."""

StepKind = Literal["filter", "stage", "proof", "mark"]


class Sample(Struct):
    row: int
    delivery_id: str = ""
    source_id: str = ""
    location: str = ""


class Step(Struct, kw_only=True):
    name: str
    kind: StepKind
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
    kind: StepKind
    why: str
    takes: Callable[[Cohort], bool]


def _ending(outcome: Outcome, reason: str | None) -> Callable[[Cohort], bool]:
    return lambda cohort: (cohort.outcome, cohort.reason) == (outcome, reason)


_AFTER_THE_FILTERS = (
    _Branch("fetch", "stage", "Its fetch has failed, or is still to come.", lambda cohort: not cohort.fetched),
    _Branch("unreadable", "mark", "It cannot be read, and is loaded with a flag.", lambda cohort: cohort.unreadable),
    _Branch(
        "unpack", "stage", "It is an archive; its members go on.", lambda cohort: cohort.outcome == Outcome.UNPACKED
    ),
    _Branch("judge", "stage", "It is still to be judged.", lambda cohort: cohort.outcome == Outcome.PENDING),
    *(_Branch(each, "proof", "It is a duplicate.", _ending(Outcome.DUPLICATE, each)) for each in REASONS),
    _Branch("group", "mark", "It is loaded as one of a group of near-duplicates.", lambda cohort: cohort.grouped),
    _Branch("load", "stage", "Its document has not been published.", lambda cohort: not cohort.loaded),
)


def trace_day(home: Home, day: date, owner: str | None = None) -> Trace:
    """From the ledger as it is now. One owner's trace says nothing of silent feeds, which may be others'."""
    with home.ledger.read() as connection:
        return _with_sample_names(connection, _trace(home, connection, day, owner))


def record_trace(home: Home, day: date) -> Trace:
    with home.ledger.read() as connection:
        trace = _trace(home, connection, day, None)
    with home.ledger.write(owners=()) as connection:
        traces.save(connection, str(day), msgspec.json.encode(trace).decode())
        return _with_sample_names(connection, trace)


def recorded_trace(home: Home, day: date) -> Trace | None:
    """As the sensor saw it when the day was last loaded."""
    with home.ledger.read() as connection:
        stored = traces.load(connection, str(day))
        return _with_sample_names(connection, msgspec.json.decode(stored, type=Trace)) if stored else None


def _trace(home: Home, connection: Connection, day: date, owner: str | None) -> Trace:
    cohorts = traces.cohorts(connection, str(day), owner=owner)
    feeds = [
        FeedTrace(feed, _walk(connection, [each for each in cohorts if each.feed == feed]))
        for feed in sorted({each.feed for each in cohorts})
    ]
    history = FeedHistory(connection, home.settings.today())
    warnings = []
    for each in feeds:
        # A feed's history holds other owners' deliveries too, so one owner's trace is not compared with it.
        earlier = _earlier_steps(history, each.feed, day) if owner is None else []
        found = [*_all_or_nothing(each.steps, earlier).values(), *_starved(each.steps)]
        warnings += [f"{each.feed}: {warning}" for warning in found]
    if owner is None:
        yet = " so far" if day >= history.today else ""
        warnings += [f"{feed}: it usually delivers, and is silent{yet}" for feed in history.missing_on(day)]
    return Trace(
        day=day,
        made_at=datetime.now(UTC),
        delivered=_total(cohorts),
        steps=_walk(connection, cohorts) if cohorts else [],
        feeds=feeds,
        warnings=warnings,
    )


def _filters(connection: Connection, cohorts: list[Cohort]) -> list[_Branch]:
    feeds = [origins.load_settings(connection, origin) for origin in sorted({cohort.origin for cohort in cohorts})]
    whys: dict[str, str] = {}
    for each in (each for feed in feeds for each in filters_for(feed)):
        whys[each.name] = each.why if whys.get(each.name, each.why) == each.why else "Its feed's settings leave it out."
    # Feeds and readers refuse items too, and a filter may have been removed since it ran.
    others = {cohort.reason or "" for cohort in cohorts if cohort.outcome == Outcome.SKIPPED} - whys.keys()
    whys |= dict.fromkeys(sorted(others), "It was skipped with this reason.")
    return [_Branch(name, "filter", why, _ending(Outcome.SKIPPED, name)) for name, why in whys.items()]


def _walk(connection: Connection, cohorts: list[Cohort]) -> list[Step]:
    steps = []
    for name, kind, why, takes in (*_filters(connection, cohorts), *_AFTER_THE_FILTERS):
        taken = [cohort for cohort in cohorts if takes(cohort)]
        passed = cohorts if kind == "mark" else [cohort for cohort in cohorts if not takes(cohort)]
        step = Step(name=name, kind=kind, why=why, entered=_total(cohorts), taken=_total(taken), passed=_total(passed))
        step.taken_samples, step.passed_samples = _samples(taken), _samples(passed)
        steps.append(step)
        cohorts = passed
    return steps


def _total(cohorts: list[Cohort]) -> int:
    return sum(cohort.deliveries for cohort in cohorts)


def _samples(cohorts: list[Cohort]) -> list[Sample]:
    return list(
        map(Sample, sorted({row for cohort in cohorts for row in (cohort.first_row, cohort.last_row)})[:_SAMPLES])
    )


def _with_sample_names(connection: Connection, trace: Trace) -> Trace:
    """Samples are named only when they are shown, so those of purged deliveries drop out."""
    steps = [*trace.steps, *(step for feed in trace.feeds for step in feed.steps)]
    lists = [samples for step in steps for samples in (step.taken_samples, step.passed_samples)]
    names = traces.names(connection, {sample.row for samples in lists for sample in samples})
    for samples in lists:
        samples[:] = [Sample(sample.row, *names[sample.row]) for sample in samples if sample.row in names]
    return trace


def _starved(steps: list[Step]) -> list[str]:
    starved = next((step for step in steps if not step.entered and step.kind != "filter"), None)
    if starved is None:
        return []
    last = [step for step in steps if step.entered][-1]
    return [f"{starved.name} gets nothing of {steps[0].entered:,} deliveries: {last.name} takes the last of them"]


def sudden_changes(history: FeedHistory, feed: str, day: date) -> dict[str, str]:
    """A warning, by name, for each filter or proof that takes all or nothing of a feed's day, against its habit."""
    return _all_or_nothing(_sampled_steps(history.connection, feed, day), _earlier_steps(history, feed, day))


def _sampled_steps(connection: Connection, feed: str, day: date) -> list[Step]:
    return _walk(connection, traces.cohorts(connection, str(day), feed=feed, about=_SAMPLED))


def _earlier_steps(history: FeedHistory, feed: str, day: date) -> list[Step]:
    days = history.days_before(feed, day)[:_HISTORY_DAYS]
    return [step for each in days for step in _sampled_steps(history.connection, feed, each) if step.entered]


def _all_or_nothing(steps: list[Step], earlier: list[Step]) -> dict[str, str]:
    return {
        step.name: f"the {step.kind} {step.name} takes {step.taken:,} of {step.entered:,} deliveries"
        for step in steps
        if step.kind in ("filter", "proof") and step.entered >= _FEWEST
        if _is_sudden(step, [each.taken / each.entered for each in earlier if each.name == step.name])
    }


def _is_sudden(step: Step, earlier_shares: list[float]) -> bool:
    share, known = step.taken / step.entered, len(earlier_shares) >= _FEWEST_DAYS
    if step.kind == "filter" and (share == 1 or not known):
        return share >= _NEARLY_ALL
    if not known:
        return False
    if share == 0:
        return (1 - min(earlier_shares)) ** step.entered < _UNLIKELY
    return share >= _NEARLY_ALL and median(earlier_shares) < 0.5
