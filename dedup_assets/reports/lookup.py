"""What would become of a file if it were delivered. It is judged by the stages' own rules, and nothing is stored."""

import hashlib
from functools import partial

from msgspec import Struct

from dedup_assets import formats
from dedup_assets.home import Home
from dedup_assets.records import Outcome, Structure
from dedup_assets.settings import FeedSettings
from dedup_assets.stages.extracted_structure.stage import read_within_limits
from dedup_assets.stages.jobs import FileTask, read_options
from dedup_assets.stages.normalised_text.stage import Normaliser
from dedup_assets.stages.unique_documents.judgement import Judgement
from dedup_assets.stages.unique_documents.queries import Case
from dedup_assets.stages.unique_documents.rules import Rules
from dedup_assets.stages.unique_documents.variants import Variants
from dedup_assets.store import blobs
from dedup_assets.store.contents import Job, Text
from dedup_assets.workers import Failure

_NO_FEED = FeedSettings(location="")
_UNSTORED = -1
"""The row id of a delivery, content and variant that no ledger has."""


class Match(Struct):
    """Documents are named by row id."""

    document: int | None = None
    proof: str | None = None
    near: list[tuple[int, float]] = []
    """For a file that is no duplicate: its near-duplicates, the nearest first."""
    flags: list[str] = []
    problem: str | None = None


def lookup(home: Home, data: bytes, owner: str, feed: str = "") -> Match:
    """`feed` names the source whose boilerplate the file goes without when it is compared."""
    rules = Rules(home.settings)
    case = _case(owner, data)
    if match := _foresee(home, rules, case):
        return match
    file = unstored_file(home, data, owner)
    formats.preload()
    ((_, result),) = home.workers.map(partial(examine, Normaliser.of(home.settings)), [file], [len(data)])
    if isinstance(result, Failure):
        return Match(flags=["unreadable", result.cause], problem=result.detail)
    structure, text = result
    case.media_type, case.normaliser, case.leads, case.invoice = (
        structure.media_type,
        text.normaliser,
        text.leads,
        text.invoice,
    )
    if rules.awaits_variant(case):
        variants = Variants(home, rules, file)
        with home.ledger.read() as connection:
            variants.are_known(connection, [case])
        variants.compare()
        joined = variants.joined()
        case.variant, case.proof = (joined.first.variant, joined.proof) if joined else (_UNSTORED, None)
    if match := _foresee(home, rules, case):
        return match
    from dedup_assets.stages.near_duplicate_groups.nearby import near_to

    near = near_to(home, owner, structure, blobs.unpack_text(text.packed), feed)
    return Match(near=near, flags=structure.flags, problem=structure.problem or None)


def unstored_file(home: Home, data: bytes, owner: str = "") -> FileTask:
    return FileTask(Job(_UNSTORED, owner, b"", len(data), None, ""), home.files, blobs.pack(data), read_options(home))


def examine(normaliser: Normaliser, file: FileTask) -> tuple[Structure, Text]:
    structure = read_within_limits(file.job.size, file.read, file.options)
    structure.members = []
    return structure, normaliser.text(structure, None)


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
        reason=None,
        document=None,
        content=_UNSTORED,
        sha256=hashlib.sha256(data).digest(),
        size=len(data),
        content_flags="",
        members=0,
        media_type="",
        reader="",
        normaliser=None,
        leads=None,
        variant=None,
        proof=None,
        invoice=None,
        corrections=None,
    )


def _foresee(home: Home, rules: Rules, case: Case) -> Match | None:
    with home.ledger.read() as connection:
        holding, proof = Judgement(connection, rules, lambda origin: _NO_FEED, [case]).foresee(case)
    return Match(holding.id, proof) if holding else None
