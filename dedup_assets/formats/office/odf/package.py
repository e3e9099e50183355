"""What OpenDocument texts, spreadsheets and presentations share: a ZIP of XML parts with fixed names."""

import re
from collections.abc import Iterator
from functools import lru_cache

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.office import ooxml
from dedup_assets.formats.office.ooxml import Element, local_name
from dedup_assets.settings import Limits

CONTENT, STYLES, SETTINGS = "content.xml", "styles.xml", "settings.xml"

_MANIFEST = "META-INF/manifest.xml"
_INERT_PART = re.compile(
    r"(?:meta\.xml|meta-inf/manifest\.xml|manifest\.rdf|layout-cache|thumbnails/.*|configurations2/.*|.*/)$"
)
_REVISION_MARKS = re.compile(rb' (?:officeooo:(?:paragraph-)?rsid|xml:id)="[^"]*"|<text:soft-page-break/>')
_STANDARD_TAG = re.compile(r"\{urn:oasis:names:tc:opendocument:xmlns:(\w+)[^}]*\}(.*)")


class Package(ooxml.Package):
    """An open file. It remembers which parts were read, since any other is unknown."""

    def __init__(self, data: bytes, limits: Limits) -> None:
        self._read = {"mimetype", SETTINGS}
        super().__init__(data, limits)
        if self.has("encrypted-package") or (self.has(_MANIFEST) and b"encryption-data" in self.content(_MANIFEST)):
            raise UnreadableError("locked", "The OpenDocument file needs a password.")

    def content(self, part: str) -> bytes:
        self._read.add(part.lower())
        return super().content(part)

    def title(self) -> str:
        return (self.xml("meta.xml").findtext("{*}meta/{*}title") or "") if self.has("meta.xml") else ""

    def setting(self, name: str) -> str | None:
        items = self.xml(SETTINGS).iter("{*}config-item") if self.has(SETTINGS) else ()
        return next((each.text for each in items if attributes(each).get("name") == name), None)

    def unread_parts(self) -> Iterator[str]:
        """Macros, embedded files and the like. Ask when all else has been read."""
        return (f"the part {part}" for part in self._parts() if part not in self._read)

    def remainder(self) -> dict[str, bytes]:
        """Every part as it is written, but for metadata, view settings and the marks that saving leaves."""
        parts = {part: self.content(part) for part in self._parts() if part != SETTINGS}
        return {part: _REVISION_MARKS.sub(b"", data) if part.endswith(".xml") else data for part, data in parts.items()}

    def _parts(self) -> list[str]:
        return sorted(part for part in self._entries if not _INERT_PART.match(part))


def name_of(element: Element) -> str:
    """Such as `text:p` or `drawing:frame`, after the namespace. An element from outside the standard has `other:`."""
    return _name(element.tag)


def attributes(element: Element) -> dict[str, str]:
    """By local name."""
    return {local_name(key): value for key, value in element.items()}


@lru_cache(maxsize=4096)
def _name(tag: str) -> str:
    return ":".join(found.groups()) if (found := _STANDARD_TAG.match(tag)) else f"other:{local_name(tag)}"
