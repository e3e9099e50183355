"""Reads and checks XML elements by their local names, which serves the transitional and strict namespaces alike."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element
Chain = Iterable[Element | None]
"""The elements from which something inherits, the nearest first."""

_BOOLEANS = {"true": "1", "false": "0"}


@lru_cache(maxsize=4096)
def local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def attributes(element: Element | None) -> dict[str, str]:
    return {} if element is None else {local_name(key): value for key, value in element.items()}


def attribute(element: Element | None, name: str) -> str:
    return attributes(element).get(name, "")


def find(chain: Chain, *names: str) -> Element | None:
    """The first child that has one of these names."""
    tags = [f"{{*}}{name}" for name in names]
    return next((child for each in chain if each is not None for child in each.iterchildren(*tags)), None)


def find_all(chain: Chain, path: str) -> list[Element]:
    """What a path of local names, such as `txBody/lstStyle`, finds in each element."""
    path = "{*}" + path.replace("/", "/{*}")
    return [found for each in chain if each is not None for found in each.iterfind(path)]


def inherited(chain: Chain, name: str) -> str:
    """An attribute without a namespace, from the first element that has it."""
    return next((each.attrib[name] for each in chain if each is not None and name in each.attrib), "")


def child_value(element: Element | None, path: str) -> str:
    """The `val` of a descendant. It is "true" where the descendant is there without one."""
    return next((attributes(each).get("val", "true") for each in find_all([element], path)), "")


def children(element: Element) -> Iterator[tuple[str, Element]]:
    """Yields each child with its name. Of content that is given twice, for new and old programs, it takes one."""
    for child in element:
        name = local_name(child.tag)
        if name != "AlternateContent":
            yield name, child
        elif len(child):
            with_text = (version for version in child if version.find(".//{*}t") is not None)
            yield from children(next(with_text, child[0]))


def outermost(parent: Element, *names: str) -> Iterator[Element]:
    """The descendants of these names, however they are wrapped, but not those within one of them."""
    for name, child in children(parent):
        yield from [child] if name in names else outermost(child, *names)


def is_on(value: str | None) -> bool:
    return value not in (None, "", "0", "false", "off", "none")


def to_int(value: str | None, default: int = 0) -> int:
    return int(value) if value and len(value) < 10 and value.removeprefix("-").isdecimal() else default


def to_float(value: str | None, default: float = 0.0) -> float:
    try:
        found = float(value or "")
    except ValueError:
        return default
    return found if math.isfinite(found) else default


class Vocabulary:
    """The elements and attributes that a reader either models or knows to be inert.

    Each rule is `element ...: word ...`, and rules end in `;`. A word is one of

    - `child`, which is checked by its own rule, or must be empty if it has none;
    - `child*`, which may hold anything, as it is inert or is checked elsewhere;
    - `@attribute`, with any value;
    - `@attribute=this|that`, with one of these values. `1` and `0` stand for `true` and `false` too.
    """

    def __init__(self, rules: str) -> None:
        self._words: dict[str, set[str]] = defaultdict(set)
        for rule in rules.split(";"):
            elements, _, words = rule.partition(":")
            for word in words.split():
                name, equals, values = word.partition("=")
                for element in elements.split():
                    self._words[element].update(name + equals + value for value in values.split("|"))

    def first_unknown(self, *elements: Element | None) -> str:
        """Names the first thing in these elements that no rule allows. Empty if there is none."""
        for element in (each for each in elements if each is not None):
            name = local_name(element.tag)
            words = self._words.get(name, ())
            for key, value in element.items():
                word = f"@{local_name(key)}"
                if word not in words and f"{word}={_BOOLEANS.get(value, value)}" not in words:
                    return f'{word[1:]}="{value[:40]}" of the element {name}'
            for child in element:
                word = local_name(child.tag)
                if word not in words and f"{word}*" not in words:
                    return f"the element {word} in {name}"
                if word in words and (found := self.first_unknown(child)):
                    return found
        return ""
