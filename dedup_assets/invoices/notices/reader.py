"""Adds to an invoice what its text says about other invoices, and about paying it."""

from msgspec.structs import replace

from dedup_assets.invoices.contents import Zone, unpack
from dedup_assets.invoices.invoice import Invoice
from dedup_assets.invoices.notices.not_owed import find_not_owed
from dedup_assets.invoices.notices.references import find_references
from dedup_assets.invoices.notices.wording import labelled_values, rows_of, sentences_of
from dedup_assets.records import Block, Kind, Structure


def with_notices(invoice: Invoice, structure: Structure) -> Invoice:
    """The invoice with the `references` and `not_owed` of its pages and its XML's notes, after those that it has."""
    contents = unpack(invoice.evidence.wording)
    notes = [each.text for each in contents.values if each.zone is Zone.OTHER and each.topic == "text"]
    shown = structure.blocks if contents.cells else []
    sentences = sentences_of([*shown, *(Block(Kind.NOTE, note) for note in notes)])
    rows = rows_of(contents.cells)
    own_pages = {0, *(cell.page for cell in contents.cells if cell.zone is not Zone.ENCLOSURE)}
    return replace(
        invoice,
        references=find_references(invoice, [*sentences, *labelled_values(rows)]),
        not_owed=find_not_owed(invoice, sentences, rows, own_pages),
    )
