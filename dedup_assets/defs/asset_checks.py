"""The checks as Dagster sees them: one step after each asset that has any, since a step costs more than a check."""

from collections.abc import Iterator
from typing import Any, cast

import dagster as dg

from dedup_assets.checks import CHECKS, Check, CheckResult, Level
from dedup_assets.defs.names import Names
from dedup_assets.defs.partitions import RunDays
from dedup_assets.home import Home
from dedup_assets.records import Scope

_SHOWN = 100


def build_checks(names: Names) -> list[dg.AssetChecksDefinition]:
    assets = dict.fromkeys(check.asset for check in CHECKS)
    return [_checks_of(names, asset, [check for check in CHECKS if check.asset == asset]) for asset in assets]


def _checks_of(names: Names, asset: str, checks: list[Check]) -> dg.AssetChecksDefinition:
    key = names.asset(asset)
    specs = [
        dg.AssetCheckSpec(check.name, asset=key, description=check.find.__doc__, blocking=check.level is Level.BLOCKING)
        for check in checks
    ]

    @dg.multi_asset_check(
        name=names(f"{asset}_checks"), specs=specs, can_subset=True, required_resource_keys={names.home, names.days}
    )
    def asset_checks(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult | dg.AssetCheckEvaluation]:
        home: Home = getattr(context.resources, names.home)
        days: RunDays = getattr(context.resources, names.days)
        # Checks that are launched on their own have no days, and look at everything.
        partitioned = context.has_partition_key or context.has_partition_key_range
        scope = days.scope_of(home, context.partition_keys) if partitioned else Scope()
        for check, spec in zip(checks, specs, strict=True):
            if spec.key in context.selected_asset_check_keys:
                result = check.run(home, scope, context.run.run_id)
                if check.rejects and not result.passed:
                    # A failed result would stop the later steps for everybody, and an evaluation only shows as failed.
                    # The ledger holds back the offenders alone.
                    yield evaluation(key, result)
                else:
                    yield dg.AssetCheckResult(**_fields(key, result))

    return asset_checks


def evaluation(asset: dg.AssetKey, result: CheckResult) -> dg.AssetCheckEvaluation:
    return dg.AssetCheckEvaluation(**_fields(asset, result))


def check_result(evaluation: dg.AssetCheckEvaluation) -> CheckResult:
    offenders = evaluation.metadata["offenders"].value if "offenders" in evaluation.metadata else []
    is_error = evaluation.severity == dg.AssetCheckSeverity.ERROR
    return CheckResult(
        evaluation.check_name, is_error, evaluation.passed, evaluation.description or "", cast(list[str], offenders)
    )


def _fields(asset: dg.AssetKey, result: CheckResult) -> dict[str, Any]:
    lists = {"offenders": result.offenders[:_SHOWN], "days": result.days[:_SHOWN]}
    return {
        "asset_key": asset,
        "check_name": result.name,
        "passed": result.passed,
        "severity": dg.AssetCheckSeverity.ERROR if result.blocking else dg.AssetCheckSeverity.WARN,
        "description": result.message,
        "metadata": {name: dg.MetadataValue.json(values) for name, values in lists.items() if values},
    }
