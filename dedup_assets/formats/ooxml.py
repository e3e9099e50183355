"""What Word, PowerPoint and Excel files share: a ZIP of XML parts that refer to each other.

Elements are matched by local name, which serves the transitional and the strict namespaces alike.
"""

import io
import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.archive import open_zip, unpack
from dedup_assets.formats.base import digest
from dedup_assets.formats.members import check_limits
from dedup_assets.records import Block, Structure
from dedup_assets.settings import Limits

Element: TypeAlias = etree._Element

_SAFELY = {"resolve_entities": False, "no_network": True, "remove_comments": True, "remove_pis": True}
_IDS = ("id", "uid", "spid", "dxfId", "anchorId", "editId", "paraId", "textId")
_VOLATILE = (*_IDS, "name", "gfxdata", "lang", "dirty", "err", "priority")
"""Attributes that change on saving, and show nowhere."""
_PICTURE_RELATIONS = ("image", "chartUserShapes", "chart", "chartEx", "diagramData", "package", "oleObject")
_CONTENT_PART = re.compile(
    r"/(?:media|embeddings)/[^/]+$|/(?:comments?|footnotes|endnotes|header|footer|notesslide|slide|sheet)\d*\.xml$"
)


class Relation(NamedTuple):
    kind: str
    """The last word of its type: `image`, `footer`, ..."""
    target: str
    """A part's name, or an address."""
    external: bool


class Package:
    """An open file, and what has been found in it so far."""

    def __init__(self, data: bytes, limits: Limits) -> None:
        self.limits = limits
        self.blocks: list[Block] = []
        self.unseen: list[str] = []
        self._archive = open_zip(data, limits)
        self._entries = {_key(entry.filename): entry for entry in self._archive.infolist()}
        self._relations: dict[str, dict[str, Relation]] = {}
        self._digests: dict[str, str] = {}
        self._spent = 0
        self._tables = 0
        self.main = next(iter(self.related("", "officeDocument")), "")

    def spend(self, size: int) -> None:
        """One part or string may be used any number of times, so the limit counts every use."""
        self._spent += size
        check_limits(0, self._spent, self.limits)

    def new_table(self) -> int:
        self._tables += 1
        return self._tables - 1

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

    def referred_to(self, part: str, element: Element) -> list[Relation]:
        """What the element's own attributes point at."""
        relations = self.relations(part)
        ids = [value for name, value in element.items() if name.endswith("}relid") or "/relationships}" in name]
        return [relations[each] for each in ids if each in relations]

    def note_references(self, part: str, element: Element) -> None:
        for each in self.referred_to(part, element):
            self.unseen.append(each.target if each.external else self.digest_of(each.target))

    def note_drawing(self, part: str, drawing: Element) -> None:
        """A picture, chart, shape or the like: its attributes and text, and all that it refers to."""
        outline = []
        for element in drawing.iter(etree.Element):
            self.note_references(part, element)
            shown = [(name, value) for name, value in element.items() if not _is_volatile(name)]
            outline.append((local_name(element.tag), sorted(shown), (element.text or "").strip()))
        self.unseen.append(digest(repr(outline)))

    def digest_of(self, part: str, depth: int = 0) -> str:
        """Of a part and the pictures and data that it uses."""
        if part not in self._digests:
            self._digests[part] = digest(self.content(part)) if _key(part) in self._entries else f"missing {part}"
            if depth < self.limits.nesting:
                used = [self.digest_of(each, depth + 1) for each in self.related(part, *_PICTURE_RELATIONS)]
                self._digests[part] = digest(" ".join([self._digests[part], *used])) if used else self._digests[part]
        return self._digests[part]

    def structure(self, media_type: str, plain: bool = True) -> Structure:
        unseen = self.unseen + [self.digest_of(part) for part in self.related(self.main, "vbaProject")]
        unseen += ["digitally signed" for _ in self.related("", "origin")]
        unseen += sorted(digest(self.content(part)) for part in self._stray_parts())
        titles = (self.xml(part).findtext("{*}title") for part in self.related("", "core-properties") if self.has(part))
        title = next(titles, "") or ""
        return Structure(media_type=media_type, blocks=self.blocks, title=title, unseen=unseen, plain=plain)

    def _stray_parts(self) -> set[str]:
        """Content that nothing refers to. One program ignores it and another shows it, so it has to agree."""
        stray = {part for part in self._entries if _CONTENT_PART.search(part)}
        for listing in self._entries:
            if stray and listing.endswith(".rels"):
                source = listing.replace("_rels/", "").removesuffix(".rels")
                stray -= {_key(each.target) for each in self.relations(source).values()}
        return stray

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


def children(element: Element) -> Iterator[tuple[str, Element]]:
    """With their names. Of content that is given twice, for new and old programs, one version is taken."""
    for child in element:
        name = local_name(child.tag)
        if name != "AlternateContent":
            yield name, child
        elif len(child):
            with_text = (version for version in child if version.find(".//{*}t") is not None)
            yield from children(next(with_text, child[0]))


def _key(part: str) -> str:
    return unquote(part).replace("\\", "/").lstrip("/").lower()


def _relation(element: Element, folder: str) -> Relation:
    target, external = element.get("Target", ""), element.get("TargetMode") == "External"
    if not external:
        target = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
    return Relation(element.get("Type", "").rpartition("/")[2], target, external)


def _is_volatile(name: str) -> bool:
    return "/relationships}" in name or local_name(name) in _VOLATILE or local_name(name).startswith("rsid")


def _without_entities(element: Element) -> Element:
    if element.getroottree().docinfo.internalDTD is not None:
        raise UnreadableError("damaged", "A part declares a document type, which Office files never do.")
    return element
