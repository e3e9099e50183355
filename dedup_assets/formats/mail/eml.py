"""Mail in EML format: its text is its own document, and each attachment is a member."""

import re
from contextlib import suppress
from mimetypes import MimeTypes
from typing import cast

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.archive.signed import signed_content
from dedup_assets.formats.base import ReadOptions, digest
from dedup_assets.formats.mail import tnef
from dedup_assets.formats.mail.headers import headers_of, parse_date
from dedup_assets.formats.mail.message import Attachment, Mail, format_date
from dedup_assets.formats.mail.mime import ATTACHED_MAIL, MimePart, header_text, parse
from dedup_assets.formats.sniffing import as_8_bit
from dedup_assets.records import Block, Structure

FIELDS = ("From", "Reply-To", "To", "Cc", "Bcc", "Subject", "Date")
MAX_DEPTH = 50
"""Of parts within parts. A forwarded mail is a member, and counts towards `limits.nesting` instead."""

_INERT_HEADER = re.compile(
    r"received(?:-spf)?|return-path|(?:delivered|envelope|x-original)-to|delivery-date|(?:dkim|domainkey)-signature"
    r"|arc-.*|authentication-results(?:-original)?|mime-version|user-agent|thread-(?:index|topic)|(?:x-)?status|lines"
    r"|content-(?:type|transfer-encoding|length|language|disposition)|accept-language"
    r"|x-(?:received|mailer|mimeole|uidl?|keywords|originating-ip|originatororg|originalarrivaltime|account-key)"
    r"|x-(?:r?spam|virus|gm|google|ms-|microsoft|forefront|exchange|mozilla|proofpoint|mimecast|barracuda).*",
    re.IGNORECASE,
)
"""What servers, filters and mail programs add on the way, and what only says how a part is encoded."""
_STOCK_PREAMBLE = re.compile(r"This is a (?:multi-?part message in MIME format|MIME-encoded message)\.?", re.IGNORECASE)
_TRANSPORT_HEADERS = ("Received", "Message-ID", "MIME-Version")
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")
_S_MIME = ("application/pkcs7-mime", "application/x-pkcs7-mime")
_FIRST_HEADER = re.compile(rb"[\w-]+:")
_ENCRYPTED = UnreadableError("locked", "The mail is encrypted.")
_TYPES = MimeTypes()


def read(data: bytes, options: ReadOptions) -> Structure:
    try:
        message = parse(as_8_bit(data))
    except RecursionError as error:
        raise _too_deep() from error
    mail = Mail(_fields(message), unseen=_other_headers(message, FIELDS), headers=headers_of(message))
    mail.body = body_of(message, mail)
    return mail.structure("message/rfc822", options.limits)


def _other_headers(part: MimePart, shown: tuple[str, ...] = ()) -> list[str]:
    headers = ((name.lower(), value) for name, value in part.items() if name.title() not in shown)
    return sorted(f"{name}: {header_text(value)}" for name, value in headers if not _INERT_HEADER.fullmatch(name))


def _fields(message: MimePart) -> list[tuple[str, str]]:
    fields = [(name, header_text(value)) for name in FIELDS for value in message.get_all(name, [])]
    if not any(name in message for name in _TRANSPORT_HEADERS):
        # No mail program wrote this, so lines such as "Amount: 500" are a person's text.
        shown = {name.lower() for name in FIELDS}
        fields += [(name, header_text(value)) for name, value in message.items() if name.lower() not in shown]
    return [(name, _date(value) if name == "Date" else value) for name, value in fields]


def _date(value: str) -> str:
    return format_date(moment) if (moment := parse_date(value)) else value


def body_of(part: MimePart, mail: Mail, depth: int = 0) -> list[Block]:
    """The text that a mail program shows for a part. What it offers as a file is added to the mail."""
    if depth > MAX_DEPTH:
        raise _too_deep()
    content_type = part.get_content_type()
    if depth:
        mail.unseen += _other_headers(part)
    if content_type == "multipart/encrypted":
        mail.failure = _ENCRYPTED
        return []
    if part.is_multipart():
        # These are never shown, but a gateway may put text there.
        around = (_STOCK_PREAMBLE.sub("", part.preamble or ""), part.epilogue or "")
        mail.unseen += [digest(each.strip()) for each in around if each.strip()]
        bodies = [body_of(child, mail, depth + 1) for child in cast("list[MimePart]", part.get_payload())]
        if content_type == "multipart/alternative":
            return next((body for body in reversed(bodies) if body), [])  # the richest comes last
        return [block for body in bodies for block in body]
    if content_type.startswith("multipart/"):
        mail.failure = UnreadableError("damaged", "The mail's parts cannot be told apart.")
        return mail.blocks_of(part.text(), is_html=False)
    if content_type in _S_MIME and depth == 0:
        return signed_body(part.content(), mail)
    is_file = part.get_content_disposition() == "attachment" or part.name()
    if content_type in ("text/plain", "text/html") and not is_file:
        return mail.blocks_of(part.text(), is_html=content_type == "text/html")
    return _attach(part, mail)


def _attach(part: MimePart, mail: Mail) -> list[Block]:
    content_type, content = part.get_content_type(), part.content()
    if content.startswith(tnef.SIGNATURE):
        with suppress(Exception):  # a winmail.dat that cannot be opened stays an attachment, and is flagged
            return tnef.body_of(content, mail)
    suffix = ".eml" if content_type == ATTACHED_MAIL else _TYPES.guess_extension(content_type) or ""
    inline = part.get_content_disposition() != "attachment" and ("Content-ID" in part or "Content-Location" in part)
    is_signature = content_type in _SIGNATURES and not _holds_file(content)
    skip = ("digital_signature", "It is the mail's signature.") if is_signature else None
    mail.attachments.append(Attachment(part.name() or f"attachment{suffix}", content, inline, skip))
    return []


def _holds_file(signature: bytes) -> bool:
    """Mail programs label a signed file as a signature too."""
    with suppress(UnreadableError):
        return bool(signed_content(signature))
    return False


def signed_body(data: bytes, mail: Mail) -> list[Block]:
    """Reads the mail inside an S/MIME envelope. The signature is not verified."""
    try:
        content = signed_content(data)
    except UnreadableError as error:
        mail.failure = _ENCRYPTED if error.cause == "locked" else error
        return []
    if not _FIRST_HEADER.match(content):  # a signed file, such as invoice.xml.p7m, and no mail
        mail.attachments.append(Attachment("attachment", content))
        return []
    return body_of(parse(content), mail, depth=1)


def _too_deep() -> UnreadableError:
    return UnreadableError("nested_too_deep", f"The mail's parts are nested more than {MAX_DEPTH} deep.")
