"""Word's properties as plain values, which are laid over each other."""

from collections.abc import Iterator

from dedup_assets.formats.office.ooxml import Element, local_name

TWIPS_PER_POINT = 20

Properties = dict[str, dict[str, str]]
"""The attributes of each property, by its name. One within a group is named as in `pBdr/top`."""

_GROUPS = ("pBdr", "numPr", "tblBorders", "tcBorders", "tabs", "footnotePr", "endnotePr")
_ADDING_UP = ("rFonts", "ind")
"""A style sets some of their attributes, and leaves the others as they were."""
_RIVALS = {"firstLine": "hanging", "hanging": "firstLine", "ascii": "asciiTheme", "left": "start", "start": "left"}


def properties_of(holder: Element | None, name: str) -> Properties:
    """Those that an element states itself, in its child of this name."""
    found = () if holder is None else holder.iterchildren(f"{{*}}{name}")
    return dict(each for group in found for each in _flattened(group))


def key_of(group: Element | None) -> object:
    """Equal for groups of properties that are written alike. Far cheaper than working out what they mean."""
    return None if group is None else tuple([(each.tag, len(each), *each.items()) for each in group.iter()])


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
    replaced = {_RIVALS.get(key) for key in over}
    return {key: value for key, value in under.items() if key not in replaced} | over


def value_of(properties: Properties, name: str) -> str | None:
    """It is "true" where the property is there without a value."""
    return properties[name].get("val", "true") if name in properties else None
