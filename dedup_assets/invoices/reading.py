"""Reads a file's invoice from its structure."""

from collections.abc import Mapping
from functools import cache
from hashlib import blake2b
from typing import TYPE_CHECKING, Protocol

from msgspec.structs import replace

from dedup_assets.errors import UsageError
from dedup_assets.invoices import suppliers
from dedup_assets.invoices.invoice import FieldOrigin, Invoice
from dedup_assets.invoices.overrides import override_fields
from dedup_assets.invoices.recognition import may_be_einvoice, may_be_invoice
from dedup_assets.plugins import load_plugin
from dedup_assets.records import Structure

if TYPE_CHECKING:
    from dedup_assets.settings import Company, Settings

VERSION = 6
"""Raise it when the same structure gives another invoice, or the same invoice other keys."""


class Extractor(Protocol):
    """A user's own reader of invoice fields. It is made without arguments, once in each process."""

    version: str
    """Raise it when `extract` gives other fields for the same structure."""

    def extract(self, structure: Structure) -> Mapping[str, object] | None:
        """The fields that it knows, named and spelled like manifest columns, or None to leave the file to us."""


def reading_version(settings: "Settings") -> str:
    """A version that changes with all that shapes invoices and their keys. Vendor ids do not."""
    named = settings.invoices.extractor
    aliases = [(entry.owner, entry.name, entry.aliases) for entry in settings.invoices.suppliers if entry.aliases]
    own = (named, _extractor(named).version) if named else None
    shaping = repr((aliases, own, settings.invoices.companies))
    return f"{VERSION}.{suppliers.VERSION}.{blake2b(shaping.encode(), digest_size=4).hexdigest()}"


def read_invoice(
    structure: Structure, locale: str | None = None, extractor: str | None = None, buyer: "Company | None" = None
) -> Invoice | None:
    """The file's invoice, or None for any other document. `locale` resolves what the file leaves ambiguous."""
    fields = _extractor(extractor).extract(structure) if extractor else None
    if not fields and is_no_invoice(structure):
        return None
    from dedup_assets.invoices.hybrid import read_xml_and_pages
    from dedup_assets.invoices.notices.reader import with_notices
    from dedup_assets.invoices.page.cells import with_remainder

    invoice = override_fields(
        read_xml_and_pages(structure, locale, buyer), fields or {}, origin=FieldOrigin.EXTRACTOR, locale=locale
    )
    if invoice is None:
        return None
    # The remainder knows blocks by their identity, which only those of a list have.
    structure = replace(structure, blocks=list(structure.blocks))
    return with_notices(with_remainder(invoice, structure), structure)


def is_no_invoice(structure: Structure) -> bool:
    """A cheap test. Where it holds, `read_invoice` finds nothing, unless a user's extractor does."""
    stated = structure.payment_codes or any(map(may_be_einvoice, structure.embedded_xml))
    return not (stated or may_be_invoice(structure))


def stack_page_ranges(structure: Structure) -> list[tuple[int, int]]:
    """The first and last page of each invoice in a stack. Empty if the file is none, or its pages do not part them."""
    from dedup_assets.invoices.page.reader import page_ranges

    return page_ranges(structure)


@cache
def _extractor(name: str) -> Extractor:
    extractor: Extractor = load_plugin(name)()
    if not (hasattr(extractor, "version") and hasattr(extractor, "extract")):
        raise UsageError(f"{name} is no invoice extractor: it needs `version` and `extract`")
    return extractor
