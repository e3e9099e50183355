"""Why is this not in the system? What became of a file, a link or an id, and the document that it is."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from dedup_assets.errors import UsageError
from dedup_assets.feeds import redact
from dedup_assets.feeds.folder.disk import location_of
from dedup_assets.home import Home
from dedup_assets.proofs import REASONS, Difference
from dedup_assets.records import NO_OWNER
from dedup_assets.reports import steps
from dedup_assets.reports.queries import browsing, finding
from dedup_assets.reports.steps import Step
from dedup_assets.reports.unlisted import covering_feeds, why_unlisted
from dedup_assets.reports.views import Delivery, Document, deliveries_at, delivery_of, documents_at
from dedup_assets.store import views

MOST_TRAILS = 20
_LONGEST_NAME = 4_096
_WHOLE_OR_NOTHING = re.compile(r"://|^(doc|dlv|grp|rev)_[0-9a-f]{24}")
"""Another link or id that merely starts the same way is no answer."""
_MOST_OWNERS = 3
"""A file that is new to the ledger is read once for each owner that it is tried for."""


class Trail(Struct):
    delivery: Delivery
    fate: str
    steps: list[Step]


class Near(Struct):
    document_id: str
    similarity: float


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
    differences: list[Difference] = []
    """Of two files between which no proof holds: the first few, each with its place."""
    near: list[Near] = []
    """The near-duplicates of a file that was never delivered."""

    @property
    def known(self) -> bool:
        return bool(self.trails or self.documents)


def subject_named(text: str) -> str | Path:
    """For callers who may read this machine's files: a path if there is such a file, and else the text."""
    return Path(text) if os.path.isfile(text) else text  # noqa: PTH113 (Path raises at a name that is too long)


def explain(home: Home, subject: str | Path | bytes, owner: str | None = None) -> Explanation:
    """Nothing is stored or fetched. Only a Path is opened: text is an id, a hash, a link, a location or a name."""
    if not isinstance(subject, str):
        return _explain_file(home, subject, owner)
    name = _as_stored(subject)
    if not name:
        raise UsageError("name a file, a link or an id")
    with home.ledger.read() as connection:
        if found := _exactly(connection, name, owner, MOST_TRAILS + 1):
            return _explain_deliveries(home, connection, found)
        if not _WHOLE_OR_NOTHING.search(name) and (found := finding.by_words(connection, name, owner, MOST_TRAILS + 1)):
            if named := _with_file_name(connection, name, owner, found):
                return _explain_deliveries(home, connection, named)
            explained = _explain_deliveries(home, connection, found)
            loosely = "No delivery has exactly that name; this is what holds those words."
            return replace(explained, verdict=f"{loosely} {explained.verdict}")
        feeds = covering_feeds(home, connection, name, owner) if "/" in name else []
    unknown = "No delivery or document has that id, link or name."
    return Explanation(verdict=f"{unknown} {why_unlisted(feeds)}" if feeds else unknown)


def search(home: Home, query: str, owner: str | None = None, limit: int = 50) -> list[Delivery]:
    """By any id or hash, or else by part of a file name, link, source id, supplier or invoice number.

    A document is found as its first delivery. Exact matches come first.
    """
    if not (name := _as_stored(query)):
        return []
    with home.ledger.read() as connection:
        exact = _exactly(connection, name, owner, limit)
        found = list(dict.fromkeys([*exact, *sorted(finding.by_words(connection, name, owner, limit), reverse=True)]))
        return [each for row_id in found[:limit] for each in deliveries_at(connection, [row_id])]


def deliveries_of(connection: Connection, text: str, owner: str | None) -> list[int]:
    """Those with exactly this id, hash, link, location or file name."""
    name = _as_stored(text)
    found = _exactly(connection, name, owner, MOST_TRAILS + 1) if name else []
    if found or not name or _WHOLE_OR_NOTHING.search(name):
        return found
    return _with_file_name(connection, name, owner, finding.by_words(connection, name, owner, MOST_TRAILS + 1))


def _as_stored(text: str) -> str:
    """The ledger holds no credential, no NUL and no undecodable byte."""
    return redact(text.strip()[:_LONGEST_NAME].replace("\0", "").encode(errors="replace").decode())


def _exactly(connection: Connection, name: str, owner: str | None, limit: int) -> list[int]:
    found = finding.by_id(connection, name, owner, limit)
    if re.fullmatch(r"[0-9a-fA-F]{64}", name):
        found += finding.by_sha256(connection, bytes.fromhex(name), owner, limit)
    names = [name] if "://" in name else [name, _location(Path(name))]
    return list(dict.fromkeys(found + finding.by_name(connection, names, owner, limit)))[:limit]


def _with_file_name(connection: Connection, name: str, owner: str | None, holding: list[int]) -> list[int]:
    """`holding` are the first that hold the name. `11.pdf` and `21.pdf` may have crowded `1.pdf` out of them."""
    if len(holding) > MOST_TRAILS:
        holding = holding + finding.by_words(connection, f"/{name}", owner, MOST_TRAILS + 1)
    ending = normalize("NFC", f"/{name}")
    rows = views.delivery_rows(connection, set(holding))
    return [row.id for row in rows if normalize("NFC", row.location).endswith(ending)]


def _location(path: Path) -> str:
    return location_of(os.path.abspath(path))  # noqa: PTH100 (resolving would look at the disk)


def _explain_deliveries(home: Home, connection: Connection, found: Sequence[int]) -> Explanation:
    wanted = list(dict.fromkeys([*found, *finding.inside(connection, found, MOST_TRAILS + 1)]))
    by_id = {row.id: row for row in views.delivery_rows(connection, wanted[:MOST_TRAILS])}
    rows = [by_id[each] for each in wanted if each in by_id]
    documents = documents_at(home, connection, list(dict.fromkeys(row.document for row in rows if row.document)))
    trails = [
        Trail(delivery_of(row), steps.fate(row, document), steps.steps(connection, row, document))
        for row in rows
        for document in [documents.get(row.document)]
    ]
    if not trails:
        return Explanation(verdict="It has been purged.")
    several = f"The first of several deliveries is {trails[0].delivery.location}. " if found[1:] else ""
    return Explanation(
        verdict=several + trails[0].fate,
        trails=trails,
        more=len(wanted) > MOST_TRAILS,
        documents=[replace(document, text="", body="") for document in documents.values()],
    )


def _explain_file(home: Home, file: Path | bytes, owner: str | None) -> Explanation:
    if isinstance(file, bytes):
        sha256, places = hashlib.sha256(file).digest(), []
    else:
        with file.open("rb") as opened:
            sha256 = hashlib.file_digest(opened, "sha256").digest()
        places = list(dict.fromkeys([_location(file.resolve()), _location(file)]))
    with home.ledger.read() as connection:
        here = views.delivery_rows(connection, finding.by_name(connection, places, owner, MOST_TRAILS + 1))[::-1]
        # One without bytes was skipped, has failed or is waiting.
        if these := [row.id for row in here if row.sha256 == sha256 or (row.sha256 is None and row is here[0])]:
            return _explain_deliveries(home, connection, these)
        feeds = covering_feeds(home, connection, places[0], owner) if places else []
        if purged := [feed for feed in feeds if feed.purged]:
            return Explanation(verdict=why_unlisted(purged))
        never = "It has changed since it was delivered. " if here else "This file was never delivered. " * bool(places)
        why = f" {why_unlisted(feeds)}" if places else ""
        # Another owner's copy would not make it a duplicate.
        owners = [owner] if owner is not None else sorted({feed.owner for feed in feeds})
        if copies := finding.by_sha256(connection, sha256, owners[0] if len(owners) == 1 else None, MOST_TRAILS + 1):
            explained = _explain_deliveries(home, connection, copies)
            first = explained.trails[0]
            return replace(explained, verdict=f"{never}Its bytes came as {first.delivery.location}. {first.fate}{why}")
        owners = owners or [each for each in browsing.owners(connection, _MOST_OWNERS + 2) if each != NO_OWNER]
    if len(owners) > _MOST_OWNERS:
        return Explanation(verdict=f"{never}Its bytes are unknown; name an owner to compare its text too.{why}")
    explained = _compare(home, file, owners)
    return replace(explained, verdict=f"{never}{explained.verdict}{why}")


def _compare(home: Home, file: Path | bytes, owners: list[str]) -> Explanation:
    from dedup_assets.reports.lookup import lookup

    if (len(file) if isinstance(file, bytes) else file.stat().st_size) > home.settings.limits.file_size:
        return Explanation(verdict="Its bytes are unknown, and it is too large to be read (limits.file_size).")
    data = file if isinstance(file, bytes) else file.read_bytes()
    matches = [lookup(home, data, owner) for owner in owners]
    proofs = {match.document: match.proof for match in matches if match.document and match.proof}
    near = sorted((pair for match in matches for pair in match.near), key=lambda pair: -pair[1])[:MOST_TRAILS]
    with home.ledger.read() as connection:
        documents = list(documents_at(home, connection, proofs, text=False).values())
        names = views.document_names(connection, [document for document, _ in near])
    if documents:
        proof = next(iter(proofs.values()))
        verdict = f"It would be a duplicate of {documents[0].document_id}, by {REASONS[proof]}."
        return Explanation(verdict=verdict, documents=documents, proof=proof)
    alike = [Near(names[document], similarity) for document, similarity in near if document in names]
    verdict = "No document has its bytes, its text or its invoice, so it would be new."
    verdict += f" It is {alike[0].similarity:.1%} like {alike[0].document_id}." if alike else ""
    problem = next((match.problem for match in matches if match.problem), None)
    return Explanation(verdict=f"{verdict} {problem}" if problem else verdict, near=alike)
