"""Word's properties as plain values, which are laid over each other."""

from collections.abc import Hashable, Iterator

from dedup_assets.formats.office.xml import Element, attributes, find_all, local_name

TWIPS_PER_POINT = 20

WordProperties = dict[str, dict[str, str]]
"""The attributes of each property, by its name. One within a group is named as in `pBdr/top`."""

_GROUPS = ("pBdr", "numPr", "tblBorders", "tcBorders", "tabs", "footnotePr", "endnotePr")
_MERGING = {"rFonts", "ind"}
"""A style sets some of their attributes, and leaves the others as they were."""
_RIVALS = {"firstLine": "hanging", "hanging": "firstLine", "ascii": "asciiTheme", "left": "start", "start": "left"}


def properties_of(holder: Element | None, path: str) -> WordProperties:
    """The properties that an element states itself, in its descendants at this path."""
    return dict(each for group in find_all([holder], path) for each in _flatten(group))


def cache_key(holder: Element, name: str) -> Hashable:
    """Equal for groups of properties that are written alike. Far cheaper than working out what they mean."""
    group = holder.find(f"{{*}}{name}")
    return None if group is None else tuple([(each.tag, len(each), *each.items()) for each in group.iter()])


def cascade(*layers: WordProperties) -> WordProperties:
    """Lays each over those before it."""
    result: WordProperties = {}
    for layer in layers:
        under, result = result, result | layer
        for name in _MERGING.intersection(under, layer):
            replaced = {_RIVALS.get(key) for key in layer[name]}
            result[name] = {key: value for key, value in under[name].items() if key not in replaced} | layer[name]
    return result


def value_of(properties: WordProperties, name: str) -> str:
    """The `val` of a property. It is "true" where the property is there without one."""
    return properties[name].get("val", "true") if name in properties else ""


def _flatten(parent: Element, prefix: str = "") -> Iterator[tuple[str, dict[str, str]]]:
    for element in parent:
        name, values = local_name(element.tag), attributes(element)
        if name in _GROUPS:
            yield from _flatten(element, f"{name}/")
        else:
            yield prefix + (values.get("pos", "") if name == "tab" else name), values
