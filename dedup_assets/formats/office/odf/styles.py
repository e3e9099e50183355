"""The properties that hold for OpenDocument text, paragraphs, cells and frames, once their styles are applied."""

import json
import re
from collections.abc import Iterator
from functools import cache

from dedup_assets.formats.office.marks import SIDES
from dedup_assets.formats.office.xml import Element, attribute, attributes, find_all, local_name

MAX_INHERITANCE = 20

OdfProperties = dict[str, str]
"""By local name. A child element, such as `tab-stops`, has the attributes of its items, in JSON."""

_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,20})(in|cm|mm|pt|pc|px)")
_POINTS = {"in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pt": 1, "pc": 12, "px": 0.75}
_PERCENTAGE = re.compile(r"\d{1,4}(?:\.\d+)?%")


def points(length: str | None) -> float:
    found = _LENGTH.fullmatch(length or "")
    return float(found[1]) * _POINTS[found[2]] if found else 0.0


def cascade(*layers: OdfProperties) -> OdfProperties:
    """Lays each over those before it. A font size or a margin may be a percentage of the one beneath."""
    result: OdfProperties = {}
    for name, value in (each for layer in layers for each in layer.items()):
        is_relative = name.startswith(("font-size", "margin-", "text-indent")) and _PERCENTAGE.fullmatch(value)
        if is_relative and _LENGTH.fullmatch(result.get(name, "")):
            value = f"{points(result[name]) * float(value[:-1]) / 100:.2f}pt"
        result[name] = value
    return result


class OdfStyles:
    """The styles that one part can use: the common ones of `styles.xml`, and the automatic ones of the part itself."""

    def __init__(self, common: Element, part: Element) -> None:
        fonts = map(attributes, find_all([common, part], "font-face-decls/*"))
        self._fonts = {each.get("name"): each.get("font-family") for each in fonts}
        self._styles = {
            (attribute(each, "family") or local_name(each.tag), attribute(each, "name")): each
            for each in find_all([common, part], "styles/*") + find_all([part], "automatic-styles/*")
        }
        self.of, self.lineage = cache(self._of), cache(self._lineage)

    def find(self, name: str, *families: str) -> Element | None:
        """What has no family goes by its element, such as `list-style` or `page-layout`."""
        return next((self._styles[each, name] for each in families if (each, name) in self._styles), None)

    def of_element(self, element: Element | None, family: str) -> OdfProperties:
        """The properties of a row, a page or the like: those of its style that are named after its family."""
        return self.of(family, attribute(element, "style-name"), family)

    def inherited(self, family: str, name: str, key: str) -> str | None:
        """An attribute of the style itself, such as `list-style-name`, or of its nearest ancestor that has it."""
        return next((each[key] for each in map(attributes, self.lineage(family, name)) if key in each), None)

    def own(self, style: Element | None, group: str) -> OdfProperties:
        """What one element states in its `text-properties`, `paragraph-properties` or other group."""
        return dict(each for found in find_all([style], f"{group}-properties") for each in self._expand(found))

    def _of(self, family: str, name: str, group: str) -> OdfProperties:
        """A span has no defaults of its own: it has those of its paragraph."""
        default = None if family == "text" else self.find("", family)
        return cascade(*(self.own(each, group) for each in (default, *reversed(self.lineage(family, name)))))

    def _lineage(self, family: str, name: str) -> list[Element]:
        """The style and its ancestors."""
        styles: list[Element] = []
        while name and (style := self.find(name, family)) is not None and len(styles) < MAX_INHERITANCE:
            styles.append(style)
            name = attribute(style, "parent-style-name")
        return styles

    def _expand(self, group: Element) -> Iterator[tuple[str, str]]:
        values = attributes(group)
        for shorthand in ("border", "margin"):
            if value := values.pop(shorthand, ""):
                yield from ((f"{shorthand}-{side}", value) for side in SIDES)
        if "color" in values:
            yield from (("use-window-font-color", "false"), ("opacity", "100%"))
        yield from values.items()
        if font := values.get("font-name"):
            yield "font-family", self._fonts.get(font) or font
        for child in group:
            items = [attributes(each) for each in child.iter() if each.keys()]
            yield local_name(child.tag), json.dumps(items) if items else ""
