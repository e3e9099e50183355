"""XML. Indentation, prefixes, quotes and the order of attributes are ignored; names, values and nesting count."""

import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from sys import intern
from xml.sax.saxutils import escape

from lxml import etree

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.members import Members
from dedup_assets.formats.model import Model
from dedup_assets.formats.model_builder import UNSEEN, model_from_blocks
from dedup_assets.formats.text import plain
from dedup_assets.records import Block, Kind, Structure
from dedup_assets.store.packed_blocks import collect_blocks
from dedup_assets.text.long_texts import single_spaced
from dedup_assets.text.xml import MalformedXmlError, XmlEvent, parse_xml, walk_xml

_BASE64 = re.compile(r"(?=.{1000})(?:[A-Za-z0-9+/]{60,}+\s*+)++[A-Za-z0-9+/=]*+", re.DOTALL)
_INVOICE_OF_A_BATCH = "FatturaElettronicaBody"
_LINES_AT_ONCE = 4_096


def read(data: bytes, options: ReadOptions) -> Structure:
    """Entities are not expanded and nothing is fetched. What is not well-formed is read as plain text."""
    if not (structure := _structure(walk_xml(data))):
        return plain.read(data, options)
    structure.embedded_xml = [data]
    if data.replace(b"\0", b"").count(_INVOICE_OF_A_BATCH.encode()) > 1 and (root := parse_xml(data)) is not None:
        _part_batch(root, structure, options)
    return structure


def model(data: bytes, options: ReadOptions) -> Model:
    """The remainder is every node, with its names in full, and the declarations before them."""
    remainder = _CanonicalForm()
    if not (structure := _structure(map(remainder.add, walk_xml(data)))):
        return plain.model(data, options)
    made = model_from_blocks(structure)
    made.remainder = {UNSEEN: remainder.finish()}
    return made


def _structure(events: Iterable[XmlEvent]) -> Structure | None:
    try:
        blocks = collect_blocks(Block(Kind.CODE, line) for line in _lines(events))
    except MalformedXmlError:
        return None
    return Structure(media_type="application/xml", blocks=blocks)


def _part_batch(root: etree._Element, structure: Structure, options: ReadOptions) -> None:
    """Has a FatturaPA batch stand for its first invoice. Each further one becomes a member, with the shared header."""
    bodies = root.findall(f"{{*}}{_INVOICE_OF_A_BATCH}")
    if len(bodies) < 2:
        return
    position, members = root.index(bodies[0]), Members(options.limits)
    for body in bodies:
        root.remove(body)
    for number, body in enumerate(bodies, 1):
        single = deepcopy(root)
        single.insert(position, body)
        members.add(f"invoice-{number}.xml", etree.tostring(single, encoding="UTF-8", xml_declaration=True))
    structure.embedded_xml, structure.members = [members.found[0].data], members.found[1:]


class _CanonicalForm:
    """A line for each node, in the order of their starts. An element's line can be written only at its end."""

    def __init__(self) -> None:
        self._lines: list[bytes] = []
        self._joined = 0
        """The lines before this are not joined again."""
        self._open: list[tuple[int, list[str]]] = []
        """For each element that has not ended: where its line goes, and the texts around its children."""
        self._tops: list[etree._Element] = []

    def add(self, event: XmlEvent) -> XmlEvent:
        step, node = event
        if isinstance(node.tag, str) and step == "start":
            self._open.append((len(self._lines), [node.text or ""]))
            self._lines.append(b"")
            return event
        if isinstance(node.tag, str):
            at, texts = self._open.pop()
            self._lines[at] = _canonical(node, texts).encode()
        elif step == "end":
            return event
        else:
            self._lines.append(str(node).encode())
        if not self._open:
            self._tops.append(node)
            return event
        at, texts = self._open[-1]
        texts.append(intern(node.tail or ""))
        if len(self._lines) - (start := max(at + 1, self._joined)) > _LINES_AT_ONCE:
            self._lines[start:], self._joined = [b"\n".join(self._lines[start:])], start + 1
        return event

    def finish(self) -> bytes:
        if (tree := self._tops[0].getroottree()).docinfo.doctype:
            nodes = "".join(etree.tostring(each, encoding="unicode") for each in self._tops)
            self._lines.append(etree.tostring(tree, encoding="unicode").removesuffix(nodes).encode())
        return b"\n".join(self._lines)


def _canonical(element: etree._Element, texts: list[str]) -> str:
    # Only the indented lines between elements are layout. A value may name a namespace by its prefix.
    between, children = "".join(texts), len(texts) - 1
    is_layout = children and (not between or (between.isspace() and "\n" in between))
    values = (value.strip().partition(":") for value in (texts[0], *element.values()))
    named = [element.nsmap.get(prefix) for prefix, colon, _ in values if colon]
    return f"{element.tag} {sorted(element.items())} {children if is_layout else texts!r} {named}"


def _lines(events: Iterable[XmlEvent]) -> Iterator[str]:
    """A line for each element that has text, with the tags before it. End tags are bare, to weigh less in grouping."""
    pieces, depth = [], 0
    for event, node in events:
        if not isinstance(node.tag, str):
            if not depth:
                yield str(node)
            elif event != "end":
                pieces += [str(node), _content(node.tail)]
        elif event == "start":
            pieces += [_start_tag(node), _content(node.text)]
            depth += 1
        else:
            pieces += ["</>", _content(node.tail)]
            depth -= 1
            if not depth or (node.text or "").strip() or node.attrib:
                yield " ".join(filter(None, pieces))
                pieces = []


def _start_tag(element: etree._Element) -> str:
    attributes = sorted((name.rpartition("}")[2], value) for name, value in element.items())
    spelled = "".join(f' {name}="{escape(value, {chr(34): "&quot;"})}"' for name, value in attributes)
    return f"<{element.tag.rpartition('}')[2]}{spelled}>"


def _content(content: str | None) -> str:
    if not (content := (content or "").strip()):
        return ""
    return "[base64]" if _BASE64.fullmatch(content) else escape(single_spaced(content))
