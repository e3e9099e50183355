"""Invoices as manifest rows, and a payables ledger that honours idempotency keys."""

import os
import signal
import sqlite3
from contextlib import closing
from zlib import crc32

from dedup_assets.actions.handoff import payable_pages
from dedup_assets_tests.makers import prose

FIELDS = {"supplier": "Acme Ltd", "issued_on": "2026-03-01", "total": "120.00", "currency": "EUR"}


def invoice(name, **fields):
    """Invoices of different numbers have different totals, or else each would look like a slip of the others."""
    number = fields.get("number", f"N-{name}-1")
    total = f"{200 + crc32(number.encode()) % 700}.00"
    return {"id": name, "text": prose(name, 36), "number": number} | FIELDS | {"total": total} | fields


def told(harness):
    """The kind and invoice number of each change that payables have been sent so far."""
    changes = (change for page in payable_pages(harness.home, 0, None) for change in page)
    return [(change.kind, change.document.invoice["number"]) for change in changes]


def post(change):
    """Books a change in the SQLite file BOOKS. DIE says at which call to die, and whether before or after booking."""
    post.calls = getattr(post, "calls", 0) + 1
    die_if(f"before {post.calls}")
    with closing(sqlite3.connect(os.environ["BOOKS"])) as books, books:
        books.execute("CREATE TABLE IF NOT EXISTS booked (key PRIMARY KEY, kind, number)")
        row = change.idempotency_key, change.kind.value, change.document.invoice["number"]
        books.execute("INSERT OR IGNORE INTO booked VALUES (?, ?, ?)", row)
    die_if(f"after {post.calls}")


def die_if(moment):
    if os.environ.get("DIE") == moment:
        os.kill(os.getpid(), signal.SIGKILL)
