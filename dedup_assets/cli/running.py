"""The run command."""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

from dedup_assets.cli import terminal
from dedup_assets.cli.invocation import (
    DayOption,
    FromOption,
    Invocation,
    JsonOption,
    ToOption,
    home_exists,
    open_home,
    parse_selection,
)
from dedup_assets.cli.processing import process
from dedup_assets.cli.status import ExitStatus
from dedup_assets.errors import UsageError

if TYPE_CHECKING:
    from dedup_assets.settings import FeedSettings, Settings


def run(
    invocation: Invocation,
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[SOURCE]...", help="A folder, file or URL.", show_default=False)
    ] = None,
    text_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Each SOURCE is a data set, with a document in this column.")
    ] = None,
    id_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Names a data set's rows. [default: id, if there is one]")
    ] = None,
    owner_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Compare a data set's rows only if they agree in this column.")
    ] = None,
    whole_files: Annotated[
        bool, typer.Option("--whole-files", help="Take a JSON Lines or Parquet file as one document.")
    ] = False,
    sitemap: Annotated[list[str] | None, typer.Option(metavar="URL", help="Take the pages that it lists.")] = None,
    manifest: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="A table of documents, or of invoices already paid.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=NAME", help="The manifest's column for a field: number=Ref.")
    ] = None,
    currency: Annotated[
        str | None, typer.Option(metavar="CODE", help="Of the manifest's invoices that name none.")
    ] = None,
    locale: Annotated[
        str | None, typer.Option(metavar="NAME", help="Settles 03/04/2026, 1.284 and $, such as en_GB.")
    ] = None,
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="Whose they are. [default: default]")] = None,
    feed: Annotated[
        str | None, typer.Option(metavar="NAME", help="The feed that they belong to; alone, the standing feed to run.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Make each delivery a document of its own, once.")] = False,
    baseline: Annotated[
        bool, typer.Option("--baseline", help="Adopt what you have already: match against it, and do not hand it on.")
    ] = False,
    confirm_retirement: Annotated[
        bool, typer.Option("--confirm-retirement", help="Let a mirror retire more than its max_retired_share.")
    ] = False,
    day: DayOption = None,
    first: FromOption = None,
    last: ToOption = None,
    json: JsonOption = False,
) -> ExitStatus:
    """Take in documents, and hand each on once.

    Without a SOURCE, sitemap or manifest, it takes the standing feeds. All that is listed is recorded; --day, --from
    and --to limit what is processed now.
    """
    from dedup_assets.actions.datasets import as_dataset, recognise_tables
    from dedup_assets.actions.feed_selection import given_feeds, require_listable, require_valid, source_location
    from dedup_assets.reports import run_summary
    from dedup_assets.stages.deliveries.pausing import PausingListing
    from dedup_assets.stages.deliveries.recording import Intent

    settings = invocation.settings()
    selection = parse_selection(settings, None, day, first, last)
    if force and baseline:
        raise UsageError("give --force or --baseline, but not both: a forced document is never matched against")
    given = {"auto": sources or [], "manifest": manifest or [], "sitemap": sitemap or []}
    is_given = any(given.values())
    if force and not (is_given or feed):
        raise UsageError("--force needs a SOURCE, --manifest or --feed, to say what is to be forced")
    options = _manifest_options(column or [], currency)
    if (options and not manifest) or (locale and not is_given):
        raise UsageError("--column, --currency and --locale go with --manifest; a standing feed's are in its settings")
    columns = {"text_column": text_column, "id_column": id_column, "owner_column": owner_column}
    has_columns = any(name is not None for name in columns.values())
    if has_columns and (options or whole_files or not (sources or manifest) or text_column == ""):
        raise UsageError(
            "--text-column, --id-column and --owner-column each name a column of a SOURCE, whose rows are "
            "the documents; they do not go with --column, --currency or --whole-files"
        )
    notes: list[str] = []
    if is_given:
        feeds = given_feeds(settings, given, feed, owner)
        if has_columns:
            feeds = [each if each.kind == "sitemap" else as_dataset(each, columns) for each in feeds]
        elif not whole_files:
            feeds, notes = recognise_tables(settings, feeds, {source_location(each): each for each in sources or ()})
    else:
        feeds = _standing_feeds(settings, feed, owner)
    # Whatever is wrong with the call is found before anything is written.
    for position, each in enumerate(feeds):
        own = each.options | options if each.kind == "manifest" else each.options
        feeds[position] = each.model_copy(update={"locale": locale or each.locale, "options": own})
        (require_listable if is_given else require_valid)(settings, feeds[position])
    for note in notes:
        terminal.echo_stderr(f"warning: {note}")
    with open_home(settings, create=True) as home, home.beside_other_runs() if is_given or feed else nullcontext():
        began = run_summary.checkpoint(home)
        listing = PausingListing(home, feeds, Intent(force, baseline, confirm_retirement))
        tables_given = is_given and any(each.kind != "auto" for each in feeds)
        return process(invocation, home, began, selection, listing, tables_given=tables_given, json=json)


def _manifest_options(columns: list[str], currency: str | None) -> dict[str, object]:
    if wrong := [each for each in columns if "=" not in each]:
        raise UsageError(f"--column {wrong[0]}: write it as FIELD=NAME, such as number=Reference")
    mapping = {field.strip(): name.strip() for field, name in (each.split("=", 1) for each in columns)}
    options = {"columns": mapping, "currency": currency and currency.upper()}
    return {name: value for name, value in options.items() if value}


def _standing_feeds(settings: "Settings", name: str | None, owner: str | None) -> list["FeedSettings"]:
    from dedup_assets.actions.feed_selection import standing_feeds

    if owner is not None:
        raise UsageError("--owner goes with a SOURCE or --manifest; a standing feed's owner is in its settings")
    feeds = standing_feeds(settings, [] if name is None else [name])
    if not feeds and not home_exists(settings):
        raise UsageError("name a folder, file or URL to take in, or list standing feeds in dedup.toml (see `init`)")
    return feeds
