"""Turns all that a file shows into the cells that are stored for comparing it."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from dedup_assets.invoices.contents import UNREAD_WRITING, PageCell, Zone, digest, pack, unpack
from dedup_assets.invoices.invoice import Invoice
from dedup_assets.invoices.page.layout import CONFIDENT, MAX_LINE, PageLines, TextLine, shown_blocks
from dedup_assets.invoices.page.parts import ParsedPage
from dedup_assets.records import Kind, Structure


def cells_of(pages: Iterable[PageLines], zones: Mapping[TextLine, Zone]) -> list[PageCell]:
    """The pages' cells, row by row. A line without a zone is part of an enclosure."""
    rows = (row for page in pages for row in page.rows)
    return [
        PageCell(line.text, line.page, number, zones.get(line, Zone.ENCLOSURE), line.confident())
        for number, row in enumerate(rows)
        for line in row
    ]


def zones_of(
    part: list[ParsedPage], header: list[TextLine], buyer: set[TextLine], total: TextLine | None
) -> dict[TextLine, Zone]:
    """The zones on the invoice's own pages: up to that of its total, and any later one that says that it continues."""
    last = total.page if total else part[-1].page.number
    own = [parsed.page for parsed in part if parsed.page.number <= last or parsed.continues]
    start = max(((line.page, line.middle) for line in (*header, *buyer)), default=(0, 0))
    end = (total.page, total.middle) if total else start
    zones = {
        line: Zone.ITEMS if start < (line.page, line.middle) < end else Zone.OTHER
        for page in own
        for line in page.lines
    }
    return zones | dict.fromkeys(buyer, Zone.BUYER)


def with_remainder(invoice: Invoice, structure: Structure) -> Invoice:
    """Adds what the readers of fields pass over: comments, a mail's header, unread pages, links and attachments."""
    contents = unpack(invoice.evidence.wording)
    if contents.syntax and structure.media_type.endswith("/xml"):
        return invoice
    laid_out = {id(block) for block in shown_blocks(structure)} if contents.cells else set()
    attachments = [entry for entry in structure.unseen if entry.startswith("attachment ")]
    # An e-invoice that is the only attachment is compared by what it says, not by its bytes.
    unread = [entry for entry in structure.unseen if not (contents.syntax and attachments == [entry])]
    cells = list(contents.cells)
    for block in structure.blocks:
        lines = block.text.split("\n")
        if id(block) in laid_out and block.kind not in (Kind.COMMENT, Kind.DELETED):
            unread += [digest("text", [line]) for line in lines if len(line) > MAX_LINE]
            continue
        zone = Zone.ENCLOSURE if contents.cells and block.kind is not Kind.COMMENT else Zone.OTHER
        doubted = {at for at, confidence in enumerate(block.confidences) if confidence < CONFIDENT}
        for at, line in enumerate(lines):
            cells.append(PageCell(line, block.page, cells[-1].row + 1 if cells else 0, zone, at not in doubted))
    unread += [UNREAD_WRITING] * any(0 in block.confidences for block in structure.blocks)
    whole = replace(contents, cells=cells, links=sorted(set(structure.links)), unread=contents.unread + unread)
    ocr = invoice.evidence.ocr or any(block.confidences for block in structure.blocks)
    return replace(invoice, evidence=replace(invoice.evidence, ocr=ocr, wording=pack(whole)))
