"""Fills arrivals/ with three days of made-up documents for two owners, in every kind of copy."""

import io
import sys
import zipfile
from email.message import EmailMessage
from pathlib import Path
from textwrap import wrap

import pymupdf

RULES = """Workshop rules

Nobody works alone at the band saw or the planer. Before a machine is started, its guard is checked and the dust
extraction is switched on. A blade that has been changed is entered in the book by the door, with the date.

Timber is stored flat, on battens, and never against the radiators. Offcuts shorter than a forearm go into the
kindling bin; longer ones are sorted by species. Oily rags are spread out to dry in the yard, since a heap of them
can catch fire by itself.

The last to leave closes the windows, turns off the compressor at the wall and locks the finishing room."""

TERMS = """Delivery terms

Orders placed before noon leave the yard on the next working day. Within the town, delivery is free for orders over
250 pounds; smaller orders are charged 18 pounds. The driver unloads at the kerb and waits for up to twenty minutes.

Boards are to be counted and looked over on arrival. Damage is reported within 3 days, with a photograph, and we then
replace the boards or refund them as the customer prefers. Timber that has been cut to size cannot be returned.

Prices hold for thirty days from the date of a quotation, and do not include the hire of a crane."""

MINUTES = """Minutes of the spring meeting

The oven on the left is to be serviced before Easter. Rye loaves sold out on nine Saturdays of twelve, so the batch
grows by a tray. The market stall moves to the north side of the square, where there is shade until eleven."""


def save(document: pymupdf.Document, producer: str) -> bytes:
    document.set_metadata({"producer": producer})
    return document.tobytes(deflate=True, no_new_id=True)


def pdf(text: str, producer: str = "Writer") -> bytes:
    document = pymupdf.open()
    lines = [line for paragraph in text.split("\n\n") for line in (*wrap(paragraph, 85), "")]
    document.new_page().insert_text((60, 80), lines, fontsize=11)
    return save(document, producer)


def html(text: str) -> bytes:
    body = "".join(f"<p>{paragraph}</p>" for paragraph in text.split("\n\n"))
    return f"<!DOCTYPE html><html><body>{body}</body></html>".encode()


def scan(original: bytes) -> bytes:
    return pymupdf.open(stream=original)[0].get_pixmap(dpi=130, colorspace="gray").tobytes("jpeg", jpg_quality=70)


def invoice(number: str, boards: int, stamp: str = "") -> bytes:
    net = boards * 42
    rows = [
        ("Example Timber Ltd", ""),
        ("1 Sawmill Lane, Exampleton", ""),
        ("", ""),
        ("INVOICE", ""),
        (f"Invoice number: {number}", ""),
        ("Invoice date: 27 February 2026", ""),
        ("", ""),
        ("Bill to: Example Joinery", ""),
        ("", ""),
        (f"Oak boards, {boards} at 42.00", f"{net:,.2f}"),
        ("Subtotal", f"{net:,.2f}"),
        ("VAT 20%", f"{net * 0.2:,.2f}"),
        ("Total", f"GBP {net * 1.2:,.2f}"),
        ("", ""),
        ("Payable within 30 days.", stamp),
    ]
    document = pymupdf.open()
    page = document.new_page()
    for position, (left, right) in enumerate(rows):
        page.insert_text((60, 80 + 20 * position), left, fontsize=11)
        page.insert_text((430, 80 + 20 * position), right, fontsize=11)
    return save(document, "Accounts")


def archive(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        for name, data in members.items():
            file.writestr(zipfile.ZipInfo(name, (2026, 3, 3, 9, 0, 0)), data)
    return buffer.getvalue()


def mail(subject: str, text: str, name: str, attachment: bytes) -> bytes:
    message = EmailMessage()
    message["From"], message["To"] = "accounts@timber.example", "office@joinery.example"
    message["Subject"], message["Date"] = subject, "Tue, 03 Mar 2026 10:15:00 +0000"
    message.set_content(text)
    message.add_attachment(attachment, "application", "pdf", filename=name)
    message.set_boundary("part")
    return message.as_bytes()


def arrivals() -> dict[str, bytes]:
    rules, terms, bill = pdf(RULES), pdf(TERMS), invoice("ET-2041", 25)
    first, second, third = (f"uploads/joinery/2026-03-0{day}" for day in (2, 3, 4))
    return {
        f"{first}/workshop rules.pdf": rules,
        f"{first}/delivery terms.pdf": terms,
        f"{first}/timber invoice.pdf": bill,
        f"{first}/second timber invoice.pdf": invoice("ET-2057", 10),
        # Skipped.
        f"{first}/~$price list.docx": b"locked by an office program",
        # The same bytes, also inside an archive and a mail.
        f"{second}/workshop rules (1).pdf": rules,
        f"{second}/everything.zip": archive({"rules.pdf": rules, "terms.pdf": terms}),
        "mail/joinery/2026-03-03/invoice.eml": mail("Invoice ET-2041", "It is attached.", "ET-2041.pdf", bill),
        # The same text: saved again, and in another format.
        f"{second}/workshop rules, saved again.pdf": pdf(RULES, producer="Preview"),
        f"{second}/workshop rules.html": html(RULES),
        # The same invoice, exported again with a stamp.
        f"{third}/timber invoice (portal).pdf": invoice("ET-2041", 25, stamp="COPY"),
        # A corrected reissue: both stay, and a review opens.
        f"{third}/second timber invoice, reissued.pdf": invoice("ET-2057", 12),
        # Grouped, and never collapsed: a changed figure, and a scan.
        f"{third}/delivery terms, revised.pdf": pdf(TERMS.replace("18 pounds", "24 pounds")),
        f"{third}/scan of the rules.jpg": scan(rules),
        # Another owner's copy is that owner's document.
        "uploads/bakery/2026-03-02/delivery terms.pdf": terms,
        "uploads/bakery/2026-03-03/minutes.txt": MINUTES.encode(),
        "uploads/bakery/2026-03-04/minutes from Windows.txt": MINUTES.replace("\n", "\r\n").encode("utf-16"),
    }


def fill(folder: Path) -> None:
    for name, data in arrivals().items():
        if not (path := folder / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)


if __name__ == "__main__":
    fill(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("arrivals"))
