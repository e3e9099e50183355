"""Keeps a broken file, or one notice in place of many pages, from replacing a mirror's documents.

Fetching marks an item's earlier delivery as leaving as soon as other bytes come. Once those have been read, a bad
replacement is *withheld*: it is skipped with its bytes kept, and the mirror holds the earlier delivery again.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from dedup_assets.home import Home
from dedup_assets.records import DocumentState, Outcome, Report, Scope
from dedup_assets.stages.mirrors import queries
from dedup_assets.stages.mirrors.queries import ReadRevision
from dedup_assets.store import blobs, deliveries
from dedup_assets.store.deliveries import CONFIRMED, GONE, NOTICE, TURNED_UNREADABLE, WITHHELD, Revision
from dedup_assets.store.sql.bulk import batched
from dedup_assets.text.notices import NoticeDetector

_SAMPLE = 500
"""Pages from which the wording that a site repeats is learned."""
_TEXTS_AT_ONCE = 200
_CORRUPT = {"damaged", "crashed", "empty", "bytes_missing"}
_NOTICE_DETAIL = "It is a notice that came in place of many pages, so the earlier document stays."
_EXAMPLES = 3
_ADVICE = {
    TURNED_UNREADABLE: "turned empty or unreadable ({}), and the earlier documents stay; "
    "mend them, or delete those documents",
    NOTICE: "turned into a notice, such as a login page ({}), and the earlier documents stay; "
    "to replace them, run again with --confirm-retirement",
    GONE: "stayed missing ({}), which is over max_retired_share; to retire them, run again with --confirm-retirement",
}


class Replacement(NamedTuple):
    old: ReadRevision
    new: ReadRevision


def withhold_replacements(home: Home, scope: Scope) -> Report:
    """Withholds bad replacements. Call it between choosing the deliveries to judge and judging them."""
    if scope.deliveries is not None:  # what is handed over one by one belongs to no mirror
        return Report()
    with home.ledger.read() as connection:
        histories = queries.read_revisions(connection, queries.leaving_items(connection, scope))
        by_feed: dict[str, list[Replacement]] = {}
        refused: dict[tuple[str, str], list[ReadRevision]] = defaultdict(list)
        for each in _pending_replacements(histories.values()):
            if _readability(each.new) < _readability(each.old):
                cause = (each.new.detail or each.new.problem or "It cannot be read").rstrip(".")
                refused[TURNED_UNREADABLE, f"{cause[0].upper()}{cause[1:]}. The earlier document stays."].append(
                    each.new
                )
            elif each.new.root is None and each.new.reason != CONFIRMED:
                by_feed.setdefault(each.new.feed, []).append(each)
        for replacements in by_feed.values():
            share = home.feed_settings(replacements[-1].new.origin).max_retired_share
            earlier = [each for pair in replacements for each in histories[pair.new.item] if each.reason == NOTICE]
            refused[NOTICE, _NOTICE_DETAIL] += _notices(connection, replacements, earlier, share)
    if not (items := {new.id: new.item for rows in refused.values() for new in rows}):
        return Report()
    with home.ledger.write() as connection:
        for (reason, detail), rows in refused.items():
            queries.withhold(connection, [new.id for new in rows], reason, detail)
        # Read again, since a listing may have changed these items meanwhile.
        for history in queries.read_revisions(connection, set(items.values())).values():
            if history[-1].current and history[-1].reason in WITHHELD:
                last_good = [each.id for each in history if each.leaving and each.reason not in WITHHELD][-1:]
                queries.cancel_leaving(connection, [*last_good, *queries.parts_of(connection, history[:-1])])
    return Report(withheld=len(items))


def release_withheld(connection: Connection, feed: str, *, confirmed: bool) -> None:
    """Has replacements judged after all: confirmed notices, files now readable, and any that would end nothing."""
    items = {row.item for row in queries.withheld(connection, feed)}
    for history in queries.read_revisions(connection, items).values():
        *earlier, new = [each for each in history if each.current]
        if new.reason not in WITHHELD:
            continue
        old = next(filter(_holds_a_document, earlier), None)
        if old is None or (confirmed if new.reason == NOTICE else _readability(new) >= _readability(old)):
            reason = CONFIRMED if confirmed else None
            deliveries.assign(connection, [new.id], outcome=Outcome.PENDING, reason=reason, detail=None, unpacked=False)
            deliveries.mark_leaving(
                connection, [*(each.id for each in earlier), *queries.parts_of(connection, earlier)]
            )


def awaiting_confirmation(connection: Connection, feed: str) -> tuple[str, list[str]]:
    """Returns one line on all that a mirror holds back, empty if nothing, and the ids of those deliveries."""
    rows = [*queries.withheld(connection, feed), *queries.missing_links(connection, feed)]
    lines, delivery_ids = [], []
    for reason, advice in _ADVICE.items():
        if found := [row for row in rows if row.reason == reason]:
            examples = ", ".join([row.source_id for row in found[:_EXAMPLES]] + ["..."] * (len(found) > _EXAMPLES))
            lines.append(f"{feed}: {len(found):,} of its items {advice.format(examples)}")
            delivery_ids += [row.delivery_id for row in found]
    return "; ".join(lines), delivery_ids


def _pending_replacements(histories: Iterable[list[ReadRevision]]) -> Iterator[Replacement]:
    for history in histories:
        if old := next((each for each in history if each.leaving and _holds_a_document(each)), None):
            for new in history:
                if new.revision > old.revision and new.outcome == Outcome.PENDING and new.ready:
                    yield Replacement(old, new)


def _holds_a_document(revision: ReadRevision) -> bool:
    """Says whether a document may end when this delivery leaves."""
    return (
        revision.document_state == DocumentState.LIVE
        or revision.outcome == Outcome.UNPACKED
        or (revision.outcome == Outcome.PENDING and revision.ready)
    )


def _readability(revision: ReadRevision) -> int:
    """Ranks a file: a photo has no text either, and may replace a photo but not be replaced by an empty file."""
    flags = {*revision.flags.split(), *revision.content_flags.split()}
    if "unreadable" not in flags:
        return 3
    media_type = revision.media_type or ""
    if not (flags & _CORRUPT or media_type.startswith("text/") or media_type == "application/octet-stream"):
        return 2  # a sound file without text, locked, past a limit or of a format that has no reader
    return 1 if revision.length or revision.members or "unknown_format" in flags else 0


def _notices(
    connection: Connection, replacements: list[Replacement], earlier: list[ReadRevision], share: float
) -> list[ReadRevision]:
    """Finds the new revisions that are notices, if they are many or if notices wait in this mirror already.

    `earlier` has the notices that these items were withheld for before: a page may be the last to show one.
    """
    feed = replacements[0].new.feed
    waiting = {row.id: row for row in (*earlier, *queries.withheld(connection, feed)) if row.reason == NOTICE}
    # A run of some days only sees a part of the mirror, and the share is one of that part.
    seen = len(queries.held_items(connection, feed)) - queries.count_unread(connection, feed)
    allowed = 0 if waiting else max(1, share * seen)
    # Copies of one document that change together are one page.
    pages = list({_page(each.old): each for each in replacements}.values())
    if len(pages) <= allowed:
        return []
    detector = NoticeDetector(
        _texts(connection, _sample([each.old for each in pages])),
        _texts(connection, _sample([*(each.new for each in pages), *waiting.values()])),
    )
    old_texts = _texts(connection, [each.old for each in replacements])
    new_texts = _texts(connection, [each.new for each in replacements])
    texts = zip(replacements, old_texts, new_texts, strict=True)
    found = [each for each, old, new in texts if not each.new.members and detector.is_notice(old, new)]
    return [each.new for each in found] if len({_page(each.old) for each in found}) > allowed else []


def _page(revision: ReadRevision) -> int:
    return revision.document or revision.id


def _sample(revisions: Sequence[Revision]) -> Sequence[Revision]:
    return revisions[:: len(revisions) // _SAMPLE + 1]


def _texts(connection: Connection, revisions: Sequence[Revision]) -> Iterator[str]:
    for batch in batched([each.content or 0 for each in revisions], _TEXTS_AT_ONCE):
        loaded = blobs.load_texts(connection, set(batch))
        yield from (loaded[content].text if content in loaded else "" for content in batch)
