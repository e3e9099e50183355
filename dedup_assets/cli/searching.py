"""The command that searches names and texts."""

from typing import Annotated

import typer

from dedup_assets.cli import terminal
from dedup_assets.cli.invocation import Invocation, JsonOption, OwnerOption, open_home, parse_selection
from dedup_assets.errors import UsageError


def search(
    invocation: Invocation,
    words: Annotated[list[str] | None, typer.Argument(metavar="[WORDS]...")] = None,
    owner: OwnerOption = None,
    page: Annotated[int, typer.Option(min=1, help="Which page to show.")] = 1,
    limit: Annotated[int, typer.Option(min=1, help="How many of each kind a page has.")] = 20,
    no_update: Annotated[bool, typer.Option("--no-update", help="Search the index as it stands.")] = False,
    json: JsonOption = False,
) -> None:
    """Find documents by their text, and deliveries by their names.

    Put a phrase in quotation marks, and * after the start of a word. The index is brought up to date first; without
    words, that is all it does.
    """
    from dedup_assets.actions.search_index import update_index
    from dedup_assets.reports.search import results as report

    if no_update and not words:
        raise UsageError("give the words to search for")
    settings = invocation.settings()
    with open_home(settings) as home:
        if not no_update:
            update_index(home)
        found = report.search(home, _query(words or []), parse_selection(settings, owner).owner, page, limit)
    if json:
        terminal.print_json(found)
        return
    if found.deliveries:
        terminal.echo("By name", "bold")
        terminal.table((each.delivery_id, each.reason or each.outcome, each.location) for each in found.deliveries)
    if found.documents:
        (terminal.heading if found.deliveries else terminal.echo)("In the text")
    for hit in found.documents:
        terminal.echo(f"  {hit.document_id}  {hit.day}  {hit.source_id}")
        terminal.echo(f"    {hit.snippet.text}")
    if not (found.deliveries or found.documents):
        terminal.echo("Nothing matches." if words else "The search index is up to date.")
    if found.more:
        terminal.echo(f"There are more: add --page {page + 1}.")
    if found.behind:
        terminal.echo_stderr(f"warning: the index is about {found.behind:,} changes behind, so matches may be missing")


def _query(words: list[str]) -> str:
    """Puts back the quotation marks that the shell has taken from an argument with a space in it."""
    from dedup_assets.text.search.query import QUOTES

    return " ".join(f'"{each}"' if " " in each.strip() and not set(each) & set(QUOTES) else each for each in words)
