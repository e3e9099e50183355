"""Why is this not in the system? What became of a file, a link or an id, and the document that it is."""

import hashlib
import os
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection
from toolz import concat

from dedup_assets.errors import UsageError
from dedup_assets.home import Home
from dedup_assets.proofs import REASONS, FileDifference
from dedup_assets.records import NO_OWNER, Member
from dedup_assets.reports.datasets.shards import describe_shard
from dedup_assets.reports.entities import Delivery, Document, NearDuplicate, load_deliveries, load_documents
from dedup_assets.reports.queries import browsing
from dedup_assets.reports.queries.search import DeliveryFinder, absolute_location, as_stored, unpacked_from
from dedup_assets.reports.search.unstored import namesakes, purged_deliveries
from dedup_assets.reports.steps import StageStep, describe_outcome, stage_steps
from dedup_assets.reports.unlisted import covering_feeds, why_unlisted
from dedup_assets.store.views import delivery_rows

MOST_TRAILS = 20
MOST_MEMBERS = 200
"""Of an archive that was never delivered, so many are compared."""
_MOST_OWNERS = 3
"""A file that is new to the ledger is read once for each owner that it is tried for."""


class Trail(Struct):
    delivery: Delivery
    fate: str
    steps: list[StageStep]


class MemberFate(Struct):
    name: str
    verdict: str
    known: bool
    document_id: str | None
    """The document that it is, or is nearest to."""


class Explanation(Struct, kw_only=True):
    verdict: str
    """The answer, in a sentence or two."""
    trails: list[Trail] = []
    """The deliveries that the subject names, then their parts. Empty for what was never delivered."""
    more: bool = False
    """There are more such deliveries than MOST_TRAILS."""
    documents: list[Document] = []
    """The documents that the subject is, live or not, each with all its deliveries but without its text."""
    proof: str | None = None
    """What makes a file that was never delivered one of `documents`; or the proof that holds between two files."""
    differences: list[FileDifference] = []
    """Of two files between which no proof holds: the first few, each with its place."""
    near: list[NearDuplicate] = []
    """The near-duplicates of a file that was never delivered."""
    members: list[MemberFate] = []
    """What is in an archive that was never delivered."""

    @property
    def known(self) -> bool:
        return bool(self.trails or self.documents or (self.members and all(each.known for each in self.members)))


def subject_named(source: str | os.PathLike[str] | bytes) -> str | Path | bytes:
    """Takes text for a path if there is such a file. It is for callers who may read this machine's files."""
    if isinstance(source, bytes) or (isinstance(source, str) and not os.path.isfile(source)):  # noqa: PTH113
        return source  # `Path.is_file` would raise at a name that is too long.
    return Path(source)


def explain(home: Home, subject: str | Path | bytes, owner: str | None = None, file_name: str = "") -> Explanation:
    """Says what became of the subject, and stores nothing. Only a Path is opened: text is an id, a link or a name.

    `file_name` is what bytes were called. Nothing else can tie them to a delivery that was skipped or has failed.
    """
    if not isinstance(subject, str):
        return _explain_file(home, subject, owner, subject.name if isinstance(subject, Path) else file_name)
    if not (name := as_stored(subject)):
        raise UsageError("name a file, a link or an id")
    with home.ledger.read() as connection:
        exact, loose = DeliveryFinder(connection, owner, MOST_TRAILS + 1).by_name(name)
        if exact or loose:
            preface = "" if exact else "No delivery has exactly that name; this is what holds those words. "
            return _explain_deliveries(home, connection, exact or loose, preface)
        feeds = covering_feeds(home, connection, name, owner) if "/" in name else []
    unknown = "No delivery or document has that id, link or name."
    return Explanation(verdict=f"{unknown} {why_unlisted(feeds)}" if feeds else unknown)


def _explain_deliveries(home: Home, connection: Connection, found: Sequence[int], preface: str = "") -> Explanation:
    wanted = list(dict.fromkeys([*found, *unpacked_from(connection, found, MOST_TRAILS + 1)]))
    rows = sorted(delivery_rows(connection, wanted[:MOST_TRAILS]), key=lambda row: wanted.index(row.id))
    if not rows:
        return Explanation(verdict=f"{preface}It has been purged.")
    loaded = load_deliveries(connection, wanted[:MOST_TRAILS])
    documents = load_documents(home, connection, dict.fromkeys(row.document for row in rows if row.document))
    trails = []
    for row in rows:
        document = documents.get(row.document)
        trails.append(Trail(loaded[row.id], describe_outcome(row, document), stage_steps(connection, row, document)))
    several = f"The first of several deliveries is {rows[0].location}. " if found[1:] else ""
    return Explanation(
        verdict=preface + several + trails[0].fate,
        trails=trails,
        more=len(wanted) > MOST_TRAILS,
        documents=[replace(document, text="", body="") for document in documents.values()],
    )


def _explain_file(
    home: Home, file: Path | bytes, owner: str | None, name: str = "", room: int = MOST_MEMBERS
) -> Explanation:
    if isinstance(file, bytes):
        sha256, places = hashlib.sha256(file).digest(), []
    else:
        with file.open("rb") as opened:
            sha256 = hashlib.file_digest(opened, "sha256").digest()
        places = list(dict.fromkeys(map(absolute_location, (file.resolve(), file))))
    with home.ledger.read() as connection:
        finder = DeliveryFinder(connection, owner, MOST_TRAILS + 1)
        here = delivery_rows(connection, finder.by_location(places))[::-1]
        # One without bytes was skipped, has failed or is waiting.
        if these := [row.id for row in here if row.sha256 == sha256 or (row.sha256 is None and row is here[0])]:
            return _explain_deliveries(home, connection, these)
        if not here and (rows := describe_shard(connection, places, owner)):
            return Explanation(verdict=rows)
        feeds = covering_feeds(home, connection, places[0], owner) if places else []
        if purged := [feed for feed in feeds if feed.purged]:
            return Explanation(verdict=why_unlisted(purged))
        never = "It has changed since it was delivered. " if here else "This file was never delivered. " * bool(places)
        why = f" {why_unlisted(feeds)}" if places else ""
        # Another owner's copy would not make it a duplicate.
        owners = [owner] if owner is not None else sorted({feed.owner for feed in feeds})
        only = owners[0] if len(owners) == 1 else None
        if copies := finder._replace(owner=only).by_sha256(sha256):
            explained = _explain_deliveries(home, connection, copies)
            first = explained.trails[0]
            return replace(explained, verdict=f"{never}Its bytes came as {first.delivery.location}. {first.fate}{why}")
        if erased := purged_deliveries(connection, sha256, only, 1):
            return _explain_deliveries(home, connection, erased, f"{never}Its bytes have come before. ")
        # A file in a feed's folder is known by its place, which says more than its name.
        unread = [] if feeds else namesakes(connection, name, only, finder.limit)
        namesake = _explain_deliveries(home, connection, unread) if unread else None
        owners = owners or [each for each in browsing.owners(connection, _MOST_OWNERS + 2) if each != NO_OWNER]
    explained = _explain_unknown_bytes(home, file, owners, room, ", so it would be new" * (namesake is None))
    if namesake:
        first = namesake.trails[0]
        never += f"A file of this name came as {first.delivery.location}, but its bytes were not taken. {first.fate} "
        explained = replace(explained, trails=namesake.trails, more=namesake.more)
    return replace(explained, verdict=f"{never}{explained.verdict}{why}")


def _explain_unknown_bytes(home: Home, file: Path | bytes, owners: list[str], room: int, so: str) -> Explanation:
    if len(owners) > _MOST_OWNERS:
        return Explanation(verdict="Its bytes are unknown; name an owner to compare its text too.")
    if (len(file) if isinstance(file, bytes) else file.stat().st_size) > home.settings.limits.file_size:
        return Explanation(verdict="Its bytes are unknown, and it is too large to be read (limits.file_size).")
    from dedup_assets.reports.lookup import lookup

    data = file if isinstance(file, bytes) else file.read_bytes()
    results = [lookup(home, data, owner) for owner in owners]
    if results and results[0].members:
        return _explain_archive(home, results[0].members, owners[0] if len(owners) == 1 else None, room)
    proofs = {each.document.id: each.proof for each in results if each.document and each.proof}
    with home.ledger.read() as connection:
        documents = list(load_documents(home, connection, proofs, text=False).values())
    if documents:
        proof = next(iter(proofs.values()))
        verdict = f"It would be a duplicate of {documents[0].document_id}, by {REASONS[proof]}."
        return Explanation(verdict=verdict, documents=documents, proof=proof)
    near = sorted(concat(each.near for each in results), key=attrgetter("similarity"), reverse=True)
    verdict = f"No document has its bytes, its text or its invoice{so}."
    verdict += f" It is {near[0].similarity:.1%} like {near[0].document_id}." if near else ""
    verdict += next((f" {each.problem}" for each in results if each.problem), "")
    return Explanation(verdict=verdict, near=near[:MOST_TRAILS])


def _explain_archive(home: Home, members: list[Member], owner: str | None, room: int) -> Explanation:
    """Explains up to `room` members. Archives among them share it, so that nesting cannot multiply the work."""
    files, fates = [member for member in members if not member.skip], []
    for member in files[:room]:
        found = _explain_file(home, member.data, owner, room=room // max(2, len(files)))
        ids = [each.document_id for each in found.documents] + [each.document_id for each in found.near]
        fates.append(MemberFate(member.name, found.verdict, found.known, next(iter(ids), None)))
    known = sum(each.known for each in fates)
    verdict = f"No delivery is this very archive. Of its files, {known:,} of {len(fates):,} are known."
    if len(files) > room:
        verdict += f" It holds {len(files) - room:,} more, which were not compared."
    # One that was not compared must not pass for known.
    fates += [MemberFate(member.name, "It was not compared.", False, None) for member in files[room : room + 1]]
    return Explanation(verdict=verdict, members=fates)
