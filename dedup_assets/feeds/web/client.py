"""Fetches links for one feed.

It drives httpx's transport and not its client, which would log whole links and take a feed's headers along to
wherever a redirect leads.
"""

import random
import ssl
import threading
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from itertools import count
from urllib.request import getproxies, proxy_bypass

import httpx

from dedup_assets.errors import FetchError, GoneError, RefusedError, UsageError
from dedup_assets.feeds.base import Download
from dedup_assets.feeds.credentials import MARK, redact, redact_text, secret_from
from dedup_assets.feeds.locations import Place, place_of
from dedup_assets.feeds.options import wrong_setting
from dedup_assets.feeds.web.addresses import private_address, refuse_private_peer
from dedup_assets.feeds.web.hosts import Host, shared_host
from dedup_assets.feeds.web.responses import checked_body, condition, retry_after, validator_of
from dedup_assets.settings import FeedSettings, Settings

ATTEMPTS = 3
FIRST_PAUSE = 0.25
MOST_REDIRECTS = 10
_PASSING_FAULTS = {408, 425, 429, 500, 502, 503, 504}
_HEADERS = {"User-Agent": "dedup-assets", "Accept": "*/*", "Accept-Encoding": "identity"}

Origin = tuple[str, str, int | None]


class Web:
    """Safe to use from several threads."""

    def __init__(self, feed: FeedSettings, settings: Settings, hosts: tuple[str, ...] = ()) -> None:
        """The feed's headers go to the host of its location and to `hosts`, and to no other."""
        self._feed, self._fetching = feed, settings.fetching
        own = [feed.location] if place_of(feed.location) is Place.WEB else []
        try:
            self._own = {_origin(_parse(each if "://" in each else f"https://{each}")) for each in (*own, *hosts)}
        except RefusedError as error:
            raise wrong_setting(feed, str(error)) from None
        self._headers = {name: _header_value(variable) for name, variable in feed.headers_env.items()}
        self._hosts: dict[Origin, tuple[Host, str | None]] = {}
        self._transports: dict[tuple[bool, str | None], httpx.HTTPTransport] = {}
        self._lock = threading.Lock()

    def get(
        self, link: str, validator: str | None = None, *, document: bool = True, public_only: bool = False
    ) -> Download | None:
        """The body behind a link, or None if it is still that of `validator`.

        A `document` is held to the promise, by its link or its feed, that it is a PDF.
        """
        if MARK in link:
            raise FetchError(f"{link}: its credential is not stored; run with the whole link, or put it in dedup.toml")
        url = _parse(link)
        promises_pdf = document and (self._feed.expects == "pdf" or url.path.lower().endswith(".pdf"))
        with ExitStack() as held, _naming(link):
            response = self._follow(url, validator, public_only, held)
            if response.status_code == 304 and condition(response.request.url, validator):
                response.read()
                return None
            if response.status_code not in (200, 203):
                error = GoneError if response.status_code in (404, 410) else FetchError
                raise error(f"HTTP {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}")
            body = checked_body(response, promises_pdf=promises_pdf, timeout=self._fetching.timeout)
            chunks = _holding(held.pop_all(), body, link)
        # Only a generator that has started gives its connection back when it is closed or dropped.
        next(chunks)
        return Download(chunks, validator_of(response))

    def close(self) -> None:
        for transport in self._transports.values():
            transport.close()
        self._transports.clear()
        self._hosts.clear()

    def _follow(self, url: httpx.URL, validator: str | None, public_only: bool, held: ExitStack) -> httpx.Response:
        first_host, _ = self._route(url)
        cookies = httpx.Cookies()
        for _ in range(MOST_REDIRECTS + 1):
            request = httpx.Request("GET", url, headers=self._headers_for(url) | condition(url, validator))
            if cookies:
                cookies.set_cookie_header(request)
            response = self._send(request, public_only, held)
            if not response.has_redirect_location:
                return response
            held.close()
            cookies.extract_cookies(response)
            url = _parse(response.headers["Location"], base=url)
            # Whoever named the first host, a public one may not send us into our own network.
            public_only = public_only or not (self._feed.allow_private_addresses or first_host.is_private)
        raise FetchError("too many redirects")

    def _send(self, request: httpx.Request, public_only: bool, held: ExitStack) -> httpx.Response:
        """Tries a few times. `held` keeps the response open, and its turn with the host."""
        host, proxy = self._route(request.url)
        if public_only and host.is_private:
            raise private_address(request.url.host)
        request.extensions["timeout"] = httpx.Timeout(self._fetching.timeout).as_dict()
        if public_only and not proxy:
            request.extensions["trace"] = refuse_private_peer
        for attempt in count(1):
            held.enter_context(host.turn())
            last = attempt == ATTEMPTS or not host.worth_retrying
            try:
                response = held.enter_context(closing(self._transport(public_only, proxy).handle_request(request)))
            except httpx.TransportError as error:
                if last or isinstance(error, httpx.TimeoutException):
                    host.stayed_silent(_describe(error))
                    raise
            else:
                response.request = request
                failed = response.status_code in _PASSING_FAULTS
                host.answered(well=not failed)
                if failed and (pause := retry_after(response)) is not None:
                    host.asked_to_wait(pause)
                if last or not failed:
                    break
            held.close()
            time.sleep(FIRST_PAUSE * 2 ** (attempt - 1) * random.uniform(1, 1.5))
        return response

    def _headers_for(self, url: httpx.URL) -> dict[str, str]:
        headers = httpx.Headers(_HEADERS)
        if _origin(url) in self._own:
            headers.update(self._headers)
        if url.userinfo:
            headers["Authorization"] = "Basic " + b64encode(f"{url.username}:{url.password}".encode()).decode()
        return dict(headers)

    def _route(self, url: httpx.URL) -> tuple[Host, str | None]:
        """A link's host, and the proxy that the environment names for it."""
        if _origin(url) not in self._hosts:
            proxies = {} if proxy_bypass(url.netloc.decode()) else getproxies()
            host = shared_host(url.raw_host.decode(), url.port, self._fetching)
            self._hosts[_origin(url)] = host, proxies.get(url.scheme) or proxies.get("all")
        return self._hosts[_origin(url)]

    def _transport(self, public_only: bool, proxy: str | None) -> httpx.HTTPTransport:
        """Guarded requests have a pool of their own, so that they never reuse a connection that was not checked."""
        with self._lock:
            if (public_only, proxy) not in self._transports:
                limits = httpx.Limits(max_keepalive_connections=2 * self._fetching.connections_per_host)
                address = proxy if not proxy or "://" in proxy else f"http://{proxy}"
                self._transports[public_only, proxy] = httpx.HTTPTransport(_tls(), limits=limits, proxy=address)
            return self._transports[public_only, proxy]


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _parse(link: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        url = base.join(link) if base else httpx.URL(link)
        # Encoding finds the empty and overlong labels on which looking the name up would crash.
        if url.scheme in ("http", "https") and url.host.encode("idna") and (url.port or 0) < 65536:
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    if base:
        raise FetchError("it redirects to something that is no web link")
    raise RefusedError("bad_link", f"{redact(link)!r} is not a valid link.")


def _origin(url: httpx.URL) -> Origin:
    return url.scheme, url.host, url.port


def _header_value(variable: str) -> str:
    value = secret_from(variable, UsageError).strip()
    if not (value.isascii() and value.isprintable()):
        raise UsageError(f"the environment variable {variable} holds characters that no HTTP header may have")
    return value


def _holding(held: ExitStack, body: Iterator[bytes], link: str) -> Iterator[bytes]:
    with held, _naming(link):
        yield b""
        yield from body


@contextmanager
def _naming(link: str) -> Iterator[None]:
    """Turns what goes wrong into a FetchError that names the link, and has no cause that could show a credential."""
    try:
        yield
    except (httpx.HTTPError, FetchError, OSError) as error:
        error_class = GoneError if isinstance(error, GoneError) else FetchError
        raise error_class(f"{redact(link)}: {_describe(error)}") from None


def _describe(error: Exception) -> str:
    if isinstance(error, httpx.TimeoutException):
        return "timed out"
    if isinstance(error, httpx.LocalProtocolError):
        return "a header of the feed is not valid"
    return redact_text(str(error)).strip() or type(error).__name__
