"""Looks values up in XML by paths without namespaces.

Several paths are parted by spaces, usually UBL's, CII's and FatturaPA's. The first at which there is text counts.
"""

import re
from collections.abc import Iterator
from datetime import date
from decimal import ROUND_HALF_UP, Decimal

from lxml import etree

from dedup_assets.invoices.amounts import to_minor
from dedup_assets.text.dates import parse_date

DECIMAL = re.compile(r"[+-]?(?:\d{1,15}\.?|\d{0,15}(?P<fraction>\.\d{1,30}))")
_MAX_MINOR = 10**17
"""Sums of a few such amounts still fit in 64 bits."""


def find(element: etree._Element, paths: str) -> Iterator[etree._Element]:
    """The elements at all of the paths."""
    for path in paths.split():
        yield from element.iterfind("{*}" + path.replace("/", "/{*}").replace("[", "[{*}"))


def texts_at(element: etree._Element, paths: str) -> list[str]:
    for path in paths.split():
        if texts := [text for each in find(element, path) if (text := " ".join(" ".join(each.itertext()).split()))]:
            return texts
    return []


def text_at(element: etree._Element, paths: str) -> str:
    return next(iter(texts_at(element, paths)), "")


def dates_at(element: etree._Element, paths: str) -> list[date]:
    return [day for text in texts_at(element, paths) if (day := parse_date(text[:10], None))]


def decimal_at(element: etree._Element, paths: str) -> Decimal | None:
    return Decimal(text) if DECIMAL.fullmatch(text := text_at(element, paths)) else None


def minor_at(element: etree._Element, paths: str, decimals: int) -> int | None:
    """An amount in minor units. None unless the currency can have it."""
    return None if (amount := decimal_at(element, paths)) is None else to_minor(amount, decimals)


def rounded_at(element: etree._Element, paths: str, decimals: int) -> list[int]:
    """Amounts in minor units. FatturaPA allows eight decimals in some."""
    texts = filter(DECIMAL.fullmatch, texts_at(element, paths))
    amounts = [int(Decimal(text).scaleb(decimals).to_integral_value(ROUND_HALF_UP)) for text in texts]
    return amounts if sum(map(abs, amounts)) < _MAX_MINOR else []


def name_of(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]
