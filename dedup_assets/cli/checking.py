"""The commands that test a home: check and trace."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dedup_assets.cli import terminal
from dedup_assets.cli.exporting import atomic_write
from dedup_assets.cli.invocation import Invocation, JsonOption, open_home, parse_day
from dedup_assets.cli.status import ExitStatus
from dedup_assets.errors import UsageError
from dedup_assets.reports.wording import pluralise

if TYPE_CHECKING:
    from dedup_assets.actions.replay import DeliveryResult, Replay
    from dedup_assets.reports.trace import Step, Trace

_SHOWN = 20


def check(
    invocation: Invocation,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the results as JUnit XML.")] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Also verify stored bytes, and MinHash signatures.")] = False,
    json: JsonOption = False,
) -> ExitStatus:
    """Check that nothing is lost or doubled.

    It exits with 1 if a blocking check fails. The others only warn.
    """
    from dedup_assets.checks import run_checks

    with open_home(invocation.settings()) as home:
        results = run_checks(home, deep=deep)
    if junit:
        from dedup_assets.cli.junit import junit_xml

        with atomic_write(junit) as file:
            file.write(junit_xml(results))
    if json:
        terminal.print_json(results)
    for result in () if json else results:
        verdict, style = ("ok", "") if result.passed else ("FAIL", "red") if result.blocking else ("warn", "yellow")
        terminal.echo(f"{verdict:<5} {result.name}: {result.message}", style)
        if not result.passed:
            for offender in result.offenders[:_SHOWN]:
                terminal.echo(f"        {offender}")
            terminal.print_remainder(len(result.offenders) - _SHOWN)
    return ExitStatus.FAILED if any(each.blocking and not each.passed for each in results) else ExitStatus.DONE


def trace(
    invocation: Invocation,
    day: Annotated[str, typer.Argument(metavar="DAY", help="2026-03-01, today or yesterday.")],
    other_config: Annotated[
        Path | None,
        typer.Option("--config", metavar="OTHER.toml", help="Replay the day under these settings, writing nothing."),
    ] = None,
    recorded: Annotated[
        bool, typer.Option("--recorded", help="As the sensor last recorded it, not as it is now.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Follow a day's deliveries through every filter and branch.

    The home's own settings are named before the command: dedup-assets --config FILE trace DAY
    """
    from dedup_assets.actions.replay import replay
    from dedup_assets.reports.trace import Trace, recorded_trace, trace_day
    from dedup_assets.settings import load_settings

    settings = invocation.settings()
    named = parse_day(day, settings)
    if other_config and recorded:
        raise UsageError("give --recorded or --config, but not both")
    other = load_settings(settings.home, other_config) if other_config else None
    with open_home(settings) as home:
        found = replay(home, named, other) if other else (recorded_trace if recorded else trace_day)(home, named)
    if found is None:
        raise UsageError(f"no trace of {named} has been recorded: the sensor does that while `dedup-assets ui` runs")
    if json:
        terminal.print_json(found)
    elif isinstance(found, Trace):
        _show_trace(found)
    else:
        _show_replay(found)


def _show_trace(trace: "Trace") -> None:
    terminal.echo(f"{trace.day}: {pluralise(trace.delivered, 'delivery', 'deliveries')}")
    for feed in trace.feeds:
        terminal.heading(feed.feed)
        rows = [
            (
                step.name,
                step.entered,
                step.taken or None,
                step.passed,
                ", ".join(each.source_id for each in step.taken_samples),
            )
            for step in feed.steps
        ]
        terminal.table(rows, ("step", "in", "taken", "out", "such as"))
    _show_warnings(trace.warnings)


def _show_replay(replay: "Replay") -> None:
    differences = replay.differences
    terminal.echo(f"{replay.day}: {pluralise(len(differences), 'delivery', 'deliveries')} would end otherwise")
    before, after = ({step.name: step for step in trace.steps} for trace in (replay.before, replay.after))
    rows = [
        (name, *(count for side in (before, after) for count in _in_and_taken(side.get(name))))
        for name in (after | before)
    ]
    terminal.table(rows, ("step", "in", "taken", "would go in", "would be taken"))
    if differences:
        terminal.echo()
        changes = [(each.source_id, _ending(each.before), _ending(each.after)) for each in differences[:_SHOWN]]
        terminal.table(changes, ("delivery", "is", "would be"))
        terminal.print_remainder(len(differences) - _SHOWN)
    _show_warnings([*replay.not_replayed, *replay.after.warnings])


def _in_and_taken(step: "Step | None") -> tuple[int | None, int | None]:
    return (step.entered, step.taken) if step else (None, None)


def _ending(ending: "DeliveryResult | None") -> str:
    if ending is None:
        return "not unpacked"
    reason = f" ({ending.reason})" if ending.reason else ""
    return ending.outcome + reason + (f", in the group of {ending.principal_id}" if ending.principal_id else "")


def _show_warnings(warnings: list[str]) -> None:
    if warnings:
        terminal.echo()
    for warning in warnings:
        terminal.echo(f"warning: {warning}", "yellow")
