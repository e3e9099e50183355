"""The Dagster project: assets, checks, resources, the schedule and the sensors. No other package imports Dagster."""
