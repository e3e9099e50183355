"""The commands that change documents: delete, restore and split."""

from typing import Annotated

import typer

from dedup_assets.cli import terminal
from dedup_assets.cli.deciding import ByOption, SeenOption, announce, login_name
from dedup_assets.cli.invocation import Invocation, JsonOption, open_home, parse_selection
from dedup_assets.cli.processing import hand_off, process
from dedup_assets.cli.status import ExitStatus
from dedup_assets.errors import UsageError
from dedup_assets.reports.wording import pluralise


def delete(
    invocation: Invocation,
    document_ids: Annotated[list[str] | None, typer.Argument(metavar="DOCUMENT_ID...", show_default=False)] = None,
    purge: Annotated[
        bool, typer.Option("--purge", help="Erase bytes, text and all else. This cannot be undone.")
    ] = False,
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="With --purge: all that this owner has.")] = None,
) -> None:
    """Delete documents; `restore` undoes it."""
    from dedup_assets.actions import lifecycle

    named = list(dict.fromkeys(document_ids or ()))
    if owner is not None and not purge:
        raise UsageError("--owner goes with --purge; to delete softly, name the documents")
    if bool(named) == bool(owner):
        raise UsageError("name the documents, or give --purge --owner NAME, but not both")
    settings = invocation.settings()
    with open_home(settings) as home:
        if purge:
            from dedup_assets.actions.purge import purge as erase

            erase(home, named, parse_selection(settings, owner or None).owner)
            terminal.echo(f"Erased {pluralise(len(named), 'document') if named else f'all that {owner} had'}.")
        else:
            lifecycle.delete(home, named)
            terminal.echo(f"Deleted {pluralise(len(named), 'document')}; `dedup-assets restore` undoes it.")
        hand_off(home)


def restore(
    invocation: Invocation,
    document_ids: Annotated[list[str], typer.Argument(metavar="DOCUMENT_ID...")],
    by: ByOption = None,
) -> None:
    """Bring deleted documents back."""
    from dedup_assets.actions import lifecycle

    with open_home(invocation.settings()) as home:
        for named, now in lifecycle.restore(home, document_ids, by=by or login_name("restore")).items():
            terminal.echo(f"Restored {named}" + ("." if named == now else f", and merged it into its copy {now}."))
        hand_off(home)


def split(
    invocation: Invocation,
    document_id: Annotated[str, typer.Argument(metavar="ID", help="The stack's document or delivery.")],
    pages: Annotated[
        str | None, typer.Option(metavar="RANGES", help="Each part's pages, as in 1-2,3,4-6; or `each`.")
    ] = None,
    by: ByOption = None,
    seen: SeenOption = None,
    json: JsonOption = False,
) -> ExitStatus:
    """Split a scanned stack of invoices into its parts.

    Every page has to be in exactly one part. The parts go through the pipeline, and the stack is retired.
    It is recorded as a decision, and `decide undo` takes it back.
    """
    from dedup_assets.actions.stacks import split_pages
    from dedup_assets.reports import run_summary
    from dedup_assets.store.views import Selection

    with open_home(invocation.settings()) as home:
        began = run_summary.checkpoint(home)
        made = split_pages(home, document_id, pages, by=by or login_name("split"), seen=seen, read_parts=False)
        if not json:
            announce(invocation, made)
        return process(invocation, home, began, Selection(), json=json)
