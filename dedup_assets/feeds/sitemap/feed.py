"""A sitemap as a feed: each page that it lists, itself or through an index, is a delivery."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import cached_property
from urllib.parse import urldefrag, urljoin, urlsplit

import httpx

from dedup_assets import ids
from dedup_assets.errors import FeedError, FetchError, RefusedError
from dedup_assets.feeds.base import Cursor, Download, Feed
from dedup_assets.feeds.credentials import redact
from dedup_assets.feeds.locations import LocationKind, location_kind
from dedup_assets.feeds.options import read_options, wrong_setting
from dedup_assets.feeds.sitemap.parsing import MOST_ENTRIES, Entry, SitemapError, read_entries
from dedup_assets.feeds.web.addresses import resolves_privately
from dedup_assets.feeds.web.client import HttpClient
from dedup_assets.feeds.web.feed import LinkOptions
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings, Settings

LONGEST_LINK = 2047
DEEPEST_INDEX = 5
"""The protocol lets no index name another, but sites do."""
OTHER_HOST = ("other_host", "A sitemap may list only the pages of its own host, and of those in options.sites.")
LONG_LINK = ("bad_link", f"A sitemap's link may have at most {LONGEST_LINK:,} characters.")

_Site = tuple[str, int | None]
"""A host, and its port unless that is the scheme's own."""


class SitemapOptions(LinkOptions, frozen=True):
    sites: tuple[str, ...] = ()
    """Further hosts whose pages and sitemaps it may list."""


class SitemapFeed(Feed):
    def __init__(self, feed: FeedSettings, settings: Settings) -> None:
        options = read_options(feed, SitemapOptions)
        if location_kind(feed.location) is not LocationKind.WEB:
            raise wrong_setting(feed, "a sitemap is named by its link, which says whose pages it may list")
        self._feed, self._web = feed, HttpClient(feed, settings, options.hosts)
        self._named = {_site(each if "://" in each else f"https://{each}") for each in (feed.location, *options.sites)}
        if None in self._named:
            raise wrong_setting(feed, "options.sites: give hosts, such as www.example.com")
        self._sites = set(self._named)
        """Also the host to which the feed's own link redirects, as a site's does to its `www`."""
        self.concurrency = settings.fetching.connections_per_host

    def items(self, cursor: Cursor) -> Iterator[Item]:
        """Lists each page once. A sitemap that fails stops no other, and fails the listing at its end."""
        waiting, sitemaps, problems = [(self._feed.location, 0)], {self._feed.location}, []
        pages: set[str] = set()
        for sitemap, depth in waiting:
            is_robots = not depth and urlsplit(sitemap).path == "/robots.txt"
            try:
                for entry in self._entries(sitemap, is_robots):
                    link = _absolute(entry.link, sitemap)
                    if not entry.is_sitemap:
                        item = self._page(link, entry, sitemap)
                        if item.source_id not in pages:
                            pages.add(item.source_id)
                            yield item
                    elif link not in sitemaps:
                        if refusal := self._why_not_read(link, depth, len(sitemaps), is_robots):
                            problems.append(
                                f"{redact(sitemap)}: {redact(entry.link)[:200]!r} is not read, as {refusal}"
                            )
                        else:
                            sitemaps.add(link)
                            waiting.append((link, depth + 1))
            except FetchError as error:
                problems.append(str(error))
            except (SitemapError, RefusedError) as error:
                problems.append(f"{redact(sitemap)}: {error}")
            del problems[1_000:]
        if problems:
            raise FeedError(problems[0] + f" (and {len(problems) - 1} more)" * bool(problems[1:]))

    def fetch(self, item: Item, validator: str | None) -> Download | None:
        return self._web.get(item.location, validator, public_only=self._public_only(item.location))

    def close(self) -> None:
        self._web.close()

    def _entries(self, sitemap: str, is_robots: bool) -> Iterator[Entry]:
        download = self._web.get(sitemap, document=False, public_only=self._public_only(sitemap))
        assert download, "a request without a validator has a body"
        if sitemap == self._feed.location:
            self._sites.add(_site(download.link or sitemap))
        try:
            yield from read_entries(download.chunks, is_robots=is_robots)
        finally:
            getattr(download.chunks, "close", lambda: None)()

    def _why_not_read(self, link: str, depth: int, count: int, is_robots: bool) -> str | None:
        if _site(link) is None or len(link) > LONGEST_LINK:
            return "it is no link that a sitemap may have"
        # By naming it in robots.txt, a site lets a sitemap on another host list its pages.
        if _site(link) not in self._sites and not is_robots:
            return "it is on another host: see options.sites"
        if depth >= DEEPEST_INDEX:
            return f"indexes are nested over {DEEPEST_INDEX} deep"
        return f"there are over {MOST_ENTRIES:,} sitemaps" if count > MOST_ENTRIES else None

    def _page(self, link: str, entry: Entry, sitemap: str) -> Item:
        if (site := _site(link)) is None:
            name, problem = f"entry-{ids.digest(entry.link)}", f"{redact(entry.link)[:200]!r} is no web link"
            skip = "bad_row", f"In {redact(sitemap)}, {problem}."
            return Item(source_id=name, location=f"{redact(sitemap)}#{name}", skip=skip)
        skip_link = LONG_LINK if len(link) > LONGEST_LINK else None if site in self._sites else OTHER_HOST
        link, stamp = link[: LONGEST_LINK + 1], _stamp(entry.lastmod)
        recheck = stamp is None or stamp != entry.lastmod
        return Item(source_id=link, location=link, source_url=link, stamp=stamp, recheck=recheck, skip=skip_link)

    def _public_only(self, link: str) -> bool:
        """A host that the settings name may be a private one. Any other has to be public, and to stay so."""
        return not self._feed.allow_private_addresses and _site(link) not in self._private_sites

    @cached_property
    def _private_sites(self) -> set[_Site]:
        return {site for site in self._named if site and resolves_privately(site[0])}


def _absolute(link: str, sitemap: str) -> str:
    """Returns a link without its fragment. One that begins with a slash starts from the sitemap."""
    try:
        return urldefrag(urljoin(sitemap, link) if link.startswith("/") else link).url
    except ValueError:
        return ""


def _site(link: str) -> _Site | None:
    """Parses the link as the client will, so that the two cannot differ on its host."""
    try:
        url = httpx.URL(link)
        return (url.raw_host.decode(), url.port) if url.scheme in ("http", "https") and url.raw_host else None
    except (httpx.InvalidURL, ValueError):
        return None


def _stamp(lastmod: str) -> str | None:
    """A bare day vouches for nothing until it has ended everywhere: the page may change again under the same date."""
    with suppress(ValueError):
        if abs((datetime.now(UTC).date() - date.fromisoformat(lastmod)).days) <= 1:
            return f"{lastmod} so far"
    return lastmod[:100] or None
