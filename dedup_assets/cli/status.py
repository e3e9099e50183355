"""Exit statuses, and the one line that stands for each error."""

import os
import sys
from enum import IntEnum

from dedup_assets.cli import terminal
from dedup_assets.errors import DedupError, UsageError

_WRONG_PATH = FileNotFoundError, FileExistsError, IsADirectoryError, NotADirectoryError, PermissionError


class ExitStatus(IntEnum):
    DONE = 0
    FAILED = 1
    WRONG_CALL = 2
    WILL_RETRY = 3
    INTERRUPTED = 130
    PIPE_CLOSED = 141


def report_error(error: BaseException) -> ExitStatus:
    """Prints the error as one line, and gives the exit status for it."""
    if os.environ.get("DEDUP_ASSETS_DEBUG"):
        raise error
    if isinstance(error, OSError):
        _discard_output()
    if isinstance(error, BrokenPipeError):
        return ExitStatus.PIPE_CLOSED
    status, line = _status_and_message(error)
    terminal.print_error(line)
    return status


def _status_and_message(error: BaseException) -> tuple[ExitStatus, str]:
    if isinstance(error, KeyboardInterrupt):
        return ExitStatus.INTERRUPTED, "interrupted; nothing is lost, and the next run takes up what is left"
    if isinstance(error, DedupError):
        return ExitStatus.WRONG_CALL if isinstance(error, UsageError) else ExitStatus.FAILED, str(error)
    if isinstance(error, OSError) and error.strerror:
        line = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        return ExitStatus.WRONG_CALL if isinstance(error, _WRONG_PATH) else ExitStatus.FAILED, line

    from sqlalchemy.exc import DBAPIError

    from dedup_assets.feeds import redact_text

    if isinstance(error, DBAPIError):
        return ExitStatus.FAILED, f"the ledger's database: {str(error.orig).strip().partition(chr(10))[0]}"
    return ExitStatus.FAILED, f"{type(error).__name__}: {redact_text(str(error))} (DEDUP_ASSETS_DEBUG=1 shows where)"


def _discard_output() -> None:
    """Discards output that cannot be written, or it would fail again as Python exits, with a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
