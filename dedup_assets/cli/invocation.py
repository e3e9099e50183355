"""What all commands share: `--home` and `--config` on either side of the command's name, and common options."""

import inspect
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from dedup_assets.cli import progress
from dedup_assets.cli.status import report_error
from dedup_assets.errors import UsageError

if TYPE_CHECKING:
    from dedup_assets.home import Home
    from dedup_assets.settings import Settings
    from dedup_assets.store.views import Selection

HomeOption = Annotated[
    Path | None, typer.Option("--home", metavar="FOLDER", help="The home. [default: $DEDUP_ASSETS_HOME or ./.dedup]")
]
ConfigOption = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="The settings. [default: ./dedup.toml]")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
OwnerOption = Annotated[str | None, typer.Option("--owner", metavar="NAME", help="Only this owner's.")]
DayOption = Annotated[
    str | None, typer.Option("--day", metavar="DAY", help="Only this day: 2026-03-01, today or yesterday.")
]
FromOption = Annotated[str | None, typer.Option("--from", metavar="DAY", help="Only this day and later ones.")]
ToOption = Annotated[str | None, typer.Option("--to", metavar="DAY", help="Only this day and earlier ones.")]


class Invocation(NamedTuple):
    """The home and the settings that the user named, if any."""

    home: Path | None
    config: Path | None

    def settings(self) -> "Settings":
        from dedup_assets.settings import load_settings

        return load_settings(self.home, self.config)

    def command(self, *words: str) -> str:
        """Spells a command to type next, on the same home."""
        named = [word for name, path in self._asdict().items() if path for word in (f"--{name}", str(path))]
        return shlex.join(["dedup-assets", *named, *words])


def home_exists(settings: "Settings") -> bool:
    from dedup_assets.store.ledger import ledger_exists

    return ledger_exists(settings)


def require_home(settings: "Settings") -> "Settings":
    if not home_exists(settings):
        place = "in the database that database_url names" if settings.database_url else f"at {settings.home}"
        raise UsageError(f"there is no home {place} yet: `dedup-assets run FOLDER` makes one")
    return settings


@contextmanager
def open_home(settings: "Settings", *, create: bool = False) -> Iterator["Home"]:
    from dedup_assets.home import Home

    try:
        with Home(settings if create else require_home(settings), progress.show) as home:
            yield home
    finally:
        progress.clear()


def parse_day(text: str, settings: "Settings") -> date:
    if text in (relative := ("today", "yesterday")):
        return date.fromordinal(settings.today().toordinal() - relative.index(text))
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise UsageError(f"{text!r} is no day: write it as 2026-03-01, today or yesterday") from None


def parse_selection(
    settings: "Settings", owner: str | None, day: str | None = None, first: str | None = None, last: str | None = None
) -> "Selection":
    from dedup_assets.settings import normalise_owner
    from dedup_assets.store.views import Selection

    if day is not None and (first, last) != (None, None):
        raise UsageError("give --day, or --from and --to, but not both")
    ends = (first, last) if day is None else (day, day)
    first_day, last_day = (None if end is None else parse_day(end, settings) for end in ends)
    if first_day and last_day and first_day > last_day:
        raise UsageError(f"--from {first_day} is after --to {last_day}")
    return Selection(owner and normalise_owner(owner), first_day, last_day)


def add_commands(app: typer.Typer, *functions: Callable[..., int | None]) -> None:
    """Registers commands. Each function takes an Invocation and then its own options, and may return an exit status."""
    for function in functions:
        app.command(function.__name__.strip("_").replace("_", "-"), help=inspect.getdoc(function))(_command(function))


def _command(function: Callable[..., int | None]) -> Callable[..., int | None]:
    def command(context: typer.Context, home: HomeOption = None, config: ConfigOption = None, **own: Any) -> int | None:
        before: Invocation = context.obj
        try:
            status = function(Invocation(home or before.home, config or before.config), **own)
            sys.stdout.flush()
        # Typer would end these in silence, and with a status that says something else.
        except (KeyboardInterrupt, BrokenPipeError, EOFError) as error:
            return report_error(error)
        return status

    own = list(inspect.signature(function).parameters.values())[1:]
    shared = list(inspect.signature(command).parameters.values())[:-1]
    if any(parameter.name == "other_config" for parameter in own):
        shared.pop()  # the command has its own use for --config
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *shared)]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
