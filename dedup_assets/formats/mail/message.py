"""What a mail says and carries, whether it came as EML or from Outlook."""

import io
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct
from PIL import Image

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions, digest, flag_partial
from dedup_assets.formats.html import reader as html
from dedup_assets.formats.members import Members
from dedup_assets.formats.office.rtf import reader as rtf
from dedup_assets.formats.text import plain
from dedup_assets.records import Block, Kind, MailHeaders, Structure
from dedup_assets.settings import Limits

LOGO_BYTES = 100_000
LOGO_HEIGHT = 256
LOGO_PIXELS = 256 * 256
"""No receipt or page can be read at this size. A larger logo becomes a document, which does less harm."""


class Attachment(NamedTuple):
    name: str
    data: bytes
    inline: bool = False
    """It is shown in the body."""
    skip: tuple[str, str] | None = None


class Mail(Struct):
    fields: list[tuple[str, str]] = []
    body: list[Block] = []
    attachments: list[Attachment] = []
    unseen: list[str] = []
    failure: UnreadableError | None = None
    """Why a part cannot be read."""
    headers: MailHeaders = MailHeaders()

    def blocks_of(self, content: str, is_html: bool) -> list[Block]:
        """Reads one version of the body. Its digest joins the remainder, so that every version has to agree."""
        self.unseen.append(digest("\n".join(map(str.rstrip, content.strip().splitlines()))))
        return html.parse_blocks(content) if is_html else list(plain.blocks_of(content))

    def blocks_of_rtf(self, content: bytes) -> list[Block]:
        self.unseen.append(digest(content))
        return list(rtf.read(content, ReadOptions()).blocks)

    def structure(self, media_type: str, limits: Limits) -> Structure:
        members = Members(limits)
        for each in self.attachments:
            is_logo = each.inline and bool(self.body) and _is_tiny_picture(each.data)
            skip = ("signature_logo", "It is a small picture in the mail's body.") if is_logo else each.skip
            members.add(each.name, each.data, skip)
        structure = Structure(
            media_type=media_type,
            blocks=[Block(Kind.FIELD, f"{name}: {value}") for name, value in self.fields if value] + self.body,
            title=dict(self.fields).get("Subject", ""),
            unseen=self.unseen + [f"{digest(each.data)} {each.name}" for each in self.attachments],
            members=members.found,
            mail=self.headers,
        )
        if self.failure:
            flag_partial(structure, ["unreadable", self.failure.cause], str(self.failure))
        return structure


def format_date(moment: datetime) -> str:
    return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat(" ", "seconds")


def _is_tiny_picture(data: bytes) -> bool:
    if len(data) > LOGO_BYTES:
        return False
    with suppress(OSError, ValueError, Image.DecompressionBombError):
        width, height = Image.open(io.BytesIO(data), formats=("PNG", "GIF", "JPEG", "WEBP", "BMP")).size
        return height <= LOGO_HEIGHT and width * height <= LOGO_PIXELS
    return False
