"""Bytes to text."""

import re

from dedup_assets.errors import UnreadableError

COLOUR_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
"""What tells a terminal to change its colour or move its cursor, as logs hold it."""

_COLOUR_CODE = re.compile(COLOUR_CODE.pattern.encode())
_OUT_OF_USE = ("utf-7", "hz")
"""Ordinary ASCII can pass for these."""


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text in `data`, with no byte dropped or replaced. Raises UnreadableError if it is not text."""
    encoding = encoding or detect_encoding(data)
    if encoding is None:
        raise UnreadableError("unknown_format", "The file is in no known format or text encoding.")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise UnreadableError("damaged", f"The text is not valid {encoding}; it is damaged or cut off.") from error


def decode_file(data: bytes, encoding: str | None) -> str:
    """The text of a whole file, without its byte-order mark and the end mark of DOS."""
    return decode(data, encoding).removeprefix("\ufeff").removesuffix("\x1a")


def detect_encoding(data: bytes) -> str | None:
    import chardet  # slow to import, and most commands decode nothing

    data = _COLOUR_CODE.sub(b"", data) if b"\x1b[" in data else data
    return chardet.detect(
        data, max_bytes=len(data) or 1, prefer_superset=True, no_match_encoding=None, exclude_encodings=_OUT_OF_USE
    )["encoding"]
