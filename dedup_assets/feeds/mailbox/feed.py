"""An IMAP mailbox as a feed. Each mail is one item, and the mailbox is never changed.

A mail's source id comes from its header and not from its UID, so it outlives a renumbering of the folder.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from email.parser import BytesHeaderParser
from email.utils import getaddresses
from urllib.parse import quote, unquote, urlsplit

import msgspec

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
_SUMMARY = ["INTERNALDATE", "RFC822.SIZE", "BODY.PEEK[HEADER]"]
_REQUIRED = {b"INTERNALDATE", b"RFC822.SIZE"}
_RECIPIENTS = ("X-Original-To", "Delivered-To", "Envelope-To", "X-Envelope-To", "Resent-To", "To", "Cc", "Bcc")

LastUids = dict[str, tuple[int, int]]
"""For each folder, its UIDVALIDITY and the last UID that was listed."""


class MailboxFeed(Feed):
    def __init__(self, feed: FeedSettings, settings: Settings) -> None:
        options = read_options(feed, MailboxOptions)
        self._feed, self._timezone = feed, settings.timezone
        self._imap = ImapConnection(feed, options, settings.fetching.timeout)
        url = urlsplit(redact(feed.location))
        self._account = f"{url.scheme}://{url.netloc}"
        self._folders = tuple(dict.fromkeys(options.folders)) or (unquote(url.path).strip("/") or "INBOX",)
        self._renumbered: dict[tuple[str, int], dict[str, list[int]]] = {}

    def items(self, cursor: Cursor) -> Iterator[Item]:
        """Lists the mail that came after the cursor; in a mirror, all of it. A folder that fails holds up no other."""
        resumes = cursor.value and self._feed.mode == "inbox"
        progress = msgspec.json.decode(cursor.value or "", type=LastUids) if resumes else {}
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

    def _list_folder(self, folder: str, progress: LastUids, cursor: Cursor) -> Iterator[Item]:
        validity = self._imap.validity(folder)
        known_validity, last = progress.get(folder, (validity, 0))
        seen: Counter[str] = Counter()
        for uid, parts in self._summaries(folder, validity, after=last if known_validity == validity else 0):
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
            progress[folder] = validity, uid
            cursor.value = msgspec.json.encode(progress).decode()

    def _summaries(self, folder: str, validity: int, after: int = 0) -> Iterator[tuple[int, MailParts]]:
        uids = self._imap.uids(folder, validity, after)
        for start in range(0, len(uids), PAGE_SIZE):
            wanted = uids[start : start + PAGE_SIZE]
            page = self._imap.fetch(folder, validity, wanted, _SUMMARY)
            for uid in wanted:
                if page.get(uid, {}).get(b"BODY[HEADER]") is not None and page[uid].keys() >= _REQUIRED:
                    yield uid, page[uid]
                elif uid in self._imap.uids(folder, validity, uid - 1):
                    # The cursor must not move past a mail that is there but was not listed.
                    raise FeedError(f"folder {folder}: the server did not give the header of mail {uid}")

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
            uid, offset = self._uid_now(item, folder, validity), 0
            while True:
                parts = self._imap.fetch(folder, validity, [uid], [f"BODY.PEEK[]<{offset}.{PART_SIZE}>"]).get(uid, {})
                chunk = parts.get(b"BODY[]<%d>" % offset)
                if chunk is None or not (chunk or offset):
                    raise FeedError("the mail is no longer in its folder")
                yield chunk
                offset += len(chunk)
                # Exchange only estimates a mail's size, so its end is where the server has no more.
                if not chunk or (len(chunk) < PART_SIZE and offset == item.size):
                    return
        except FeedError as error:
            raise FetchError(f"{item.location}: {error}") from None

    def _uid_now(self, item: Item, folder: str, validity: int) -> int:
        """Returns a mail's UID. After a renumbering the old one is another mail's, so its fingerprint is looked up."""
        listed_validity, uid = map(int, (item.stamp or "0:0").split(":"))
        if listed_validity == validity:
            return uid
        if (folder, validity) not in self._renumbered:
            by_fingerprint = defaultdict(list)
            for each, parts in self._summaries(folder, validity):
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
