"""The table that ends a run."""

from collections.abc import Sequence

from msgspec.structs import asdict

from dedup_assets.cli import terminal
from dedup_assets.cli.invocation import Invocation
from dedup_assets.cli.terminal import itemised
from dedup_assets.records import Outcome, Report
from dedup_assets.reports.run_summary import RunSummary
from dedup_assets.reports.wording import pluralise
from dedup_assets.stages.deliveries.stage import Listing


def show(invocation: Invocation, receipt: RunSummary, listings: Sequence[Listing], *, json: bool) -> None:
    listed = sum((listing.counts for listing in listings), Report())
    if json:
        problems = {listing.feed: str(listing.problem) for listing in listings if listing.problem}
        terminal.print_json({"listed": listed["listed"], "gone": listed["gone"], **asdict(receipt), "feeds": problems})
        return
    if receipt.delivered:
        terminal.table(_rows(receipt))
    elif not listings:
        terminal.echo("Nothing is waiting, and no feed is named: give a SOURCE, or list standing feeds in dedup.toml.")
    else:
        terminal.echo(f"Nothing new among {pluralise(listed['listed'], 'item')} listed.")
    if listed["gone"]:
        terminal.echo(f"{pluralise(listed['gone'], 'item')} left a mirror.")
    if receipt.troubles:
        terminal.echo()
    for trouble in receipt.troubles:
        terminal.echo(f"  {trouble.kind}: {trouble.location}: {trouble.cause}", "yellow")
    if steps := _next_steps(invocation, receipt):
        terminal.heading("Next")
        terminal.table(steps)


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


def _next_steps(invocation: Invocation, receipt: RunSummary) -> list[tuple[str, str]]:
    failed = pluralise(receipt.being_retried, "failed fetch", "failed fetches")
    steps = [
        (receipt.being_retried, ["retry"], f"try {failed} now; later runs do so too"),
        (receipt.delivered, ["export", "documents"], "each document once"),
        (receipt.delivered, ["explain", "FILE"], "what became of a file, and why"),
        (receipt.delivered, ["review"], "compare near-duplicates, and decide reviews"),
    ]
    return [(invocation.command(*words), purpose) for applies, words, purpose in steps if applies]
