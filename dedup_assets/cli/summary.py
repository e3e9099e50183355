"""The table that ends a run."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from dedup_assets.cli import terminal
from dedup_assets.cli.invocation import Invocation
from dedup_assets.cli.terminal import itemised
from dedup_assets.records import Outcome, Report
from dedup_assets.reports.run_summary import RunSummary
from dedup_assets.reports.wording import pluralise
from dedup_assets.stages.deliveries.stage import Listing

if TYPE_CHECKING:
    from dedup_assets.feeds.manifest.invoice_rows import LoadReport


def show(invocation: Invocation, receipt: RunSummary, listings: Sequence[Listing], *, json: bool) -> None:
    listed = sum((listing.counts for listing in listings), Report())
    history = {listing.feed: listing.history for listing in listings if listing.history}
    if json:
        problems = {listing.feed: str(listing.problem) for listing in listings if listing.problem}
        counts = {"listed": listed["listed"], "gone": listed["gone"], **asdict(receipt)}
        terminal.print_json(counts | {"feeds": problems} | ({"history": history} if history else {}))
        return
    for feed, report in history.items() if receipt.delivered else ():
        _show_history(feed, report)
    if receipt.delivered:
        terminal.table(_rows(receipt))
    elif not listings:
        terminal.echo("Nothing is waiting, and no feed is named: give a SOURCE, or list standing feeds in dedup.toml.")
    elif shards := sum(len(listing.unchanged_shards) for listing in listings):
        unchanged = pluralise(shards, "unchanged shard")
        terminal.echo(f"Nothing new in {unchanged}, and among {pluralise(listed['listed'], 'item')} listed.")
    else:
        terminal.echo(f"Nothing new among {pluralise(listed['listed'], 'item')} listed.")
    if listed["gone"]:
        terminal.echo(f"{pluralise(listed['gone'], 'item')} left a mirror.")
    if receipt.troubles:
        terminal.echo()
    for trouble in receipt.troubles:
        terminal.echo(f"  {trouble.kind}: {trouble.location}: {trouble.cause}", "yellow")
    if steps := _next_steps(invocation, receipt, history=bool(history), rows=any(each.is_dataset for each in listings)):
        terminal.heading("Next")
        terminal.table(steps)


def _show_history(feed: str, report: "LoadReport") -> None:
    terminal.echo(f"{feed}: {pluralise(report.invoices.total(), 'invoice')} read", "bold")
    terminal.table(report.columns.items(), ("field", "column"))
    if report.left_out:
        terminal.echo(f"  Other rows: {itemised(report.left_out)}.")
    for note in report.notes:
        terminal.echo(f"  {note}")
    if report.unreadable:
        terminal.echo(f"  {pluralise(report.unreadable, 'cell')} left out as unreadable:", "yellow")
    for example in report.examples:
        terminal.echo(f"    {example}", "yellow")
    terminal.echo()


def _rows(receipt: RunSummary) -> list[tuple[str, int, str]]:
    outcomes = receipt.outcomes
    rare = [
        ("unpacked", outcomes[Outcome.UNPACKED], "archives, whose members count above"),
        ("pending", outcomes[Outcome.PENDING], "left for a later run"),
    ]
    return [
        ("delivered", receipt.delivered, ""),
        ("new", outcomes[Outcome.NEW], ""),
        ("duplicates", outcomes[Outcome.DUPLICATE], itemised(receipt.duplicates)),
        ("grouped", receipt.grouped, "new, and near to another document" * bool(receipt.grouped)),
        ("flagged", receipt.flagged, itemised(receipt.flags)),
        ("failed", outcomes[Outcome.FAILED], ""),
        ("skipped", outcomes[Outcome.SKIPPED], itemised(receipt.skipped)),
        *(row for row in rare if row[1]),
    ]


def _next_steps(invocation: Invocation, receipt: RunSummary, *, history: bool, rows: bool) -> list[tuple[str, str]]:
    failed = pluralise(receipt.being_retried, "failed fetch", "failed fetches")
    steps = [
        (receipt.being_retried, ["retry"], f"try {failed} now; later runs do so too"),
        (receipt.delivered and history, ["audit"], "what was likely paid twice"),
        (receipt.delivered and rows, ["export", "rows"], "the data set's own rows, each text once"),
        (receipt.delivered, ["export", "documents"], "each document once"),
        (receipt.delivered, ["explain", "FILE"], "what became of a file, and why"),
        (receipt.delivered, ["review"], "compare near-duplicates, and decide reviews"),
    ]
    return [(invocation.command(*words), purpose) for applies, words, purpose in steps if applies]
