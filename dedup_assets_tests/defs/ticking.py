"""Does in this process what the daemon does, on a real instance, and reads what the UI would show."""

import os

import dagster as dg
from sqlalchemy import text

from dedup_assets import build_definitions


def status(instance, asset, days):
    """`MATERIALIZED`, `FAILED` or None for each day."""
    daily = dg.DailyPartitionsDefinition(start_date=min(days), end_offset=1)
    found = instance.get_status_by_partition(dg.AssetKey(asset), days, daily) or {}
    return [found.get(day) and found[day].value for day in days]


def shown(instance, asset, day):
    """The metadata of a day's latest materialisation."""
    (record,) = instance.fetch_materializations(dg.AssetRecordsFilter(dg.AssetKey(asset), [day]), 1).records
    return {name: each.value for name, each in record.asset_materialization.metadata.items()}


def latest_check(instance, asset, name):
    key = dg.AssetCheckKey(dg.AssetKey(asset), name)
    history = instance.event_log_storage.get_asset_check_execution_history(key, 10)
    return next((each.evaluation for each in history if each.status.value != "PLANNED"), None)


def forget_claims(harness):
    """The next copy of a stored file then becomes a second document."""
    with harness.home.ledger.write() as connection:
        connection.execute(text("DELETE FROM claims"))


class Ticking:
    def __init__(self, harness, instance):
        self.harness, self.instance, self.cursors = harness, instance, {}
        self.load()

    def load(self, **settings):
        self.harness.reopen(**settings)
        self.defs = build_definitions(self.harness.home.settings)

    def tick(self, name):
        context = dg.build_sensor_context(self.instance, self.cursors.get(name), definitions=self.defs)
        tick = self.defs.resolve_sensor_def(name).evaluate_tick(context)
        self.cursors[name] = tick.cursor
        for event in tick.asset_events:
            self.instance.report_runless_asset_event(event)
        return tick

    def execute(self, tags, assets=None):
        """A launched run loads the definitions anew."""
        job = build_definitions(self.harness.home.settings).resolve_job_def("dedup")
        selection = assets and [dg.AssetKey(each) for each in assets]
        return job.execute_in_process(
            {"loggers": {"console": {"config": {"log_level": "WARNING"}}}},
            self.instance,
            tags=tags,
            asset_selection=selection,
            raise_on_error=False,
        )

    def work(self):
        return [self.execute(request.tags) for request in self.tick("days_with_work").run_requests]

    def put(self, name, content):
        os.utime(self.harness.put(name, content), (1e9, 1e9))
