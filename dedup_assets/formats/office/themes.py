"""The theme of an Office file: the colours, fonts, fills and lines to which the rest of it refers."""

import colorsys
import re
from functools import cache

from dedup_assets.formats.office.ooxml import Element, Package, local_name

_RGB = re.compile("[0-9a-fA-F]{6}")
_GAMMA = 2.3
_FONTS = {"+mj-lt": "majorFont", "major": "majorFont", "+mn-lt": "minorFont", "minor": "minorFont"}


class Theme:
    def __init__(self, package: Package, part: str) -> None:
        """`part` is the workbook, or a slide's master."""
        self._roots = package.related_xml(part, "theme")[:1]
        self._all = cache(self._listed)
        self.colours = {
            local_name(slot.tag): (each.get("lastClr") or each.get("val", "")).lower()
            for slot in self._all("clrScheme")
            for each in slot
            if not len(each)
        }

    def typeface(self, name: str) -> str:
        """Looks up a reference to the face of headings, or to that of other text."""
        faces = self._all(_FONTS[name]) if name in _FONTS else []
        return faces[0].get("typeface", "") if faces else name

    def style(self, listing: str, number: int) -> Element | None:
        """An entry of a list such as `fillStyleLst`, counted from 1."""
        entries = self._all(listing)
        return entries[number - 1] if 0 < number <= len(entries) else None

    def _listed(self, name: str) -> list[Element]:
        return [each for root in self._roots for each in root.iterfind(f"{{*}}themeElements//{{*}}{name}/*")]


def lightened(rgb: str, factor: float, offset: float) -> str:
    """With its lightness, which runs from 0 to 1, multiplied and then raised."""
    if not _RGB.fullmatch(rgb):
        return f"{rgb} times {factor} plus {offset}"
    hue, lightness, saturation = colorsys.rgb_to_hls(*(each / 255 for each in bytes.fromhex(rgb)))
    channels = colorsys.hls_to_rgb(hue, min(1, max(0, lightness * factor + offset)), saturation)
    return bytes(int(each * 255 + 0.5) for each in channels).hex()


def mixed(rgb: str, share: float, other: float) -> str:
    """A tint has this share of the colour's light and is otherwise white, which is 1. A shade is otherwise black."""
    if not _RGB.fullmatch(rgb) or not 0 <= share <= 1:
        return f"{rgb} times {share} with {other}"
    light = ((each / 255) ** _GAMMA * share + other * (1 - share) for each in bytes.fromhex(rgb))
    return bytes(int(255 * each ** (1 / _GAMMA) + 1e-6) for each in light).hex()
