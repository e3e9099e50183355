"""What a check returns."""

from collections.abc import Sequence

from msgspec import Struct


class Finding(Struct):
    """It is a fault if there are offenders."""

    message: str
    offenders: Sequence[str] = ()

    @classmethod
    def of(cls, offenders: Sequence[str], fault: str, sound: str) -> "Finding":
        """`fault` follows the number of offenders."""
        return cls(f"{len(offenders):,} {fault}" if offenders else sound, offenders)
