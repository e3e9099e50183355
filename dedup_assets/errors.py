"""Errors whose message is one line, written for the user."""


class DedupError(Exception):
    """The job cannot be done. The command line prints the message and exits with 1."""


class UsageError(DedupError):
    """A wrong call, path or setting. The command line exits with 2."""


class NotFoundError(UsageError):
    """No document, delivery or review has the given id."""


class FieldError(UsageError):
    """A value that a person gave cannot be that of its field."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}")
        self.field, self.problem = field, problem


class OvertakenError(UsageError):
    """The documents are no longer as the person who decides saw them. `seen` is the token of how they are now."""

    def __init__(self, message: str, seen: str) -> None:
        super().__init__(message)
        self.seen = seen


class LedgerError(DedupError):
    """The ledger cannot be reached, read or written. The run fails, and the next one does the work."""


class FeedError(DedupError):
    """A feed cannot be listed now. Other feeds go on, and the next run tries again."""


class FetchError(DedupError):
    """One item cannot be fetched now. Later runs try again."""


class GoneError(FetchError):
    """The source says that the item does not exist, as with HTTP 404. If that lasts, a mirror retires its document."""


class RefusedError(DedupError):
    """One item will never be fetched as it stands: it is skipped, with this reason."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


class UnreadableError(DedupError):
    """A file cannot be read. It is kept, and its document is flagged `unreadable` and with the cause."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause
