"""What an HTTP response says: whether its body is the whole file, and how to ask for it again."""

import re
import time
from collections.abc import Iterator
from datetime import UTC
from email.utils import parsedate_to_datetime

import httpx
import msgspec
from xxhash import xxh3_64_hexdigest

from dedup_assets.errors import FetchError
from dedup_assets.feeds.credentials import redact
from dedup_assets.feeds.web.codings import decoded

_HEAD = 1024
"""A PDF's signature lies within this many bytes of its start, and its end mark as near to its end."""
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_SLOWEST = 1000
"""Bytes a second. A body that drips in more slowly would never run into the time-out."""


class Validator(msgspec.Struct, array_like=True):
    target: str
    """A digest of the link that answered. After a redirect elsewhere, the same ETag or date would prove nothing."""
    header: str
    value: str


def validator_of(response: httpx.Response) -> str | None:
    """Returns the ETag, or else the date, by which to ask next time whether the file has changed."""
    target, headers = _target(response.request.url), response.headers
    if (etag := headers.get("ETag")) and etag.isascii():
        return msgspec.json.encode(Validator(target, "If-None-Match", etag)).decode()
    modified, now = _seconds(headers.get("Last-Modified", "")), _seconds(headers.get("Date", "")) or int(time.time())
    # A file written in this very second could be written again without its date changing.
    if modified and modified < now:
        return msgspec.json.encode(Validator(target, "If-Modified-Since", headers["Last-Modified"])).decode()
    return None


def conditional_headers(url: httpx.URL, validator: str | None) -> dict[str, str]:
    """Returns the header that makes a request for this link conditional, if the validator is this link's."""
    try:
        known = msgspec.json.decode(validator or "", type=Validator)
    except msgspec.DecodeError:
        return {}
    return {known.header: known.value} if known.target == _target(url) and known.value.isascii() else {}


def retry_after(response: httpx.Response) -> float | None:
    value = response.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value):
        return float(value)
    moment = _seconds(value)
    return None if moment is None else max(0.0, moment - time.time())


def checked_body(response: httpx.Response, *, promises_pdf: bool, timeout: float) -> Iterator[bytes]:
    """Yields the body. Raises FetchError for a page in place of a PDF, and for a PDF that ends early."""
    chunks = decoded(
        _with_minimum_speed(response.iter_raw(), timeout),
        response.headers.get_list("Content-Encoding", split_commas=True),
    )
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= _HEAD:
            break
    is_pdf = b"%PDF-" in head[:_HEAD]
    # A picture or an archive under a PDF's name is still a document; text is an error, login or block page.
    if promises_pdf and not is_pdf and not _BINARY.search(head[:_HEAD]):
        raise FetchError(f"{'a page of text' if head else 'an empty body'} came in place of the PDF")
    yield head
    tail = head
    for chunk in chunks:
        tail = tail[-_HEAD:] + chunk[-_HEAD:]
        yield chunk
    # Without a length or chunks, a connection that breaks looks just like the end of the body.
    framed = "Content-Length" in response.headers or "Transfer-Encoding" in response.headers
    if is_pdf and not framed and b"%%EOF" not in tail:
        raise FetchError("the body was cut off")


def _with_minimum_speed(chunks: Iterator[bytes], timeout: float) -> Iterator[bytes]:
    deadline = time.monotonic() + 4 * timeout
    for chunk in chunks:
        deadline += len(chunk) / _SLOWEST
        if time.monotonic() > deadline:
            raise FetchError("the body comes too slowly")
        yield chunk


def _target(url: httpx.URL) -> str:
    return xxh3_64_hexdigest(redact(str(url)).encode())


def _seconds(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
