"""Mailboxes in mbox format: each mail is a member."""

import re
from itertools import islice

from dedup_assets.formats.base import ReadOptions, digest
from dedup_assets.formats.members import Members, check_limits
from dedup_assets.formats.sniffing import MBOX_SEPARATOR
from dedup_assets.records import Structure

_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)


def read(data: bytes, options: ReadOptions) -> Structure:
    separators = list(islice(MBOX_SEPARATOR.finditer(data), options.limits.members + 1))
    check_limits(len(separators), len(data), options.limits)
    members = Members(options.limits)
    ends = [separator.start() for separator in separators[1:]] + [len(data)]
    for separator, end in zip(separators, ends, strict=True):
        mail = _ESCAPED_FROM.sub(rb"\1", _without_last_blank_line(data[separator.end() : end]))
        # Named by content and not by position, so that a mail keeps its name when earlier ones are deleted.
        members.add(f"{digest(mail)[:16]}.eml", mail)
    return Structure(media_type="application/mbox", members=members.found, container=True)


def _without_last_blank_line(mail: bytes) -> bytes:
    """Removes the blank line that the mailbox puts after each mail."""
    for line_end in (b"\r\n", b"\n"):
        if mail.endswith(2 * line_end):
            return mail.removesuffix(line_end)
    return mail
