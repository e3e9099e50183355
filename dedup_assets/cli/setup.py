"""The commands that set a home up and serve it: init, feeds test, ui, review and copy-home."""

from pathlib import Path
from typing import Annotated

import typer

from dedup_assets.cli import terminal
from dedup_assets.cli.invocation import Invocation, JsonOption, add_commands, require_home
from dedup_assets.cli.status import ExitStatus
from dedup_assets.errors import UsageError
from dedup_assets.reports.wording import pluralise

PortOption = Annotated[int, typer.Option("--port", metavar="PORT", min=1, max=65_535)]


def init(invocation: Invocation) -> None:
    """Write a commented dedup.toml. It never overwrites one."""
    from importlib.resources import files

    path = invocation.config or Path("dedup.toml")
    try:
        with path.open("xb") as file:
            file.write(files(__package__).joinpath("dedup.toml").read_bytes())
    except FileExistsError:
        raise UsageError(f"{path} exists already, and is left as it is") from None
    terminal.echo(f"Wrote {path}. Name your feeds in it, and try them with: {invocation.command('feeds', 'test')}")


def test(
    invocation: Invocation,
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", show_default=False)] = None,
    items: Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="How many to show of each feed.")] = 5,
    json: JsonOption = False,
) -> ExitStatus:
    """Try each feed's access, and show its first items.

    Nothing is stored.
    """
    from dedup_assets.actions.feed_selection import preview_feed, standing_feeds
    from dedup_assets.stages.threads import thread_map

    settings = invocation.settings()
    if not (feeds := standing_feeds(settings, names or ())):
        raise UsageError("the settings name no feed: give dedup.toml a [[feeds]] section (`init` writes examples)")
    trials = thread_map(lambda feed: preview_feed(settings, feed, items), feeds)
    if json:
        terminal.print_json(trials)
    for trial in () if json else trials:
        if trial.problem:
            terminal.echo(f"FAIL  {trial.feed}: {trial.problem}", "red")
        else:
            terminal.echo(f"ok    {trial.feed}" + ("" if trial.items else ": it lists nothing"))
        rows = [
            (each.source_id, each.owner or "unknown", each.day or "when seen", each.skipped) for each in trial.items
        ]
        terminal.table(rows, ("item", "owner", "day", "skipped" * any(each.skipped for each in trial.items)))
    return ExitStatus.FAILED if any(trial.problem for trial in trials) else ExitStatus.DONE


def ui(invocation: Invocation, port: PortOption = 3000) -> None:
    """Start Dagster's UI and daemon, on loopback."""
    from dedup_assets.defs.ui import serve
    from dedup_assets.settings import config_path

    serve(invocation.settings(), config_path(invocation.config), port)


def review(
    invocation: Invocation,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")] = "127.0.0.1",
    port: PortOption = 3001,
) -> None:
    """Serve the review page."""
    from dedup_assets.review import serve

    serve(require_home(invocation.settings()), host, port)


def copy_home(
    invocation: Invocation,
    database_url: Annotated[
        str | None,
        typer.Argument(metavar="[URL]", help="postgresql://user@host/database [default: the setting database_url]"),
    ] = None,
) -> None:
    """Copy a SQLite home to PostgreSQL."""
    from dedup_assets.actions import copy_home as moving
    from dedup_assets.defs.history import copy_history

    settings = invocation.settings()
    target = database_url or (settings.database_url and settings.database_url.get_secret_value())
    if not target:
        raise UsageError("name the database to copy to, as postgresql://user@host/database")
    copied = moving.copy_home(settings, target, copy_history)
    rows, files, runs = (pluralise(copied[f"{each}s"], each) for each in ("row", "file", "run"))
    terminal.echo(f"Copied {rows}, {files} and {runs}.")
    terminal.echo("With DEDUP_ASSETS_DATABASE_URL set to that database, every command uses the copy.")


feeds_app = typer.Typer(help="Try the standing feeds.")
add_commands(feeds_app, test)
