"""The checks as Dagster sees them: one step after each asset that has any, since a step costs more than a check."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

import dagster as dg

from dedup_assets.checks import CHECKS, Check
from dedup_assets.defs.steps import Wiring, settle_days
from dedup_assets.records import Scope

_SHOWN = 100


def build_checks(wiring: Wiring) -> list[dg.AssetChecksDefinition]:
    return [_step(wiring, asset, list(checks)) for asset, checks in groupby(CHECKS, attrgetter("asset"))]


def _step(wiring: Wiring, asset: str, checks: list[Check]) -> dg.AssetChecksDefinition:
    specs = [
        dg.AssetCheckSpec(
            check.name, asset=wiring.key(asset), description=check.find.__doc__, blocking=check.level == "blocking"
        )
        for check in checks
    ]

    @dg.multi_asset_check(
        name=wiring.name(f"{asset}_checks"), specs=specs, can_subset=True, required_resource_keys={wiring.resource}
    )
    def step(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        session = wiring.session(context)
        settle_days(session, context.op_execution_context)
        for check, spec in zip(checks, specs, strict=True):
            if spec.key in context.selected_asset_check_keys:
                # Checks that are launched on their own have no days, and look at everything.
                result = check.run(session.home, session.scope if session.days else Scope())
                if not result.passed:
                    session.failed_checks.append(result)
                yield dg.AssetCheckResult(
                    asset_key=spec.asset_key,
                    check_name=check.name,
                    passed=result.passed,
                    severity=dg.AssetCheckSeverity.ERROR if result.blocking else dg.AssetCheckSeverity.WARN,
                    description=result.message,
                    metadata={"offenders": dg.MetadataValue.json(result.offenders[:_SHOWN])}
                    if result.offenders
                    else {},
                )

    return step
