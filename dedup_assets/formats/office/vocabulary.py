"""Finds what a reader does not know in an XML element."""

from collections.abc import Callable

from dedup_assets.formats.office.ooxml import Element, local_name

_BOOLEANS = {"true": "1", "false": "0"}


class Vocabulary:
    """The elements and attributes that a reader either models or knows to be inert, by their local names.

    Each rule is `element ...: word ...`, and rules end in `;`. A word is one of

    - `child`, which is checked by its own rule, or must be empty if it has none;
    - `child*`, which may hold anything, as it is inert or is checked elsewhere;
    - `@attribute`, with any value;
    - `@attribute=this|that`, with one of these values. `1` and `0` stand for `true` and `false` too.
    """

    def __init__(self, rules: str) -> None:
        self._words: dict[str, set[str]] = {}
        for rule in rules.split(";"):
            elements, _, words = rule.partition(":")
            for element in elements.split():
                known = self._words.setdefault(element, set())
                for word in words.split():
                    name, equals, values = word.partition("=")
                    known.update(name + equals + value for value in values.split("|"))

    def first_unknown(self, element: Element) -> str:
        """Its name for a person, or nothing if all is known."""
        name = local_name(element.tag)
        words = self._words.get(name, ())
        for key, value in element.items():
            word = f"@{local_name(key)}"
            if word not in words and f"{word}={_BOOLEANS.get(value, value)}" not in words:
                return f'{word[1:]}="{value[:40]}" of the element {name}'
        for child in element:
            word = local_name(child.tag)
            if word in words:
                if found := self.first_unknown(child):
                    return found
            elif f"{word}*" not in words:
                return f"the element {word} in {name}"
        return ""

    def check(self, element: Element | None, report: Callable[[str], None]) -> None:
        if element is not None and (found := self.first_unknown(element)):
            report(found)
