"""What a check returns."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct


class Finding(Struct):
    """A sentence, and the ids that it is about. The check has failed if there are any."""

    message: str
    offenders: Sequence[str] = ()

    @classmethod
    def of(cls, offenders: Sequence[str], failed: str, passed: str) -> Self:
        """Chooses the sentence: `failed` after the number of offenders, or else `passed`."""
        return cls(f"{len(offenders):,} {failed}" if offenders else passed, offenders)
