"""The package of a Word, PowerPoint or Excel file: a ZIP of XML parts that refer to each other."""

import io
import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.archive.zip import open_zip, unpack
from dedup_assets.formats.members import check_limits
from dedup_assets.formats.office.xml import Element
from dedup_assets.settings import Limits

_SAFELY = {"resolve_entities": False, "no_network": True, "remove_comments": True, "remove_pis": True}
_METADATA = ("core-properties", "extended-properties", "custom-properties", "thumbnail")


class Relationship(NamedTuple):
    kind: str
    """The last word of its type: `image`, `footer`, ..."""
    target: str
    """A part's name, or an address."""
    external: bool


class ZipPackage:
    """An open file. One part or string may be used any number of times, so every use counts against the limits."""

    INERT_PART = re.compile(r"docprops/|.*/printersettings/|\[content_types\]\.xml$")
    REVISION_MARKS = re.compile(
        rb' \w+:(?:rsid\w*|paraId|textId|anchorId|editId|uid)="[^"]*"'
        rb"|<\w+:(?:rsid\w*|proofErr|lastRenderedPageBreak|docId)\b[^<>]*/>"
    )

    def __init__(self, data: bytes, limits: Limits) -> None:
        self.limits = limits
        self._archive = open_zip(data, limits)
        self._entries = {_key(entry.filename): entry for entry in self._archive.infolist()}
        self._spent = 0
        self.relationships = cache(self._relationships)
        self.main = next(iter(self.related("", "officeDocument")), "")

    def spend(self, size: int) -> None:
        self._spent += size
        check_limits(0, self._spent, self.limits)

    def names(self) -> list[str]:
        return [part for part in self._entries if not part.endswith("/")]

    def has_part(self, part: str) -> bool:
        return _key(part) in self._entries

    def content(self, part: str) -> bytes:
        if not self.has_part(part):
            raise UnreadableError("damaged", f"The part {part or 'that holds the text'} is missing.")
        entry = self._entries[_key(part)]
        self.spend(entry.file_size)
        return unpack(self._archive, entry)

    def xml(self, part: str) -> Element:
        try:
            return _without_entities(etree.fromstring(self.content(part), etree.XMLParser(**_SAFELY)))
        except etree.XMLSyntaxError as error:
            raise UnreadableError("damaged", f"The part {part} is not well-formed XML.") from error

    def stream(self, part: str, *names: str) -> Iterator[Element]:
        """Yields the elements of these names, and frees each when the next is asked for."""
        tags = [f"{{*}}{name}" for name in names]
        try:
            for _, element in etree.iterparse(io.BytesIO(self.content(part)), tag=tags, **_SAFELY):
                yield _without_entities(element)
                element.clear()
                while (earlier := element.getprevious()) is not None and earlier.tag == element.tag:
                    element.getparent().remove(earlier)
        except etree.XMLSyntaxError as error:
            raise UnreadableError("damaged", f"The part {part} is not well-formed XML.") from error

    def related(self, part: str, *kinds: str) -> list[str]:
        return [each.target for each in self.relationships(part).values() if each.kind in kinds and not each.external]

    def related_xml(self, part: str, kind: str) -> list[Element]:
        return [self.xml(each) for each in self.related(part, kind) if self.has_part(each)]

    def links(self, part: str) -> list[str]:
        return [each.target for each in self.relationships(part).values() if each.kind == "hyperlink" and each.external]

    def referred_to(self, part: str, *elements: Element) -> list[Relationship]:
        """What the attributes of these elements point at."""
        attributes = (each for element in elements for each in element.items())
        ids = (value for name, value in attributes if name.endswith("}relid") or "/relationships}" in name)
        return list(filter(None, map(self.relationships(part).get, ids)))

    def title(self) -> str:
        return next((each.findtext("{*}title") or "" for each in self.related_xml("", "core-properties")), "")

    def unknown_part(self, known: Collection[str]) -> str:
        """Names a part that no relationship of a `known` kind leads to. One program ignores it, another shows it."""
        left = {part for part in self._compared_parts() if not part.endswith(".rels")}
        sources, kinds = [""], {"officeDocument", "customXmlProps", *_METADATA, *known}
        for source in sources:
            for kind, target, external in self.relationships(source).values():
                if not external and _key(target) in left and (kind in kinds or self._is_empty_data(kind, target)):
                    left.remove(_key(target))
                    sources.append(target)
        return f"the part {min(left)}" if left else ""

    def remainder(self) -> dict[str, bytes]:
        """Every part as it is written, but for metadata and the marks that saving leaves."""
        parts = {part: self.content(part) for part in self._compared_parts()}
        if self.main:
            parts["_rels/.rels"] = self.main.encode()  # The rest of it leads to metadata.
        return parts | {part: self.REVISION_MARKS.sub(b"", parts[part]) for part in parts if part.endswith(".xml")}

    def _compared_parts(self) -> list[str]:
        return [part for part in self.names() if not self.INERT_PART.match(part)]

    def _is_empty_data(self, kind: str, part: str) -> bool:
        """Word's templates come with an empty bibliography."""
        return kind == "customXml" and not len(root := self.xml(part)) and not root.text

    def _relationships(self, part: str) -> dict[str, Relationship]:
        folder, name = posixpath.split(part)
        listing, found = posixpath.join(folder, "_rels", f"{name}.rels"), {}
        for each in self.xml(listing) if self.has_part(listing) else ():
            target, external = each.get("Target", ""), each.get("TargetMode") == "External"
            if not external:
                target = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
            found[each.get("Id", "")] = Relationship(each.get("Type", "").rpartition("/")[2], target, external)
        return found


def _key(part: str) -> str:
    return unquote(part).replace("\\", "/").lstrip("/").lower()


def _without_entities(element: Element) -> Element:
    if element.getroottree().docinfo.internalDTD is not None:
        raise UnreadableError("damaged", "A part declares a document type, which Office files never do.")
    return element
