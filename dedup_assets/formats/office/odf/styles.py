"""The properties that hold for OpenDocument text, paragraphs, cells and frames, once their styles are applied."""

import re
from collections.abc import Iterator
from functools import cache

from dedup_assets.formats.office.odf.package import attributes
from dedup_assets.formats.office.ooxml import Element, local_name

MAX_INHERITANCE = 20
SIDES = ("top", "bottom", "left", "right")

Properties = dict[str, str]
"""By local name. A child element, such as `tab-stops`, has its items as lines of `name=value` with tabs between."""

_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,20})(in|cm|mm|pt|pc|px)")
_POINTS = {"in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pt": 1, "pc": 12, "px": 0.75}
_PERCENTAGE = re.compile(r"\d{1,4}(?:\.\d+)?%")


def points(length: str | None) -> float:
    found = _LENGTH.fullmatch(length or "")
    return float(found[1]) * _POINTS[found[2]] if found else 0.0


def overlaid(*layers: Properties) -> Properties:
    """A font size or a margin may be a percentage of the one beneath."""
    result: Properties = {}
    for layer in layers:
        scaled = {
            name: f"{points(result[name]) * float(value[:-1]) / 100:.2f}pt"
            for name, value in layer.items()
            if name.startswith(("font-size", "margin-", "text-indent"))
            and _PERCENTAGE.fullmatch(value)
            and _LENGTH.fullmatch(result.get(name, ""))
        }
        result |= layer | scaled
    return result


def items_of(properties: Properties, name: str) -> list[dict[str, str]]:
    """The attributes of each item of a property such as `tab-stops`."""
    lines = properties.get(name, "").splitlines()
    return [dict(each.partition("=")[::2] for each in line.split("\t")) for line in lines]


class Styles:
    """Those that one part can use: the common styles of `styles.xml`, and the automatic styles of the part itself."""

    def __init__(self, common: Element | None, part: Element) -> None:
        roots = [part] if common is None else [common, part]
        self._fonts = {
            stated.get("name"): stated.get("font-family", "")
            for root in roots
            for stated in map(attributes, root.iterfind("{*}font-face-decls/*"))
        }
        found = [each for root in roots for each in root.iterfind("{*}styles/*")]
        self._styles = {_key(each): each for each in (*found, *part.iterfind("{*}automatic-styles/*"))}
        self.of = cache(self._of)
        self.lineage = cache(self._lineage)

    def find(self, family: str, name: str | None) -> Element | None:
        """What has no family goes by its element, such as `list-style` or `page-layout`."""
        return self._styles.get((family, name))

    def stated(self, family: str, name: str | None, attribute: str) -> str | None:
        """An attribute of the style itself, such as `list-style-name`, or of its nearest ancestor that has it."""
        return next(
            (each[attribute] for each in map(attributes, self.lineage(family, name)) if attribute in each), None
        )

    def own(self, style: Element, group: str) -> Properties:
        """What one element states in its `text-properties`, `paragraph-properties` or other group."""
        found = style.find(f"{{*}}{group}-properties")
        return {} if found is None else dict(self._spelled_out(found))

    def _of(self, family: str, name: str | None, group: str) -> Properties:
        """A span has no defaults of its own: it has those of its paragraph."""
        default = None if family == "text" else self.find(family, None)
        styles = [*self.lineage(family, name), *([] if default is None else [default])]
        return overlaid(*(self.own(each, group) for each in reversed(styles)))

    def _lineage(self, family: str, name: str | None) -> list[Element]:
        """The style and its ancestors."""
        styles: list[Element] = []
        while name and (style := self.find(family, name)) is not None and len(styles) < MAX_INHERITANCE:
            styles.append(style)
            name = attributes(style).get("parent-style-name")
        return styles

    def _spelled_out(self, group: Element) -> Iterator[tuple[str, str]]:
        stated = attributes(group)
        for shorthand in ("border", "margin"):
            if value := stated.pop(shorthand, ""):
                yield from ((f"{shorthand}-{side}", value) for side in SIDES)
        if "color" in stated:
            yield from (("use-window-font-color", "false"), ("opacity", "100%"))
        yield from stated.items()
        if font := stated.get("font-name"):
            yield "font-family", self._fonts.get(font) or font
        for child in group:
            items = (attributes(each).items() for each in child.iter() if each.keys())
            yield local_name(child.tag), "\n".join("\t".join(map("=".join, each)) for each in items)


def _key(style: Element) -> tuple[str, str | None]:
    stated = attributes(style)
    return stated.get("family") or local_name(style.tag), stated.get("name")
