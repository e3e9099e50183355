"""The sensors. Each does a bounded piece of work in its tick, and keeps its place in a cursor."""

TICK_SECONDS = 25
"""How long a tick goes on starting work. Dagster gives it 60 s."""
