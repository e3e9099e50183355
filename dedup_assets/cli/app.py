"""The list of commands."""

from collections.abc import Sequence
from typing import Annotated

import typer

from dedup_assets.cli import changing, checking, deciding, explaining, exporting, running, setting_up, terminal
from dedup_assets.cli.invocation import ConfigOption, HomeOption, Invocation, add_commands
from dedup_assets.cli.status import Status, report_error

app = typer.Typer(add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]})

add_commands(app, running.run, explaining.explain, explaining.stats, exporting.export, checking.check, checking.trace)
add_commands(app, changing.delete, changing.restore, changing.split, running.retry, running.reprocess, running.handoff)
add_commands(app, setting_up.init, setting_up.ui, setting_up.review, setting_up.copy_home)
app.add_typer(deciding.app, name="decide")
app.add_typer(setting_up.feeds_app, name="feeds")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        terminal.say(f"dedup-assets {version('dedup-assets')}")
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
            return app(arguments, prog_name="dedup-assets", standalone_mode=False) or Status.DONE
    except typer.TyperException as error:
        terminal.complain(error.format_message())
        return Status.WRONG_CALL
    except Exception as error:
        return report_error(error)
