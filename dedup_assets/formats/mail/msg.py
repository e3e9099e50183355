"""Mail saved by Outlook (MSG), read with python-oxmsg."""

import io
import re
import struct
from collections.abc import Iterator
from email.message import EmailMessage

import compressed_rtf
from olefile import OleFileIO
from oxmsg import Message
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions, digest
from dedup_assets.formats.mail import eml
from dedup_assets.formats.mail.code_pages import EMBEDDED_HEADER_SIZE, HEADER_SIZE, PROPERTIES, in_unicode
from dedup_assets.formats.mail.headers import ID_PROPERTIES, INVENTED_DOMAIN, headers_of
from dedup_assets.formats.mail.message import Attachment, Mail, format_date
from dedup_assets.formats.mail.mime import header_text, parse
from dedup_assets.formats.members import check_limits
from dedup_assets.records import Block, MailHeaders, Structure

# Property ids, from [MS-OXPROPS].
_HTML, _RTF, _RECIPIENT_TYPE = 0x1013, 0x1009, 0x0C15
_FILE_NAME, _SHORT_NAME, _DISPLAY_NAME, _CONTENT_ID, _PATH = 0x3707, 0x3704, 0x3001, 0x3712, 0x370D
_TRANSPORT_HEADERS = 0x007D
_INERT = {"3007", "3008", "300b", "65e2", "65e3", "0ff9", "0fff", "0e07", "0e08", "007d"}
"""When and where it was saved, whether it has been read, its size, and the headers that servers added."""
_RECIPIENT_FIELDS = {1: "To", 2: "Cc", 3: "Bcc"}
_EXCHANGE_BANNER = re.compile(r"\AMicrosoft Mail Internet Headers Version [\d.]+\s+")
_EMBEDDED = "__substg1.0_3701000D"


class _EmbeddedMessage(Message):
    """A forwarded mail. Its property stream has a shorter header, which python-oxmsg does not know."""

    def __init__(self, storage: Storage) -> None:
        super().__init__(storage)
        self._own_properties = Properties(storage, EMBEDDED_HEADER_SIZE)

    @property
    def properties(self) -> Properties:
        return self._own_properties


def read(data: bytes, options: ReadOptions) -> Structure:
    try:
        file = OleFileIO(io.BytesIO(data))
        # Streams may share sectors, so a small file can hold a great deal.
        check_limits(0, sum(entry.size for entry in file.direntries if entry), options.limits)
        storage = in_unicode(Storage.from_ole(file), HEADER_SIZE)
        mail = _mail(Message(storage), storage)
        mail.unseen += _other_properties(file)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError, struct.error) as error:
        raise UnreadableError("damaged", "The Outlook message is cut off or damaged.") from error
    except RecursionError as error:
        raise UnreadableError("nested_too_deep", "The Outlook message holds mails within mails too deep.") from error
    return mail.structure("application/vnd.ms-outlook", options.limits)


def _other_properties(file: OleFileIO) -> Iterator[str]:
    """Lists all properties but the inert ones, as they are stored: an appointment's time, a vote, a category."""
    for path in sorted(file.listdir()):
        name, content = path[-1], file.openstream(path).read()
        if name == PROPERTIES:
            header_size = len(content) % 16 if len(path) > 1 else HEADER_SIZE
            entries = (content[at : at + 16] for at in range(header_size, len(content), 16))
            # Each has its type, its id, flags and its value.
            yield from sorted((each[:4] + each[8:]).hex() for each in entries if each[3:1:-1].hex() not in _INERT)
        elif name.removeprefix("__substg1.0_")[:4].lower() not in _INERT:
            yield f"{'/'.join(path)} {digest(content)}"


def _mail(message: Message, storage: Storage) -> Mail:
    mail = Mail(_fields(message))
    mail.headers = _headers(message, dict(mail.fields))
    mail.body = _body(message, mail)
    for attachment, folder in zip(message.attachments, storage.iter_attachment_storages(), strict=True):
        properties = attachment.properties
        name = next(filter(None, (_text(properties, each) for each in (_FILE_NAME, _SHORT_NAME, _DISPLAY_NAME))), "")
        embedded = next((each for each in folder.storages if each.name == _EMBEDDED), None)
        if embedded:
            mail.attachments.append(_embedded(name or "attachment", embedded))
        elif attachment.file_bytes is None:
            mail.fields.append(("Linked file", _text(properties, _PATH) or name))
        elif (attachment.mime_type or "").startswith("multipart/signed"):
            mail.body = eml.body_of(parse(attachment.file_bytes), mail) or mail.body
        elif message.message_class.upper().rstrip("\0") == "IPM.NOTE.SMIME":
            mail.body = eml.signed_body(attachment.file_bytes, mail) or mail.body
        else:
            inline = bool(_text(properties, _CONTENT_ID))
            mail.attachments.append(Attachment(name or "attachment", attachment.file_bytes, inline))
    return mail


def _text(properties: Properties, property_id: int) -> str:
    return (properties.str_prop_value(property_id) or "").rstrip("\0")


def _fields(message: Message) -> list[tuple[str, str]]:
    recipients: dict[str, list[str]] = {field: [] for field in _RECIPIENT_FIELDS.values()}
    for each in message.recipients:
        field = _RECIPIENT_FIELDS.get((each.properties.int_prop_value(_RECIPIENT_TYPE) or 1) & 3, "To")
        address = each.email_address
        recipients[field].append(address if each.name in ("", address) else f"{each.name} <{address}>")
    fields = [
        ("From", str(message.sender or "")),
        *((field, ", ".join(addresses)) for field, addresses in recipients.items()),
        ("Subject", message.subject),
        ("Date", format_date(message.sent_date) if message.sent_date else ""),
    ]
    return [(name, header_text(value.replace("\0", ""))) for name, value in fields]


def _headers(message: Message, fields: dict[str, str]) -> MailHeaders:
    """Only a mail that was received has its headers as they were sent. Outlook's own properties come first."""
    sent = parse(_EXCHANGE_BANNER.sub("", _text(message.properties, _TRANSPORT_HEADERS)).encode())
    stated = {name: _text(message.properties, property_id) for property_id, name in ID_PROPERTIES.items()}
    for name, value in (stated | {"From": fields["From"]}).items():
        if value:
            del sent[name]
            sent[name] = value
    return headers_of(sent, message.sent_date)


def _body(message: Message, mail: Mail) -> list[Block]:
    properties = message.properties
    content = _text(properties, _HTML)
    rich = mail.blocks_of(content, is_html=True) if content else []
    plain = mail.blocks_of((message.body or "").rstrip("\0"), is_html=False)
    if rich or not (compressed := properties.binary_prop_value(_RTF)):
        return rich or plain
    if plain:
        mail.unseen.append(digest(compressed))
        return plain
    try:
        return mail.blocks_of_rtf(compressed_rtf.decompress(compressed))
    except Exception:  # the library raises nothing more exact
        mail.failure = UnreadableError("damaged", "The mail's body is damaged.")
        return []


def _embedded(name: str, storage: Storage) -> Attachment:
    """A forwarded mail is no file of its own in an MSG, so it is written out as EML. An object gives its content."""
    if not any(stream.name == PROPERTIES for stream in storage.streams):
        return Attachment(name, max((stream.bytes_ for stream in storage.streams), key=len, default=b""))
    return Attachment(f"{name}.eml", _as_eml(_mail(_EmbeddedMessage(storage), storage)))


def _as_eml(mail: Mail) -> bytes:
    """Writes a mail as EML. The same mail always gives the same bytes."""
    message = EmailMessage()
    message.set_content("\n\n".join(block.text for block in mail.body), cte="base64")
    for each in mail.attachments:
        message.add_attachment(
            each.data,
            "application",
            "octet-stream",
            filename=" ".join(each.name.split()),
            disposition="inline" if each.inline else "attachment",
            cid=f"<{digest(each.data)[:16]}>" if each.inline else None,
        )
    fingerprint = digest(" ".join(mail.unseen))
    if mail.attachments:
        message.set_boundary(f"=_{fingerprint[:32]}")
    headers = [(name.replace(" ", "-"), value) for name, value in mail.fields if value]
    headers.append(("Message-ID", f"<{fingerprint}{INVENTED_DOMAIN}>"))
    lines = "".join(f"{name}: {value}\n" for name, value in headers)
    return lines.encode() + message.as_bytes()
