"""Adds to an invoice's wording all of its file that the readers of fields pass over."""

from itertools import chain, repeat

from msgspec.structs import replace

from dedup_assets.invoices.comparison.wording import Cell, Zone, digest, pack, unpack
from dedup_assets.invoices.invoice import Invoice
from dedup_assets.invoices.page.layout import CONFIDENT, MAX_LINE
from dedup_assets.invoices.page.reader import shown_blocks
from dedup_assets.records import Block, Kind, Structure


def with_remainder(invoice: Invoice, structure: Structure) -> Invoice:
    """Comments, a mail's header, pages that were not read as an invoice, links, and what is attached."""
    wording = unpack(invoice.evidence.wording)
    if wording.syntax and structure.media_type.endswith("/xml"):
        return invoice
    laid_out = {id(block) for block in shown_blocks(structure)} if wording.cells else set()
    cells, unread = list(wording.cells), wording.unread + _unseen(structure, einvoice=bool(wording.syntax))
    for block in structure.blocks:
        if id(block) not in laid_out or block.kind in (Kind.COMMENT, Kind.DELETED):
            zone = Zone.ENCLOSURE if wording.cells and block.kind is not Kind.COMMENT else Zone.OTHER
            cells += _cells(block, cells[-1].row + 1 if cells else 0, zone)
        elif len(block.text) > MAX_LINE:
            unread += [digest("text", [line]) for line in block.text.split("\n") if len(line) > MAX_LINE]
    whole = replace(wording, cells=cells, links=sorted(set(structure.links)), unread=unread)
    ocr = invoice.evidence.ocr or any(block.confidences for block in structure.blocks)
    return replace(invoice, evidence=replace(invoice.evidence, ocr=ocr, wording=pack(whole)))


def _cells(block: Block, first_row: int, zone: Zone) -> list[Cell]:
    lines = block.text.split("\n")
    sure = [each >= CONFIDENT for each in block.confidences]
    pairs = enumerate(zip(lines, chain(sure, repeat(True)), strict=False), first_row)
    return [Cell(line, block.page, row, zone, is_sure) for row, (line, is_sure) in pairs]


def _unseen(structure: Structure, *, einvoice: bool) -> list[str]:
    """An e-invoice that is the only attachment is compared by what it says, not by its bytes."""
    attachments = [entry for entry in structure.unseen if entry.startswith("attachment ")]
    read = attachments if einvoice and len(attachments) == 1 else []
    return [entry for entry in structure.unseen if entry not in read]
