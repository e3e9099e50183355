"""The commands that test a home: check and trace."""

from pathlib import Path
from typing import Annotated

import typer

from dedup_assets.cli import terminal
from dedup_assets.cli.exporting import replacing
from dedup_assets.cli.invocation import Invocation, JsonOption, day_named, opened
from dedup_assets.cli.status import Status

_OFFENDERS_SHOWN = 20


def check(
    invocation: Invocation,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the results as JUnit XML.")] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Also verify stored bytes against their hashes.")] = False,
    json: JsonOption = False,
) -> Status:
    """Check that nothing is lost or doubled.

    It exits with 1 if a blocking check fails. The others only warn.
    """
    from dedup_assets.checks import run_checks

    with opened(invocation.settings()) as home:
        results = run_checks(home, deep=deep)
    if junit:
        from dedup_assets.cli.junit import junit_xml

        with replacing(junit) as file:
            file.write(junit_xml(results))
    if json:
        terminal.print_json(results)
    for result in () if json else results:
        verdict, style = ("ok", "") if result.passed else ("FAIL", "red") if result.blocking else ("warn", "yellow")
        terminal.say(f"{verdict:<5} {result.name}: {result.message}", style)
        for offender in () if result.passed else result.offenders[:_OFFENDERS_SHOWN]:
            terminal.say(f"        {offender}")
        if not result.passed and result.offenders[_OFFENDERS_SHOWN:]:
            terminal.say("        and more, which --json lists")
    return Status.FAILED if any(each.blocking and not each.passed for each in results) else Status.DONE


def trace(invocation: Invocation) -> None:
    """Follow a day."""
