"""The properties that hold for a Word paragraph, run or cell, once its styles are applied."""

from collections.abc import Iterator
from functools import cache

from dedup_assets.formats.ooxml import Element, Package, attribute, is_on, local_name, setting

MAX_INHERITANCE = 20

Properties = dict[str, dict[str, str]]
"""The attributes of each property, by its name. One within a group is named as in `pBdr/top`."""

_GROUPS = ("pBdr", "numPr", "tblBorders", "tcBorders", "tabs")
_ADDING_UP = ("rFonts", "ind")
"""A style sets some of their attributes, and leaves the others as they were."""
_TOGGLES = ("b", "i", "caps", "smallCaps", "strike", "vanish")
"""Set by both a paragraph's style and a run's, they cancel out."""


def properties_of(holder: Element | None, name: str) -> Properties:
    """Those that an element states itself, in its child of this name."""
    found = None if holder is None else holder.find(f"{{*}}{name}")
    return {} if found is None else dict(_flattened(found))


def _flattened(parent: Element, prefix: str = "") -> Iterator[tuple[str, dict[str, str]]]:
    for element in parent:
        name, attributes = local_name(element.tag), {local_name(key): value for key, value in element.items()}
        if name in _GROUPS:
            yield from _flattened(element, f"{name}/")
        else:
            yield prefix + (attributes.get("pos", "") if name == "tab" else name), attributes


def overlaid(*layers: Properties) -> Properties:
    result: Properties = {}
    for layer in layers:
        added = {name: _added(result[name], layer[name]) for name in _ADDING_UP if name in result and name in layer}
        result |= layer | added
    return result


def _added(under: dict[str, str], over: dict[str, str]) -> dict[str, str]:
    rivals = {"firstLine": "hanging", "hanging": "firstLine", "ascii": "asciiTheme", "left": "start", "start": "left"}
    replaced = {rivals.get(key) for key in over}
    return {key: value for key, value in under.items() if key not in replaced} | over


def value_of(properties: Properties, name: str) -> str | None:
    """It is "true" where the property is there without a value."""
    return properties[name].get("val", "true") if name in properties else None


class Styles:
    def __init__(self, package: Package) -> None:
        roots = package.related_xml(package.main, "styles")
        self._styles = {attribute(each, "styleId"): each for root in roots for each in root.iterfind("{*}style")}
        self._default_ids = {
            attribute(style, "type"): key for key, style in self._styles.items() if is_on(attribute(style, "default"))
        }
        self.defaults = {
            name: overlaid(*(properties_of(root.find(f"{{*}}docDefaults/{{*}}{name}Default"), name) for root in roots))
            for name in ("pPr", "rPr")
        }
        self.theme_fonts = {
            local_name(font.getparent().tag)[:5]: font.get("typeface", "")
            for theme in package.related_xml(package.main, "theme")
            for font in theme.iterfind(".//{*}fontScheme/*/{*}latin")
        }
        """By `major` and `minor`."""
        self.of = cache(self._of)

    def id_of(self, kind: str, stated: str | None) -> str | None:
        return stated if stated in self._styles else self._default_ids.get(kind, stated)

    def name(self, style_id: str | None) -> str:
        """Built-in styles keep their English names in every language."""
        return setting(self._styles.get(style_id), "name") or style_id or ""

    def of_run(self, inherited: Properties, own: Properties) -> Properties:
        styled = self.of(value_of(own, "rStyle"), "rPr")
        both = [name for name in _TOGGLES if is_on(value_of(inherited, name)) and is_on(value_of(styled, name))]
        return overlaid(inherited, styled, {name: {"val": "0"} for name in both}, own)

    def _of(self, style_id: str | None, name: str, condition: str = "") -> Properties:
        """A style's properties, or with a `condition` those of a part of a table, such as `firstRow`."""
        layers, style = [], self._styles.get(style_id) if style_id else None
        while style is not None and len(layers) < MAX_INHERITANCE:
            parts = (each for each in style.iterfind("{*}tblStylePr") if attribute(each, "type") == condition)
            layers.append(properties_of(next(parts, None) if condition else style, name))
            style = self._styles.get(based_on) if (based_on := setting(style, "basedOn")) else None
        return overlaid(*reversed(layers))
