"""The theme of an Office file: the colours, fonts, fills and lines to which the rest of it refers."""

import colorsys
import re
from functools import cache

from dedup_assets.formats.office.ooxml import ZipPackage
from dedup_assets.formats.office.xml import Element, find_all, inherited, local_name

EMU_PER_POINT = 12_700

_RGB = re.compile("[0-9a-fA-F]{6}")
_GAMMA = 2.3
_FONTS = {"+mj-lt": "majorFont", "major": "majorFont", "+mn-lt": "minorFont", "minor": "minorFont"}


class Theme:
    def __init__(self, package: ZipPackage, part: str) -> None:
        """`part` is the document, the workbook, or a slide's master."""
        roots = package.related_xml(part, "theme")[:1]
        self._entries = cache(lambda name: find_all(roots, f"themeElements/*/{name}/*"))
        self.colours = {
            local_name(slot.tag): " ".join(e.get("lastClr") or e.get("val", "") for e in slot.iterdescendants()).lower()
            for slot in find_all(roots, "themeElements/clrScheme/*")
        }

    def typeface(self, name: str) -> str:
        """Looks up a reference to the face of headings, or to that of other text."""
        faces = self._entries(_FONTS[name]) if name in _FONTS else []
        return inherited(faces[:1], "typeface") if faces else name

    def style(self, listing: str, number: int) -> Element | None:
        """An entry of a list such as `fillStyleLst`, counted from 1."""
        entries = self._entries(listing)
        return entries[number - 1] if 0 < number <= len(entries) else None


def with_luminance(rgb: str, factor: float, offset: float) -> str:
    """Multiplies a colour's luminance, which runs from 0 to 1, and then adds the offset."""
    if not _RGB.fullmatch(rgb):
        return f"{rgb} times {factor} plus {offset}"
    hue, lightness, saturation = colorsys.rgb_to_hls(*(each / 255 for each in bytes.fromhex(rgb)))
    channels = colorsys.hls_to_rgb(hue, min(1, max(0, lightness * factor + offset)), saturation)
    return bytes(int(each * 255 + 0.5) for each in channels).hex()


def blend(rgb: str, share: float, other: float) -> str:
    """Mixes this share of a colour's light with white, which is 1, for a tint; or with black for a shade."""
    if not _RGB.fullmatch(rgb) or not 0 <= share <= 1:
        return f"{rgb} times {share} with {other}"
    light = ((each / 255) ** _GAMMA * share + other * (1 - share) for each in bytes.fromhex(rgb))
    return bytes(int(255 * each ** (1 / _GAMMA) + 1e-6) for each in light).hex()
