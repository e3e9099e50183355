"""What would become of a file if it were delivered. It is judged by the stages' own rules, and nothing is stored."""

import hashlib
from typing import NamedTuple

from msgspec import Struct

from dedup_assets import formats
from dedup_assets.formats.base import ReadOptions
from dedup_assets.home import Home
from dedup_assets.records import Outcome, Proof, Structure
from dedup_assets.settings import FeedSettings
from dedup_assets.stages import normalised_text
from dedup_assets.stages.extracted_structure import read_within_limits
from dedup_assets.stages.jobs import read_options
from dedup_assets.stages.judging.judgement import Judgement
from dedup_assets.stages.judging.rules import Rules
from dedup_assets.stages.judging.variants import look_of, looks_at, seen, variant_among
from dedup_assets.store import blobs, contents
from dedup_assets.store.contents import Peer, Text
from dedup_assets.store.judging import Case
from dedup_assets.workers import Failure

_NO_FEED = FeedSettings(location="")
_UNSTORED = -1
"""The row id of a delivery, content and variant that no ledger has."""


class Match(Struct):
    """Documents are named by row id."""

    document: int | None = None
    proof: Proof | None = None
    near: list[tuple[int, float]] = []
    """For a file that is no duplicate: its near-duplicates, the nearest first."""
    flags: list[str] = []
    problem: str | None = None


class _File(NamedTuple):
    data: bytes
    options: ReadOptions
    normaliser: str
    extractor: str | None


def lookup(home: Home, data: bytes, owner: str, feed: str = "") -> Match:
    """`feed` names the source whose boilerplate the file goes without when it is compared."""
    rules = Rules(home.settings)
    case = _case(owner, data)
    if match := _foresee(home, rules, case):
        return match
    file = _File(data, read_options(home), rules.normaliser, home.settings.invoices.extractor)
    formats.preload()
    ((_, result),) = home.workers.map(_examine, [file], [len(data)])
    if isinstance(result, Failure):
        return Match(flags=["unreadable", result.cause], problem=result.detail)
    structure, text = result
    case.normaliser, case.text_hash, case.invoice = text.normaliser, text.text_hash, text.invoice
    case.variant = _variant(home, rules, case, file, plain=structure.plain) if rules.compares_text(case) else None
    if match := _foresee(home, rules, case):
        return match
    from dedup_assets.stages.nearby import near_to

    near = near_to(home, owner, structure, blobs.unpack_text(text.packed), feed)
    return Match(near=near, flags=structure.flags, problem=structure.problem or None)


def _case(owner: str, data: bytes) -> Case:
    """As the judge would find it before it has been read."""
    return Case(
        id=_UNSTORED,
        delivery_id="",
        origin="",
        owner=owner,
        source_id="",
        day="",
        metadata="{}",
        flags="",
        parent=None,
        same_as=None,
        outcome=Outcome.PENDING,
        document=None,
        content=_UNSTORED,
        sha256=hashlib.sha256(data).digest(),
        size=len(data),
        content_flags="",
        members=0,
        plain=True,
        normaliser=None,
        text_hash=None,
        variant=None,
        look=None,
        invoice=None,
        corrections=None,
    )


def _foresee(home: Home, rules: Rules, case: Case) -> Match | None:
    with home.ledger.read() as connection:
        holding, proof = Judgement(connection, rules, lambda origin: _NO_FEED, [case]).foresee(case)
    return Match(holding.id, proof) if holding else None


def _examine(file: _File) -> tuple[Structure, Text]:
    structure = read_within_limits(len(file.data), lambda: file.data, file.options)
    structure.members = []
    return structure, normalised_text.text_from(structure, file.normaliser, None, file.extractor)


def _look(file: _File) -> bytes | None:
    return look_of(lambda: file.data, file.options)


def _variant(home: Home, rules: Rules, case: Case, file: _File, *, plain: bool) -> int | None:
    assert case.text_hash
    with home.ledger.read() as connection:
        peers = contents.peers(connection, [case.text_hash], rules.normaliser).get((case.owner, case.text_hash), [])
        jobs = contents.origins_of(connection, [peer.id for peer in peers if not seen(peer)])
    looks = looks_at(home, jobs)
    own = None
    if peers and not plain:
        ((_, own),) = home.workers.map(_look, [file], [len(file.data)])
    arrival = Peer(case.owner, case.text_hash, _UNSTORED, _UNSTORED, plain, own if isinstance(own, bytes) else None)
    return variant_among(arrival, [peer._replace(look=looks.get(peer.id, peer.look)) for peer in peers])
