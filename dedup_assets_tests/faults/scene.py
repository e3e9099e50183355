"""Files that give every stage work, and what one clean run makes of them."""

import os
import subprocess
import sys

from dedup_assets.store.publishing import parquet
from dedup_assets_tests.harness import blocking_failures
from dedup_assets_tests.makers import archive, edited, html, pdf, prose, resaved

DAYS = ("2024-03-01", "2024-03-02", "2024-03-03")
FOOTER = "\n\nThis page is one of many that end in the very same sentence, which says nothing."
COPYRIGHT = "\n\nCopyright Harbour Timber Ltd"
INVOICE = "Lorn Tiles Ltd\n\nInvoice\n\nInvoice number: B-7\nInvoice date: 2 March 2024\n\nTiles\n\nTotal: EUR 30.00\n"
BILL = {"supplier": "Lorn Tiles Ltd", "number": "A-1", "issued_on": "2024-03-01", "total": "10.00", "currency": "EUR"}


def fill(harness):
    """Returns the manifest's feed."""
    files = {
        "a.pdf": pdf(prose(1)),
        "copy.pdf": pdf(prose(1)),
        "resaved.pdf": resaved(pdf(prose(1))),
        "near.html": html(edited(prose(1), 1, 3)),
        "box.zip": archive(inside=prose(2)),
        "outside.txt": prose(2),
        "invoice.txt": INVOICE,
        "invoice copy.txt": f"{INVOICE}\nCOPY\n",
    }
    rows = [{"id": name, "location": harness.put(name, content)} for name, content in files.items()]
    rows += [{"id": f"page {n}", "text": prose(100 + n, 100) + FOOTER + COPYRIGHT} for n in range(24)]
    rows += [{"id": "bill", "text": prose(3), **BILL}, {"id": "bill again", "text": prose(4), **BILL}]
    rows += [{"id": "disputed", "text": prose(5), **BILL, "total": "12.00"}]
    others = (prose(1), prose(1), edited(prose(1), 1, 3))
    rows += [{"id": f"another owner's {n}", "text": text, "owner": "other"} for n, text in enumerate(others)]
    return harness.manifest(
        [{"owner": "default", "received": DAYS[n % 3]} | row for n, row in enumerate(rows)], name="scene"
    )


def result(harness):
    """All that users and consumers can see of the home, but for paths and times."""
    home = harness.home
    assert blocking_failures(home, deep=True) == []
    return {
        "deliveries": {
            each.delivery_id: (each.outcome, each.reason, each.document_id) for each in harness.deliveries()
        },
        "documents": {
            each.document_id: (each.text, each.body, each.flags, each.held, each.principal_id, each.invoice)
            for each in harness.documents()
        },
        "copies": harness.copies(),
        "reviews": {each.review_id for each in harness.reviews()},
        "changes": sorted(harness.changes()),
        "published": {
            path: sorted(parquet.document_ids_in(home.storage, path)) for path in home.storage.find("published")
        },
        "files": home.storage.find("files"),
        "unfinished": sorted(home.settings.home.glob("**/unfinished/*")),
    }


def environment(harness):
    url = harness.home.settings.database_url
    ours = {"HOME": str(harness.home.settings.home), "DATABASE_URL": url.get_secret_value() if url else ""}
    return os.environ | {f"DEDUP_ASSETS_{name}": value for name, value in ours.items()}


def start(harness, *arguments, program=("-m", "dedup_assets"), **options):
    """The command line, on the harness's home."""
    command = [sys.executable, *program, *map(str, arguments)]
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=environment(harness) | options.pop("env", {}), **options)


def succeed(process):
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return output
