"""Parses an XML file that comes from outside."""

from lxml import etree

_MAX_ERRORS = 50
"""libxml2 stops reporting at some point, so that worse ones could hide behind so many."""


def parse_xml(data: bytes) -> etree._Element | None:
    """The root, or None if the file is not well-formed. Entities are not expanded and nothing is fetched.

    A namespace may have a name that is no URI, since Italy's exchange system passes such invoices.
    """
    # An e-invoice may carry its PDF as one text of many megabytes, which needs `huge_tree`.
    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True, recover=True)
    try:
        root = etree.fromstring(data.lstrip(b" \t\r\n") if b"\0" not in data[:100] else data, parser)
    except etree.XMLSyntaxError:
        return None
    errors = parser.error_log.filter_from_errors()
    harmless = len(errors) < _MAX_ERRORS and all(each.type == etree.ErrorTypes.WAR_NS_URI for each in errors)
    return root if harmless else None
