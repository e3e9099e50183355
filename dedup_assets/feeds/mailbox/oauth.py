"""OAuth 2 access tokens for a mailbox, renewed when they run out."""

import base64
import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from cryptography.fernet import Fernet, InvalidToken
from filelock import FileLock

from dedup_assets.errors import FeedError, UsageError
from dedup_assets.feeds.credentials import redact, secret_from_env
from dedup_assets.feeds.options import Options
from dedup_assets.ids import digest
from dedup_assets.store.files import LocalStorage

_MARGIN = 60
"""Seconds before its end at which a token is no longer used for a new login."""


class OAuthOptions(Options, frozen=True):
    client_id: str
    provider: Literal["microsoft", "google"] | None = None
    tenant: str = "organizations"
    token_url: str | None = None
    scope: str | None = None
    client_secret_env: str | None = None
    refresh_token_env: str | None = None
    """Without one, the application logs in as itself (client credentials)."""

    def __post_init__(self) -> None:
        url = urlsplit(self.url)
        if not (url.scheme == "https" or (url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1"))):
            raise ValueError("give a provider, or a token_url that starts with https://")
        if not (self.client_secret_env or self.refresh_token_env):
            raise ValueError("give client_secret_env, refresh_token_env or both")

    @property
    def url(self) -> str:
        by_provider = {
            "microsoft": f"https://login.microsoftonline.com/{self.tenant}/oauth2/v2.0/token",
            "google": "https://oauth2.googleapis.com/token",
        }
        return self.token_url or by_provider.get(self.provider or "", "")


class RenewedToken:
    """The refresh token that has replaced the user's. It is kept in the home, encrypted with the user's."""

    def __init__(self, home: Path, given: str) -> None:
        self._given, self._home, self._name = given, home, f"tokens/{digest('name', given)}"
        self._cipher = Fernet(base64.urlsafe_b64encode(hashlib.sha256(given.encode()).digest()))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lets processes take turns, since a provider may accept each refresh token only once."""
        try:
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._home / f"{self._name}.lock"):
                yield
        except OSError as error:
            raise FeedError(f"the refresh token cannot be kept in {self._home}: {error.strerror}") from None

    def load(self) -> str:
        try:
            return self._cipher.decrypt((self._home / self._name).read_bytes()).decode()
        except (FileNotFoundError, InvalidToken):
            return self._given

    def save(self, token: str) -> None:
        with LocalStorage(str(self._home)).create(self._name) as file:
            file.write(self._cipher.encrypt(token.encode()))


class TokenSource:
    def __init__(self, options: OAuthOptions, timeout: float, home: Path) -> None:
        self._url, self._timeout = options.url, timeout
        self._refresh: RenewedToken | None = None
        self._form = {"grant_type": "client_credentials", "client_id": options.client_id}
        if options.client_secret_env:
            self._form["client_secret"] = secret_from_env(options.client_secret_env, UsageError)
        if options.refresh_token_env:
            self._refresh = RenewedToken(home, secret_from_env(options.refresh_token_env, UsageError))
            self._form["grant_type"] = "refresh_token"
        if scope := options.scope or _default_scope(options):
            self._form["scope"] = scope
        self._token, self._good_until = "", 0.0

    def current(self) -> str:
        if time.time() >= self._good_until:
            self._renew()
        return self._token

    def forget(self) -> None:
        self._good_until = 0.0

    def _renew(self) -> None:
        if self._refresh is None:
            self._ask()
            return
        with self._refresh.locked():
            answer = self._ask(refresh_token=self._refresh.load())
            if answer.get("refresh_token"):
                self._refresh.save(str(answer["refresh_token"]))

    def _ask(self, **grant: str) -> dict[str, Any]:
        import httpx

        failure = f"no token from {redact(self._url)}"
        try:
            answer = httpx.post(self._url, data=self._form | grant, timeout=self._timeout).json()
            if "access_token" not in answer:
                # The code only: a provider's description of the error may quote what it was sent.
                raise FeedError(f"{failure}: {str(answer.get('error'))[:60]}")
            self._token = answer["access_token"]
            self._good_until = time.time() + float(answer.get("expires_in", 3600)) - _MARGIN
        except httpx.HTTPError as error:
            raise FeedError(f"{failure}: {error}") from None
        except (ValueError, TypeError, AttributeError):
            raise FeedError(f"{failure}: its answer is no OAuth token") from None
        return answer


def _default_scope(options: OAuthOptions) -> str | None:
    if options.provider != "microsoft":
        return None
    if options.refresh_token_env:
        return "https://outlook.office.com/IMAP.AccessAsUser.All offline_access"
    return "https://outlook.office365.com/.default"
