"""Warnings: nothing is lost, but a person should look."""

import time

from dedup_assets import formats
from dedup_assets.checks import queries
from dedup_assets.checks.finding import Finding
from dedup_assets.home import Home
from dedup_assets.records import Scope
from dedup_assets.stages.near_duplicate_groups import inputs
from dedup_assets.stages.unique_documents.rules import MatchRules

REVIEW_DAYS = 7
"""A review that has been open for longer is overdue."""

_EXAMPLES = 20
_TOP, _TOP_SHARE, _FEWEST_MEMBERS = 0.97, 0.8, 50


def versions_current(home: Home, scope: Scope) -> Finding:
    """Documents were read, judged and grouped under the present versions and settings."""
    settings = home.settings
    options = formats.ReadOptions(limits=settings.limits, reading=settings.reading)
    with home.ledger.read() as connection:
        readers = queries.readers(connection, scope)
        stale = {
            "read": [name for (kind, by), name in readers.items() if by != formats.reader_version(kind, options)],
            "judged": queries.of_other_version(connection, "judged", MatchRules(settings).version, _EXAMPLES),
            "grouped": queries.of_other_version(connection, "grouped", inputs.grouping_version(settings), _EXAMPLES),
        }
    if steps := [step for step, examples in stale.items() if examples]:
        return Finding(
            f"some documents were {' and '.join(steps)} under other versions or settings: see `dedup-assets reprocess`",
            sorted(set().union(*stale.values())),
        )
    return Finding("nothing is stale")


def consumers_reached(home: Home, scope: Scope) -> Finding:
    """Each consumer took the changes that it was last sent."""
    with home.ledger.read() as connection:
        problems = queries.consumer_problems(connection, [each.name for each in home.settings.consumers])
    message = "; ".join(f"{name}: {problem}" for name, problem in problems.items())
    return Finding(message or "no consumer is down", sorted(problems))


def none_unchecked(home: Home, scope: Scope) -> Finding:
    """No document was loaded without being checked for copies."""
    with home.ledger.read() as connection:
        offenders = queries.unchecked(connection)
    return Finding.of(offenders, "documents were loaded unchecked, and may be copies", "no document is unchecked")


def similarities_spread(home: Home, scope: Scope) -> Finding:
    """Similarities are not bunched near 1, as they are when boilerplate is compared or same text is missed."""
    with home.ledger.read() as connection:
        members = queries.similarities(connection, scope)
    top = [name for name, similarity in members.items() if similarity >= _TOP]
    message = f"{len(top):,} of {len(members):,} grouped documents are at least {_TOP:.0%} like their principal"
    if len(members) >= _FEWEST_MEMBERS and len(top) > _TOP_SHARE * len(members):
        return Finding(f"{message}: look for boilerplate that was not learned, or a stamp that varies", top)
    return Finding(message)


def open_reviews(home: Home, scope: Scope) -> Finding:
    """How many reviews are open, and none for over a week."""
    with home.ledger.read() as connection:
        rows = queries.open_reviews(connection)
    if not rows:
        return Finding("no review is open")
    ages = {name: (time.time() - opened_at) / 86_400 for name, opened_at in rows.items()}
    overdue = [name for name, days in ages.items() if days > REVIEW_DAYS]
    return Finding(
        f"{len(rows):,} open, the oldest for {max(ages.values()):.1f} days; {len(overdue):,} for over {REVIEW_DAYS}",
        overdue,
    )
