"""XML. Indentation, prefixes, quotes and the order of attributes are ignored; names, values and nesting count."""

import re
from collections.abc import Iterator
from copy import deepcopy
from xml.sax.saxutils import escape

from lxml import etree

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.members import Members
from dedup_assets.formats.model import Model
from dedup_assets.formats.model_builder import model_from_blocks
from dedup_assets.formats.text import plain
from dedup_assets.records import Block, Kind, Structure
from dedup_assets.text.xml import parse_xml

_BASE64 = re.compile(r"(?=.{1000})(?:[A-Za-z0-9+/]{60,}+\s*+)++[A-Za-z0-9+/=]*+", re.DOTALL)


def read(data: bytes, options: ReadOptions) -> Structure:
    """Entities are not expanded and nothing is fetched. What is not well-formed is read as plain text."""
    if not (nodes := _parse(data)):
        return plain.read(data, options)
    structure = _structure(nodes, data)
    _part_batch(nodes[0].getroottree().getroot(), structure, options)
    return structure


def model(data: bytes, options: ReadOptions) -> Model:
    """The remainder is every node, with its names in full, and the declarations before them."""
    if not (nodes := _parse(data)):
        return plain.model(data, options)
    remainder = [piece for top in nodes for piece in _canonical(top)]
    tree = nodes[0].getroottree()
    if tree.docinfo.doctype:
        whole = etree.tostring(tree, encoding="unicode")
        remainder.append(whole.removesuffix("".join(etree.tostring(each, encoding="unicode") for each in nodes)))
    return model_from_blocks(_structure(nodes, data), remainder)


def _parse(data: bytes) -> list[etree._Element]:
    """The root, with the comments and instructions around it."""
    if (root := parse_xml(data)) is None:
        return []
    return [*reversed(list(root.itersiblings(preceding=True))), root, *root.itersiblings()]


def _structure(nodes: list[etree._Element], data: bytes) -> Structure:
    blocks = [Block(Kind.CODE, line) for node in nodes for line in _lines(node)]
    return Structure(media_type="application/xml", blocks=blocks, embedded_xml=[data])


def _part_batch(root: etree._Element, structure: Structure, options: ReadOptions) -> None:
    """Has a FatturaPA batch stand for its first invoice. Each further one becomes a member, with the shared header."""
    bodies = root.findall("{*}FatturaElettronicaBody")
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


def _canonical(top: etree._Element) -> Iterator[str]:
    for node in top.iter():
        if not isinstance(node.tag, str):
            yield str(node)
            continue
        texts = [node.text or "", *(child.tail or "" for child in node)]
        # Only the indented lines between elements are layout. A value may name a namespace by its prefix.
        between = "".join(texts)
        is_layout = len(node) and (not between or (between.isspace() and "\n" in between))
        content = len(node) if is_layout else texts
        values = (value.strip().partition(":") for value in (texts[0], *node.values()))
        named = [node.nsmap.get(prefix) for prefix, colon, _ in values if colon]
        yield f"{node.tag} {sorted(node.items())} {content!r} {named}"


def _lines(top: etree._Element) -> list[str]:
    """A line for each element that has text, with the tags before it. End tags are bare, to weigh less in grouping."""
    if not isinstance(top.tag, str):
        return [str(top)]
    lines, pieces = [], []
    for event, node in etree.iterwalk(top, events=("start", "end", "comment", "pi")):
        if not isinstance(node.tag, str):
            if event != "end":
                pieces += [str(node), _content(node.tail)]
        elif event == "start":
            pieces += [_start_tag(node), _content(node.text)]
        else:
            pieces += ["</>", _content(node.tail)]
            if node is top or (node.text or "").strip() or node.attrib:
                lines.append(" ".join(filter(None, pieces)))
                pieces = []
    return lines


def _start_tag(element: etree._Element) -> str:
    attributes = sorted((name.rpartition("}")[2], value) for name, value in element.items())
    spelled = "".join(f' {name}="{escape(value, {chr(34): "&quot;"})}"' for name, value in attributes)
    return f"<{element.tag.rpartition('}')[2]}{spelled}>"


def _content(content: str | None) -> str:
    content = (content or "").strip()
    if _BASE64.fullmatch(content):
        return "[base64]"
    return escape(" ".join(content.split()))
