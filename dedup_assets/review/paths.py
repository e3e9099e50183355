"""Paths of documents. An adopted document keeps the user's own id, which may hold any character."""

from urllib.parse import quote, unquote


def segment(document_id: str) -> str:
    """Percent-encodes an id with `~` for `%`, because servers decode `%2F` before they route."""
    quoted = quote(document_id, safe="").replace("~", "%7E")
    return (quoted if quoted.strip(".") else quoted.replace(".", "%2E")).replace("%", "~")


def document_id(segment: str) -> str:
    return unquote(segment.replace("~", "%")).replace("\0", "")


def path_of(*document_ids: str) -> str:
    """Gives the path of the page of one document, or of two side by side."""
    return "/".join(["/compare" if len(document_ids) == 2 else "/documents", *map(segment, document_ids)])
