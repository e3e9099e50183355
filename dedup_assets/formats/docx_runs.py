"""What the way in which a Word run is set says, beyond its letters."""

import re

from dedup_assets.formats.docx_styles import Styles
from dedup_assets.formats.emphasis import BOLD, LINK, Mark
from dedup_assets.formats.inline import is_green, is_red
from dedup_assets.formats.ooxml import Element, attribute, is_on, local_name, number, setting
from dedup_assets.formats.runs import Run

_UNSHADED = (None, "auto", "FFFFFF", "ffffff")
_RGB = re.compile("[0-9A-Fa-f]{6}")
_SYMBOL_FONT = re.compile("Symbol$|W(?:ing|eb)dings")
_SHIFTED = 4
"""Half-points by which text is moved off its line before it reads as an exponent or an index."""


class RunFormat:
    def __init__(self, run: Element, styles: Styles, paragraph_style: str | None) -> None:
        self._styles = styles
        self._own = run.find("{*}rPr")
        self._in_link = local_name(run.getparent().tag) == "hyperlink"
        self._settings = {
            name: styles.of_run(self._own, paragraph_style, name)
            for name in ("vertAlign", "strike", "dstrike", "caps", "vanish", "highlight", "color")
        }

    def run_of(self, text: str) -> Run:
        settings, height = self._settings, number(setting(self._own, "position"))
        moved = "superscript" if height >= _SHIFTED else "subscript" if height <= -_SHIFTED else None
        struck = is_on(settings["strike"]) or is_on(settings["dstrike"])
        return Run(text.upper() if is_on(settings["caps"]) else text, settings["vertAlign"] or moved, struck)

    def mark_on(self, text: str, in_table: bool) -> str | None:
        """What sets the text apart in a way that its spelling cannot show."""
        if is_on(self._settings["vanish"]):
            return "hidden"
        if is_on(self._settings["highlight"]):
            return self._settings["highlight"]
        return self._set_by_hand() or _meaning_of(self._settings["color"], text, in_table)

    def emphasis(self) -> set[Mark]:
        marks = {BOLD} if is_on(self._styles.of_run(self._own, None, "b")) else set()
        if colour := _meaning_of(self._settings["color"], "", in_table=True):
            marks.add(Mark("colour", colour))
        return marks | {LINK} if self._in_link else marks

    def _set_by_hand(self) -> str | None:
        """Underlining that comes from a style only marks a link or a heading."""
        if self._own is None:
            return None
        font = attribute(self._own.find("{*}rFonts"), "ascii") or ""
        if _SYMBOL_FONT.match(font):  # Its "m" is a µ.
            return font
        return shade_of(self._own) or ("underlined" if is_on(setting(self._own, "u")) and not self._in_link else None)


def shade_of(properties: Element | None) -> str | None:
    fill = None if properties is None else attribute(properties.find("{*}shd"), "fill")
    return None if fill in _UNSHADED else fill


def _meaning_of(colour: str | None, text: str, in_table: bool) -> str | None:
    """Colour is a matter of style, except for red, green, and white letters that are on no shaded cell."""
    if not colour or not _RGB.fullmatch(colour) or text.isspace():
        return None
    parts = [part / 255 for part in bytes.fromhex(colour)]
    if min(parts) > 0.9 and not in_table:
        return "hidden"
    return "red" if is_red(*parts) else "green" if is_green(*parts) else None
