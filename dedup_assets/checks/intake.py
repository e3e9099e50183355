"""Warnings about what arrives: feeds that are down or quiet, filters that take all or nothing, mirrors that wait."""

from dedup_assets.checks import failures
from dedup_assets.checks.finding import Finding
from dedup_assets.feeds import redact_settings
from dedup_assets.home import Home
from dedup_assets.records import Scope
from dedup_assets.reports.feed_history import FeedHistory
from dedup_assets.reports.trace import sudden_changes
from dedup_assets.stages.mirrors import awaiting_confirmation
from dedup_assets.store import origins
from dedup_assets.store.sql.storable import storable_name

_DAYS_TRACED = 7
"""Of a backfill, only the latest days are compared with their history."""


def feeds_down(home: Home) -> list[origins.StoredFeed]:
    """Finds the standing feeds whose last listing had a problem."""
    with home.ledger.read() as connection:
        stored = origins.load_all(connection)
    standing = (stored.get(origins.origin_of(redact_settings(feed))) for feed in home.settings.feeds)
    return [each for each in standing if each and each.problem]


def feeds_listed(home: Home, scope: Scope) -> Finding:
    """The last listing of each standing feed was complete."""
    problems = {storable_name(each.feed.name): each.problem or "" for each in feeds_down(home)}
    return Finding("; ".join(problems.values()) or "every standing feed could be listed", sorted(problems))


def feeds_delivering(home: Home, scope: Scope) -> Finding:
    """No feed has missed a day on which it usually delivers, and been quiet since."""
    with home.ledger.read() as connection:
        history = FeedHistory(connection, home.settings.today())
        # A standing feed stays an offender when its last delivery has become too old for the history.
        long_quiet = failures.offenders_of(connection, feeds_delivering.__name__) - history.last_days().keys()
        quiet = sorted(history.gone_quiet() | (long_quiet & {feed.name for feed in home.settings.feeds}))
    return Finding("; ".join(f"{feed}: it has gone quiet" for feed in quiet) or "no feed has gone quiet", quiet)


def filters_as_usual(home: Home, scope: Scope) -> Finding:
    """No filter or proof suddenly takes all or nothing, on these days or on a feed's latest."""
    with home.ledger.read() as connection:
        history = FeedHistory(connection, home.settings.today())
        examined = set(history.last_days().items())
        examined |= {(feed, day) for day in sorted(scope.days or ())[-_DAYS_TRACED:] for feed in history.feeds_on(day)}
        found = {
            f"{feed} {day} {step}": f"{feed}, {day}: {warning}"
            for feed, day in sorted(examined)
            for step, warning in sudden_changes(history, feed, day).items()
        }
    return Finding("; ".join(found.values()) or "every filter and proof takes its usual share", list(found))


def mirrors_up_to_date(home: Home, scope: Scope) -> Finding:
    """No mirror withholds a broken file or a notice, or waits to retire links that have gone."""
    with home.ledger.read() as connection:
        names = {each.feed.name for each in origins.load_all(connection).values() if each.feed.mode == "mirror"}
        waiting = [each for name in sorted(names) for each in awaiting_confirmation(connection, storable_name(name))[1]]
    return Finding.of(waiting, "deliveries of mirrors wait for a person", "no mirror waits for a person")
