"""A read-only connection to an IMAP server, over verified TLS, which comes back when it is dropped."""

import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt

from dedup_assets.errors import FeedError, UsageError
from dedup_assets.feeds.credentials import secret_from_env
from dedup_assets.feeds.mailbox.oauth import OAuthOptions, TokenSource
from dedup_assets.feeds.options import Options, wrong_setting
from dedup_assets.settings import FeedSettings, Settings

T = TypeVar("T")
MailParts = dict[bytes, Any]
"""What a FETCH says of one mail."""

MAILS_A_SEARCH = 50_000
"""A search answers in one line, and imaplib refuses one of over a million bytes."""


class MailboxOptions(Options, frozen=True):
    folders: tuple[str, ...] = ()
    password_env: str | None = None
    oauth: OAuthOptions | None = None
    ca_file: str | None = None


class ImapConnection:
    """Every method raises FeedError when the server cannot be reached or refuses."""

    def __init__(self, feed: FeedSettings, options: MailboxOptions, settings: Settings) -> None:
        timeout = settings.fetching.timeout
        try:
            url = urlsplit(feed.location)
            self._host, self._port = url.hostname or "", url.port
        except ValueError:
            raise wrong_setting(feed, "the location's host or port is not valid") from None
        if not (url.username and url.hostname):
            raise wrong_setting(feed, "write the location as imaps://USER@HOST")
        if [url.password, options.password_env, options.oauth].count(None) != 2:
            raise wrong_setting(feed, "a mailbox needs either options.password_env or options.oauth")
        self.user, self._implicit_tls, self._timeout = unquote(url.username), url.scheme == "imaps", timeout
        variable = options.password_env
        self._password = secret_from_env(variable, UsageError) if variable else unquote(url.password or "")
        self._tokens = TokenSource(options.oauth, timeout, settings.home) if options.oauth else None
        try:
            self._tls = ssl.create_default_context(cafile=options.ca_file and Path(options.ca_file).expanduser())
        except OSError as error:
            raise wrong_setting(feed, f"options.ca_file: {options.ca_file}: {error.strerror}") from error
        self._client: IMAPClient | None = None
        self._selected: tuple[str, int] | None = None
        self._mails = 0
        self._failure = ""
        self._lock = threading.Lock()

    def validity(self, folder: str) -> int:
        """Looks at the folder afresh, and gives its UIDVALIDITY."""
        return self._in_folder(folder, None, lambda client: self._selected[1] if self._selected else 0)

    def uids(self, folder: str, validity: int, after: int = 0) -> list[int]:
        """Returns the UIDs above `after`, in order."""
        # Positions only choose where the UIDs are cut, so a mail that is deleted meanwhile hides no other.
        mails = self._in_folder(folder, validity, lambda client: self._mails)
        positions = ",".join(map(str, range(MAILS_A_SEARCH, mails - MAILS_A_SEARCH // 10, MAILS_A_SEARCH)))
        cuts = [uid for uid in self._search(folder, validity, positions) if uid > after] if positions else []
        ranges = [f"{low + 1}:{high}" for low, high in zip([after, *cuts], [*cuts, "*"], strict=True)]
        # `n:*` always matches the last mail, however high n is.
        return sorted({uid for each in ranges for uid in self._search(folder, validity, "UID", each) if uid > after})

    def has(self, folder: str, validity: int, uid: int) -> bool:
        return uid in self._search(folder, validity, "UID", str(uid))

    def fetch(self, folder: str, validity: int, uids: list[int], parts: list[str]) -> dict[int, MailParts]:
        """Returns these parts of each mail. Mails that have gone are left out."""
        return self._in_folder(folder, validity, lambda client: client.fetch(uids, parts))

    def close(self) -> None:
        client, self._client, self._selected = self._client, None, None
        if client:
            with suppress(IMAPClientError, OSError):
                client.logout()
            with suppress(OSError):
                client.shutdown()

    def _search(self, folder: str, validity: int, *criteria: str) -> list[int]:
        return sorted(self._in_folder(folder, validity, lambda client: client.search(list(criteria))))

    def _in_folder(self, folder: str, validity: int | None, command: Callable[[IMAPClient], T]) -> T:
        # Servers drop a connection that was idle, or whose token has run out.
        reconnecting = Retrying(
            retry=retry_if_exception_type((IMAPClientAbortError, OSError)),
            stop=stop_after_attempt(2),
            before_sleep=lambda state: self.close(),
            reraise=True,
        )
        with self._lock:
            try:
                return reconnecting(lambda: command(self._select(folder, validity)))
            except (IMAPClientError, OSError) as error:
                self.close()
                raise FeedError(f"folder {folder}: {error}") from None

    def _select(self, folder: str, validity: int | None) -> IMAPClient:
        client = self._client = self._client or self._connect()
        if self._selected != (folder, validity):
            status = client.select_folder(folder, readonly=True)
            self._selected, self._mails = (folder, status[b"UIDVALIDITY"]), status.get(b"EXISTS", 0)
            if validity not in (None, self._selected[1]):
                raise FeedError(f"folder {folder}: its mails were renumbered while it was being read")
        return client

    def _connect(self) -> IMAPClient:
        """Connects and logs in, but never after a failure: a wrong password for every mail would lock the account."""
        if not self._failure:
            try:
                self._client = client = IMAPClient(
                    self._host, self._port, ssl=self._implicit_tls, ssl_context=self._tls, timeout=self._timeout
                )
                client.normalise_times = False
                if not self._implicit_tls:
                    client.starttls(self._tls)
                self._log_in(client)
                return client
            except LoginError:
                self._failure = f"the server refused the login of {self.user}"
            except ssl.SSLCertVerificationError as error:
                self._failure = f"the certificate is not trusted ({error.verify_message}): see options.ca_file"
            except (IMAPClientError, OSError, UnicodeError, FeedError) as error:
                self._failure = str(error)
            self.close()
        raise FeedError(self._failure)

    def _log_in(self, client: IMAPClient) -> None:
        if self._tokens:
            try:
                client.oauth2_login(self.user, self._tokens.current())
            except LoginError:
                self._tokens.forget()
                client.oauth2_login(self.user, self._tokens.current())
        elif (self.user + self._password).isascii():
            client.login(self.user, self._password)
        else:
            client.plain_login(self.user, self._password)
