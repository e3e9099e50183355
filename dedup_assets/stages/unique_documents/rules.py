"""The proofs as configured: which keys a delivery claims and is looked up by, and under which versions."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

import msgspec

from dedup_assets import formats, invoices, proofs
from dedup_assets.formats.base import ReadOptions
from dedup_assets.invoices import FieldOrigin, Invoice
from dedup_assets.invoices.corrections import with_corrections
from dedup_assets.invoices.learning.learned import Learned
from dedup_assets.records import NO_OWNER, SAME_BYTES, SAME_INVOICE
from dedup_assets.settings import Company, Settings
from dedup_assets.stages.normalised_text import stage as normalised_text
from dedup_assets.stages.unique_documents.queries import DeliveryFacts
from dedup_assets.store.claims import ClaimKey

decode_invoice = msgspec.msgpack.Decoder(Invoice).decode
_INVOICES = msgspec.msgpack.Decoder(list[Invoice])


class KeyedInvoice(NamedTuple):
    """One reading of an invoice. It has a claim key only if its fields are complete and sure."""

    fields: Invoice
    key: ClaimKey | None


def decode_invoices(packed: bytes | None) -> list[Invoice]:
    """Decodes a document's `invoices`."""
    return _INVOICES.decode(packed) if packed else []


def is_exempt(owner: str, flags: str) -> bool:
    """Whether a delivery is matched with nothing: it is ownerless, forced or split."""
    return owner == NO_OWNER or (flags != "" and not {"forced", "split"}.isdisjoint(flags.split()))


def salted(salt: str, keys: Iterable[bytes]) -> set[bytes]:
    """Mixes an owner, or a company group, into keys. No owner gives no keys."""
    prefix = f"{salt}\0".encode()
    return set() if salt == NO_OWNER else {blake2b(prefix + key, digest_size=12).digest() for key in keys}


class MatchRules:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.proofs = proofs.enabled(settings)
        self.same_invoice = settings.proofs.is_on(SAME_INVOICE)
        self.matcher = invoices.InvoiceMatcher(settings.invoices)
        self.normaliser = normalised_text.version(settings)
        # The vendor master shapes how invoices are matched, though not how they are read.
        self._invoice_version = ".".join(
            filter(None, (invoices.reading_version(settings), self.matcher.master.version))
        )
        self._companies = settings.invoices.companies
        self._groups = {each.owner: each.group for each in self._companies if each.group}
        self.version = f"{self.normaliser} {self._invoice_version}"
        self._options = ReadOptions(settings.limits, settings.reading)

    def awaits_variant(self, delivery: DeliveryFacts) -> bool:
        """Whether the delivery's file can be compared with others, and has not been."""
        comparable = delivery.leads is not None and delivery.owner != NO_OWNER
        return comparable and delivery.variant is None and delivery.normaliser == self.normaliser

    def can_check(self, delivery: DeliveryFacts) -> bool:
        """False if normalising the delivery's file, or comparing it, has failed."""
        return delivery.normaliser == self.normaliser and not self.awaits_variant(delivery)

    def awaits_reader(self, delivery: DeliveryFacts) -> bool:
        """Whether an earlier reader has read the delivery's file, so that `reprocess` will read it again."""
        return delivery.reader != formats.reader_version(delivery.media_type, self._options)

    def file_keys(self, delivery: DeliveryFacts) -> list[ClaimKey]:
        """Returns the claim keys of the delivery's bytes and of its variant."""
        keys = [ClaimKey(delivery.sha256, delivery.owner, SAME_BYTES, "sha256")]
        if is_exempt(delivery.owner, delivery.flags):
            return keys if delivery.keeps_bytes and delivery.owner != NO_OWNER else []
        if delivery.variant and delivery.normaliser == self.normaliser:
            # Several proofs may have joined a variant's files, so its claim names none.
            keys.append(ClaimKey(delivery.variant.to_bytes(8, signed=True), delivery.owner, "variant", self.normaliser))
        return keys

    def invoice_of(self, delivery: DeliveryFacts, locale: str | None) -> KeyedInvoice | None:
        """Returns the file's invoice, overlaid with what lessons gave, the manifest's fields and a reviewer's."""
        invoice = decode_invoice(delivery.invoice) if delivery.invoice else None
        if invoice and delivery.learned:
            invoice = Learned.decode(delivery.learned).laid_over(invoice)
        # A row that lists a mail or an archive cannot say which of its files the fields belong to.
        if delivery.metadata != "{}" and delivery.parent is None and not delivery.members:
            fields, alone = msgspec.json.decode(delivery.metadata), "fields_only" in delivery.flags
            invoice = invoices.override_fields(
                invoice, fields, origin=FieldOrigin.MANIFEST, locale=locale, fields_only=alone
            )
        if delivery.corrections:
            invoice = with_corrections(invoice, delivery.corrections, locale)
        return KeyedInvoice(invoice, self.invoice_key(delivery.owner, invoice)) if invoice else None

    def invoice_key(self, owner: str, invoice: Invoice) -> ClaimKey | None:
        key = self.matcher.key(owner, invoice)
        return ClaimKey(key, owner, SAME_INVOICE, self._invoice_version) if key else None

    def index_keys(self, owner: str, invoice: Invoice) -> set[bytes]:
        """Returns the blocking keys under which an invoice is indexed."""
        by_number = self.number_keys(owner, invoice.number) if invoice.payable and invoice.number else set()
        return self._salted(owner, self.matcher.index_keys(owner, invoice)) | by_number

    def number_keys(self, owner: str, number: str) -> set[bytes]:
        """Returns the key by which a reminder finds the invoices with a number's digits, whoever their supplier is."""
        digits = "".join(filter(str.isdigit, number)).replace("0", "")
        return self._salted(owner, {f"quoted {digits}".encode()})

    def lookup_keys(self, owner: str, invoice: Invoice) -> set[bytes]:
        """Returns the blocking keys under which invoices that may be this one are indexed."""
        return self._salted(owner, self.matcher.lookup_keys(owner, invoice))

    def neighbour_keys(self, owner: str, invoice: Invoice) -> set[bytes]:
        """Returns the blocking keys under which the equal bills before and after it would be indexed."""
        return self._salted(owner, self.matcher.neighbour_keys(owner, invoice))

    def group_of(self, owner: str) -> list[Company]:
        """Returns the companies of the owner's group, or none."""
        group = self._groups.get(owner)
        return [each for each in self._companies if group and each.group == group]

    def _salted(self, owner: str, keys: set[bytes]) -> set[bytes]:
        scope = f"group {self._groups[owner]}" if owner in self._groups else f"owner {owner}"
        return set() if owner == NO_OWNER else salted(f"{self._invoice_version} {scope}", keys)
