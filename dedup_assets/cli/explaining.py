"""The commands that answer questions: explain and stats."""

from typing import TYPE_CHECKING, Annotated

import typer

from dedup_assets.cli import terminal
from dedup_assets.cli.invocation import (
    DayOption,
    FromOption,
    Invocation,
    JsonOption,
    OwnerOption,
    ToOption,
    home_exists,
    open_home,
    parse_selection,
)

if TYPE_CHECKING:
    from dedup_assets.reports.entities import Document
    from dedup_assets.reports.stats import FeedPair, Stats

_ROWS_SHOWN = 15


def explain(
    invocation: Invocation,
    subject: Annotated[str, typer.Argument(metavar="FILE|URL|ID")],
    other: Annotated[str | None, typer.Argument(metavar="[OTHER]", help="A second one, to compare it with.")] = None,
    owner: OwnerOption = None,
    json: JsonOption = False,
) -> None:
    """Say what became of a file, and why.

    It takes a file, delivered or not; a link; any id; or part of a name, a supplier or an invoice number.
    Given two, it says why they are one document, or where they differ.
    """
    from dedup_assets.reports import explain as report

    settings = invocation.settings()
    named, owner = report.subject_named(subject), parse_selection(settings, owner).owner
    if other is None:
        with open_home(settings) as home:
            found = report.explain(home, named, owner)
    else:
        from dedup_assets.home import Home
        from dedup_assets.reports.explain_pair import explain_pair

        with open_home(settings) if home_exists(settings) else Home.scratch(settings) as home:
            found = explain_pair(home, named, report.subject_named(other), owner)
    if json:
        terminal.print_json(found)
        return
    terminal.echo(found.verdict, "bold")
    for difference in found.differences:
        terminal.echo(f"  {difference}")
    for trail in found.trails:
        terminal.heading(f"{trail.delivery.delivery_id}  {trail.delivery.location}")
        terminal.table((step.stage, step.text) for step in trail.steps)
    terminal.table((each.name, each.verdict) for each in found.members)
    if found.more:
        terminal.echo("There are more; `export deliveries` lists them all.")
    for document in found.documents:
        _show_document(document)
    if found.near:
        terminal.heading("Near to")
        terminal.table((each.document_id, f"{each.similarity:.1%}") for each in found.near)


def _show_document(document: "Document") -> None:
    from dedup_assets.invoices import FIELDS

    terminal.heading("  ".join([document.document_id, document.state, *document.flags, document.title]).rstrip())
    if invoice := document.invoice:
        terminal.echo(
            "  " + ", ".join(f"{name}: {'unknown' if invoice[name] is None else invoice[name]}" for name in FIELDS)
        )
    terminal.table((each.day, each.reason or each.outcome, each.location) for each in document.sources[:_ROWS_SHOWN])
    terminal.print_remainder(len(document.sources) - _ROWS_SHOWN)


def stats(
    invocation: Invocation,
    owner: OwnerOption = None,
    day: DayOption = None,
    first: FromOption = None,
    last: ToOption = None,
    json: JsonOption = False,
) -> None:
    """Count deliveries and duplicates, and compare the feeds."""
    from dedup_assets.reports import stats as report

    settings = invocation.settings()
    selection = parse_selection(settings, owner, day, first, last)
    with open_home(settings) as home:
        counted = report.stats(home, selection)
    if json:
        terminal.print_json(counted)
        return
    terminal.table(_totals(counted))
    if counted.feed_pairs:
        terminal.heading("Matches between feeds")
        rows = [(*pair.feeds, pair.matches, _agreement(pair)) for pair in counted.feed_pairs[:_ROWS_SHOWN]]
        terminal.table(rows, ("feed", "and feed", "matches", "metadata agrees" * any(row[3] for row in rows)))
        terminal.print_remainder(len(counted.feed_pairs) - _ROWS_SHOWN)
    if counted.slowest:
        terminal.heading("Slowest to read")
        slow = [(f"{each.seconds:.2f} s", each.pages or None, each.location) for each in counted.slowest]
        terminal.table(slow, ("time", "pages", "file"))


def _totals(counted: "Stats") -> list[tuple[str, object, str]]:
    from rich.filesize import decimal

    outcomes, itemised = counted.outcomes, terminal.itemised
    ended = {state: count for state, count in counted.documents.items() if state != "live"}
    return [
        ("attempts", counted.attempts, itemised(outcomes)),
        ("duplicates", outcomes["duplicate"], itemised(counted.duplicates)),
        ("rate", f"{counted.rate:.1%}", "of those judged were duplicates"),
        ("skipped", outcomes["skipped"], itemised(counted.skipped)),
        ("documents", counted.documents["live"], f"besides {itemised(ended)}" if ended else ""),
        ("open reviews", counted.open_reviews, ""),
        ("extractions saved", counted.extractions_saved, ""),
        ("bytes saved", decimal(counted.bytes_saved), ""),
    ]


def _agreement(pair: "FeedPair") -> str:
    keys = sorted(pair.metadata.items(), key=lambda each: (-each[1].compared, each[0]))
    return ", ".join(f"{key} {each.agreed:,} of {each.compared:,}" for key, each in keys)
