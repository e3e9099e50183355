"""Screens documents for bills, and passes those whose invoices have come: attached to them, or as other documents."""

from collections.abc import Collection, Sequence

from msgspec import msgpack
from sqlalchemy import Connection, select

from dedup_assets.invoices.invoice import FieldOrigin, Invoice
from dedup_assets.invoices.notices.bills import is_mail, screen
from dedup_assets.invoices.notices.quoted import QuotedInvoices
from dedup_assets.invoices.notices.signs import ABOUT_OTHER_INVOICES, BillSign
from dedup_assets.records import Structure
from dedup_assets.stages.unique_documents.rules import MatchRules, decode_invoices
from dedup_assets.store import blobs, claims, documents
from dedup_assets.store.publishing.outbox import Loadable
from dedup_assets.store.schema.intake import contents, members
from dedup_assets.store.sql.bulk import KEYS, batched_by_weight, for_keys

_FILES_AT_ONCE = 500
_CHARACTERS_AT_ONCE = 4_000_000
_MOST_WITH_NUMBER = 50
_MEMBERS = select(*contents.c["id", "invoice", "members"]).where(
    members.c.container.in_(KEYS), contents.c.id == members.c.content
)


def find_signs(
    connection: Connection, rules: MatchRules, rows: Sequence[Loadable], expected: Collection[int]
) -> dict[int, BillSign]:
    """Returns the sign of each document that may be a bill. The `expected` came through a feed for invoices alone."""
    found = {}
    for batch in batched_by_weight(rows, lambda row: row.length, _FILES_AT_ONCE, _CHARACTERS_AT_ONCE):
        structures = blobs.load_structures(connection, {row.content for row in batch})
        for row in batch:
            invoice = next(iter(decode_invoices(row.invoices)), None)
            structure = structures.get(row.content)
            if sign := _sign(connection, rules, row, structure, invoice) if structure else None:
                found[row.id] = sign
            elif row.id in expected and not invoice and not row.members:
                found[row.id] = BillSign.EXPECTED
    return found


def _sign(
    connection: Connection, rules: MatchRules, row: Loadable, structure: Structure, invoice: Invoice | None
) -> BillSign | None:
    sign = screen(structure, invoice.kind if invoice else None)
    # A mail or an archive that is past a limit is flagged as a delivery, and its files were never taken out.
    if sign is BillSign.UNREADABLE or (row.members and "unreadable" in row.flags.split()):
        return BillSign.UNREADABLE
    if sign and row.members and is_mail(structure) and _brings_bill(connection, row.content):
        return None
    if sign in ABOUT_OTHER_INVOICES:
        quoted = QuotedInvoices(structure, invoice)
        known = _invoices_numbered(connection, rules, row.owner, quoted.numbers)
        if sign is not BillSign.REMINDER:
            # A person who made an invoice of such a file may have given it the account's number, which all have.
            known = [each for each in known if not _is_made_by_reviewer(each)]
        return None if quoted.are_among(known, since_first=sign is BillSign.STATEMENT) else sign
    return sign


def _brings_bill(connection: Connection, mail: int) -> bool:
    """Whether an attachment is an invoice, may be a bill, or holds further files. The mail then only covers it."""
    for attachment in for_keys(connection, _MEMBERS, [mail]):
        invoice = msgpack.decode(attachment.invoice, type=Invoice) if attachment.invoice else None
        if attachment.members or (invoice and invoice.payable):
            return True
        structure = blobs.load_structures(connection, [attachment.id]).get(attachment.id)
        if structure and screen(structure, invoice.kind if invoice else None):
            return True
    return False


def _invoices_numbered(connection: Connection, rules: MatchRules, owner: str, numbers: Sequence[str]) -> list[Invoice]:
    """Returns the owner's live invoices and paid history with the digits of one of these numbers, of any supplier."""
    keys = {key for number in numbers for key in rules.number_keys(owner, number)}
    found = set().union(*claims.invoices_with_keys(connection, keys, _MOST_WITH_NUMBER).values())
    return [each for row in documents.rows(connection, found).values() for each in decode_invoices(row.invoices)]


def _is_made_by_reviewer(invoice: Invoice) -> bool:
    return "kind" in invoice.places and invoice.places["kind"].origin is FieldOrigin.REVIEWER
