"""Keeps a broken file, or one notice in place of many pages, from replacing a mirror's documents.

Fetching lets go of an item's earlier delivery as soon as other bytes come. Here, once those have been read, a bad
replacement is *withheld*: it is skipped with its bytes kept, and the mirror holds the earlier delivery again.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from dedup_assets.home import Home
from dedup_assets.records import Outcome, Report, Scope, State
from dedup_assets.stages.mirrors import queries
from dedup_assets.stages.mirrors.queries import Version
from dedup_assets.store import blobs
from dedup_assets.store.deliveries import BROKEN, CONFIRMED, NOTICE, WITHHELD
from dedup_assets.store.sql.bulk import batched
from dedup_assets.text.notices import NoticeDetector

_SAMPLE = 500
"""Pages from which the wording that a site repeats is learned."""
_TEXTS_AT_ONCE = 200
_CORRUPT = {"damaged", "crashed", "empty", "bytes_missing"}
_NOTICE_DETAIL = "It is a notice that came in place of many pages, so the earlier document stays."


class Replacement(NamedTuple):
    old: Version
    new: Version


def withhold_replacements(home: Home, scope: Scope) -> Report:
    """Call it after choosing the deliveries to judge and before judging them, so that none passes unseen."""
    if scope.deliveries is not None:  # what is handed over one by one belongs to no mirror
        return Report()
    with home.ledger.read() as connection:
        versions = queries.versions(connection, {row.item for row in queries.leaving(connection)})
        by_feed: dict[str, list[Replacement]] = {}
        refusals: dict[Version, tuple[str, str]] = {}
        for each in _pending_replacements(versions.values()):
            if _is_worse(each.new, each.old):
                cause = (each.new.detail or each.new.problem or "It cannot be read").rstrip(".")
                refusals[each.new] = BROKEN, f"{cause[0].upper()}{cause[1:]}. The earlier document stays."
            elif each.new.root is None and each.new.reason != CONFIRMED:
                by_feed.setdefault(each.new.feed, []).append(each)
        for replacements in by_feed.values():
            share = home.feed_settings(replacements[-1].new.origin).max_retired_share
            earlier = [each for pair in replacements for each in versions[pair.new.item] if each.reason == NOTICE]
            refusals |= dict.fromkeys(_notices(connection, replacements, earlier, share), (NOTICE, _NOTICE_DETAIL))
    if not refusals:
        return Report()
    with home.ledger.write() as connection:
        queries.withhold(connection, {new.id: refusal for new, refusal in refusals.items()})
        # Read again, since a listing may have changed these items meanwhile.
        for history in queries.versions(connection, {new.item for new in refusals}).values():
            if history[-1].current and history[-1].reason in WITHHELD:
                last_good = [each.id for each in history if each.leaving and each.reason not in WITHHELD][-1:]
                queries.hold_again(connection, [*last_good, *queries.parts_of(connection, history[:-1])])
    return Report(withheld=len(refusals))


def release_withheld(connection: Connection, feed: str, *, confirmed: bool) -> None:
    """Has replacements judged after all: confirmed notices, files now readable, and any that would end nothing."""
    for history in queries.versions(connection, {row.item for row in queries.withheld(connection, feed)}).values():
        *earlier, new = [each for each in history if each.current]
        if new.reason not in WITHHELD:
            continue
        old = next(filter(_stands, earlier), None)
        if old is None or (confirmed if new.reason == NOTICE else not _is_worse(new, old)):
            queries.release(connection, new, earlier, confirmed=confirmed)


def _pending_replacements(histories: Iterable[list[Version]]) -> Iterator[Replacement]:
    for history in histories:
        if old := next((each for each in history if each.leaving and _stands(each)), None):
            for new in history:
                if new.revision > old.revision and new.outcome == Outcome.PENDING and new.ready:
                    yield Replacement(old, new)


def _stands(version: Version) -> bool:
    """Whether letting go of it may end a document."""
    return (
        version.state == State.LIVE
        or version.outcome == Outcome.UNPACKED
        or (version.outcome == Outcome.PENDING and version.ready)
    )


def _is_worse(new: Version, old: Version) -> bool:
    return _readability(new) < _readability(old)


def _readability(version: Version) -> int:
    """A rank, since a photo has no text either, and may replace a photo but not be replaced by an empty file."""
    flags = {*version.flags.split(), *version.content_flags.split()}
    if "unreadable" not in flags:
        return 3
    media_type = version.media_type or ""
    if not (flags & _CORRUPT or media_type.startswith("text/") or media_type == "application/octet-stream"):
        return 2  # a sound file without text, locked, past a limit or of a format that has no reader
    return 1 if version.length or version.members or "unknown_format" in flags else 0


def _notices(
    connection: Connection, replacements: list[Replacement], earlier: list[Version], share: float
) -> list[Version]:
    """The new versions that are notices, if they are many or if notices wait in this mirror already.

    `earlier` has the notices that these items were withheld for before: a page may be the last to show one.
    """
    feed = replacements[0].new.feed
    waiting = {each.id: each.content for each in earlier}
    waiting |= {row.id: row.content for row in queries.withheld(connection, feed) if row.reason == NOTICE}
    # A run of some days only sees a part of the mirror, and the share is one of that part.
    seen = len(queries.held_items(connection, feed)) - queries.count_unread(connection, feed)
    allowed = 0 if waiting else max(1, share * seen)
    # Copies of one document that change together are one page.
    pages = list({_page(each.old): each for each in replacements}.values())
    if len(pages) <= allowed:
        return []
    detector = NoticeDetector(
        _texts(connection, _sample([each.old.content for each in pages])),
        _texts(connection, _sample([*(each.new.content for each in pages), *waiting.values()])),
    )
    old_texts = _texts(connection, [each.old.content for each in replacements])
    new_texts = _texts(connection, [each.new.content for each in replacements])
    texts = zip(replacements, old_texts, new_texts, strict=True)
    found = [each for each, old, new in texts if not each.new.members and detector.is_notice(old, new)]
    return [each.new for each in found] if len({_page(each.old) for each in found}) > allowed else []


def _page(version: Version) -> int:
    return version.document or version.id


def _sample(contents: list[int]) -> list[int]:
    return contents[:: len(contents) // _SAMPLE + 1]


def _texts(connection: Connection, contents: Sequence[int]) -> Iterator[str]:
    for batch in batched(contents, _TEXTS_AT_ONCE):
        loaded = blobs.load_texts(connection, set(batch))
        yield from (loaded[content].text if content in loaded else "" for content in batch)
