"""winmail.dat (TNEF), in which Outlook may put a mail's attachments, its rich body, and mails that it forwards."""

import logging
import struct
from collections.abc import Iterator
from datetime import UTC, datetime

from tnefparse import TNEF
from tnefparse.mapi import IMESSAGE_SIG, SZMAPI_OBJECT, decode_mapi

from dedup_assets.formats.base import ReadOptions, digest
from dedup_assets.formats.mail.headers import ID_PROPERTIES, headers_of
from dedup_assets.formats.mail.message import Attachment, Mail, format_date
from dedup_assets.formats.mail.mime import MimePart, decode_part, header_text
from dedup_assets.records import Block, Structure

SIGNATURE = b"\x78\x9f\x3e\x22"

# Property ids, from [MS-OXPROPS].
_DATA, _SUBJECT, _SENT = 0x3701, 0x0037, 0x0039
_SENDER_NAME, _SENDER_ADDRESS, _TO, _CC = 0x0C1A, 0x0C1F, 0x0E04, 0x0E03

logging.getLogger("tnefparse").addHandler(logging.NullHandler())


def read(data: bytes, options: ReadOptions) -> Structure:
    """Reads one that stands alone, or a mail that was forwarded inside one."""
    packed = TNEF(data, do_checksum=False)
    fields = _fields(packed)
    message = MimePart()
    for name, value in fields:
        message[name] = value
    for each in packed.mapiprops:
        if each.name in ID_PROPERTIES and isinstance(each.data, str):
            message[ID_PROPERTIES[each.name]] = each.data
    sent = next((each.data for each in packed.mapiprops if each.name == _SENT), None)
    sent = sent.replace(tzinfo=UTC, microsecond=0) if isinstance(sent, datetime) else None
    # Its many properties are not modelled, so only the same bytes are the same mail.
    mail = Mail([*fields, ("Date", format_date(sent) if sent else "")], unseen=[digest(data)])
    mail.headers = headers_of(message, sent)
    mail.body = _unpack(packed, mail)
    return mail.structure("message/x-tnef", options.limits)


def body_of(data: bytes, mail: Mail) -> list[Block]:
    """Unpacks one that is attached to a mail. Its files become the mail's. Raises anything if it cannot be opened."""
    packed = TNEF(data, do_checksum=False)
    if not packed.attachments and not packed.has_body():
        raise ValueError("nothing was found in it")
    return _unpack(packed, mail)


def _unpack(packed: TNEF, mail: Mail) -> list[Block]:
    whole = dict(_data_in_properties(packed))
    files = [
        Attachment(str(each.long_filename()), whole.get(at, bytes(each.data)))
        for at, each in enumerate(packed.attachments)
    ]
    content = packed.htmlbody or packed.body or ""
    text = decode_part(content, None) if isinstance(content, bytes) else content
    body = mail.blocks_of(text.rstrip("\0"), bool(packed.htmlbody))
    if rich_text := packed.rtfbody:
        body = body or mail.blocks_of_rtf(rich_text)
    mail.attachments += files
    return body


def _data_in_properties(packed: TNEF) -> Iterator[tuple[int, bytes]]:
    """Yields the position and bytes of each attachment that is kept as a property. tnefparse cuts off final zeros."""
    position = -1
    for attribute in packed.objects:
        position += attribute.name == TNEF.ATTATTACHRENDDATA
        if attribute.name != TNEF.ATTATTACHMENT:
            continue
        for each in decode_mapi(attribute.data, packed.codepage):
            if each.name == _DATA and isinstance(each.raw_data, list) and len(each.raw_data) == 1:
                data = _without_padding(attribute.data, each.raw_data[0])
                # An object begins with the id of its interface.
                yield position, data[len(IMESSAGE_SIG) :] if each.attr_type == SZMAPI_OBJECT else data


def _without_padding(properties: bytes, padded: bytes) -> bytes:
    """A value is padded to a multiple of four bytes, and its true length stands before it."""
    for length in range(len(padded), max(len(padded) - 4, 0), -1):
        if struct.pack("<HII", _DATA, 1, length) + padded[:16] in properties:
            return padded[:length]
    return padded


def _fields(packed: TNEF) -> list[tuple[str, str]]:
    wanted = (_SENDER_NAME, _SENDER_ADDRESS, _TO, _CC, _SUBJECT)
    stated = {each.name: each.data for each in packed.mapiprops if each.name in wanted}
    stated.setdefault(_SUBJECT, next((each.data for each in packed.msgprops if each.name == TNEF.ATTSUBJECT), ""))
    name, address, to, cc, subject = (
        header_text(value) if isinstance(value := stated.get(key), str) else "" for key in wanted
    )
    sender = f"{name} <{address}>" if name and "@" in address and name != address else name or address
    return [("From", sender), ("To", to), ("Cc", cc), ("Subject", subject)]
