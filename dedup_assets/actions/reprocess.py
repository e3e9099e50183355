"""Finds what is stale after a change of version or settings, and redoes it from stored bytes. Ids survive.

If it is cut short, nothing is lost: what is left is still stale, and the next `reprocess` takes it.
"""

from collections.abc import Collection, Sequence

from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets import formats
from dedup_assets.actions.stacks import PARTED
from dedup_assets.feeds import public_form
from dedup_assets.home import Home
from dedup_assets.records import Report, Scope
from dedup_assets.reports.views import find_documents
from dedup_assets.settings import FeedSettings
from dedup_assets.stages import pipeline
from dedup_assets.stages.extracted_structure import unpacking
from dedup_assets.stages.extracted_structure.stage import extract
from dedup_assets.stages.jobs import read_options
from dedup_assets.stages.near_duplicate_groups import subjects
from dedup_assets.stages.unique_documents import queries as judging
from dedup_assets.stages.unique_documents.rules import Rules
from dedup_assets.stages.unique_documents.stage import judge_again
from dedup_assets.store import contents, origins, staleness
from dedup_assets.store.contents import Job

NAMED = "files of the documents named"
OTHER_READER = "files read by another reader, or under another OCR setting"
LOCKED = "locked files whose feed has passwords"
PAST_LIMIT = "files that were past a limit"
CUT_SHORT = "files whose reading crashed or ran out of time or memory"

_UNPACKING_LIMITS = {"nested_too_deep", "too_many_members", "unpacks_too_large"}
_WORTH_ANOTHER_TRY = {
    "locked": LOCKED,
    **dict.fromkeys(("too_large", "too_many_pages", "too_many_pixels", *_UNPACKING_LIMITS), PAST_LIMIT),
    **dict.fromkeys(("crashed", "timed_out", "out_of_memory", "bytes_missing"), CUT_SHORT),
}


class Stale(Struct):
    unread: dict[str, set[int]]
    """Contents to read again, by why. One that failed is here for as long as it fails."""
    packed: int
    other_locale: int
    misjudged: int
    misgrouped: int

    def counts(self) -> dict[str, int]:
        counts = {why: len(each) for why, each in self.unread.items()} | {
            "mails and archives whose members were not taken": self.packed,
            "invoices read under another locale than their feed has now": self.other_locale,
            "documents normalised or judged under other versions or settings": self.misjudged,
            "documents grouped under other versions or settings": self.misgrouped,
        }
        return {what: count for what, count in counts.items() if count}


def find_stale(home: Home, document_ids: Sequence[str] = ()) -> Stale:
    """The documents named are read again although nothing shows them to be stale."""
    with home.ledger.read() as connection:
        unread = _unread(home, connection)
        unread[NAMED] = staleness.contents_of(connection, [row.id for row in find_documents(connection, document_ids)])
        changed = _with_other_locale(home, connection)
        return Stale(
            unread,
            packed=len(staleness.still_packed(connection)),
            other_locale=len({each for origin in changed for each in staleness.invoices_from(connection, origin)}),
            misjudged=len(judging.stale(connection, Rules(home.settings).version)),
            misgrouped=staleness.grouped_otherwise(connection, subjects.version(home.settings)),
        )


def reprocess(home: Home, stale: Stale) -> Report:
    """A file that was read once and cannot be now, as when its password is not set, keeps its earlier reading."""
    done = _redo(home, stale) if stale.counts() else Report()
    with home.ledger.write() as connection:
        staleness.mark_reprocessed(connection)
    return done


def _redo(home: Home, stale: Stale) -> Report:
    with home.ledger.lock("run"):
        with home.ledger.write() as connection:
            for feed in _with_other_locale(home, connection).values():
                origins.register(connection, feed)
        read = _read_again(home, set().union(*stale.unread.values()))
        parts = _unpack_again(home)
        with home.ledger.read() as connection:
            due = [row.id for row in judging.stale(connection, Rules(home.settings).version)]
        judged = judge_again(home, due)
        stages = pipeline.process(home, Scope(), start="extracted_structure")
    changes = stages["loaded_documents"]
    return +Report(
        files_read=read["extracted"] - read["unreadable"],
        files_still_unreadable=read["unreadable"] - read["spared"],
        files_left_as_read_before=read["spared"],
        members_taken=parts,
        documents_judged=judged["judged_again"],
        documents_grouped=stages["near_duplicate_groups"]["documents"],
        changes_for_consumers=changes.total() - changes["parquet_files"],
    )


def _with_other_locale(home: Home, connection: Connection) -> dict[str, FeedSettings]:
    """Standing feeds whose locale has changed since they were last listed, by origin."""
    stored = {origin: each.feed for origin, each in origins.load_all(connection).items()}
    standing = {origins.origin_of(feed): feed for feed in map(public_form, home.settings.feeds)}
    return {origin: feed for origin, feed in standing.items() if stored.get(origin, feed).locale != feed.locale}


def _unread(home: Home, connection: Connection) -> dict[str, set[int]]:
    options = read_options(home)
    unread: dict[str, set[int]] = {}
    for kind in staleness.kinds_read(connection):
        flags = kind.flags.split()
        if PARTED in flags:
            continue
        if kind.reader != formats.reader_version(kind.media_type, options):
            unread.setdefault(OTHER_READER, set()).update(staleness.contents_of_kind(connection, kind))
        elif why := next(filter(None, map(_WORTH_ANOTHER_TRY.get, flags)), None):
            sizes = staleness.contents_of_kind(connection, kind)
            unread.setdefault(why, set()).update(each for each in sizes if sizes[each] <= options.limits.file_size)
    locked = _jobs(home, connection, unread.get(LOCKED, ()))
    unread[LOCKED] = {job.content for job in locked if read_options(home, [home.feed_settings(job.origin)]).passwords}
    return unread


def _jobs(home: Home, connection: Connection, ids: Collection[int]) -> list[Job]:
    """A standing feed lends its passwords to what earlier runs took under its name, or from its location."""
    standing = {home.use_feed(feed): public_form(feed) for feed in home.settings.feeds}
    jobs = contents.origins_of(connection, ids)
    lenders = {
        origin: [each for each, feed in standing.items() if feed.name == own.name or feed.location == own.location]
        for origin in {job.origin for job in jobs}
        for own in [home.feed_settings(origin)]
    }
    return jobs + [job._replace(origin=lender) for job in jobs for lender in lenders[job.origin]]


def _read_again(home: Home, ids: set[int]) -> Report:
    with home.ledger.write() as connection:
        staleness.pack_again(connection, ids)
    with home.ledger.read() as connection:
        jobs, readable = _jobs(home, connection, ids), staleness.readable(connection, ids)
    return extract(home, jobs, spare=readable)


def _unpack_again(home: Home) -> int:
    with home.ledger.write() as connection:
        packed = staleness.still_packed(connection)
        staleness.forget_refusals(connection, packed, {"unreadable", *_UNPACKING_LIMITS})
        return unpacking.unpack_within(home, connection, [row.id for row in packed])
