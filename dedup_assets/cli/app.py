"""The list of commands."""

from collections.abc import Sequence
from typing import Annotated

import typer

from dedup_assets.cli import (
    auditing,
    checking,
    comparing,
    deciding,
    explaining,
    exporting,
    lifecycle,
    processing,
    running,
    searching,
    setup,
    terminal,
)
from dedup_assets.cli.invocation import ConfigOption, HomeOption, Invocation, add_commands
from dedup_assets.cli.status import ExitStatus, report_error

app = typer.Typer(add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]})

add_commands(app, running.run, explaining.explain, explaining.stats, exporting.export, checking.check, checking.trace)
add_commands(
    app,
    lifecycle.delete,
    lifecycle.restore,
    lifecycle.split,
    processing.retry,
    processing.reprocess,
    processing.handoff,
)
add_commands(app, searching.search, comparing.neighbours, comparing.similarity)
add_commands(app, auditing.audit, setup.init, setup.ui, setup.review, setup.copy_home)
app.add_typer(deciding.app, name="decide")
app.add_typer(setup.feeds_app, name="feeds")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        terminal.echo(f"dedup-assets {version('dedup-assets')}")
        raise typer.Exit


@app.callback()
def global_options(
    context: typer.Context,
    home: HomeOption = None,
    config: ConfigOption = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Takes documents from many feeds and hands each on once, with none lost.

    Start with: dedup-assets run FOLDER
    """
    context.obj = Invocation(home, config)


def execute(arguments: Sequence[str]) -> int:
    """Runs one command line, and returns its exit status."""
    if list(arguments) in ([], *([group.name] for group in app.registered_groups)):
        arguments = [*arguments, "--help"]
    try:
        with terminal.show_warnings():
            return app(arguments, prog_name="dedup-assets", standalone_mode=False) or ExitStatus.DONE
    except typer.TyperException as error:
        terminal.print_error(error.format_message())
        return ExitStatus.WRONG_CALL
    except Exception as error:
        return report_error(error)
