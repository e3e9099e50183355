"""Loads the text and traits on which documents are compared, and names the version of that comparison."""

import re
from collections.abc import Sequence

from msgspec import msgpack
from sqlalchemy import Connection
from xxhash import xxh3_64_intdigest

from dedup_assets.formats import type_name
from dedup_assets.ids import digest
from dedup_assets.invoices import Invoice
from dedup_assets.records import NormalisedText
from dedup_assets.settings import Settings
from dedup_assets.stages.boilerplate.bodies import load_texts_and_models
from dedup_assets.stages.near_duplicate_groups.queries import DocumentToGroup
from dedup_assets.store import contents
from dedup_assets.text.boilerplate import BoilerplateModel, fingerprint_text
from dedup_assets.text.similarity.thresholds import GroupingInput

BOILERPLATE_VERSION = "1"
"""Raise it when text.repetition would learn other paragraphs, or text.furniture would take others out of a body."""
FINGERPRINT_VERSION = "3"
"""Raise it when the same text would get other shingles or keys, or the same documents other groups or parts."""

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
    texts = load_texts_and_models(connection, [(each.content, each.source) for each in documents])
    packed = contents.invoices_of(connection, [each.content for each in documents])
    invoices = {content: msgpack.decode(each, type=Invoice) for content, each in packed.items()}
    return [
        GroupingInput(
            each.owner,
            *text_and_type(text, model, each.media_type or "", invoices.get(each.content)),
            f"{_stem(each.location)}\0{each.media_type}\0{each.title}",
            each.picture_hash,
            "ocr" in each.flags.split(),
        )
        for each, (text, model) in zip(documents, texts, strict=True)
    ]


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
