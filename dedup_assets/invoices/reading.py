"""From a file's structure to its invoice."""

from collections.abc import Mapping
from functools import cache
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, Protocol

from msgspec.structs import replace

from dedup_assets.errors import UsageError
from dedup_assets.invoices import suppliers
from dedup_assets.invoices.given import with_fields
from dedup_assets.invoices.invoice import Invoice, Origin
from dedup_assets.invoices.recognition import may_be_einvoice, may_be_invoice
from dedup_assets.plugins import load_plugin
from dedup_assets.records import Structure

if TYPE_CHECKING:
    from dedup_assets.settings import Settings

VERSION = 3
"""Raise it when the same structure gives another invoice, or the same invoice other keys."""


class Extractor(Protocol):
    """A user's own reader of invoice fields. It is made without arguments, once in each process."""

    version: str
    """Raise it when `extract` gives other fields for the same structure."""

    def extract(self, structure: Structure) -> Mapping[str, Any] | None:
        """The fields that it knows, named and spelled like manifest columns, or None to leave the file to us."""
        ...


def version(settings: "Settings") -> str:
    """Changes with all that shapes invoices and their keys. Vendor ids do not."""
    named = settings.invoices.extractor
    aliases = [(entry.owner, entry.name, entry.aliases) for entry in settings.invoices.suppliers if entry.aliases]
    own = (named, _extractor(named).version) if named else None
    return f"{VERSION}.{suppliers.VERSION}.{blake2b(repr((aliases, own)).encode(), digest_size=4).hexdigest()}"


def read_invoice(structure: Structure, locale: str | None = None, extractor: str | None = None) -> Invoice | None:
    """The file's invoice, or None for any other document. `locale` settles what the file leaves ambiguous."""
    invoice = _read(structure, locale)
    if extractor and (fields := _extractor(extractor).extract(structure)):
        invoice = with_fields(invoice, fields, origin=Origin.EXTRACTOR, locale=locale)
    if invoice is None:
        return None
    from dedup_assets.invoices.comparison.remainder import with_remainder

    return with_remainder(invoice, structure)


def is_no_invoice(structure: Structure) -> bool:
    """A cheap test. Where it holds, `read_invoice` finds nothing, unless an extractor of one's own does."""
    return not (structure.embedded_xml or may_be_invoice(structure))


def stack_pages(structure: Structure) -> list[tuple[int, int]]:
    """The first and last page of each invoice in a stack. Empty if the file is none, or its pages do not part them."""
    from dedup_assets.invoices.page.reader import page_ranges

    return page_ranges(structure)


def _read(structure: Structure, locale: str | None) -> Invoice | None:
    stated = _stated(structure) if structure.embedded_xml else None
    if structure.media_type.endswith("/xml") or not may_be_invoice(structure):
        return stated
    from dedup_assets.invoices.hybrid import combine
    from dedup_assets.invoices.page.reader import read_pages

    printed = read_pages(structure, locale)
    return combine(stated, printed, structure) if stated and printed else stated or printed


def _stated(structure: Structure) -> Invoice | None:
    """The same invoice may be attached in two syntaxes; different ones make a stack."""
    candidates = [xml for xml in structure.embedded_xml if may_be_einvoice(xml)]
    if not candidates:
        return None
    from dedup_assets.invoices.einvoice import read_einvoices

    found = [invoice for xml in candidates for invoice in read_einvoices(xml)]
    several = len({(each.number, each.issued_on, each.total_minor) for each in found}) > 1
    return replace(found[0], stack=several or found[0].stack) if found else None


@cache
def _extractor(name: str) -> Extractor:
    extractor: Extractor = load_plugin(name)()
    if not (hasattr(extractor, "version") and hasattr(extractor, "extract")):
        raise UsageError(f"{name} is no invoice extractor: it needs `version` and `extract`")
    return extractor
