"""Loads the text and traits on which documents are compared, and names the version of that comparison."""

import re
from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter

from msgspec import msgpack
from sqlalchemy import Connection
from xxhash import xxh3_64_intdigest

from dedup_assets.formats import type_name
from dedup_assets.ids import digest
from dedup_assets.invoices import Invoice, read_invoice
from dedup_assets.records import DocumentState, NormalisedText, Structure
from dedup_assets.settings import Settings
from dedup_assets.stages.boilerplate.bodies import PackedTexts, source_id
from dedup_assets.stages.boilerplate.queries import load_models
from dedup_assets.stages.near_duplicate_groups.queries import DocumentToGroup, load
from dedup_assets.store import contents
from dedup_assets.store.sql.bulk import batched_by_weight
from dedup_assets.text.boilerplate import BoilerplateModel, fingerprint_text
from dedup_assets.text.similarity.thresholds import GroupingInput

BOILERPLATE_VERSION = "1"
"""Raise it when text.repetition would learn other paragraphs, or text.furniture would take others out of a body."""
FINGERPRINT_VERSION = "3"
"""Raise it when the same text would get other shingles or keys, or the same documents other groups or parts."""

_TEXTS_AT_ONCE, _CHARACTERS_AT_ONCE = 4_096, 16_000_000
_AFTER_THE_STEM = re.compile(r"(?: \(\d{1,3}\)|\(\d{1,3}\))(?:\.\w{1,5})?$|\.\w{1,5}$")


def grouping_version(settings: Settings) -> str:
    """Returns what `documents.grouped` holds for a document that is up to date."""
    grouping = settings.grouping
    if not grouping.enabled:
        return f"{BOILERPLATE_VERSION} off"
    thresholds = grouping.threshold, sorted(grouping.thresholds.items()), grouping.conversion_allowance
    return f"{BOILERPLATE_VERSION} {FINGERPRINT_VERSION} {digest(repr(thresholds))[:8]}"


def text_digest(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="replace")) >> 1


def load_grouping_inputs(connection: Connection, documents: Sequence[DocumentToGroup]) -> list[GroupingInput]:
    """Loads what these documents are compared on, under their sources' current boilerplate models."""
    texts = PackedTexts.load(connection, [(each.content, each.source) for each in documents])
    packed = contents.invoices_of(connection, [each.content for each in documents])
    invoices = {content: msgpack.decode(each, type=Invoice) for content, each in packed.items()}
    return [
        GroupingInput(
            each.owner,
            *text_and_type(text, model, each.media_type or "", invoices.get(each.content)),
            f"{_stem(each.location)}\0{each.media_type}\0{each.title}",
            each.picture_hash,
            "ocr" in each.flags.split(),
            each.content in invoices,
        )
        for each, (text, model) in zip(documents, texts, strict=True)
    ]


def live_inputs(
    connection: Connection, ids: Collection[int]
) -> Iterator[tuple[list[DocumentToGroup], list[GroupingInput]]]:
    """Yields those of the documents that are live, with what they are compared on, in batches that fit in memory."""
    live = [each for each in load(connection, ids) if each.state == DocumentState.LIVE]
    for batch in batched_by_weight(live, attrgetter("length"), _TEXTS_AT_ONCE, _CHARACTERS_AT_ONCE):
        yield batch, load_grouping_inputs(connection, batch)


def unstored_input(
    connection: Connection, owner: str, structure: Structure, text: NormalisedText, feed: str
) -> GroupingInput:
    """Returns what a file would be compared on if it came through `feed`."""
    source, invoice = source_id(owner, feed), read_invoice(structure) if structure.embedded_xml else None
    model = load_models(connection, [source]).get(source, {})
    compared = text_and_type(text, model, structure.media_type, invoice)
    return GroupingInput(owner, *compared, "", structure.picture_hash, "ocr" in structure.flags, bool(invoice))


def text_and_type(
    text: NormalisedText, model: BoilerplateModel, media_type: str, invoice: Invoice | None
) -> tuple[str, str]:
    """Returns the text that a file is compared on, and the type whose threshold applies.

    An e-invoice is compared by what its XML states. Markup would part its syntaxes, and its XML from its PDF.
    """
    if invoice:
        from dedup_assets.invoices.einvoice.words import einvoice_words

        if stated := einvoice_words(invoice):
            return stated, type_name("application/xml")
    return fingerprint_text(text, model), type_name(media_type)


def _stem(location: str) -> str:
    """`Report (2).pdf` and `report.pdf?page=1` have the stem `report`."""
    return _AFTER_THE_STEM.sub("", location.rpartition("/")[2].rsplit("?", 1)[0], count=1).casefold()
