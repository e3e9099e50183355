"""Works off what the ledger has waiting, and the commands that do no more than that: retry, reprocess, handoff."""

from collections.abc import Callable, Iterable
from datetime import date
from functools import cache
from typing import TYPE_CHECKING, Annotated

import typer

from dedup_assets.cli import terminal
from dedup_assets.cli.invocation import (
    Invocation,
    JsonOption,
    open_home,
)
from dedup_assets.cli.status import ExitStatus
from dedup_assets.errors import UsageError
from dedup_assets.reports.wording import pluralise

if TYPE_CHECKING:
    from dedup_assets.checks import CheckResult
    from dedup_assets.home import Home
    from dedup_assets.reports.run_summary import Checkpoint
    from dedup_assets.stages.deliveries.pausing import PausingListing
    from dedup_assets.stages.deliveries.stage import Listing
    from dedup_assets.store.views import Selection

_AWAITS_REPROCESS = "warning: an earlier release may have taken different documents for copies; `{}` gives them back"


def process(
    invocation: Invocation,
    home: "Home",
    began: "Checkpoint",
    selection: "Selection",
    listing: "PausingListing | None" = None,
    *,
    tables_given: bool = False,
    json: bool = False,
) -> ExitStatus:
    """Runs the selected days that have work, and says what came of it."""
    from dedup_assets.cli import summary
    from dedup_assets.reports import run_summary
    from dedup_assets.stages.deliveries.stage import add_mirror_problems
    from dedup_assets.store import staleness

    @cache
    def finish_listing() -> tuple[list["Listing"], "Checkpoint"]:
        return listing.finish() if listing else [], run_summary.with_pending(home, began, selection)

    paused = listing is not None and listing.is_paused
    error = _run_days(home, began, selection, lambda: finish_listing()[0], paused=paused)
    listings, taken_up = finish_listing()
    for each in listings:
        if tables_given and each.problem and not each.counts["listed"]:
            # No later run would try a table or a sitemap again that was only named in this call.
            each.problem = UsageError(str(each.problem))
    add_mirror_problems(home, listings)
    made = run_summary.summarise(home, taken_up, selection)
    summary.show(invocation, made, listings, json=json)
    for warning in run_summary.unmatched_owners(home, listings):
        terminal.echo_stderr(f"warning: {warning}")
    problems = [each.problem for each in listings if each.problem]
    for problem in filter(None, (*problems, error)):
        terminal.print_error(str(problem))
    with home.ledger.read() as connection:
        if staleness.awaits_reprocess(connection):
            terminal.echo_stderr(_AWAITS_REPROCESS.format(invocation.command("reprocess")))
    if error:
        return ExitStatus.FAILED
    if any(isinstance(problem, UsageError) for problem in problems):
        return ExitStatus.WRONG_CALL
    return ExitStatus.WILL_RETRY if problems or made.being_retried else ExitStatus.DONE


def _run_days(
    home: "Home",
    began: "Checkpoint",
    selection: "Selection",
    finish_listing: Callable[[], list["Listing"]],
    *,
    paused: bool,
) -> str | None:
    """Makes a Dagster run if there is work, and else only hands off. Returns why the run failed, if it did."""
    from dedup_assets.stages import work
    from dedup_assets.stages.pipeline import days_with_work

    first, last = selection.first_day or date.min, selection.last_day or date.max

    def known_days() -> list[date]:
        with home.ledger.read() as connection:
            delivered = work.days_delivered_after(connection, began.last_delivery)
        return [day for day in {*days_with_work(home), *delivered} if first <= day <= last]

    if not paused or not known_days():
        finish_listing()
    if not (days := known_days()):
        hand_off(home)
        return None
    from dedup_assets.defs.in_process import Launch, run_days

    def on_wait() -> None:
        finish_listing()  # a paused feed's connection would not last
        terminal.echo_stderr("warning: Waiting for another run on this home to end.")

    outcome = run_days(home, Launch(days, first, last, lambda _: finish_listing(), on_wait))
    _show_failures(outcome.failed_checks)
    return outcome.error


def _show_failures(failed: Iterable["CheckResult"]) -> None:
    for check in failed:
        offenders = f" ({', '.join(check.offenders[:3])})" if check.blocking and check.offenders else ""
        terminal.echo_stderr(f"{'error' if check.blocking else 'warning'}: {check.name}: {check.message}{offenders}")


def hand_off(home: "Home") -> None:
    """A consumer that is down loses nothing, so it fails no other command."""
    if home.settings.consumers:
        from dedup_assets.actions import handoff

        for outcome in handoff.hand_off(home):
            if outcome.problem:
                waiting = pluralise(outcome.waiting, "change waits", "changes wait")
                terminal.echo_stderr(f"warning: {waiting} for {outcome.consumer}: {outcome.problem}")


def retry(
    invocation: Invocation,
    delivery_ids: Annotated[list[str] | None, typer.Argument(metavar="[DELIVERY_ID]...", show_default=False)] = None,
    feed: Annotated[str | None, typer.Option(metavar="NAME", help="Only this feed's.")] = None,
    json: JsonOption = False,
) -> ExitStatus:
    """Try failed fetches again now, also those given up."""
    from dedup_assets.actions import lifecycle
    from dedup_assets.reports import run_summary
    from dedup_assets.store.views import Selection

    with open_home(invocation.settings()) as home:
        began = run_summary.checkpoint(home)
        if not lifecycle.retry(home, feed, delivery_ids or ()) and not json:
            terminal.echo("No failed fetch matches." if feed or delivery_ids else "No fetch has failed.")
            return ExitStatus.DONE
        return process(invocation, home, began, Selection(), json=json)


def reprocess(
    invocation: Invocation,
    document_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[DOCUMENT_ID]...", help="Read these again too.", show_default=False)
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what is stale.")] = False,
    json: JsonOption = False,
) -> ExitStatus:
    """Show and redo what is stale. Ids survive.

    Files are read again from their stored bytes after a change of reader, limits, OCR or passwords, or a crash;
    texts, proofs and groups are redone after a change of version or settings.
    """
    from dedup_assets.actions import reprocess as action
    from dedup_assets.checks import reject_offenders

    failed: list[CheckResult] = []
    with open_home(invocation.settings()) as home:
        stale = action.find_stale(home, document_ids or ())
        if not json:
            terminal.echo("Stale:" if stale.counts() else "Nothing is stale.")
            terminal.table((count, what) for what, count in stale.counts().items())
        done: dict[str, int] = (
            {} if dry_run else action.reprocess(home, stale, lambda: failed.extend(reject_offenders(home)))
        )
        if json:
            terminal.print_json({"stale": stale.counts(), "done": done})
        elif done:
            terminal.echo("Done:")
            terminal.table((count, what.replace("_", " ")) for what, count in done.items())
        if not dry_run:
            hand_off(home)
    _show_failures(failed)
    return ExitStatus.FAILED if failed else ExitStatus.DONE


def handoff(
    invocation: Invocation,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the backlog.")] = False,
    json: JsonOption = False,
) -> ExitStatus:
    """Send waiting changes to the consumers now."""
    from dedup_assets.actions import handoff as action

    with open_home(invocation.settings()) as home:
        if dry_run:
            outcomes = [action.HandOffResult(name, waiting=waiting) for name, waiting in action.backlog(home).items()]
        else:
            outcomes = action.hand_off(home)
    if json:
        terminal.print_json(outcomes)
    elif outcomes:
        rows = [(each.consumer, each.sent, each.waiting, each.problem) for each in outcomes]
        terminal.table(rows, ("consumer", "sent", "waiting", ""))
    else:
        terminal.echo("The settings name no consumer.")
    return ExitStatus.WILL_RETRY if any(each.problem for each in outcomes) else ExitStatus.DONE
