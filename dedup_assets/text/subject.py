"""A document as grouping sees it."""

from msgspec import Struct


class Subject(Struct, array_like=True, gc=False):
    owner: str
    text: str
    """Without boilerplate."""
    threshold: float
    name: str = ""
    """Name stem, type and title. Documents that share them and a length are compared, whatever their bands."""
    picture_hash: int | None = None
    ocr: bool = False
