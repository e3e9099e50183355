"""The proofs as configured: which keys a delivery has, and under which versions."""

from hashlib import blake2b

import msgspec

from dedup_assets import formats, invoices, proofs
from dedup_assets.formats.base import ReadOptions
from dedup_assets.invoices import Invoice, Origin
from dedup_assets.records import NO_OWNER, SAME_BYTES, SAME_INVOICE
from dedup_assets.settings import Settings
from dedup_assets.stages.normalised_text import stage as normalised_text
from dedup_assets.stages.unique_documents.queries import Case
from dedup_assets.store.claims import Key

_BYTES_VERSION = "sha256"
_VARIANT = "variant"
"""Stands for the proof in the claim on a variant, whose contents may have been joined by several."""
_READING = msgspec.msgpack.Decoder(Invoice)
_READINGS = msgspec.msgpack.Decoder(list[Invoice])


def readings_of(packed: bytes | None) -> list[Invoice]:
    """From a document's `invoices`."""
    return _READINGS.decode(packed) if packed else []


def exempt(owner: str, flags: str) -> bool:
    """Whether a delivery is matched with nothing and claims nothing."""
    return owner == NO_OWNER or (flags != "" and not {"forced", "split"}.isdisjoint(flags.split()))


class Rules:
    def __init__(self, settings: Settings) -> None:
        self.proofs = proofs.enabled(settings)
        self.same_invoice = settings.proofs.is_on(SAME_INVOICE)
        self.matcher = invoices.Matcher(settings.invoices)
        self.normaliser = normalised_text.version(settings)
        self._invoices = invoices.version(settings)
        self.version = f"{self.normaliser} {self._invoices}"
        self._options = ReadOptions(settings.limits, settings.reading)

    def awaits_variant(self, case: Case) -> bool:
        return case.variant is None and case.leads is not None and case.owner != NO_OWNER and self._is_current(case)

    def can_check(self, case: Case) -> bool:
        """False if normalising it, or comparing it, has broken."""
        return self._is_current(case) and not self.awaits_variant(case)

    def _is_current(self, case: Case) -> bool:
        return case.normaliser == self.normaliser

    def awaits_reader(self, case: Case) -> bool:
        """Whether `reprocess` is still to read its file again."""
        return case.reader != formats.reader_version(case.media_type, self._options)

    def keys(self, case: Case) -> list[Key]:
        """That of its bytes, and that of its variant."""
        if exempt(case.owner, case.flags):
            return []
        keys = [Key(case.sha256, case.owner, SAME_BYTES, _BYTES_VERSION)]
        if case.variant and self._is_current(case):
            keys.append(Key(case.variant.to_bytes(8, "big", signed=True), case.owner, _VARIANT, self.normaliser))
        return keys

    def reading(self, case: Case, locale: str | None) -> Invoice | None:
        """The file's invoice, under the manifest's fields, under a reviewer's."""
        invoice = _READING.decode(case.invoice) if case.invoice else None
        # A row that lists a mail or an archive cannot say which of its files the fields belong to.
        if case.metadata != "{}" and case.parent is None and not case.members:
            fields, alone = msgspec.json.decode(case.metadata), "fields_only" in case.flags
            invoice = invoices.with_fields(invoice, fields, origin=Origin.MANIFEST, locale=locale, fields_only=alone)
        if case.corrections:
            fields = msgspec.json.decode(case.corrections)
            invoice = invoices.with_fields(invoice, fields, origin=Origin.REVIEWER, locale=locale)
        return invoice

    def invoice_key(self, owner: str, invoice: Invoice) -> Key | None:
        key = self.matcher.key(owner, invoice)
        return Key(key, owner, SAME_INVOICE, self._invoices) if key else None

    def leads(self, owner: str, invoice: Invoice) -> set[bytes]:
        return self._salted(owner, self.matcher.leads(owner, invoice))

    def probes(self, owner: str, invoice: Invoice) -> set[bytes]:
        return self._salted(owner, self.matcher.probes(owner, invoice))

    def _salted(self, owner: str, parts: set[bytes]) -> set[bytes]:
        salt = f"{self._invoices} {owner}".encode()
        return set() if owner == NO_OWNER else {blake2b(salt + part, digest_size=12).digest() for part in parts}
