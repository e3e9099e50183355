# Dagster's instance. dedup-assets writes the home's copy from this file, and adds PostgreSQL storage to it
# when `database_url` is set.

telemetry:
  enabled: false

# Runs hold the home's lock, so a second one would only wait in a process of its own.
concurrency:
  runs:
    max_concurrent_runs: 1

# A launched run would wait up to five seconds for the queue.
run_queue:
  dequeue_interval_seconds: 1

retention:
  sensor:
    purge_after_days:
      skipped: 2
      failure: 30
      success: 30

# Fails a run whose process never came up.
run_monitoring:
  enabled: true
  start_timeout_seconds: 600

nux:
  enabled: false
