"""A small office's documents, all made up: something for every page of the site."""

import pymupdf

from dedup_assets_tests.makers import html, pdf, prose, resaved

FOOTER = "This message is confidential. If it was not meant for you, please tell the sender and delete it."
TERMS = """Service agreement

The supplier keeps the customer's cold stores in working order, and inspects each of them once in every quarter.

A fault that is reported before noon is attended to on the same day. Any other is attended to on the next working day.

The customer pays a fee of {fee} a month, within {days} days of the invoice. Parts are charged at the list price.

Each side names one contact, and tells the other of any change in writing. Notices to a former contact are void.

The supplier holds insurance for damage that its staff cause on site, and shows the policy whenever it is asked to.

Either side {may} end this agreement at the close of a year, by a notice given at least three months before."""


def invoice(supplier, number, day, lines, buyer="Harbour Foods Ltd"):
    """A PDF. Each line is a description and an amount in pounds."""
    net = sum(amount for _, amount in lines)
    rows = [*lines, ("Subtotal", net), ("VAT 20%", net * 0.2), ("Total GBP", net * 1.2)]
    with pymupdf.open() as document:
        page = document.new_page()
        page.draw_rect((0, 0, 595, 8), color=None, fill=(0.1, 0.35, 0.4))
        page.insert_text((56, 52), supplier, fontname="hebo", fontsize=17, color=(0.1, 0.35, 0.4))
        page.insert_text((56, 68), "4 Mill Lane, Exampleton EX1 2AB, United Kingdom", fontsize=9)
        page.insert_text((440, 52), "Invoice", fontname="hebo", fontsize=17)
        page.insert_text((56, 100), ["Bill to:", buyer], fontsize=10)
        page.insert_text(
            (380, 100), [f"Invoice number: {number}", *([f"Invoice date: {day}"] if day else [])], fontsize=10
        )
        for at, (name, amount) in enumerate(rows):
            top, font, text = 148 + 19 * at, "hebo" if at == len(rows) - 1 else "helv", f"{amount:,.2f}"
            page.draw_line((56, top - 13), (540, top - 13), color=(0.85, 0.85, 0.85), width=0.5)
            page.insert_text((56 if at < len(lines) else 380, top), name, fontname=font, fontsize=10)
            page.insert_text((540 - pymupdf.get_text_length(text, font, 10), top), text, fontname=font, fontsize=10)
        page.insert_text((56, 780), f"Payment is due within 30 days. Thank you for choosing {supplier}.", fontsize=9)
        return document.tobytes(no_new_id=True)


def stock(harness, owner, tag=""):
    """Two reviews, a held invoice, a group, a copy and boilerplate. Each name and text has the tag in it."""
    first = invoice(f"{tag}Larch Timber Ltd", "LT-2041", "2 March 2026", [("Oak boards", 860), ("Delivery", 210)])
    files = {
        "LT-2041.pdf": first,
        "LT-2041 copy.pdf": resaved(first),
        "LT-2041 reissued.pdf": invoice(
            f"{tag}Larch Timber Ltd", "LT-2041", "2 March 2026", [("Oak boards", 860), ("Delivery overnight", 260)]
        ),
        "QP-77.pdf": invoice(f"{tag}Quill Paper Ltd", "QP-77", "3 March 2026", [("Labels", 45)]),
        "QP-77 again.pdf": invoice(f"{tag}Quill Paper Ltd", "QP-77", "9 March 2026", [("Labels", 45)]),
        "undated.pdf": invoice(f"{tag}Fern Couriers Ltd", "FC-905", None, [("Parcels", 120)]),
        "agreement.pdf": pdf(tag + TERMS.format(fee="1,200.00", days=30, may="may")),
        "agreement v2.pdf": pdf(tag + TERMS.format(fee="1,350.00", days=14, may="must")),
        "agreement v3.txt": tag + TERMS.format(fee="1,400.00", days=30, may="may"),
    }
    files |= {f"note-{n}.html": html(prose(f"{tag}{n}", 100), after=f"<p>{tag}{FOOTER}</p>") for n in range(24)}
    for name, content in files.items():
        harness.put(f"{owner}/{tag}{name}", content)
    harness.run(harness.feed(harness.inbox / owner, name=f"{tag}inbox", owner=owner))
