"""The daily schedule."""

import dagster as dg

from dedup_assets.defs.names import Names
from dedup_assets.defs.partitions import ALL_DAYS, ALSO_TAKES, UNATTENDED
from dedup_assets.settings import Settings


def daily_schedule(settings: Settings, names: Names) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=names("daily"),
        cron_schedule="5 0 * * *",
        job_name=names.job,
        execution_timezone=settings.timezone.key,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def daily(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        """Lists the standing feeds, and takes the new day and all others with work, unchecked documents too."""
        today = context.scheduled_execution_time.date()
        return dg.RunRequest(partition_key=str(today), tags={ALSO_TAKES: ALL_DAYS, UNATTENDED: "true"})

    return daily
