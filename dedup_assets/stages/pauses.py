"""How long a failed fetch or message rests before it is tried again."""

_PROMPT_RETRIES = 3
_FIRST_PAUSE = 60
_LONGEST_PAUSE = 6 * 3_600


def pause_after(failures: int) -> int:
    """In seconds. The next few runs try again at once, and then the pauses double."""
    doublings = failures - _PROMPT_RETRIES - 1
    return 0 if doublings < 0 else min(_FIRST_PAUSE << doublings, _LONGEST_PAUSE)
