"""The commands that measure likeness: neighbours and similarity."""

from typing import Annotated

import typer

from dedup_assets.cli import terminal
from dedup_assets.cli.invocation import Invocation, JsonOption, OwnerOption, home_exists, open_home, parse_selection


def neighbours(
    invocation: Invocation,
    subject: Annotated[str, typer.Argument(metavar="FILE|URL|ID")],
    limit: Annotated[int, typer.Option(min=1, help="How many to list at most.")] = 10,
    owner: OwnerOption = None,
    json: JsonOption = False,
) -> None:
    """List the documents that are most like a document or a file."""
    from dedup_assets.reports.explain import subject_named
    from dedup_assets.reports.queries import neighbours as report

    settings = invocation.settings()
    with open_home(settings) as home:
        found = report.neighbours(home, subject_named(subject), parse_selection(settings, owner).owner, limit)
    if json:
        terminal.print_json(found)
    elif found:
        terminal.table((f"{each.similarity:.1%}", each.document_id, each.source_id) for each in found)
    else:
        terminal.echo("No document is like it.")


def similarity(
    invocation: Invocation,
    first: Annotated[str, typer.Argument(metavar="FILE|URL|ID")],
    second: Annotated[str, typer.Argument(metavar="OTHER")],
    owner: OwnerOption = None,
    json: JsonOption = False,
) -> None:
    """Say how alike two documents or files are."""
    from dedup_assets.home import Home
    from dedup_assets.reports.explain import subject_named
    from dedup_assets.reports.queries import neighbours as report

    settings = invocation.settings()
    owner = parse_selection(settings, owner).owner
    with open_home(settings) if home_exists(settings) else Home.scratch(settings) as home:
        alike = report.similarity(home, subject_named(first), subject_named(second), owner)
    if json:
        terminal.print_json({"similarity": alike})
    else:
        terminal.echo(f"{alike:.1%}")
