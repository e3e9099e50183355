"""Parses an XML file that comes from outside."""

from collections import deque
from collections.abc import Iterator

from lxml import etree

XmlEvent = tuple[str, etree._Element]

_MAX_ERRORS = 50
"""libxml2 stops reporting at some point, so that worse ones could hide behind so many."""
_BYTES_AT_ONCE = 1 << 17
_DEEPEST_OPEN = 100
"""An element that is nested deeper is walked only once it is whole."""
# An e-invoice may carry its PDF as one text of many megabytes, which needs `huge_tree`.
_OPTIONS = {"resolve_entities": False, "no_network": True, "huge_tree": True, "recover": True}
_EVENTS = ("start", "end", "comment", "pi")


class MalformedXmlError(ValueError):
    pass


def parse_xml(data: bytes) -> etree._Element | None:
    """The root, or None if the file is not well-formed. Entities are not expanded and nothing is fetched.

    A namespace may have a name that is no URI, since Italy's exchange system passes such invoices.
    """
    parser = etree.XMLParser(**_OPTIONS)
    try:
        root = etree.fromstring(data.lstrip(b" \t\r\n") if b"\0" not in data[:100] else data, parser)
    except etree.XMLSyntaxError:
        return None
    return root if _is_harmless(parser.error_log) else None


def walk_xml(data: bytes) -> Iterator[XmlEvent]:
    """Yields the events of `etree.iterwalk` for the root, and for the comments and instructions around it.

    A node's text is whole at its start, and its tail at its end. Then it may be dropped, since a tree takes 20 times
    the size of its file. Raises MalformedXmlError, perhaps after many events, where `parse_xml` gives None.
    """
    begun: set[etree._Element] = set()
    for step, (root, is_whole) in enumerate(_growing_tree(data)):
        if not step:
            yield from (("comment", each) for each in reversed(list(root.itersiblings(preceding=True))))
        yield from _walk_and_drop(root, is_whole, begun)
    yield from (("comment", each) for each in root.itersiblings())


def _growing_tree(data: bytes) -> Iterator[tuple[etree._Element, bool]]:
    """Yields the root each time that more has been parsed, and whether that is all."""
    if len(data) <= _BYTES_AT_ONCE or b"\0" in data[:100]:  # A parser that is fed does not know all wide encodings.
        root = parse_xml(data)
    else:
        parser, root, data = etree.XMLPullParser(["start"], **_OPTIONS), None, data.lstrip(b" \t\r\n")
        try:
            for start in range(0, len(data), _BYTES_AT_ONCE):
                parser.feed(data[start : start + _BYTES_AT_ONCE])
                events = parser.read_events()
                if root is None:
                    root = next((element for _, element in events), None)
                deque(events, maxlen=0)
                if root is not None and _is_harmless(parser.feed_error_log):
                    yield root, False
            root = parser.close()
        except etree.XMLSyntaxError as error:
            raise MalformedXmlError from error
        root = root if _is_harmless(parser.feed_error_log) else None
    if root is None:
        raise MalformedXmlError
    yield root, True


def _walk_and_drop(node: etree._Element, is_whole: bool, begun: set[etree._Element]) -> Iterator[XmlEvent]:
    """Walks as much of a node as is parsed. Of one that is not whole, that is all but its last child."""
    if node not in begun:
        if is_whole:
            yield from etree.iterwalk(node, events=_EVENTS) if isinstance(node.tag, str) else [("comment", node)]
        if is_whole or not isinstance(node.tag, str) or not len(node) or len(begun) > _DEEPEST_OPEN:
            return
        begun.add(node)
        yield "start", node
    count = len(node) - (not is_whole)
    for child in node[:count]:
        yield from _walk_and_drop(child, True, begun)
    del node[:count]
    if is_whole:
        begun.remove(node)
        yield "end", node
    else:
        yield from _walk_and_drop(node[0], False, begun)


def _is_harmless(log: etree._ListErrorLog) -> bool:
    errors = log.filter_from_errors()
    return len(errors) < _MAX_ERRORS and all(each.type == etree.ErrorTypes.WAR_NS_URI for each in errors)
