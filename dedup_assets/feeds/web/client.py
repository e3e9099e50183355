"""Fetches links for one feed.

It drives httpx's transport and not its client, which would log whole links and take a feed's headers along to
wherever a redirect leads.
"""

import ssl
import threading
from base64 import b64encode
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from urllib.request import getproxies, proxy_bypass

import httpx
import tenacity

from dedup_assets.errors import FetchError, GoneError, RefusedError, UsageError
from dedup_assets.feeds.base import Download
from dedup_assets.feeds.credentials import MARK, redact, redact_text, secret_from_env
from dedup_assets.feeds.locations import LocationKind, location_kind
from dedup_assets.feeds.options import wrong_setting
from dedup_assets.feeds.web.addresses import private_address, refuse_private_peer
from dedup_assets.feeds.web.hosts import HostLimiter, host_limiter
from dedup_assets.feeds.web.responses import checked_body, conditional_headers, retry_after, validator_of
from dedup_assets.settings import FeedSettings, Settings

ATTEMPTS = 3
FIRST_PAUSE = 0.25
MAX_REDIRECTS = 10
_BROKEN_CONNECTION = tenacity.retry_if_exception(
    lambda error: isinstance(error, httpx.TransportError) and not isinstance(error, httpx.TimeoutException)
)
_HEADERS = {"User-Agent": "dedup-assets", "Accept": "*/*", "Accept-Encoding": "identity"}

_UrlOrigin = tuple[str, str, int | None]


class HttpClient:
    """Follows redirects, retries, and keeps to each host's limits. Threads may share it."""

    def __init__(self, feed: FeedSettings, settings: Settings, hosts: tuple[str, ...] = ()) -> None:
        """The feed's headers go to the host of its location and to `hosts`, and to no other."""
        self._feed, self._fetching = feed, settings.fetching
        own = [feed.location] if location_kind(feed.location) is LocationKind.WEB else []
        try:
            self._own = {_origin(_parse(each if "://" in each else f"https://{each}")) for each in (*own, *hosts)}
        except RefusedError as error:
            raise wrong_setting(feed, str(error)) from None
        self._headers = {name: _header_value(variable) for name, variable in feed.headers_env.items()}
        self._hosts: dict[_UrlOrigin, tuple[HostLimiter, str | None]] = {}
        self._transports: dict[tuple[bool, str | None], httpx.HTTPTransport] = {}
        self._lock = threading.Lock()

    def get(
        self, link: str, validator: str | None = None, *, document: bool = True, public_only: bool = False
    ) -> Download | None:
        """Returns the body behind a link, or None if it is still that of `validator`.

        A `document` is held to the promise, by its link or its feed, that it is a PDF.
        """
        if MARK in link:
            raise FetchError(f"{link}: its credential is not stored; run with the whole link, or put it in dedup.toml")
        url = _parse(link)
        promises_pdf = document and (self._feed.expects == "pdf" or url.path.lower().endswith(".pdf"))
        with ExitStack() as held, _as_fetch_error(link):
            response = self._follow(url, validator, public_only, held)
            if response.status_code == 304 and conditional_headers(response.request.url, validator):
                response.read()
                return None
            if response.status_code not in (200, 203):
                error = GoneError if response.status_code in (404, 410) else FetchError
                raise error(f"HTTP {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}")
            body = checked_body(response, promises_pdf=promises_pdf, timeout=self._fetching.timeout)
            chunks = _stream(held.pop_all(), body, link)
        # Only a generator that has started gives its connection back when it is closed or dropped.
        next(chunks)
        return Download(chunks, validator_of(response), str(response.request.url))

    def close(self) -> None:
        for transport in self._transports.values():
            transport.close()
        self._transports.clear()
        self._hosts.clear()

    def _follow(self, url: httpx.URL, validator: str | None, public_only: bool, held: ExitStack) -> httpx.Response:
        first_host, _ = self._route(url)
        cookies = httpx.Cookies()
        for _ in range(MAX_REDIRECTS + 1):
            request = httpx.Request("GET", url, headers=self._headers_for(url) | conditional_headers(url, validator))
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
        """Sends a request, and retries transient faults. `held` keeps the response open, and its slot at the host."""
        host, proxy = self._route(request.url)
        if public_only and host.is_private:
            raise private_address(request.url.host)
        request.extensions["timeout"] = httpx.Timeout(self._fetching.timeout).as_dict()
        if public_only and not proxy:
            request.extensions["trace"] = refuse_private_peer

        def attempt() -> httpx.Response:
            held.enter_context(host.slot())
            response = held.enter_context(closing(self._transport(public_only, proxy).handle_request(request)))
            response.request = request
            failed = _is_transient(response)
            host.record_response(failed=failed)
            if failed and (seconds := retry_after(response)) is not None:
                host.pause(seconds)
            return response

        retrying = tenacity.Retrying(
            retry=_BROKEN_CONNECTION | tenacity.retry_if_result(_is_transient),
            stop=lambda state: state.attempt_number == ATTEMPTS or not host.worth_retrying,
            wait=tenacity.wait_exponential(FIRST_PAUSE) + tenacity.wait_random(0, FIRST_PAUSE),
            before_sleep=lambda state: held.close(),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        try:
            return retrying(attempt)
        except httpx.TransportError as error:
            host.record_no_response(_describe(error))
            raise

    def _headers_for(self, url: httpx.URL) -> dict[str, str]:
        headers = httpx.Headers(_HEADERS)
        if _origin(url) in self._own:
            headers.update(self._headers)
        if url.userinfo:
            headers["Authorization"] = "Basic " + b64encode(f"{url.username}:{url.password}".encode()).decode()
        return dict(headers)

    def _route(self, url: httpx.URL) -> tuple[HostLimiter, str | None]:
        """Returns a link's host, and the proxy that the environment names for it."""
        if _origin(url) not in self._hosts:
            proxies = {} if proxy_bypass(url.netloc.decode()) else getproxies()
            host = host_limiter(url.raw_host.decode(), url.port, self._fetching)
            self._hosts[_origin(url)] = host, proxies.get(url.scheme) or proxies.get("all")
        return self._hosts[_origin(url)]

    def _transport(self, public_only: bool, proxy: str | None) -> httpx.HTTPTransport:
        """Returns a connection pool. Guarded requests have their own, so that they reuse no unchecked connection."""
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


def _is_transient(response: httpx.Response) -> bool:
    return response.status_code in (408, 425, 429, 500, 502, 503, 504)


def _origin(url: httpx.URL) -> _UrlOrigin:
    return url.scheme, url.host, url.port


def _header_value(variable: str) -> str:
    value = secret_from_env(variable, UsageError).strip()
    if not (value.isascii() and value.isprintable()):
        raise UsageError(f"the environment variable {variable} holds characters that no HTTP header may have")
    return value


def _stream(held: ExitStack, body: Iterator[bytes], link: str) -> Iterator[bytes]:
    with held, _as_fetch_error(link):
        yield b""
        yield from body


@contextmanager
def _as_fetch_error(link: str) -> Iterator[None]:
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
