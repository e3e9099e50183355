"""One reading of an invoice, in the forms in which it is compared and indexed."""

from datetime import date
from functools import lru_cache

from msgspec import Struct
from rapidfuzz.distance import OSA, LCSseq

from dedup_assets.invoices.contents import Zone, digest, unpack
from dedup_assets.invoices.currencies import decimals_of
from dedup_assets.invoices.invoice import FieldOrigin, Invoice, InvoiceKind
from dedup_assets.invoices.matching.master import VendorMaster, tax_id_key, vendor_key
from dedup_assets.invoices.matching.number_forms import NumberForms, number_forms
from dedup_assets.invoices.numbers import loose_key
from dedup_assets.invoices.spelling import compact
from dedup_assets.invoices.suppliers import LEGAL_FORMS, normalise_supplier, supplier_words

_ARTICLES = frozenset({"the", "firma", "fa", "messrs", "ste", "societe"})
_INITIAL_LETTERS = 3
_MOST_DECIMALS = 4
_MOST_ACCOUNTS = 4


class SupplierName(Struct, frozen=True):
    key: str
    """Equal for the spellings of one name."""
    words: tuple[str, ...]
    """Without article and legal form."""
    stem: str
    initials: frozenset[str]
    """How it starts, with and without a person's initials. Names that resemble each other share one of them."""

    def resembles(self, other: "SupplierName") -> bool:
        """Whether one is the other cut short, abbreviated, mistyped or with another legal form."""
        if self.initials.isdisjoint(other.initials):
            return False
        short, long = sorted((self, other), key=lambda name: (len(name.stem), name.stem))
        # One letter makes another short first word, and many firms share the rest: `Hall Cleaning`, `Hale Cleaning`.
        mistyped = len(short.words[0]) > 4 or short.words[0] == long.words[0]
        mistyped = mistyped and OSA.distance(short.stem, long.stem) == 1
        return long.stem.startswith(short.stem) or mistyped or _abbreviates(short.words, long.words)


class Traits(Struct, kw_only=True):
    invoice: Invoice
    names: frozenset[SupplierName]
    """As it is written, and as the vendor master has it."""
    vendor: str | None
    tax_ids: frozenset[str]
    accounts: frozenset[str]
    number: NumberForms | None
    day: date | None
    total: int | None
    """Without its sign, since a credit note is printed with either, and in the same unit for every currency."""
    order: str | None

    @property
    def supplier_marks(self) -> list[str]:
        """Two invoices whose suppliers are the same, or nearly, share one of these."""
        marks = {f"name {initial}" for name in self.names for initial in name.initials}
        return [*marks, *self.tax_ids, *self.accounts, *([f"vendor {self.vendor}"] if self.vendor else [])]

    @property
    def wording(self) -> str | None:
        """A digest of all that its own pages or its XML say, but for its number."""
        packed, number = self.invoice.evidence.wording, self.invoice.number
        return _wording(packed, number) if packed and number else None

    @property
    def is_credit(self) -> bool:
        return self.invoice.kind == InvoiceKind.CREDIT_NOTE or (self.invoice.total_minor or 0) < 0

    @property
    def may_be_posted(self) -> bool:
        """Whether its date may be that of a ledger's posting. Lists of paid invoices do not always say so."""
        return self.invoice.date_is_posting or self.invoice.fields_only

    @property
    def number_is_scanned(self) -> bool:
        place = self.invoice.places.get("number")
        origin = place.origin if place else None
        return origin == FieldOrigin.OCR or (origin == FieldOrigin.LEARNED and self.invoice.evidence.ocr)


def traits_of(invoice: Invoice, master: VendorMaster, owner: str) -> Traits:
    entry, details = master.find(owner, invoice), invoice.details
    names = filter(None, (invoice.supplier, entry.name if entry else None))
    vendor = invoice.vendor_id or (entry.vendor_id if entry else None)
    tax_ids = filter(None, (details.supplier_tax_id, *(entry.tax_ids if entry else ())))
    scale = 10 ** (_MOST_DECIMALS - decimals_of(invoice.currency))
    return Traits(
        invoice=invoice,
        names=frozenset(name for name in map(supplier_name, names) if name.key),
        vendor=vendor_key(vendor) if vendor else None,
        tax_ids=frozenset(filter(None, map(tax_id_key, tax_ids))),
        accounts=frozenset(accounts_of(invoice)[:_MOST_ACCOUNTS]),
        number=number_forms(invoice.number) if invoice.number else None,
        day=invoice.issued_on,
        total=None if invoice.total_minor is None else abs(invoice.total_minor) * scale,
        order=loose_key(details.order_number) or None if details.order_number else None,
    )


def accounts_of(invoice: Invoice) -> list[str]:
    """The bank accounts that an invoice names, the one to pay into first."""
    return list(dict.fromkeys(filter(None, (invoice.details.bank_account, *invoice.evidence.accounts))))


@lru_cache(maxsize=32_768)
def supplier_name(name: str) -> SupplierName:
    every = supplier_words(name)
    words = [word for word in every if word not in LEGAL_FORMS and word not in _ARTICLES] or every
    stem, first_long = "".join(words), next((word for word in words if len(word) >= _INITIAL_LETTERS), "")
    initials = frozenset({stem[:_INITIAL_LETTERS], first_long[:_INITIAL_LETTERS]} - {""})
    return SupplierName(normalise_supplier(name), tuple(words), stem, initials)


@lru_cache(maxsize=256)
def _wording(packed: bytes, number: str) -> str | None:
    contents = unpack(packed)
    texts = [each.text for each in contents.cells if each.zone is not Zone.ENCLOSURE]
    texts += (each.text for each in contents.values)
    return digest("wording", (compact(text).replace(compact(number), "") for text in texts)) if texts else None


def _abbreviates(short: tuple[str, ...], long: tuple[str, ...]) -> bool:
    """Whether the words of `short` are among those of `long`, in order: the first in full, the rest maybe cut."""
    remaining = iter(long)
    return short[0] in remaining and all(
        any(word[0] == full[0] and LCSseq.similarity(word, full) == len(word) for full in remaining)
        for word in short[1:]
    )
