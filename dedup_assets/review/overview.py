"""What has been coming in: deliveries by day and feed, one day's trace, and what each source repeats."""

from datetime import date, timedelta

from starlette.responses import Response

from dedup_assets.errors import NotFoundError
from dedup_assets.reports.queries import browsing
from dedup_assets.reports.trace import trace_day
from dedup_assets.review import plots
from dedup_assets.review.visit import Visit, page
from dedup_assets.stages.boilerplate import queries as boilerplate

SPANS = (30, 90, 365)
"""In days."""

_FEEDS_SHOWN = 12
_PARAGRAPHS_SHOWN = 40


def show_overview(visit: Visit) -> Response:
    """The period ends on the last day that has deliveries, so that an old home does not look empty."""
    span = next((each for each in SPANS if each == visit.number("days")), SPANS[0])
    until = _day(visit.query("until")) if visit.query("until") else date.max
    with visit.home.ledger.read() as connection:
        if (latest := browsing.latest_day(connection, visit.owner, str(until))) is None:
            return visit.render("overview.html", latest=None)
        days = [date.fromisoformat(latest) - timedelta(back) for back in reversed(range(span))]
        rows = browsing.activity(connection, visit.owner, str(days[0]), latest)
        earlier = browsing.latest_day(connection, visit.owner, str(days[0] - timedelta(1)))
    return visit.render(
        "overview.html",
        latest=latest,
        earlier=earlier,
        days=list(map(str, days)),
        spans=SPANS,
        whole=plots.series("all feeds", days, rows),
        feeds=plots.by_feed(days, rows, _FEEDS_SHOWN),
    )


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


def show_boilerplate(visit: Visit) -> Response:
    with visit.home.ledger.read() as connection:
        found = browsing.sources_with_boilerplate(connection, visit.owner, *visit.window)
        models = boilerplate.load_models(connection, [source.id for source in found])
    sources = [(source, sorted(models[source.id].items(), key=lambda entry: -entry[1])) for source in found]
    return visit.render("boilerplate.html", sources=sources, shown=_PARAGRAPHS_SHOWN)


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        day = date.min
    if not 1900 <= day.year <= 3000:
        raise NotFoundError("there is no such day: write it like 2026-08-14")
    return day


ROUTES = [page("/", show_overview), page("/days/{day}", show_day), page("/boilerplate", show_boilerplate)]
