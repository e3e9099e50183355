"""Bytes to text."""

import charset_normalizer

from dedup_assets.errors import UnreadableError


def decode(data: bytes) -> str:
    """The text in `data`, with no byte dropped or replaced. Raises UnreadableError if it is not text."""
    match = charset_normalizer.from_bytes(data).best()
    if match is None:
        raise UnreadableError("unknown_format", "The file is in no known format or text encoding.")
    return str(match)
