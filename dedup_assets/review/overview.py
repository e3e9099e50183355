"""What has been coming in: deliveries by day and feed, and one day's trace."""

from datetime import timedelta
from itertools import count
from typing import NamedTuple

from starlette.responses import Response

from dedup_assets.records import Outcome
from dedup_assets.reports.catalogue.activity import Series, activity
from dedup_assets.reports.trace import trace_day
from dedup_assets.review import attention
from dedup_assets.review.visit import Visit, parse_day

SPANS = (30, 90, 365)
"""In days."""


class BarChart(NamedTuple):
    """One stacked bar a day, in a drawing whose units are days and deliveries."""

    top: int
    """The end of the axis: a round number that can be halved."""
    outlines: dict[str, str]
    """An SVG path for each part of the bars, by its class."""


def show_overview(visit: Visit) -> Response:
    span = next((each for each in SPANS if each == visit.number("days")), SPANS[0])
    shown = activity(visit.home.ledger, visit.owner, visit.query("feed") or None, visit.day("until"), span)
    offset, size = visit.window
    return visit.render(
        "overview.html",
        shown=shown,
        feeds=shown.feeds[offset : offset + size] if shown else [],
        attention=attention.needing_attention(visit),
        most_counted=attention.MOST_COUNTED,
        spans=SPANS,
        draw=_bar_chart,
    )


def _bar_chart(days: list[str], series: Series) -> BarChart:
    highest = max(counts.total() for counts in series.days.values())
    round_numbers = (step * 10**power for power in count() for step in (2, 4, 6, 8, 10))
    top = next(each for each in round_numbers if each >= highest)
    outlines: dict[str, list[str]] = {part: [] for part in ("new", "duplicates", "other", "failed")}
    for x, day in enumerate(days):
        if counts := series.days.get(day):
            new, duplicates, failed, y = counts[Outcome.NEW], counts[Outcome.DUPLICATE], counts[Outcome.FAILED], top
            heights = new, duplicates, counts.total() - new - duplicates - failed, failed
            for outline, height in zip(outlines.values(), heights, strict=True):
                outline += [f"M{x}.15 {y}v-{height}h.7V{y}z"] if height else []
                y -= height
    return BarChart(top, {part: "".join(outline) for part, outline in outlines.items() if outline})


def show_day(visit: Visit) -> Response:
    day, feed = parse_day(visit.path("day")), visit.query("feed") or None
    trace = trace_day(visit.home, day, visit.owner)
    steps = next((each.steps for each in trace.feeds if each.feed == feed), []) if feed else trace.steps
    before, after = day - timedelta(1), day + timedelta(1)
    return visit.render("day.html", trace=trace, feed=feed, steps=steps, before=before, after=after)
