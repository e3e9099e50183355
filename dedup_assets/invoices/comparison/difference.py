"""One way in which two invoices differ."""

from msgspec import Struct

from dedup_assets.invoices.comparison.wording import Zone

_REVIEW_OF_ZONE = {Zone.BUYER: "other_buyer", Zone.ITEMS: "other_lines"}
_LONGEST_QUOTE = 80


class Difference(Struct, frozen=True):
    sentence: str
    review: str | None = None
    """The kind of review that it opens. None if it only adds something: a remark, an enclosure."""
    page: int | None = None
    texts: tuple[str, str] = ("", "")
    """What the first and the second say there."""


def changed(first: str, second: str, zone: Zone, page: int | None = None) -> Difference:
    """Each says something else in one place."""
    first, second = _shortened(first), _shortened(second)
    review = _REVIEW_OF_ZONE.get(zone, "other_reference")
    return Difference(f"One says “{first}” where the other says “{second}”.", review, page or None, (first, second))


def only_in(side: int, verb: str, text: str, review: str | None = None, page: int | None = None) -> Difference:
    """`side` is 0 for the first invoice and 1 for the second."""
    text = _shortened(text)
    return Difference(f"Only one {verb} “{text}”.", review, page or None, ("", text) if side else (text, ""))


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…"
