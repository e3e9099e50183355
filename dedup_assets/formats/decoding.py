"""Bytes to text."""

from contextlib import suppress

from dedup_assets.errors import UnreadableError


def decode(data: bytes) -> str:
    """The text in `data`, with no byte dropped or replaced. Raises UnreadableError if it is not text."""
    # Detection takes several times as long as all else that is done to a short text, and UTF-8 needs none.
    # UTF-16 and ISO-2022 can pass for UTF-8, but have these bytes.
    if b"\0" not in data and b"\x1b$" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data), prefer_superset=True, no_match_encoding=None)["encoding"]
    if encoding is None:
        raise UnreadableError("unknown_format", "The file is in no known format or text encoding.")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise UnreadableError("damaged", f"The text is not valid {encoding}; it is damaged or cut off.") from error
