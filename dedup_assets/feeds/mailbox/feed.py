"""An IMAP mailbox as a feed. Each mail is one item, and the mailbox is never changed.

A mail's source id comes from its header and not from its UID, so it outlives a renumbering of the folder.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from email.parser import BytesHeaderParser
from email.utils import getaddresses
from itertools import chain
from urllib.parse import quote, unquote, urlsplit

import msgspec
from toolz import partition_all

from dedup_assets.errors import FeedError, FetchError
from dedup_assets.feeds.base import CHUNK_SIZE, Cursor, Download, Feed
from dedup_assets.feeds.credentials import redact
from dedup_assets.feeds.listing import owner_regex
from dedup_assets.feeds.mailbox.imap import ImapConnection, MailboxOptions, MailParts
from dedup_assets.feeds.options import read_options
from dedup_assets.records import NO_OWNER, Item
from dedup_assets.settings import FeedSettings, Settings

PAGE_SIZE = 200
PART_SIZE = 8 * CHUNK_SIZE
MOST_FAILURES = 50
"""After so many mails without a header, the rest of a folder waits for the next listing."""
_SUMMARY = ["INTERNALDATE", "RFC822.SIZE", "BODY.PEEK[HEADER]"]
_REQUIRED = {b"INTERNALDATE", b"RFC822.SIZE"}
_RECIPIENTS = ("X-Original-To", "Delivered-To", "Envelope-To", "X-Envelope-To", "Resent-To", "To", "Cc", "Bcc")


class FolderProgress(msgspec.Struct, array_like=True):
    validity: int
    last: int = 0
    """The highest UID that has been asked for."""
    owed: list[int] = []
    """The mails up to there whose header the server did not give. The longest untried is first."""


class MailboxFeed(Feed):
    def __init__(self, feed: FeedSettings, settings: Settings) -> None:
        options = read_options(feed, MailboxOptions)
        self._feed, self._timezone = feed, settings.timezone
        self._imap = ImapConnection(feed, options, settings)
        url = urlsplit(redact(feed.location))
        self._account = f"{url.scheme}://{url.netloc}"
        self._folders = tuple(dict.fromkeys(options.folders)) or (unquote(url.path).strip("/") or "INBOX",)
        self._renumbered: dict[tuple[str, int], dict[str, list[int]]] = {}

    def items(self, cursor: Cursor) -> Iterator[Item]:
        """Lists the mail that came after the cursor; in a mirror, all of it. A folder that fails holds up no other."""
        resumes = cursor.value and self._feed.mode == "inbox"
        progress = msgspec.json.decode(cursor.value or "", type=dict[str, FolderProgress]) if resumes else {}
        failures: dict[str, None] = {}
        for folder in self._folders:
            try:
                yield from self._list_folder(folder, progress, cursor)
            except FeedError as error:
                failures[str(error)] = None
        if failures:
            raise FeedError(f"{self._account}: {'; '.join(failures)}")

    def fetch(self, item: Item, validator: str | None) -> Download:
        return Download(self._read(item))

    def close(self) -> None:
        self._imap.close()

    def _list_folder(self, folder: str, progress: dict[str, FolderProgress], cursor: Cursor) -> Iterator[Item]:
        """Lists the new mails, and then those that are owed. One that fails holds up no other."""
        validity = self._imap.validity(folder)
        if folder not in progress or progress[folder].validity != validity:
            progress[folder] = FolderProgress(validity)
        reached, seen, failures = progress[folder], Counter[str](), 0
        new = self._summaries(folder, validity, self._imap.uids(folder, validity, reached.last))
        for uid, parts in chain(new, self._summaries(folder, validity, reached.owed)):
            if parts:
                yield from self._items(folder, validity, uid, parts, seen)
            owed = not parts and self._imap.has(folder, validity, uid)
            reached.last = max(reached.last, uid)
            reached.owed = [each for each in reached.owed if each != uid] + [uid] * owed
            cursor.value = msgspec.json.encode(progress).decode()
            if (failures := failures + owed) == MOST_FAILURES:
                break
        if reached.owed:
            some = ", ".join(map(str, sorted(reached.owed)[:5])) + ", ..." * (len(reached.owed) > 5)
            raise FeedError(f"folder {folder}: the server does not give the header of every mail (UID {some})")

    def _items(self, folder: str, validity: int, uid: int, parts: MailParts, seen: Counter[str]) -> Iterator[Item]:
        fingerprint = _fingerprint(parts)
        seen[fingerprint] += 1
        for owner in self._owners(parts[b"BODY[HEADER]"]):
            yield Item(
                source_id=f"{folder}/{fingerprint}" + (f"#{seen[fingerprint]}" if seen[fingerprint] > 1 else ""),
                location=f"{self._account}/{quote(folder)};UIDVALIDITY={validity}/;UID={uid}",
                owner=owner,
                day=parts[b"INTERNALDATE"] and parts[b"INTERNALDATE"].astimezone(self._timezone).date(),
                stamp=f"{validity}:{uid}",
                size=parts[b"RFC822.SIZE"],
                metadata={"folder": folder},
            )

    def _summaries(self, folder: str, validity: int, uids: list[int]) -> Iterator[tuple[int, MailParts | None]]:
        """Yields each UID with its summary, or with None if the mail has gone or the server does not give it."""
        for wanted in partition_all(PAGE_SIZE, uids):
            page = {}
            # At a mail that it cannot read, a server refuses the whole command or hangs up.
            with suppress(FeedError):
                page = self._imap.fetch(folder, validity, list(wanted), _SUMMARY)
            for uid in wanted:
                if page.get(uid, {}).get(b"BODY[HEADER]") is not None and page[uid].keys() >= _REQUIRED:
                    yield uid, page[uid]
                elif len(wanted) > 1:
                    yield from self._summaries(folder, validity, [uid])
                else:
                    yield uid, None

    def _owners(self, header: bytes) -> list[str | None]:
        """Returns the owners that a mail is addressed to. It is delivered to each."""
        if not self._feed.owner_pattern:
            return [None]
        message = BytesHeaderParser().parsebytes(header)
        fields = (str(field) for name in _RECIPIENTS for field in message.get_all(name, ()))
        addresses = {address.lower() for field in fields for _, address in getaddresses([field])}
        regex = owner_regex(self._feed.owner_pattern)
        owners = {address: match["owner"] for address in addresses if (match := regex.fullmatch(address))}
        # All mail to an alias is also delivered to the mailbox's own address, which then says nothing.
        user = self._imap.user.lower()
        aliases = {owner for address, owner in owners.items() if user not in (address, address.partition("@")[0])}
        return [*sorted(aliases or set(owners.values()))] or [NO_OWNER]

    def _read(self, item: Item) -> Iterator[bytes]:
        folder = item.source_id.rpartition("/")[0]
        try:
            validity = self._imap.validity(folder)
            yield from self._chunks(folder, validity, self._uid_now(item, folder, validity))
        except FeedError as error:
            raise FetchError(f"{item.location}: {error}") from None

    def _chunks(self, folder: str, validity: int, uid: int) -> Iterator[bytes]:
        """Reads a mail in parts. Exchange only estimates the size, so a mail may also end with a short part."""

        def ask(section: str) -> MailParts:
            return self._imap.fetch(folder, validity, [uid], ["RFC822.SIZE", section]).get(uid, {})

        offset, short = 0, False
        while chunk := (parts := ask(f"BODY.PEEK[]<{offset}.{PART_SIZE}>")).get(b"BODY[]<%d>" % offset):
            yield chunk
            offset, short = offset + len(chunk), len(chunk) < PART_SIZE
            if len(chunk) > PART_SIZE or (short and offset == parts.get(b"RFC822.SIZE")):
                return
        if short and chunk is not None:
            return
        # No part: the server ignores ranges, or the mail ends just here, or it has gone.
        whole = parts.get(b"BODY[]")
        if offset or not whole or len(whole) == PART_SIZE:
            whole = ask("BODY.PEEK[]").get(b"BODY[]")
        if not whole or len(whole) < offset:
            raise FeedError("the mail is no longer in its folder")
        yield whole[offset:]

    def _uid_now(self, item: Item, folder: str, validity: int) -> int:
        """Returns a mail's UID. After a renumbering the old one is another mail's, so its fingerprint is looked up."""
        listed_validity, uid = map(int, (item.stamp or "0:0").split(":"))
        if listed_validity == validity:
            return uid
        if (folder, validity) not in self._renumbered:
            by_fingerprint = defaultdict(list)
            for each, parts in self._summaries(folder, validity, self._imap.uids(folder, validity)):
                if parts:
                    by_fingerprint[_fingerprint(parts)].append(each)
            self._renumbered[folder, validity] = by_fingerprint
        fingerprint, _, twin = item.source_id.rpartition("/")[2].partition("#")
        candidates = self._renumbered[folder, validity][fingerprint][int(twin or 1) - 1 :]
        if not candidates:
            raise FeedError("the mail is no longer in its folder")
        return candidates[0]


def _fingerprint(parts: MailParts) -> str:
    header = parts[b"BODY[HEADER]"]
    # A scanner may send the same header every time, with no id in it.
    arrival = b"" if b"message-id:" in header.lower() else str(parts[b"INTERNALDATE"]).encode()
    return hashlib.sha256(b"%d %b %b" % (parts[b"RFC822.SIZE"], arrival, header)).hexdigest()[:24]
