"""The parts and headers of a MIME message, as bytes and text."""

import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.decoding import decode

ATTACHED_MAIL = "application/x-attached-mail"
MAX_PARAMETERS = 4_000
"""In characters. The standard library takes quadratic time to split them."""

_WORD = r"=\?[^?\s]{1,40}\?[bBqQ]\?[^?]{0,2000}\?="
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:\s*{_WORD}){{0,100}}")


class MimePart(Message):
    def get_content_type(self) -> str:
        """The parser takes `message/*` apart. Under another type, a forwarded mail keeps its exact bytes."""
        stated = super().get_content_type()
        if stated in ("message/rfc822", "message/global"):
            return ATTACHED_MAIL
        return "text/plain" if stated.startswith("message/") else stated

    def content(self) -> bytes:
        payload = self.get_payload(decode=True)
        return payload if isinstance(payload, bytes) else b""

    def text(self) -> str:
        return decode_part(self.content(), self.get_content_charset())

    def name(self) -> str:
        return header_text(self.get_filename() or "")


class _RawHeaders(Compat32):
    """A policy that leaves headers unparsed. The modern one raises on many real headers, and is slow on long ones."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        if name.lower() in ("content-type", "content-disposition"):
            value = value[:MAX_PARAMETERS].replace("\0", "")
        return value if value.isascii() else decode_part(value.encode(errors="surrogateescape"), "utf-8")


def parse(data: bytes) -> MimePart:
    return BytesParser(MimePart, policy=_RawHeaders()).parsebytes(data)  # type: ignore[return-value]


def decode_part(data: bytes, charset: str | None) -> str:
    """Decodes by the stated character set, or by detection if the bytes do not fit it."""
    if charset:
        with suppress(LookupError, ValueError):
            return data.decode(charset).encode(errors="replace").decode()
    try:
        return decode(data)
    except (UnreadableError, UnicodeError):  # a garbled body must not cost a mail its attachments
        return data.decode("latin-1")


def header_text(value: str) -> str:
    """A header's value on one line, with its encoded words decoded."""
    return " ".join(_ENCODED_WORDS.sub(_decoded_words, value).split())


def _decoded_words(match: re.Match[str]) -> str:
    try:
        pieces = decode_header(match[0])
    except (HeaderParseError, ValueError):
        return match[0]
    return "".join(decode_part(piece, charset) if isinstance(piece, bytes) else piece for piece, charset in pieces)
