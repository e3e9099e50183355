"""Stage 5: makes each delivery a new document, or a pointer to the document that it provably is."""

import logging
from collections.abc import Callable, Collection, Sequence

from sqlalchemy import Connection

from dedup_assets.errors import LedgerError
from dedup_assets.home import Home
from dedup_assets.records import Report, Scope
from dedup_assets.stages import mirrors
from dedup_assets.stages.normalised_text.stage import normalise_contents
from dedup_assets.stages.unique_documents import queries
from dedup_assets.stages.unique_documents.judgement import Judgement
from dedup_assets.stages.unique_documents.queries import Case
from dedup_assets.stages.unique_documents.rules import Rules
from dedup_assets.stages.unique_documents.succession import promote_copies
from dedup_assets.stages.unique_documents.variants import Variants
from dedup_assets.store import contents
from dedup_assets.store.schema.documents import AGAIN, UNCHECKED
from dedup_assets.store.sql.bulk import batched, growing

_log = logging.getLogger(__name__)

_BATCH = 5_120

Load = Callable[[Connection, Sequence[int]], list[Case]]


def collapse_copies(home: Home, scope: Scope) -> Report:
    rules = Rules(home.settings)
    with home.ledger.read() as connection:
        ready = queries.ready(connection, scope)
        stale = queries.stale(connection, rules.version)
    # Keys of different versions are never compared, so an owner's are refreshed before its deliveries are judged.
    owners = set(ready.values())
    marked = (AGAIN,) if scope.deliveries is not None else (AGAIN, UNCHECKED)
    due = [row.id for row in stale if row.judged in marked or (row.owner in owners and row.judged != UNCHECKED)]
    report = mirrors.withhold_replacements(home, scope) + judge_again(home, due)
    done = 0
    for batch in growing(ready, _BATCH):
        report += _judge(home, rules, queries.pending_cases, batch)
        home.progress("unique_documents", done := done + len(batch), len(ready))
    report += mirrors.end_documents(home)
    return report + judge_again(home, promote_copies(home, rules))


def judge_again(home: Home, ids: Collection[int]) -> Report:
    """Judges the deliveries of these documents as if they had just arrived. A document that stands keeps its id."""
    batches = batched(sorted(ids), _BATCH)
    return sum((_judge(home, Rules(home.settings), queries.cases_of, batch) for batch in batches), Report())


def _judge(home: Home, rules: Rules, load: Load, ids: Sequence[int]) -> Report:
    """Fails open: what breaks the judgement is narrowed down, and loaded `unchecked`."""
    try:
        return _prepare_and_judge(home, rules, load, ids)
    except LedgerError:
        raise  # a full disk is no document's fault, and the smaller write of an unchecked one might succeed
    except Exception as error:
        if half := len(ids) // 2:
            return _judge(home, rules, load, ids[:half]) + _judge(home, rules, load, ids[half:])
        with home.ledger.write() as connection:
            report = Judgement(connection, rules, home.feed_settings, load(connection, ids), blind=True).carry_out()
        _log.warning("A document is loaded unchecked, since judging it failed: %r", error)
        return report + Report(unchecked=1)


def _prepare_and_judge(home: Home, rules: Rules, load: Load, ids: Sequence[int]) -> Report:
    """Costly work that the batch turns out to need is done between transactions, and tried once."""
    normalised: set[int] = set()
    variants = Variants(home, rules)
    while True:
        with home.ledger.write() as connection:
            cases = load(connection, ids)
            stale = {case.content for case in cases if case.normaliser != rules.normaliser} - normalised
            if not stale and variants.are_known(connection, cases):
                variants.save(connection, cases)
                return Judgement(connection, rules, home.feed_settings, cases).carry_out()
            jobs = contents.origins_of(connection, stale)
        if stale:
            normalise_contents(home, jobs)
            normalised |= stale
        else:
            variants.compare()
