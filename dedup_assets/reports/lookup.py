"""What would become of a file if it were delivered. It is judged by the stages' own rules, and nothing is stored."""

import hashlib
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import fields

from dedup_assets import formats
from dedup_assets.home import Home
from dedup_assets.records import Member, Outcome, Structure
from dedup_assets.reports.entities import NearDuplicate
from dedup_assets.settings import FeedSettings
from dedup_assets.stages.extracted_structure.reading import SharedReader
from dedup_assets.stages.jobs import FileTask, read_options
from dedup_assets.stages.normalised_text.stage import Normaliser
from dedup_assets.stages.unique_documents.judgement import BatchJudge
from dedup_assets.stages.unique_documents.queries import DeliveryFacts
from dedup_assets.stages.unique_documents.rules import MatchRules
from dedup_assets.stages.unique_documents.variants import VariantAssigner
from dedup_assets.store import blobs
from dedup_assets.store.contents import ContentJob, StoredText
from dedup_assets.store.views import DocumentRow, document_rows, public_document_ids
from dedup_assets.workers import Failure

_NO_FEED = FeedSettings(location="")
_UNSTORED = -1
"""The row id of a delivery, content and variant that no ledger has."""


class LookupResult(Struct):
    document: DocumentRow | None = None
    """The one that the file is a duplicate of."""
    proof: str | None = None
    near: list[NearDuplicate] = []
    """For a file that is no duplicate: its near-duplicates, the nearest first."""
    flags: list[str] = []
    problem: str | None = None
    members: list[Member] = []
    """Of an archive, which is no document itself. They have not been judged."""


def lookup(home: Home, data: bytes, owner: str, feed: str = "") -> LookupResult:
    """Judges a file without storing it. `feed` names the source whose boilerplate is left out of the comparison."""
    rules = MatchRules(home.settings)
    case = _case(owner, data)
    if match := _find_duplicate(home, rules, case):
        return match
    file = unstored_file(home, data, owner)
    result = read_file(home, file, unpack=True)
    if isinstance(result, Failure):
        return LookupResult(flags=["unreadable", result.cause], problem=result.detail)
    structure, text = result
    if structure.members:
        return LookupResult(flags=structure.flags, problem=structure.problem or None, members=structure.members)
    case.media_type = structure.media_type
    case.normaliser, case.leads, case.invoice = text.normaliser, text.leads, text.invoice
    if rules.awaits_variant(case):
        variants = VariantAssigner(home, rules, file)
        with home.ledger.read() as connection:
            variants.load_blocks(connection, [case])
        variants.compare()
        copy = variants.proved_copy()
        case.variant, case.proof = (copy.first.variant, copy.proof) if copy else (_UNSTORED, None)
    if match := _find_duplicate(home, rules, case):
        return match
    from dedup_assets.stages.near_duplicate_groups.search import find_near_duplicates

    similarities = dict(find_near_duplicates(home, owner, structure, blobs.unpack_text(text.packed), feed))
    with home.ledger.read() as connection:
        names = public_document_ids(connection, similarities)
    near = [NearDuplicate(names[key], similarity) for key, similarity in similarities.items() if key in names]
    return LookupResult(near=near, flags=structure.flags, problem=structure.problem or None)


def unstored_file(home: Home, data: bytes, owner: str = "") -> FileTask:
    return FileTask(
        ContentJob(_UNSTORED, owner, b"", len(data), None, ""), home.files, blobs.pack(data), read_options(home)
    )


def read_file(home: Home, file: FileTask, *, unpack: bool = False) -> tuple[Structure, StoredText] | Failure:
    """Has the workers read a file without its members, unless it is an archive and `unpack` asks for them."""
    formats.preload()
    reader = SharedReader(partial(_with_text, Normaliser.of(home.settings), unpack), home.workers.processes())
    ((_, result),) = home.workers.map(reader, [file])
    return result


def _with_text(
    normaliser: Normaliser, unpack: bool, file: FileTask, structure: Structure, _seconds: float
) -> tuple[Structure, StoredText]:
    if not (unpack and structure.container):
        structure.members = []
    return structure, normaliser.text(structure, file.job.owner, None)


def _case(owner: str, data: bytes) -> DeliveryFacts:
    """Makes the delivery as the judge would find it before it has been read. What is unknown is None or empty."""
    required = (each for each in fields(DeliveryFacts) if each.required)
    values: dict[str, Any] = {each.name: "" if each.type is str else None for each in required}
    values.update(id=_UNSTORED, content=_UNSTORED, outcome=Outcome.PENDING, metadata="{}", members=0)
    values.update(owner=owner, sha256=hashlib.sha256(data).digest(), size=len(data))
    return DeliveryFacts(**values)


def _find_duplicate(home: Home, rules: MatchRules, case: DeliveryFacts) -> LookupResult | None:
    with home.ledger.read() as connection:
        claimant, proof = BatchJudge(connection, rules, lambda origin: _NO_FEED, [case]).find_duplicate(case)
        return LookupResult(document_rows(connection, [claimant.id])[claimant.id], proof) if claimant else None
