"""The proofs as configured: which keys a delivery has, and under which versions."""

from hashlib import blake2b

import msgspec

from dedup_assets import invoices
from dedup_assets.invoices import Invoice, Origin
from dedup_assets.records import NO_OWNER, Proof
from dedup_assets.settings import Settings
from dedup_assets.stages import normalised_text
from dedup_assets.store.claims import Key
from dedup_assets.store.judging import Case

_BYTES_VERSION = "sha256"
_READING = msgspec.msgpack.Decoder(Invoice)
_READINGS = msgspec.msgpack.Decoder(list[Invoice])


def readings_of(packed: bytes | None) -> list[Invoice]:
    """From a document's `invoices`."""
    return _READINGS.decode(packed) if packed else []


def exempt(owner: str, flags: str) -> bool:
    """Whether a delivery is matched with nothing and claims nothing."""
    return owner == NO_OWNER or (flags != "" and not {"forced", "split"}.isdisjoint(flags.split()))


def text_key(text_hash: bytes, variant: int) -> bytes:
    return text_hash + variant.to_bytes(6, "big", signed=True)


class Rules:
    def __init__(self, settings: Settings) -> None:
        self.proofs = settings.proofs
        self.matcher = invoices.Matcher(settings.invoices)
        self.normaliser = normalised_text.version(settings)
        self._invoices = invoices.version(settings)
        self.version = f"{self.normaliser} {self._invoices} {self.proofs.same_text:d}{self.proofs.same_invoice:d}"

    def compares_text(self, case: Case) -> bool:
        return self.proofs.same_text and case.text_hash is not None and case.owner != NO_OWNER

    def can_check(self, case: Case) -> bool:
        """False if normalising it, or looking at it, has broken."""
        return case.normaliser == self.normaliser and not (self.compares_text(case) and case.variant is None)

    def keys(self, case: Case) -> list[Key]:
        """Those of proofs 1 and 2, the strongest first."""
        if exempt(case.owner, case.flags):
            return []
        keys = [Key(case.sha256, case.owner, Proof.SAME_BYTES, _BYTES_VERSION)]
        if self.proofs.same_text and case.text_hash and case.variant and case.normaliser == self.normaliser:
            keys.append(Key(text_key(case.text_hash, case.variant), case.owner, Proof.SAME_TEXT, self.normaliser))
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
        return Key(key, owner, Proof.SAME_INVOICE, self._invoices) if key else None

    def leads(self, owner: str, invoice: Invoice) -> set[bytes]:
        return self._salted(owner, self.matcher.leads(owner, invoice))

    def probes(self, owner: str, invoice: Invoice) -> set[bytes]:
        return self._salted(owner, self.matcher.probes(owner, invoice))

    def _salted(self, owner: str, parts: set[bytes]) -> set[bytes]:
        salt = f"{self._invoices} {owner}".encode()
        return set() if owner == NO_OWNER else {blake2b(salt + part, digest_size=12).digest() for part in parts}
