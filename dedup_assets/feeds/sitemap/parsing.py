"""Reads the entries of one sitemap, in XML or plain text, or of a robots.txt."""

import gzip
import re
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import NamedTuple

from lxml import etree

MOST_BYTES = 50 << 20
MOST_ENTRIES = 50_000
"""The protocol's limits for one file. The bytes are counted unpacked."""

_PIECE = 1 << 16
_DEEPEST = 32
_LINK = re.compile(r"\s*https?://", re.IGNORECASE)
_IN_ROBOTS = re.compile(r"(?:^|(?<=\r))[ \t]*sitemap[ \t]*:[ \t]*([^\s#]+)", re.IGNORECASE | re.MULTILINE)


class SitemapError(Exception):
    """The file cannot be read to its end. The entries before the fault have been given."""


class Entry(NamedTuple):
    link: str
    """As it is written. It may be no link at all."""
    lastmod: str = ""
    is_sitemap: bool = False


def read_entries(chunks: Iterable[bytes], *, is_robots: bool = False) -> Iterator[Entry]:
    """Reads the whole body before it yields, so that no connection waits for the caller."""
    data = _unpacked(chunks).removeprefix(BOM_UTF8).lstrip()
    encoding = "utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8"
    if is_robots:
        entries = _robots_entries(data.decode(encoding, "replace"))
    elif data[:200].decode(encoding, "ignore").lstrip().startswith("<"):
        entries = _xml_entries(data)
    else:
        entries = _text_entries(data.decode(encoding, "replace"))
    for count, entry in enumerate(entries, 1):
        if count > MOST_ENTRIES:
            raise SitemapError(f"it has over {MOST_ENTRIES:,} entries, which is the most that a sitemap may have")
        yield entry


def _unpacked(chunks: Iterable[bytes]) -> bytes:
    body = BytesIO()
    for chunk in chunks:
        if body.write(chunk) and body.tell() > MOST_BYTES:
            break
    data = body.getvalue()
    if len(data) <= MOST_BYTES and data.startswith(b"\x1f\x8b"):
        try:
            with gzip.open(BytesIO(data)) as stream:
                data = stream.read(MOST_BYTES + 1)
        except (EOFError, OSError, zlib.error) as error:
            raise SitemapError("it is cut off or damaged") from error
    if len(data) > MOST_BYTES:
        raise SitemapError(f"it is over {MOST_BYTES >> 20} MiB, which is the most that a sitemap may be")
    return data


def _robots_entries(text: str) -> Iterator[Entry]:
    if not _IN_ROBOTS.search(text):
        raise SitemapError("it names no sitemap")
    return (Entry(match[1], is_sitemap=True) for match in _IN_ROBOTS.finditer(text))


def _text_entries(text: str) -> Iterator[Entry]:
    # An empty body or an error page must not pass for a site without pages.
    if not _LINK.match(text):
        raise SitemapError("it is no sitemap: it begins with neither XML nor a link")
    return (Entry(line) for match in re.finditer(r"[^\r\n]+", text) if (line := match[0].strip()))


def _xml_entries(data: bytes) -> Iterator[Entry]:
    collector = _Collector()
    parser = etree.XMLParser(target=collector, resolve_entities=False, no_network=True)
    try:
        for start in range(0, len(data), _PIECE):
            parser.feed(data[start : start + _PIECE])
            yield from collector.take()
        parser.close()
    except etree.XMLSyntaxError as error:
        yield from collector.take()
        raise SitemapError(f"it is cut off, or not well-formed XML: {error.msg}") from error
    yield from collector.take()


class _Collector:
    """A target of lxml's parser, which so builds no tree."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._path: list[tuple[str, str]] = []
        self._fields: dict[str, list[str]] = {}
        self._text: list[str] | None = None

    def take(self) -> list[Entry]:
        entries, self._entries = self._entries, []
        return entries

    def doctype(self, *_: str | None) -> None:
        # Entities can only be declared there, so this refuses every bomb and every reference to a file.
        raise SitemapError("it is no sitemap: it has a document type, as a web page has")

    def start(self, tag: str, _attributes: object) -> None:
        namespace, _, name = tag.rpartition("}")
        self._path.append((namespace, name))
        if len(self._path) == 1 and name not in ("urlset", "sitemapindex"):
            raise SitemapError(f"it is no sitemap: it begins with <{name[:40]}>, not <urlset> or <sitemapindex>")
        if len(self._path) > _DEEPEST:
            raise SitemapError("it is no sitemap: its elements are nested too deeply")
        # An extension has a `loc` of its own, for a picture or a video.
        is_field = len(self._path) == 3 and namespace == self._path[1][0] and name not in self._fields
        self._text = self._fields.setdefault(name, []) if is_field and name in ("loc", "lastmod") else None

    def data(self, text: str) -> None:
        if self._text is not None:
            self._text.append(text)

    def end(self, _tag: str) -> None:
        self._text, (_, name) = None, self._path.pop()
        if len(self._path) == 1:
            link, lastmod = ("".join(self._fields.pop(field, ())).strip() for field in ("loc", "lastmod"))
            if name in ("url", "sitemap"):
                self._entries.append(Entry(link, lastmod, is_sitemap=name == "sitemap"))

    def close(self) -> None:
        return
