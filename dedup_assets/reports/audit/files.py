"""An audit as a file: CSV, JSON or a page."""

import codecs
import csv
from collections.abc import Iterator
from typing import IO

import msgspec
from msgspec.structs import astuple

from dedup_assets.reports.audit.records import Audit, AuditedInvoice
from dedup_assets.reports.choices import AuditFormat
from dedup_assets.reports.spreadsheet import escape_formula


def write_audit(audit: Audit, file_format: AuditFormat, file: IO[bytes]) -> None:
    if file_format == "csv":
        rows = ([escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in _csv_rows(audit))
        csv.writer(codecs.getwriter("utf-8-sig")(file)).writerows(rows)
    elif file_format == "html":
        from jinja2 import Environment, PackageLoader

        pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
        file.writelines(part.encode() for part in pages.get_template("page.html").generate(audit=audit))
    else:
        file.write(msgspec.json.format(msgspec.json.encode(audit)) + b"\n")


def _csv_rows(audit: Audit) -> Iterator[tuple[object, ...]]:
    """A row for each invoice. A set's amounts stand in its first row alone, so that a column can be added up."""
    of_set = "set", "set_status", "likelihood", "at_risk", "paid_twice", "set_currency"
    yield *of_set, *AuditedInvoice.__struct_fields__, "evidence"
    for number, found in enumerate(audit.sets, 1):
        for position, invoice in enumerate((*found.invoices, *found.credit_notes)):
            amounts = (None, None) if position else (found.at_risk, found.paid_twice)
            evidence = None if position else " ".join(found.evidence)
            yield number, found.status, found.likelihood, *amounts, found.currency, *astuple(invoice), evidence
