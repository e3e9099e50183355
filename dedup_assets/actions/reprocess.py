"""Finds what is stale after a change of version or settings, and redoes it from stored bytes. Ids survive.

If it is cut short, nothing is lost: what is left is still stale, and the next `reprocess` takes it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets import formats
from dedup_assets.actions.stacks import PARTED
from dedup_assets.feeds import redact_settings
from dedup_assets.home import Home
from dedup_assets.records import Report
from dedup_assets.reports.entities import find_documents
from dedup_assets.settings import FeedSettings
from dedup_assets.stages import pipeline
from dedup_assets.stages.extracted_structure import unpacking
from dedup_assets.stages.extracted_structure.stage import extract
from dedup_assets.stages.jobs import read_options
from dedup_assets.stages.near_duplicate_groups import inputs
from dedup_assets.stages.unique_documents.queries import stale_documents
from dedup_assets.stages.unique_documents.rules import MatchRules
from dedup_assets.stages.unique_documents.stage import judge_again
from dedup_assets.store import contents, origins, staleness

NAMED = "files of the documents named"
OTHER_READER = "files read by another reader, or under another OCR setting"
LOCKED = "locked files whose feed has passwords"
PAST_LIMIT = "files that were past a limit"
CUT_SHORT = "files whose reading crashed or ran out of time or memory"

_UNPACKING_LIMITS = {"nested_too_deep", "too_many_members", "unpacks_too_large"}
_RETRIED_FLAGS = {
    "locked": LOCKED,
    **dict.fromkeys(("too_large", "too_many_pages", "too_many_pixels", *_UNPACKING_LIMITS), PAST_LIMIT),
    **dict.fromkeys(("crashed", "timed_out", "out_of_memory", "bytes_missing"), CUT_SHORT),
}


class StaleWork(Struct):
    unread: dict[str, set[int]]
    """Contents to read again, by why. One that failed is here for as long as it fails."""
    other: dict[str, int]
    """How much else is stale, by what it is."""

    def counts(self) -> dict[str, int]:
        return +Report({why: len(each) for why, each in self.unread.items()} | self.other)


def find_stale(home: Home, document_ids: Sequence[str] = ()) -> StaleWork:
    """Finds what `reprocess` would redo. The documents named are read again although nothing shows them to be stale."""
    with home.ledger.read() as connection:
        unread = _files_to_read(home, connection)
        unread[NAMED] = staleness.contents_of(connection, [row.id for row in find_documents(connection, document_ids)])
        misread = set().union(*(staleness.invoices_from(connection, each) for each in _new_locales(home, connection)))
        misjudged = stale_documents(connection, MatchRules(home.settings).version)
        misgrouped = staleness.count_stale_groupings(connection, inputs.grouping_version(home.settings))
        other = {
            "mails and archives whose members were not taken": len(staleness.still_packed(connection)),
            "invoices read under another locale than their feed has now": len(misread),
            "documents normalised or judged under other versions or settings": len(misjudged),
            "documents grouped under other versions or settings": misgrouped,
        }
    return StaleWork(unread, other)


def reprocess(home: Home, stale: StaleWork, check: Callable[[], object] = lambda: None) -> Report:
    """Redoes what is stale, and calls `check` before anything is published.

    A file that cannot be read now, as when its password is not set, keeps its old reading.
    """
    done = _redo(home, set().union(*stale.unread.values()), check) if stale.counts() else Report()
    with home.ledger.write() as connection:
        staleness.mark_reprocessed(connection)
    return done


def _redo(home: Home, files: set[int], check: Callable[[], object]) -> Report:
    with home.ledger.lock("run"):
        with home.ledger.write() as connection:
            for feed in _new_locales(home, connection).values():
                origins.register(connection, feed)
            staleness.reset_unpacked(connection, files)
            jobs, readable = _read_jobs(home, connection, files), staleness.readable(connection, files)
        read = extract(home, jobs, spare=readable)
        with home.ledger.write() as connection:
            packed = staleness.still_packed(connection)
            staleness.clear_refusals(connection, packed, {"unreadable", *_UNPACKING_LIMITS})
            members = unpacking.unpack(home, connection, [row.id for row in packed])
            due = [key for key, _, _ in stale_documents(connection, MatchRules(home.settings).version)]
        judged = judge_again(home, due)
        stages = pipeline.process(home, start="extracted_structure", end="near_duplicate_groups")
        check()
        stages |= pipeline.process(home, start="loaded_documents")
    return +Report(
        files_read=read["extracted"] - read["unreadable"],
        files_still_unreadable=read["unreadable"] - read["spared"],
        files_left_as_read_before=read["spared"],
        members_taken=members,
        documents_judged=judged["judged_again"],
        documents_grouped=stages["near_duplicate_groups"]["documents"],
        changes_for_consumers=stages["loaded_documents"].total() - stages["loaded_documents"]["parquet_files"],
    )


def _new_locales(home: Home, connection: Connection) -> dict[str, FeedSettings]:
    """Returns the standing feeds whose locale has changed since they were last listed, by origin."""
    stored = {origin: each.feed for origin, each in origins.load_all(connection).items()}
    standing = {origins.origin_of(feed): feed for feed in map(redact_settings, home.settings.feeds)}
    return {origin: feed for origin, feed in standing.items() if stored.get(origin, feed).locale != feed.locale}


def _files_to_read(home: Home, connection: Connection) -> dict[str, set[int]]:
    options, unread = read_options(home), defaultdict[str, set[int]](set)
    for kind in staleness.reader_combinations(connection):
        if PARTED in (flags := kind.flags.split()):
            continue
        if kind.reader != formats.reader_version(kind.media_type, options):
            unread[OTHER_READER].update(staleness.sizes_of_combination(connection, kind))
        elif why := next(filter(None, map(_RETRIED_FLAGS.get, flags)), None):
            sizes = staleness.sizes_of_combination(connection, kind)
            unread[why].update(each for each in sizes if sizes[each] <= options.limits.file_size)
    locked = _read_jobs(home, connection, unread[LOCKED])
    unread[LOCKED] = {job.content for job in locked if read_options(home, [home.feed_settings(job.origin)]).passwords}
    return unread


def _read_jobs(home: Home, connection: Connection, ids: Collection[int]) -> list[contents.ContentJob]:
    """A standing feed lends its passwords to what earlier runs took under its name, or from its location."""
    jobs = contents.jobs_for(connection, ids)
    lent = []
    for feed in home.settings.feeds if jobs else ():
        lender, public = home.use_feed(feed), redact_settings(feed)
        for job in jobs:
            if (own := home.feed_settings(job.origin)).name == public.name or own.location == public.location:
                lent.append(job._replace(origin=lender))
    return jobs + lent
