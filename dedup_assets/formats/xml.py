"""XML. Indentation, prefixes, quotes and the order of attributes are ignored; names, values and nesting count."""

import re
from xml.sax.saxutils import escape

from lxml import etree

from dedup_assets.formats import plain
from dedup_assets.formats.base import ReadOptions, digest
from dedup_assets.formats.decoding import decode
from dedup_assets.records import Block, Kind, Structure

_BASE64 = re.compile(r"(?=.{1000})(?:[A-Za-z0-9+/]{60,}+\s*+)++[A-Za-z0-9+/=]*+", re.DOTALL)


def read(data: bytes, options: ReadOptions) -> Structure:
    """Entities are not expanded and nothing is fetched. What is not well-formed is read as plain text."""
    # An e-invoice may carry its PDF as one text of many megabytes, which needs `huge_tree`.
    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)
    try:
        root = etree.fromstring(data.lstrip(b" \t\r\n") if b"\0" not in data[:100] else data, parser)
    except etree.XMLSyntaxError:
        return plain.read_text(decode(data))
    structure = Structure(media_type="application/xml", embedded_xml=[data])
    for node in (*reversed(list(root.itersiblings(preceding=True))), root, *root.itersiblings()):
        structure.blocks += [Block(Kind.CODE, line) for line in _lines(node, structure.unseen)]
    namespaces = {
        name.partition("}")[0]
        for each in root.iter(etree.Element)
        for name in (each.tag, *each.attrib)
        if name[0] == "{"
    }
    structure.unseen += sorted(namespace[1:] for namespace in namespaces)
    if (declarations := root.getroottree().docinfo.internalDTD) is not None:
        structure.unseen += [
            digest(f"{each.name} {each.content} {each.system_url}") for each in declarations.iterentities()
        ]
    return structure


def _lines(top: etree._Element, unseen: list[str]) -> list[str]:
    """A line for each element that has text, with the tags before it. End tags are bare, to weigh less in grouping."""
    if not isinstance(top.tag, str):
        return [str(top)]
    lines, pieces = [], []
    for event, node in etree.iterwalk(top, events=("start", "end", "comment", "pi")):
        if not isinstance(node.tag, str):
            if event != "end":
                pieces += [str(node), _content(node.tail, unseen)]
        elif event == "start":
            pieces += [_start_tag(node), _content(node.text, unseen)]
        else:
            pieces += ["</>", _content(node.tail, unseen)]
            if node is top or (node.text or "").strip() or node.attrib:
                lines.append(" ".join(filter(None, pieces)))
                pieces = []
    return lines


def _start_tag(element: etree._Element) -> str:
    attributes = sorted((name.rpartition("}")[2], value) for name, value in element.items())
    spelled = "".join(f' {name}="{escape(value, {chr(34): "&quot;"})}"' for name, value in attributes)
    return f"<{element.tag.rpartition('}')[2]}{spelled}>"


def _content(content: str | None, unseen: list[str]) -> str:
    content = (content or "").strip()
    if _BASE64.fullmatch(content):
        unseen.append(digest("".join(content.split())))
        return "[base64]"
    return escape(" ".join(content.split()))
