"""Windows code pages, in which Outlook keeps the text of older messages."""

import codecs
import re
import struct
from contextlib import suppress
from dataclasses import replace

from oxmsg.domain.encodings import encoding_from_codepage
from oxmsg.storage import Storage, Stream

from dedup_assets.formats.mail.mime import decode_part

PROPERTIES = "__properties_version1.0"
HEADER_SIZE, EMBEDDED_HEADER_SIZE, _PART_HEADER_SIZE = 32, 24, 8
"""Of that stream: in a message, in one that it forwards, and in a recipient or an attachment."""

_MESSAGE_PAGE, _INTERNET_PAGE, _BODY, _HTML = 0x3FFD, 0x3FDE, 0x1000, 0x1013
_EIGHT_BIT, _UNICODE, _BINARY = 0x1E, 0x1F, 0x102
_UTF_8, _UTF_16, _WESTERN = 65001, (1200, 1201), 1252
_ENTRY = struct.Struct("<HHIII")
"""A property's type, id and flags, and its value in two halves."""
_VALUE = re.compile(r"__substg1\.0_([0-9A-F]{4})([0-9A-F]{4})")


def _decode(data: bytes, *pages: int | None) -> str:
    """Decodes by the first of these code pages that the bytes fit, or else by detection."""
    for name in filter(None, map(_codec, filter(None, pages))):
        with suppress(ValueError):
            return data.decode(name).encode(errors="replace").decode()
    return decode_part(data, None)


def _codec(page: int) -> str | None:
    """Windows' own pages come first: they have more characters than the standards that they are named after."""
    with suppress(LookupError):
        return codecs.lookup(f"cp{page}").name
    with suppress(Exception):  # the library has a class of its own for each kind of unknown page
        return codecs.lookup(encoding_from_codepage(page)).name
    return None


def in_unicode(storage: Storage, header_size: int, inherited: tuple[int | None, int | None] = (None, None)) -> Storage:
    """Returns a message with all its text in Unicode and no code pages, since python-oxmsg fails on many.

    Recipients and attachments state no page, and take their message's.
    """
    table = next((each.bytes_ for each in storage.streams if each.name == PROPERTIES), None)
    if table is None:
        return storage
    entries = [_ENTRY.unpack_from(table, at) for at in range(header_size, len(table) - _ENTRY.size + 1, _ENTRY.size)]
    stated = {key: value for _, key, _, value, _ in entries}
    pages = stated.get(_MESSAGE_PAGE, inherited[0]), stated.get(_INTERNET_PAGE, inherited[1])
    kept = b"".join(
        _ENTRY.pack(_UNICODE if _is_encoded(key, kind) else kind, key, *rest)
        for kind, key, *rest in entries
        if key not in (_MESSAGE_PAGE, _INTERNET_PAGE)
    )
    streams = (
        Stream(each.path, table[:header_size] + kept) if each.name == PROPERTIES else _decoded(each, *pages)
        for each in storage.streams
    )
    inner = (
        in_unicode(each, EMBEDDED_HEADER_SIZE if _VALUE.fullmatch(each.name) else _PART_HEADER_SIZE, pages)
        for each in storage.storages
    )
    return replace(storage, streams=tuple(streams), storages=tuple(inner))


def _is_encoded(key: int, kind: int) -> bool:
    return kind == _EIGHT_BIT or (key, kind) == (_HTML, _BINARY)


def _decoded(stream: Stream, message_page: int | None, internet_page: int | None) -> Stream:
    name = _VALUE.fullmatch(stream.name)
    if not name or not _is_encoded(key := int(name[1], 16), kind := int(name[2], 16)):
        return stream
    as_sent = key == _HTML or (key == _BODY and internet_page == _UTF_8)
    pages = (internet_page, message_page) if as_sent else (message_page, internet_page)
    text = _decode(stream.bytes_, *(each for each in pages if kind == _BINARY or each not in _UTF_16), _UTF_8, _WESTERN)
    return Stream(f"{stream.path[:-4]}{_UNICODE:04X}", text.encode("utf-16-le", "replace"))
