"""How long a failed fetch or message rests before it is tried again."""

from dedup_assets.backoff import retry_delay

pause_after = retry_delay
