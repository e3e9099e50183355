"""The headers that place a mail in a conversation."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from dedup_assets.formats.mail.mime import MimePart, header_text
from dedup_assets.records import MailHeaders

MOST_REFERENCES = 20
"""Of a longer list, the first and the latest are kept."""
INVENTED_DOMAIN = "@msg.invalid"
"""Of the id under which a mail inside an Outlook message is written out."""
ID_PROPERTIES = {0x1035: "Message-ID", 0x1042: "In-Reply-To", 0x1039: "References"}
"""The properties in which Outlook keeps these headers."""

_ID = re.compile(r"<([^<>]{1,998})>")
_BARE_ID = re.compile(r"[^\s<>]{1,998}")
_UNPRINTABLE = re.compile("[\\s\0-\x1f\ud800-\udfff]")
_LIST_HEADERS = ("List-Id", "List-Post", "List-Unsubscribe", "Mailing-List", "X-Mailing-List")
_LONGEST_SENDER = 998


def headers_of(message: MimePart, sent: datetime | None = None) -> MailHeaders:
    """`sent` takes the place of its Date header."""
    references, parents = message_ids(message.get("References", "")), message_ids(message.get("In-Reply-To", ""))
    # Old programs also name the parent's sender, in angle brackets like an id.
    parent = next((each for each in reversed(references) if each in parents), parents[-1] if parents else None)
    ancestors = [*(each for each in dict.fromkeys(references) if each != parent), *filter(None, [parent])]
    own = next(iter(message_ids(message.get("Message-ID", ""))), None)
    ancestors = [each for each in ancestors if each != own]
    sent = sent or parse_date(message.get("Date", ""))
    return MailHeaders(
        message_id=None if own and own.endswith(f"{INVENTED_DOMAIN}>") else own,
        date=sent and sent.replace(tzinfo=sent.tzinfo or UTC),
        sender=header_text(message.get("From", "")).replace("\0", "")[:_LONGEST_SENDER] or None,
        ancestors=(*ancestors[:1], *ancestors[1:][1 - MOST_REFERENCES :]),
        from_list=any(name in message for name in _LIST_HEADERS),
    )


def message_ids(value: str) -> list[str]:
    """Returns the ids in a header, each in angle brackets. Some programs leave those out, or fold an id."""
    value = header_text(value)
    found = _ID.findall(value) or ([value] if _BARE_ID.fullmatch(value) else [])
    return [f"<{each}>" for each in (_UNPRINTABLE.sub("", each) for each in found) if each]


def parse_date(value: str) -> datetime | None:
    """Returns the time in UTC; as it is written, if it has no zone."""
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(value)
        return moment.astimezone(UTC) if moment.tzinfo else moment
    return None
