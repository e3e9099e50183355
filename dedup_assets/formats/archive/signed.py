"""A file inside a CMS signature, such as `invoice.xml.p7m`: DER, BER, base64 or PEM. The signature is not verified."""

import re
from base64 import b64decode

from asn1crypto.cms import ContentInfo

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.members import Members
from dedup_assets.records import Structure

_SEQUENCE = b"\x30"
_PEM_LINE = re.compile(rb"-----(?:BEGIN|END) [A-Z0-9 ]{1,40}-----")


def read(data: bytes, options: ReadOptions) -> Structure:
    members = Members(options.limits)
    members.add("contents", signed_content(data))
    return members.as_archive("application/pkcs7-mime")


def signed_content(data: bytes) -> bytes:
    """What was signed. Raises UnreadableError if the envelope is damaged, encrypted, or a signature alone."""
    try:
        # Spare padding does no harm, and some programs leave it out.
        envelope = ContentInfo.load(data if data.startswith(_SEQUENCE) else b64decode(_PEM_LINE.sub(b"", data) + b"=="))
        if envelope["content_type"].native != "signed_data":
            raise UnreadableError("locked", "The file is encrypted.")
        content = envelope["content"]["encap_content_info"]["content"].native
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise UnreadableError("damaged", "The signed file is cut off or damaged.") from error
    if not (content and isinstance(content, bytes)):
        raise UnreadableError("empty", "It is a signature without the file that was signed.")
    return content
