"""What has been coming in: deliveries by day and feed, and one day's trace."""

from datetime import date, timedelta
from itertools import count
from typing import NamedTuple

import pandas as pd
from starlette.responses import Response

from dedup_assets.errors import NotFoundError
from dedup_assets.reports.trace import trace_day
from dedup_assets.review.visit import Visit
from dedup_assets.store import tallies
from dedup_assets.store.views import Selection

SPANS = (30, 90, 365)
"""In days."""

_FEEDS_SHOWN = 12
_BAR_PARTS = {"new": "new", "duplicate": "duplicates", "failed": "failed"}
"""By outcome. All others count as `other`."""


class BarChart(NamedTuple):
    """Deliveries by day, which the template draws as SVG. Counts are by part of the bar, and `delivered` for all."""

    name: str
    days: dict[str, dict[str, int]]
    total: dict[str, int]
    top: int
    """The end of the axis: a round number that can be halved."""


def show_overview(visit: Visit) -> Response:
    """Plots a period that ends on the last day with deliveries, so that an old home does not look empty."""
    span = next((each for each in SPANS if each == visit.number("days")), SPANS[0])
    until = _day(visit.query("until")) if visit.query("until") else None
    found = tallies.read(visit.home.ledger, Selection(visit.owner, last_day=until))
    counted = pd.DataFrame([tally for tally in found if tally.topic == tallies.Topic.OUTCOME])
    if counted.empty:
        return visit.render("overview.html", days=[])
    days = [str(date.fromisoformat(counted["day"].max()) - timedelta(back)) for back in reversed(range(span))]
    shown = counted[counted["day"] >= days[0]]
    feeds = list(shown.groupby("feed")["count"].sum().sort_values(ascending=False, kind="stable").index)
    alone = feeds if len(feeds) <= _FEEDS_SHOWN else feeds[: _FEEDS_SHOWN - 1]
    charts = [_chart(feed, days, shown[shown["feed"] == feed]) for feed in alone]
    if others := feeds[len(alone) :]:
        charts.append(_chart(f"{len(others):,} other feeds", days, shown[shown["feed"].isin(others)]))
    earlier = max(set(counted["day"]) - set(days), default=None)
    whole = _chart("all feeds", days, shown)
    return visit.render("overview.html", days=days, earlier=earlier, spans=SPANS, whole=whole, feeds=charts)


def _chart(name: str, days: list[str], counted: pd.DataFrame) -> BarChart:
    parts = counted["subject"].map(_BAR_PARTS).fillna("other")
    table = counted.groupby(["day", parts])["count"].sum().unstack(fill_value=0)
    table = table.reindex(index=days, columns=[*_BAR_PARTS.values(), "other"], fill_value=0)
    table["delivered"] = table.sum(axis="columns")
    round_numbers = (step * 10**power for power in count() for step in (2, 4, 6, 8, 10))
    top = next(each for each in round_numbers if each >= table["delivered"].max())
    return BarChart(name, table.to_dict("index"), table.sum().to_dict(), top)


def show_day(visit: Visit) -> Response:
    day = _day(visit.path("day"))
    trace = trace_day(visit.home, day, visit.owner)
    chosen = next((each for each in trace.feeds if each.feed == visit.query("feed")), None)
    return visit.render(
        "day.html",
        trace=trace,
        feed=chosen.feed if chosen else None,
        steps=(chosen or trace).steps,
        before=day - timedelta(1),
        after=day + timedelta(1),
    )


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        day = date.min
    if not 1900 <= day.year <= 3000:
        raise NotFoundError("there is no such day: write it like 2026-08-14")
    return day
