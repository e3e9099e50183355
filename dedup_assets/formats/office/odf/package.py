"""The package of an OpenDocument text, spreadsheet or presentation: a ZIP of XML parts with fixed names."""

import re
from functools import cache, lru_cache

from lxml import etree

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.office.ooxml import ZipPackage
from dedup_assets.formats.office.xml import Element, attribute, find_all, local_name, to_int
from dedup_assets.settings import Limits

CONTENT = "content.xml"

_MANIFEST = "META-INF/manifest.xml"
_STANDARD_TAG = re.compile(r"\{urn:oasis:names:tc:opendocument:xmlns:(\w+)[^}]*\}(.*)")


class OdfPackage(ZipPackage):
    """An open file. It remembers which parts were read, since any other is unknown."""

    INERT_PART = re.compile(
        r"(?:(?:meta|settings|meta-inf/manifest)\.xml|manifest\.rdf|layout-cache|thumbnails/.*|configurations2/.*)$"
    )
    REVISION_MARKS = re.compile(rb' (?:officeooo:(?:paragraph-)?rsid|xml:id)="[^"]*"|<text:soft-page-break/>')

    def __init__(self, data: bytes, limits: Limits) -> None:
        self._read = {"mimetype"}
        super().__init__(data, limits)
        if self.has_part("encrypted-package") or (
            self.has_part(_MANIFEST) and b"encryption-data" in self.content(_MANIFEST)
        ):
            raise UnreadableError("locked", "The OpenDocument file needs a password.")
        self.common_styles = self._optional_xml("styles.xml")
        self.setting = cache(self._setting)
        masters = find_all([self.common_styles], "master-styles/master-page")
        self.master_pages = {attribute(each, "name"): each for each in masters}

    def content(self, part: str) -> bytes:
        self._read.add(part.lower())
        return super().content(part)

    def title(self) -> str:
        return self._optional_xml("meta.xml").findtext("{*}meta/{*}title") or ""

    def _setting(self, name: str) -> str | None:
        items = self._optional_xml("settings.xml").iter("{*}config-item")
        return next((each.text for each in items if name in each.values()), None)

    def unread_part(self) -> str:
        """Names a macro, an embedded file or the like. Ask when all else has been read."""
        return min((f"the part {part}" for part in self._compared_parts() if part not in self._read), default="")

    def _optional_xml(self, part: str) -> Element:
        return self.xml(part) if self.has_part(part) else etree.Element("missing")


def count(element: Element, what: str) -> int:
    """Reads an attribute such as `number-rows-spanned`, of a table's row, column or cell."""
    return max(to_int(attribute(element, f"number-{what}")), 1)


def qualified_name(element: Element) -> str:
    """Such as `text:p` or `drawing:frame`, after the namespace. An element from outside the standard has `other:`."""
    return _name(element.tag)


@lru_cache(maxsize=4096)
def _name(tag: str) -> str:
    return ":".join(found.groups()) if (found := _STANDARD_TAG.match(tag)) else f"other:{local_name(tag)}"
