"""Exponential backoff, for what a later run or tick tries again. Retries within one call use tenacity."""

_IMMEDIATE_RETRIES = 3


def delay(failures: int, first: int, longest: int) -> int:
    """Returns the seconds to wait: `first` after one failure, twice as long after each further one, up to `longest`."""
    return min(first << (failures - 1), longest) if failures > 0 else 0


def retry_delay(failures: int) -> int:
    """Returns the seconds before a failed fetch or message is due again. The next few runs try at once."""
    return delay(failures - _IMMEDIATE_RETRIES, first=60, longest=6 * 3_600)
