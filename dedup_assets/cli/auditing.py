"""The audit command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dedup_assets.cli import terminal
from dedup_assets.cli.exporting import atomic_write
from dedup_assets.cli.invocation import Invocation, JsonOption, OwnerOption, open_home, parse_selection
from dedup_assets.errors import UsageError
from dedup_assets.reports.choices import AuditFormat
from dedup_assets.reports.wording import pluralise

if TYPE_CHECKING:
    from dedup_assets.reports.audit.records import Audit, AuditedInvoice

_SETS_SHOWN, _INVOICES_SHOWN = 50, 10
_FORMAT_OF_ENDING: dict[str, AuditFormat] = {".csv": "csv", ".json": "json", ".html": "html", ".htm": "html"}


def audit(
    invocation: Invocation,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A .csv, .json or .html file to write.")
    ] = None,
    file_format: Annotated[
        AuditFormat | None,
        typer.Option("--format", case_sensitive=False, help="[default: by FILE's ending, else table]"),
    ] = None,
    owner: OwnerOption = None,
    first: Annotated[
        str | None, typer.Option("--from", metavar="DAY", help="Only invoices dated then or later.")
    ] = None,
    last: Annotated[
        str | None, typer.Option("--to", metavar="DAY", help="Only invoices dated then or earlier.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """List likely double payments in history and invoices."""
    from dedup_assets.reports import audit as report
    from dedup_assets.reports.audit.files import write_audit

    settings = invocation.settings()
    selection = parse_selection(settings, owner, None, first, last)
    output = None if output == Path("-") else output
    by_ending = _FORMAT_OF_ENDING.get(output.suffix.lower()) if output else None
    file_format = "json" if json else file_format or by_ending or "table"
    if output and file_format == "table":
        raise UsageError(f"{output}: an audit is written as .csv, .json or .html")
    with open_home(settings) as home:
        found = report.audit(home, selection)
    if output:
        with atomic_write(output) as file:
            write_audit(found, file_format, file)
        terminal.echo_stderr(f"{pluralise(len(found.sets), 'set')} written to {output}")
    elif file_format == "table":
        _show(found)
    else:
        write_audit(found, file_format, sys.stdout.buffer)


def _show(found: "Audit") -> None:
    terminal.echo(f"{pluralise(found.examined, 'invoice')} examined; {pluralise(len(found.sets), 'set')} found.")
    totals = [
        (each.currency or "unknown", each.sets, f"{each.at_risk:,}", f"{each.paid_twice:,}") for each in found.totals
    ]
    terminal.table(totals, ("currency", "sets", "at risk", "of that, paid twice"))
    for number, each in enumerate(found.sets[:_SETS_SHOWN], 1):
        amount = f"{each.at_risk:,} {each.currency or ''}".strip()
        terminal.heading(f"{number}. {amount} at risk: {each.status.replace('_', ' ')}, {each.likelihood} likelihood")
        for sentence in each.evidence:
            terminal.echo(f"  {sentence}")
        rows = [_row(invoice.status.replace("_", " "), invoice) for invoice in each.invoices]
        rows += [_row("credit note", credit) for credit in each.credit_notes]
        terminal.table(rows[:_INVOICES_SHOWN])
        terminal.print_remainder(len(rows) - _INVOICES_SHOWN)
    if found.sets[_SETS_SHOWN:]:
        terminal.echo()
        terminal.print_remainder(len(found.sets) - _SETS_SHOWN)


def _row(status: str, invoice: "AuditedInvoice") -> tuple[object, ...]:
    total = None if invoice.total is None else f"{invoice.total:,}"
    supplier = invoice.supplier or invoice.vendor_id
    return (
        status,
        supplier,
        invoice.number,
        invoice.issued_on,
        total,
        invoice.currency,
        invoice.owner,
        invoice.document_id,
    )
