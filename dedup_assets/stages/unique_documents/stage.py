"""Finds the deliveries and documents that await judging, and judges them in batches."""

import logging
from collections.abc import Callable, Collection, Sequence

from sqlalchemy import Connection

from dedup_assets.errors import LedgerError
from dedup_assets.home import Home
from dedup_assets.records import Report, Scope
from dedup_assets.stages import mirrors
from dedup_assets.stages.normalised_text.stage import normalise_contents
from dedup_assets.stages.unique_documents import queries
from dedup_assets.stages.unique_documents.invoice_copies import just_ended, promote_copies
from dedup_assets.stages.unique_documents.judgement import BatchJudge
from dedup_assets.stages.unique_documents.rules import MatchRules
from dedup_assets.stages.unique_documents.variants import VariantAssigner
from dedup_assets.stages.writers import may_have_counted, spread
from dedup_assets.store import contents
from dedup_assets.store.payables import bank_accounts
from dedup_assets.store.schema.base import has_flag
from dedup_assets.store.schema.documents import AGAIN, UNCHECKED
from dedup_assets.store.schema.intake import deliveries
from dedup_assets.store.sql.bulk import batched, growing_batches

_log = logging.getLogger(__name__)

_BATCH = 5_120
_OF_BASELINE = has_flag(deliveries.c.flags, "baseline")

_Loader = Callable[[Connection, Sequence[int]], list[queries.DeliveryFacts]]


def collapse_copies(home: Home, scope: Scope) -> Report:
    """Judges the pending deliveries in scope, and the documents that are marked to be judged again."""
    rules = MatchRules(home.settings)
    with home.ledger.read() as connection:
        pending = queries.pending_owners(connection, scope)
        stale = queries.stale_documents(connection, rules.version, scope)
    # Keys of different versions are never compared, so an owner's are refreshed before its deliveries are judged.
    owners = set(pending.values())
    owners |= {company.owner for owner in owners for company in rules.group_of(owner)}
    marked = (AGAIN,) if scope.deliveries is not None else (AGAIN, UNCHECKED)
    due = [key for key, owner, judged in stale if judged in marked or (owner in owners and judged != UNCHECKED)]
    report = mirrors.withhold_replacements(home, scope) + judge_again(home, due)
    # Of several owners' baselines, the first to come adopts an id that they have in common.
    report += spread(home, _judge_pending, deliveries, list(pending), unless=_OF_BASELINE)
    if may_have_counted(home, report, "taught"):
        with home.ledger.read() as connection:
            stale = queries.stale_documents(connection, rules.version, scope)
        report += judge_again(home, [key for key, _, judged in stale if judged == AGAIN])
    report += _end_and_promote(home, rules)
    with home.ledger.read() as connection:
        outdated = bank_accounts.outdated_holds(connection)
    return report + judge_again(home, outdated)


def _end_and_promote(home: Home, rules: MatchRules) -> Report:
    """Both are one write, or a load between them would publish an invoice's end, and its copy never take over."""
    with home.ledger.read() as connection:
        if not (mirrors.left_for_good(connection) or just_ended(connection)):
            return Report()
    with home.ledger.write() as connection:
        report, promoted = mirrors.end_documents(connection), promote_copies(connection, home.settings, rules)
    return report + judge_again(home, promoted)


def _judge_pending(home: Home, pending: list[int]) -> Report:
    report, rules, done = Report(), MatchRules(home.settings), 0
    for batch in growing_batches(pending, _BATCH):
        report += _judge_or_flag(home, rules, queries.load_pending, batch)
        home.progress("unique_documents", done := done + len(batch), len(pending))
    return report


def judge_again(home: Home, ids: Collection[int]) -> Report:
    """Judges the deliveries of these documents as if they had just arrived. A document that stands keeps its id."""
    batches = batched(sorted(ids), _BATCH)
    return sum(
        (_judge_or_flag(home, MatchRules(home.settings), queries.load_judged, each) for each in batches), Report()
    )


def _judge_or_flag(home: Home, rules: MatchRules, load: _Loader, ids: Sequence[int]) -> Report:
    """Fails open: a batch that raises is bisected, and the one at fault becomes a document flagged `unchecked`."""
    try:
        return _judge(home, rules, load, ids)
    except LedgerError:
        raise  # a full disk is no document's fault, and the smaller write of an unchecked one might succeed
    except Exception as error:
        if half := len(ids) // 2:
            return _judge_or_flag(home, rules, load, ids[:half]) + _judge_or_flag(home, rules, load, ids[half:])
        with home.ledger.write_for(deliveries, ids) as connection:
            report = BatchJudge(connection, rules, home.feed_settings, load(connection, ids), check=False).run()
        _log.warning("A document is loaded unchecked, since judging it failed: %r", error)
        return report + Report(unchecked=1)


def _judge(home: Home, rules: MatchRules, load: _Loader, ids: Sequence[int]) -> Report:
    """Judges a batch in one transaction. It first leaves that to normalise or compare files, if any need it."""
    normalised: set[int] = set()
    variants = VariantAssigner(home, rules)
    while True:
        with home.ledger.write_for(deliveries, ids) as connection:
            batch = load(connection, ids)
            stale = {each.content for each in batch if each.normaliser != rules.normaliser} - normalised
            if not stale and variants.load_blocks(connection, batch):
                variants.save(connection, batch)
                return BatchJudge(connection, rules, home.feed_settings, batch).run()
            jobs = contents.jobs_for(connection, stale)
        if stale:
            normalise_contents(home, jobs)
            normalised |= stale
        else:
            variants.compare()
