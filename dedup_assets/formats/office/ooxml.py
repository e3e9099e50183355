"""What Word, PowerPoint and Excel files share: a ZIP of XML parts that refer to each other.

Elements are matched by local name, which serves the transitional and the strict namespaces alike.
"""

import io
import math
import posixpath
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.archive.zip import open_zip, unpack
from dedup_assets.formats.members import check_limits
from dedup_assets.settings import Limits

Element: TypeAlias = etree._Element

_SAFELY = {"resolve_entities": False, "no_network": True, "remove_comments": True, "remove_pis": True}
_METADATA = ("core-properties", "extended-properties", "custom-properties", "thumbnail")
_METADATA_PART = re.compile(r"docprops/|.*/printersettings/|\[content_types\]\.xml$")
_REVISION_MARKS = re.compile(
    rb' \w+:(?:rsid\w*|paraId|textId|anchorId|editId|uid)="[^"]*"'
    rb"|<\w+:(?:rsid\w*|proofErr|lastRenderedPageBreak|docId)\b[^<>]*/>"
)
"""What changes on saving, and shows nowhere."""


class Relation(NamedTuple):
    kind: str
    """The last word of its type: `image`, `footer`, ..."""
    target: str
    """A part's name, or an address."""
    external: bool


class Package:
    """An open file."""

    def __init__(self, data: bytes, limits: Limits) -> None:
        self.limits = limits
        self._archive = open_zip(data, limits)
        self._entries = {_key(entry.filename): entry for entry in self._archive.infolist()}
        self._relations: dict[str, dict[str, Relation]] = {}
        self._spent = 0
        self.main = next(iter(self.related("", "officeDocument")), "")

    def spend(self, size: int) -> None:
        """One part or string may be used any number of times, so the limit counts every use."""
        self._spent += size
        check_limits(0, self._spent, self.limits)

    def content(self, part: str) -> bytes:
        if _key(part) not in self._entries:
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
        """The elements of these names, each freed when the next is asked for."""
        tags = [f"{{*}}{name}" for name in names]
        try:
            for _, element in etree.iterparse(io.BytesIO(self.content(part)), tag=tags, **_SAFELY):
                yield _without_entities(element)
                element.clear()
                while (earlier := element.getprevious()) is not None and earlier.tag == element.tag:
                    element.getparent().remove(earlier)
        except etree.XMLSyntaxError as error:
            raise UnreadableError("damaged", f"The part {part} is not well-formed XML.") from error

    def relations(self, part: str) -> dict[str, Relation]:
        if part not in self._relations:
            folder, name = posixpath.split(part)
            listing = posixpath.join(folder, "_rels", f"{name}.rels")
            elements = self.xml(listing) if _key(listing) in self._entries else ()
            self._relations[part] = {each.get("Id", ""): _relation(each, folder) for each in elements}
        return self._relations[part]

    def related(self, part: str, *kinds: str) -> list[str]:
        return [each.target for each in self.relations(part).values() if each.kind in kinds and not each.external]

    def links(self, part: str) -> list[str]:
        return [each.target for each in self.relations(part).values() if each.kind == "hyperlink" and each.external]

    def referred_to(self, part: str, element: Element) -> list[Relation]:
        """What the element's own attributes point at."""
        relations = self.relations(part)
        ids = [value for name, value in element.items() if name.endswith("}relid") or "/relationships}" in name]
        return [relations[each] for each in ids if each in relations]

    def related_xml(self, part: str, kind: str) -> list[Element]:
        return [self.xml(each) for each in self.related(part, kind) if self.has(each)]

    def title(self) -> str:
        return next((each.findtext("{*}title") or "" for each in self.related_xml("", "core-properties")), "")

    def unknown_parts(self, known: Collection[str]) -> Iterator[str]:
        """The parts that no relation of a `known` kind leads to. One program ignores them, another shows them."""
        left = {part for part in self._entries if not part.endswith((".rels", "/")) and not _METADATA_PART.match(part)}
        sources, kinds = [""], {"officeDocument", *_METADATA, *known}
        for source in sources:
            for kind, target, external in self.relations(source).values():
                if not external and _key(target) in left and (kind in kinds or self._is_empty_data(kind, target)):
                    left.remove(_key(target))
                    sources.append(target)
        return (f"the part {part}" for part in sorted(left))

    def _is_empty_data(self, kind: str, part: str) -> bool:
        """Word's templates come with an empty bibliography."""
        return kind == "customXmlProps" or (kind == "customXml" and not len(root := self.xml(part)) and not root.text)

    def remainder(self) -> dict[str, bytes]:
        """Every part as it is written, but for metadata and the marks that saving leaves."""
        names = (part for part in self.names() if not _METADATA_PART.match(part))
        parts = {part: self.content(part) for part in names} | {"_rels/.rels": self.main.encode()}
        return {part: _REVISION_MARKS.sub(b"", data) if part.endswith(".xml") else data for part, data in parts.items()}

    def names(self) -> list[str]:
        return [part for part in self._entries if not part.endswith("/")]

    def has(self, part: str) -> bool:
        return _key(part) in self._entries


@lru_cache(maxsize=4096)
def local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def attribute(element: Element | None, name: str = "val") -> str | None:
    if element is None:
        return None
    return next((value for key, value in element.items() if local_name(key) == name), None)


def setting(element: Element | None, *path: str) -> str | None:
    """The `val` of a descendant. It is "true" where the descendant is there without one."""
    found = None if element is None else element.find("/".join(f"{{*}}{name}" for name in path))
    return None if found is None else "true" if (value := attribute(found)) is None else value


def is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off", "none")


def number(value: str | None, default: int = 0) -> int:
    return int(value) if value and len(value) < 10 and value.removeprefix("-").isdecimal() else default


def real(value: str | None, default: float = 0.0) -> float:
    try:
        found = float(value or "")
    except ValueError:
        return default
    return found if math.isfinite(found) else default


def children(element: Element) -> Iterator[tuple[str, Element]]:
    """With their names. Of content that is given twice, for new and old programs, one version is taken."""
    for child in element:
        name = local_name(child.tag)
        if name != "AlternateContent":
            yield name, child
        elif len(child):
            with_text = (version for version in child if version.find(".//{*}t") is not None)
            yield from children(next(with_text, child[0]))


def nearest(parent: Element, wanted: str) -> list[Element]:
    """The descendants of this name, however they are wrapped, but not those within one of them."""
    return [
        each for name, child in children(parent) for each in ([child] if name == wanted else nearest(child, wanted))
    ]


def _key(part: str) -> str:
    return unquote(part).replace("\\", "/").lstrip("/").lower()


def _relation(element: Element, folder: str) -> Relation:
    target, external = element.get("Target", ""), element.get("TargetMode") == "External"
    if not external:
        target = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
    return Relation(element.get("Type", "").rpartition("/")[2], target, external)


def _without_entities(element: Element) -> Element:
    if element.getroottree().docinfo.internalDTD is not None:
        raise UnreadableError("damaged", "A part declares a document type, which Office files never do.")
    return element
